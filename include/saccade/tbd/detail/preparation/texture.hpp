// Tells pixels that hold no data from pixels that happen to be equal.
#pragma once

#include "saccade/primitives/statistics.hpp"
#include "saccade/tbd/detail/pixel_runs.hpp"
#include "saccade/tbd/preparation_options.hpp"

namespace saccade::detail {

/// Whether the pixel is the end of a run of equal ones along a row or a column.
template <class Pixel, class Space>
SACCADE_DETAIL_OUT_OF_LINE SACCADE_HOST_DEVICE bool is_flat(const image_view<const Pixel, Space>& pixels, int x, int y,
                                                            int frame) {
  constexpr int run = 8;  // Noise makes shorter runs by chance, and a longer one would miss small padded areas.
  const auto runs = [&](int dx, int dy) {
    if (!pixels.extent().contains(x + (run - 1) * dx, y + (run - 1) * dy)) return false;
    for (int k = 1; k < run; ++k) {
      if (pixels(x + k * dx, y + k * dy, frame) != pixels(x, y, frame)) return false;
    }
    return true;
  };
  return runs(1, 0) || runs(0, 1) || runs(-1, 0) || runs(0, -1);
}

/// A quick test that rules out most runs. A long run must look further, for a chance match to be rare. Past the end of
/// a row it reads what lies between the rows, which can only make it say yes.
template <class Pixel, class Space, class Run>
SACCADE_HOST_DEVICE bool may_be_flat(const image_view<const Pixel, Space>& pixels, Run run, int frame) {
  constexpr int depth = Run::step_x == 0 ? 1 : 3;
  if (run.first.y < depth || run.y(run.count - 1) + depth >= pixels.height()) return true;
  const auto own = pixels_of(run, pixels, frame);
  int any = 0;
  run.for_each([&](int i) {
    const auto repeats = [&](int dx, int dy) {
      int all = 1;
      SACCADE_UNROLL
      for (int k = 1; k <= depth; ++k) all &= own.near(i, k * dx, k * dy) == own[i] ? 1 : 0;
      return all;
    };
    any |= repeats(1, 0) | repeats(-1, 0) | repeats(0, 1) | repeats(0, -1);
  });
  return any != 0;
}

/// The pixel with this index among `count` that are spread evenly over a frame. Each lies in its own stretch of the
/// frame, so they are read in order. Its place there moves by the golden ratio, which does not alias with the rows.
SACCADE_HOST_DEVICE inline pixel_index spread_pixel(int index, int count, extent size) {
  const auto area = static_cast<int>(size.area());
  const int length = area / count;
  const int first = index * length + min(index, area % count);
  const unsigned share = static_cast<unsigned>(index) * 0x9e3779b9U;
  const int pixel =
      first +
      static_cast<int>(std::uint64_t{share} * static_cast<unsigned>(length + (index < area % count ? 1 : 0)) >> 32);
  return {pixel % size.width, pixel / size.width};
}

/// A team looks at one frame.
template <class Pixel, class Space>
struct measure_texture {
  static constexpr int team_size = 1024;
  static constexpr int sample_size = 4096;
  static constexpr int least_varied = 256;  ///< With fewer in the sample, all pixels are counted.
  /// In noise, two pixels in three are above or below both their neighbours in the row. In a smooth image few are.
  static constexpr double least_extreme_share = 0.4;
  /// If the two neighbours of a varied pixel are equal more often than this, the noise itself makes runs.
  static constexpr double most_level_share = 0.3;
  using scratch = array<int, sample_size / 4>;

  struct pixel_counts {
    int present, repeated, varied, extreme, level, deep;

    SACCADE_HOST_DEVICE friend pixel_counts operator+(pixel_counts a, pixel_counts b) {
      return {a.present + b.present, a.repeated + b.repeated, a.varied + b.varied,
              a.extreme + b.extreme, a.level + b.level,       a.deep + b.deep};
    }
  };

  image_view<const Pixel, Space> pixels;
  frame_texture* textures;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int frame, scratch& keys) const {
    const auto area = static_cast<int>(pixels.extent().area());
    pixel_counts seen = count_pixels(team, frame, min(area, int{sample_size}));
    if (seen.varied < least_varied) seen = count_pixels(team, frame, area);
    // Video of 8 bits has runs wherever it is clipped or compressed.
    const bool is_fine = seen.deep > 0 && seen.level < most_level_share * seen.varied;
    const bool has_no_flats = seen.varied == 0 || (is_fine && seen.extreme >= least_extreme_share * seen.varied);
    const bool is_sparse = !has_no_flats && seen.repeated > seen.present / 2;

    const int count = min(area, keys.size());
    const auto roughness = [&](int index) {
      constexpr float deviation = 2.449F;  // Of that sum, in noise of 1.
      const pixel_index at = spread_pixel(index, count, pixels.extent());
      const auto row = around(at, frame);
      return has_no_flats && row.x == row.z ? static_cast<float>(missing)
                                            : static_cast<float>((row.y - row.x) + (row.y - row.z)) / deviation;
    };
    const float grain = is_sparse ? 0 : clipped_statistics(team, count, roughness, keys).spread;
    if (team.leads()) textures[frame] = {has_no_flats, is_sparse, grain};
  }

  /// A pixel between its neighbours in the row.
  SACCADE_HOST_DEVICE auto around(pixel_index at, int frame) const {
    using real = std::conditional_t<sizeof(Pixel) <= 2 || std::same_as<Pixel, float>, float, double>;
    const auto value = [&](int dx) {
      return static_cast<real>(pixels(clamp(at.x + dx, 0, pixels.width() - 1), at.y, frame));
    };
    return vector3<real>{value(-1), value(0), value(1)};
  }

  SACCADE_HOST_DEVICE pixel_counts count_pixels(const auto& team, int frame, int count) const {
    pixel_counts seen{};
    for (const int index : team.share(count)) {
      const pixel_index at = spread_pixel(index, count, pixels.extent());
      const auto [left, own, right] = around(at, frame);
      if (!std::isfinite(left) || !std::isfinite(own) || !std::isfinite(right)) continue;
      const int varied = is_flat(pixels, at.x, at.y, frame) ? 0 : 1;
      seen = seen + pixel_counts{.present = 1,
                                 .repeated = own == right ? 1 : 0,
                                 .varied = varied,
                                 .extreme = own > max(left, right) || own < min(left, right) ? varied : 0,
                                 .level = left == right ? varied : 0,
                                 .deep = own >= 0 && own <= 255 && own == std::floor(own) ? 0 : 1};
    }
    return team_sum(team, seen);
  }
};

}  // namespace saccade::detail
