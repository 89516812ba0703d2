// A frame's smooth level, measured in the cells of a coarse mesh and interpolated between them.
#pragma once

#include "saccade/primitives/statistics.hpp"
#include "saccade/tbd/detail/pixel_runs.hpp"
#include "saccade/tbd/detail/preparation/texture.hpp"
#include "saccade/warp/samplers.hpp"

namespace saccade::detail {

template <class Pixel, class Space>
struct raw_frames {
  image_view<const Pixel, Space> pixels;
  pixel_quality<Space> quality;
  const frame_texture* textures;

  SACCADE_HOST_DEVICE frame_texture texture(int frame) const {
    return textures != nullptr ? textures[frame] : frame_texture{};
  }

  /// The pixels and their inverse variances, or NaN and 0.
  template <class Run>
  SACCADE_HOST_DEVICE run_sums<Run::size, true> operator()(Run run, int frame) const {
    constexpr float most_value = 1e18F;  // Many files mark missing data by the largest float.
    const auto start_in = [&](const auto& planes) { return pixels_of(run, planes, min(frame, planes.batch() - 1)); };
    run_sums<Run::size, true> read;
    const auto values = start_in(pixels);
    run.for_each([&](int i) { read.set(i, {static_cast<float>(values[i]), 1}); });
    if (!quality.variance.empty()) {
      const auto variances = start_in(quality.variance);
      run.for_each([&](int i) { read.weight[i] = 1 / variances[i]; });
    }
    if (!quality.dark.empty()) run.for_each([&, dark = start_in(quality.dark)](int i) { read.signal[i] -= dark[i]; });
    if (!quality.flat.empty()) {
      run.for_each([&, flat = start_in(quality.flat)](int i) {
        read.set(i, {read.signal[i] / flat[i], read.weight[i] * flat[i] * std::fabs(flat[i])});
      });
    }
    if (!quality.mask.empty()) {
      const auto masked = start_in(quality.mask);
      run.for_each([&](int i) { read.weight[i] = masked[i] != 0 ? 0 : read.weight[i]; });
    }
    if (texture(frame).has_no_flats && may_be_flat(pixels, run, frame)) {
      std::uint64_t flat = 0;
      for (int i = 0; i < run.count; ++i) flat |= std::uint64_t{is_flat(pixels, run.x(i), run.y(i), frame)} << i;
      run.for_each([&](int i) { read.weight[i] = (flat >> i & 1) != 0 ? 0 : read.weight[i]; });
    }
    run.for_each([&](int i) {
      const bool present = both(read[i].is_present(), std::fabs(read.signal[i]) <= most_value);
      read.set(i, {present ? read.signal[i] : static_cast<float>(missing), present ? read.weight[i] : 0});
    });
    return read;
  }
};

/// A team measures the level in one cell of a frame's mesh.
template <class Pixel, class Space>
struct measure_mesh {
  static constexpr int team_size = 128;
  static constexpr bool vectorised = true;
  static constexpr bool waits_for_memory = true;
  static constexpr int side = 64;  ///< At most so many pixels along each axis are looked at.
  static constexpr int band = 16;
  using scratch = array<int, side * side>;

  raw_frames<Pixel, Space> frames;
  image_view<float, Space> mesh;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& keys) const {
    const pixel_index cell{index % mesh.width(), index / mesh.width() % mesh.height()};
    const int frame = index / mesh.width() / mesh.height();
    const auto corner_of = [&](pixel_index place) {
      return pixel_index{static_cast<int>(std::int64_t{place.x} * frames.pixels.width() / mesh.width()),
                         static_cast<int>(std::int64_t{place.y} * frames.pixels.height() / mesh.height())};
    };
    const pixel_index first = corner_of(cell);
    const pixel_index size = corner_of(cell + pixel_index{1, 1}) - first;
    const pixel_index seen{min(size.x, int{side}), min(size.y, int{side})};
    for (int top = 0; top < seen.y; top += band) {
      // In a large cell, the bands that are looked at are spread from its top left to its bottom right.
      const int bands = divide_up(seen.y, band);
      const pixel_index corner = first + (2 * (top / band) + 1) * (size - seen) / (2 * bands) + pixel_index{0, top};
      for_each_run<band>(team, {seen.x, min(seen.y - top, int{band})}, [&](auto run) {
        int* const own = &keys[(top + run.first.y) * seen.x + run.first.x];
        run.first = run.first + corner;
        const auto read = frames(run, frame);
        run.for_each([&](int i) { own[i * (run.step_x + run.step_y * seen.x)] = bit_cast<int>(read.signal[i]); });
      });
    }
    team.sync();
    const auto value = [&](int i) { return bit_cast<float>(keys[i]); };
    const int count = seen.x * seen.y;
    const bool sparse = frames.texture(frame).is_sparse;
    const float level =
        (sparse ? plain_statistics(team, count, value) : clipped_statistics(team, count, value, keys)).level;
    if (team.leads()) mesh(cell.x, cell.y, frame) = level;
  }
};

template <class Pixel, class Space>
struct subtract_mesh {
  static constexpr int column_length = 8;

  raw_frames<Pixel, Space> frames;
  image_view<const float, Space> mesh;
  evidence_view<Space> target;
  vec2f cells_per_pixel;

  SACCADE_HOST_DEVICE void operator()(auto run, int frame) const {
    auto read = frames(run, frame);
    const auto levels = levels_of(run, frame);
    run.for_each([&](int i) {
      const float signal = read.weight[i] * (read.signal[i] - levels[i]);
      read.signal[i] = read.weight[i] > 0 ? signal : 0;
    });
    write_run(run, read, target, frame);
  }

  /// Bilinear between the cells' centres, and linear beyond the outer ones.
  template <class Run>
  SACCADE_HOST_DEVICE array<float, Run::size> levels_of(Run run, int frame) const {
    array<float, Run::size> levels{};
    if (mesh.empty()) return levels;
    constexpr int along = Run::step_y;
    constexpr int across = 1 - along;
    const pixel_index cells{mesh.width(), mesh.height()};
    const auto place = [&](int i, int axis) {
      return (static_cast<float>(pixel_index{run.x(i), run.y(i)}[axis]) + 0.5F) * cells_per_pixel[axis] - 0.5F;
    };
    const auto cell_before = [&](int i, int axis) {
      return max(min(static_cast<int>(place(i, axis)), cells[axis] - 2), 0);
    };

    const int first = cell_before(0, along);
    for (int cell = first; cell <= cell_before(run.count - 1, along); ++cell) {
      pixel_index corner;
      corner[along] = cell;
      corner[across] = cell_before(0, across);
      const array<vec2f, 2> around = levels_around(corner, frame);
      const auto end = [&](int k) {
        const vec2f pair = along == 1 ? around[k] : vec2f{around[0][k], around[1][k]};
        return bilinear_sampler::between(pair.x, pair.y, place(0, across) - static_cast<float>(corner[across]));
      };
      const vec2f ends{end(0), end(1)};
      const float least_share = cell == first ? -1 : 0;
      run.for_all([&](int i) {
        const float share = place(i, along) - static_cast<float>(cell);
        const float level = bilinear_sampler::between(ends.x, ends.y, share);
        levels[i] = share >= least_share ? level : levels[i];
      });
    }
    return levels;
  }

  /// Two rows of two cells. An empty one takes the level beside it, or else that of the other row.
  SACCADE_HOST_DEVICE array<vec2f, 2> levels_around(pixel_index corner, int frame) const {
    const auto row = [&](int y) {
      const float* const levels = mesh.row(min(y, mesh.height() - 1), frame);
      const vec2f pair{levels[corner.x], levels[min(corner.x + 1, mesh.width() - 1)]};
      return vec2f{std::isnan(pair.x) ? pair.y : pair.x, std::isnan(pair.y) ? pair.x : pair.y};
    };
    const vec2f upper = row(corner.y);
    const vec2f lower = row(corner.y + 1);
    return {{std::isnan(upper.x) ? lower : upper, std::isnan(lower.x) ? upper : lower}};
  }
};

}  // namespace saccade::detail
