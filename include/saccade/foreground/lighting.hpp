// How a frame's light and noise compare with the background's, from medians over a sample of its pixels.
#pragma once

#include "saccade/core/team.hpp"
#include "saccade/core/views.hpp"

namespace saccade::detail {

/// Backgrounds are kept in 256ths of a grey level, gains in 1024ths and differences in 8ths. Integers throughout, so
/// both backends give the same masks.
struct lighting {
  static constexpr int unit_gain = 1024;
  static constexpr int most_gain = 4 * unit_gain - 1;
  static constexpr int difference_unit = 8;

  int gain = unit_gain;
  int noise = 0;  ///< The median size of a difference.

  /// The background under this light, in 256ths.
  SACCADE_HOST_DEVICE int expected(std::uint16_t background) const {
    return min((background * gain + unit_gain / 2) >> 10, 255 * 256);
  }
  SACCADE_HOST_DEVICE int difference(std::uint8_t pixel, std::uint16_t background) const {
    return difference_unit * pixel - (expected(background) >> 5);
  }
};

inline constexpr int lighting_grid = 32;
using lighting_samples = array<std::int16_t, lighting_grid * lighting_grid>;

/// The median of the samples that are not negative, by bisection below `limit`, a power of two. Each thread reads only
/// its own share.
SACCADE_HOST_DEVICE int median_of(const auto& team, const lighting_samples& samples, int limit, int if_none) {
  const auto count_at_least = [&](int level) {
    int count = 0;
    for (const int k : team.share(samples.size())) count += samples[k] >= level ? 1 : 0;
    return team_sum(team, count);
  };
  const int valid = count_at_least(0);
  if (valid < samples.size() / 16) return if_none;
  int median = 0;
  for (int bit = limit / 2; bit > 0; bit /= 2) {
    if (2 * count_at_least(median + bit) > valid) median += bit;
  }
  return median;
}

/// `frame` shows the background from `origin` on. Holds while less than half of the frame is foreground.
template <class Space>
SACCADE_HOST_DEVICE lighting measure_lighting(const auto& team, const image_view<const std::uint8_t, Space>& frame,
                                              const image_view<const std::uint16_t, Space>& background, int image,
                                              pixel_index origin, bool with_gain, lighting_samples& samples) {
  const auto sample = [&](auto measure) {
    for (const int k : team.share(samples.size())) {
      const int x = (2 * (k % lighting_grid) + 1) * frame.width() / (2 * lighting_grid);
      const int y = (2 * (k / lighting_grid) + 1) * frame.height() / (2 * lighting_grid);
      samples[k] = static_cast<std::int16_t>(measure(frame(x, y, image), background(origin.x + x, origin.y + y, image)));
    }
  };
  lighting light;
  if (with_gain) {
    sample([](int pixel, int known) {
      const bool tells_gain = known >= 16 * 256 && known < 250 * 256 && pixel < 255;
      return tells_gain ? min((pixel * 256 * lighting::unit_gain + known / 2) / known, int{lighting::most_gain}) : -1;
    });
    light.gain = median_of(team, samples, lighting::most_gain + 1, lighting::unit_gain);
  }
  sample([&](std::uint8_t pixel, std::uint16_t known) { return saccade::abs(light.difference(pixel, known)); });
  light.noise = median_of(team, samples, 256, 0);
  return light;
}

}  // namespace saccade::detail
