// How a frame's light and noise compare with the background's, from medians over a sample of its pixels.
#pragma once

#include "saccade/stencil/grey_scale_meter.hpp"

namespace saccade::detail {

/// Pixels and backgrounds count in 256ths of a grey level, gains in 1024ths and differences in 8ths. Integers
/// throughout, so both backends give the same masks.
struct lighting {
  static constexpr int unit_gain = 1024;
  static constexpr int most_gain = 4 * unit_gain - 1;
  static constexpr int difference_unit = 8;

  int gain = unit_gain;
  int noise = 0;  ///< The median size of a difference.

  /// A pixel minus the background under this light. The shifts bring both to 8ths, and both saturate at white.
  SACCADE_HOST_DEVICE int difference(int pixel, std::uint16_t background) const {
    constexpr int white = 255 * difference_unit;
    return min(pixel >> 5, white) - min(background * gain >> 15, white);
  }
};

template <class Pixel>
SACCADE_HOST_DEVICE bool is_missing([[maybe_unused]] Pixel pixel) {
  if constexpr (std::floating_point<Pixel>) {
    return std::isnan(pixel);
  } else {
    return false;
  }
}

using lighting_histogram = array<int, lighting::most_gain + 1>;

/// `frame` shows the background from `origin` on. Holds while less than half of the frame is foreground.
template <class Pixel, class Space>
SACCADE_HOST_DEVICE lighting measure_lighting(const auto& team, const image_view<const Pixel, Space>& frame,
                                              fine_grey fine, const image_view<const std::uint16_t, Space>& background,
                                              int image, pixel_index origin, bool with_gain,
                                              lighting_histogram& counts) {
  // The ratio to a dark background is mostly noise, and a value near white may have been clipped.
  constexpr int darkest = 16 * 256;
  constexpr int brightest = 250 * 256;
  constexpr int white = 255 * 256;
  lighting light;
  const auto gain_at = [&](int x, int y) {
    const int pixel = fine(frame(x, y, image));
    const int known = background(origin.x + x, origin.y + y, image);
    const bool tells_gain = known >= darkest && known < brightest && pixel < white && !is_missing(frame(x, y, image));
    return tells_gain ? (pixel * lighting::unit_gain + known / 2) / known : -1;
  };
  const auto noise_at = [&](int x, int y) {
    if (is_missing(frame(x, y, image))) return -1;
    return saccade::abs(light.difference(fine(frame(x, y, image)), background(origin.x + x, origin.y + y, image)));
  };
  if (with_gain) light.gain = sampled_median(team, frame.extent(), gain_at, counts.size(), light.gain, counts);
  light.noise = sampled_median(team, frame.extent(), noise_at, 256, 0, counts);
  return light;
}

}  // namespace saccade::detail
