// Tells pixels that hold no data from pixels that happen to be equal.
#pragma once

#include "saccade/tbd/preparation_options.hpp"

namespace saccade::detail {

/// Whether the pixel is the end of eight equal ones along a row or a column.
template <class Pixel, class Space>
SACCADE_HOST_DEVICE bool is_flat(const image_view<const Pixel, Space>& pixels, int x, int y, int frame) {
  const auto runs = [&](int dx, int dy) {
    if (!pixels.extent().contains(x + 7 * dx, y + 7 * dy)) return false;
    for (int k = 1; k < 8; ++k) {
      if (pixels(x + k * dx, y + k * dy, frame) != pixels(x, y, frame)) return false;
    }
    return true;
  };
  return runs(1, 0) || runs(0, 1) || runs(-1, 0) || runs(0, -1);
}

/// The pixel with this index among `count` that are spread evenly over a frame. The golden ratio's steps fall into no
/// rhythm with the rows.
SACCADE_HOST_DEVICE inline pixel_index spread_pixel(int index, int count, extent size) {
  const auto area = static_cast<std::uint64_t>(size.area());
  const int pixel =
      count == size.area() ? index : static_cast<int>(static_cast<unsigned>(index) * 0x9e3779b9U * area >> 32);
  return {pixel % size.width, pixel / size.width};
}

/// A team looks at one frame. In noise, two pixels in three are above or below both their neighbours in the row.
template <class Pixel, class Space>
struct measure_texture {
  static constexpr int team_size = 1024;

  struct census {
    int present, repeated, varied, extreme;

    SACCADE_HOST_DEVICE friend census operator+(census a, census b) {
      return {a.present + b.present, a.repeated + b.repeated, a.varied + b.varied, a.extreme + b.extreme};
    }
  };

  image_view<const Pixel, Space> pixels;
  frame_texture* textures;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int frame) const {
    const auto area = static_cast<int>(pixels.extent().area());
    census seen = take_census(team, frame, min(area, 4096));
    if (seen.varied < 256) seen = take_census(team, frame, area);
    if (!team.leads()) return;
    textures[frame] = seen.repeated > seen.present / 2 ? frame_texture::sparse : frame_texture::smooth;
    if (seen.extreme >= 0.4 * seen.varied) textures[frame] = frame_texture::noisy;
  }

  SACCADE_HOST_DEVICE census take_census(const auto& team, int frame, int count) const {
    census seen{};
    for (const int index : team.share(count)) {
      const pixel_index at = spread_pixel(index, count, pixels.extent());
      const auto value = [&](int dx) {
        return static_cast<double>(pixels(clamp(at.x + dx, 0, pixels.width() - 1), at.y, frame));
      };
      const double bend = (value(0) - value(-1)) * (value(0) - value(1));
      if (!std::isfinite(bend)) continue;
      const bool varied = !is_flat(pixels, at.x, at.y, frame);
      seen = seen + census{1, value(0) == value(1) ? 1 : 0, varied ? 1 : 0, varied && bend > 0 ? 1 : 0};
    }
    return team_sum(team, seen);
  }
};

}  // namespace saccade::detail
