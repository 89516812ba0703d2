// A frame's smooth level, measured in the cells of a coarse mesh and interpolated between them.
#pragma once

#include "saccade/primitives/statistics.hpp"
#include "saccade/tbd/detail/preparation/texture.hpp"

namespace saccade::detail {

template <class Pixel, class Space>
struct raw_frames {
  image_view<const Pixel, Space> pixels;
  pixel_quality<Space> quality;
  const frame_texture* textures;

  SACCADE_HOST_DEVICE frame_texture texture(int frame) const {
    return textures != nullptr ? textures[frame] : frame_texture::smooth;
  }

  /// The pixel and its inverse variance, or NaN and 0.
  SACCADE_HOST_DEVICE evidence_sample operator()(int x, int y, int frame) const {
    constexpr float most_value = 1e18F;  // Many files mark missing data by the largest float.
    const auto& [variance, mask] = quality;
    const auto value = static_cast<float>(pixels(x, y, frame));
    const float weight = variance.empty() ? 1 : 1 / variance(x, y, min(frame, variance.batch() - 1));
    const bool masked = !mask.empty() && mask(x, y, min(frame, mask.batch() - 1)) != 0;
    const bool padding = texture(frame) == frame_texture::noisy && is_flat(pixels, x, y, frame);
    const bool no_data = std::fabs(value) > most_value;
    if (masked || padding || no_data || evidence_sample{value, weight}.admitted().weight == 0)
      return {static_cast<float>(missing), 0};
    return {value, weight};
  }
};

/// A team measures the level in one cell of a frame's mesh.
template <class Pixel, class Space>
struct measure_mesh {
  static constexpr int team_size = 256;
  static constexpr bool vectorised = true;
  static constexpr int side = 64;  ///< At most so many pixels along each axis are looked at.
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
    const auto value = [&](int i) {
      return frames(first.x + (2 * (i % seen.x) + 1) * size.x / (2 * seen.x),
                    first.y + (2 * (i / seen.x) + 1) * size.y / (2 * seen.y), frame)
          .signal;
    };
    const int count = seen.x * seen.y;
    const bool sparse = frames.texture(frame) == frame_texture::sparse;
    const float level =
        (sparse ? plain_statistics(team, count, value) : clipped_statistics(team, count, value, keys)).level;
    if (team.leads()) mesh(cell.x, cell.y, frame) = level;
  }
};

template <class Pixel, class Space>
struct subtract_mesh {
  static constexpr bool vectorised = true;
  raw_frames<Pixel, Space> frames;
  image_view<const float, Space> mesh;
  evidence_view<Space> target;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int frame) const {
    const auto [value, weight] = frames(x, y, frame);
    target.signal(x, y, frame) = weight > 0 ? weight * (value - level_at(x, y, frame)) : 0;
    target.weight(x, y, frame) = weight;
  }

  /// Bilinear between the cells' centres, and linear beyond the outer ones. An empty cell takes the pixel's own.
  SACCADE_HOST_DEVICE float level_at(int x, int y, int frame) const {
    if (mesh.empty()) return 0;
    const vec2f place{
        (static_cast<float>(x) + 0.5F) * static_cast<float>(mesh.width()) / static_cast<float>(target.width()),
        (static_cast<float>(y) + 0.5F) * static_cast<float>(mesh.height()) / static_cast<float>(target.height())};
    const auto at = [&](pixel_index cell) {
      return mesh(min(cell.x, mesh.width() - 1), min(cell.y, mesh.height() - 1), frame);
    };
    const float own = at(place.as<int>());
    const pixel_index corner{max(min(static_cast<int>(place.x - 0.5F), mesh.width() - 2), 0),
                             max(min(static_cast<int>(place.y - 0.5F), mesh.height() - 2), 0)};
    const vec2f share = place - vec2f{0.5F, 0.5F} - corner.as<float>();
    const auto above_own = [&](int dx, int dy) {
      const float difference = at(corner + pixel_index{dx, dy}) - own;
      return std::isnan(difference) ? 0 : difference;
    };
    const auto along_row = [&](int dy) { return above_own(0, dy) + share.x * (above_own(1, dy) - above_own(0, dy)); };
    return own + along_row(0) + share.y * (along_row(1) - along_row(0));
  }
};

}  // namespace saccade::detail
