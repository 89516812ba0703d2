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

  /// The background under this light. It saturates at white.
  SACCADE_HOST_DEVICE int lit(int background) const { return min(background * gain >> 15, 255 * difference_unit); }
  /// A pixel minus that.
  SACCADE_HOST_DEVICE int difference(int pixel, int background) const {
    return min(pixel >> 5, 255 * difference_unit) - lit(background);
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

/// A pixel of the frame, which is negative if it is missing, and the background there.
struct fine_pair {
  int pixel;
  int known;
};

/// pair_at(x, y) gives a `fine_pair`. Holds while less than half of the frame is foreground.
SACCADE_HOST_DEVICE lighting measure_lighting(const auto& team, extent size, const auto& pair_at, bool with_gain,
                                              lighting_histogram& counts) {
  // The ratio to a dark background is mostly noise, and a value near white may have been clipped.
  constexpr int darkest = 16 * 256;
  constexpr int brightest = 250 * 256;
  constexpr int white = 255 * 256;
  lighting light;
  const auto gain_at = [&](int x, int y) {
    const auto [pixel, known] = pair_at(x, y);
    const bool tells_gain = known >= darkest && known < brightest && pixel < white && pixel >= 0;
    return tells_gain ? (pixel * lighting::unit_gain + known / 2) / known : -1;
  };
  const auto noise_at = [&](int x, int y) {
    const auto [pixel, known] = pair_at(x, y);
    return pixel < 0 ? -1 : saccade::abs(light.difference(pixel, known));
  };
  if (with_gain) light.gain = sampled_median(team, size, gain_at, counts.size(), light.gain, counts);
  light.noise = sampled_median(team, size, noise_at, 256, 0, counts);
  return light;
}

/// Whether most of the frame shows something else than the background does, as after a black frame or a cut. Noise
/// changes from one pixel to the next by more than its own size, and the difference of two scenes by less.
SACCADE_HOST_DEVICE bool is_another_scene(const auto& team, extent size, const auto& pair_at, lighting light,
                                          lighting_histogram& counts) {
  if (light.noise < 6 * lighting::difference_unit) return false;
  const auto step_at = [&](int x, int y) {
    const fine_pair here = pair_at(x, y);
    const fine_pair beside = pair_at(max(x - 2, 0), y);
    const int step = light.difference(here.pixel, here.known) - light.difference(beside.pixel, beside.known);
    return min(here.pixel, beside.pixel) < 0 ? -1 : saccade::abs(step);
  };
  const auto size_at = [&](int x, int y) {
    const auto [pixel, known] = pair_at(x, y);
    return pixel < 0 ? -1 : saccade::abs(light.difference(pixel, known));
  };
  const int step = sampled_median(team, size, step_at, 2048, 0, counts);
  return 3 * step < 2 * sampled_median(team, size, size_at, 2048, 0, counts);
}

}  // namespace saccade::detail
