// How high a peak of the filtered image must be, and which peaks are flaws of the raw one.
#pragma once

#include "saccade/core/views.hpp"
#include "saccade/primitives/quantiles.hpp"

namespace saccade::detail {

inline constexpr float spot_sigmas = 5.5F;

/// The size of a normal number with the noise's deviation. Spots are smooth, and add little to it.
SACCADE_HOST_DEVICE float roughness_of(const auto& pixel_at) {
  const auto bend = [&](int dy) { return pixel_at(-1, dy) - 2 * pixel_at(0, dy) + pixel_at(1, dy); };
  return std::fabs(bend(-1) - 2 * bend(0) + bend(1)) / 6;
}

/// Three least heights for an image's spots.
struct least_heights {
  enum : std::uint8_t { by_noise, by_rounding, by_spread };
  array<float, 3> each;

  /// Compression hides the noise between neighbouring pixels, and then the filtered image's own spread must tell it.
  /// But in a crowd that is the spread of the spots, so it has little say where there is noise to measure.
  SACCADE_HOST_DEVICE float combined() const {
    if (each[by_noise] <= each[by_rounding]) return max(each[by_rounding], each[by_spread]);
    return clamp(each[by_spread], each[by_noise], 2 * each[by_noise]);
  }
};

/// A team takes one of them in one image.
template <class Pixel, class Space>
struct measure_least_heights {
  static constexpr int team_size = 1024;
  static constexpr int shift = 20;  ///< A float's leading bits are its bin: eight to an octave.
  static constexpr float spread_sigmas = 2.5F;
  using scratch = array<int, 2048>;

  image_view<const Pixel, Space> source;
  image_view<const float, Space> band;
  float noise_left;
  least_heights* heights;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& counts) const {
    const int kind = index % 3;
    const auto bin_at = [&](int x, int y) {
      const float size = sample(kind, x, y, index / 3);
      return size < 1e30F ? bit_cast<int>(size) >> shift : -1;
    };
    const int bin = sampled_median(team, source.extent(), bin_at, counts.size(), 0, counts);
    const float deviation = 1.4826F * bit_cast<float>((2 * bin + 1) << (shift - 1));
    const float factor = kind == least_heights::by_spread ? spread_sigmas : spot_sigmas * noise_left;
    if (team.leads()) heights[index / 3].each[kind] = factor * deviation;
  }

  SACCADE_HOST_DEVICE float sample(int kind, int x, int y, int image) const {
    const auto at = [&](int dx, int dy) {
      return static_cast<float>(
          source(clamp(x + dx, 0, source.width() - 1), clamp(y + dy, 0, source.height() - 1), image));
    };
    if (kind == least_heights::by_spread) return std::fabs(band(x, y, image));
    if (kind == least_heights::by_noise) return roughness_of(at);
    return max(at(0, 0) == std::floor(at(0, 0)) ? 0.3F : 0, 1e-5F * std::fabs(at(0, 0)));
  }
};

/// Judges a peak by the raw pixels around it, which must reach `radius` pixels from it.
template <class Pixel, class Space>
struct raw_check {
  image_view<const Pixel, Space> source;
  float sign;
  float point_left;  ///< What the filter leaves of one pixel,
  float noise_left;  ///< and of noise. It is 0 if the user has given the least height.

  /// By a team: whether it is no hot pixel, and stands above the noise of its own surroundings.
  SACCADE_HOST_DEVICE bool operator()(const auto& team, pixel_index peak, int image, int radius, float height) const {
    const auto around = [&](pixel_index centre) {
      return [pixels = source[image], centre](int dx, int dy) {
        return static_cast<float>(pixels(centre.x + dx, centre.y + dy));
      };
    };
    const auto at = around(peak);
    if (sign * (at(0, 0) - (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)) / 4) * point_left > 0.75F * height)
      return false;
    if (noise_left == 0) return true;
    // The outline of a square is far enough from the spot itself. 0.8 allows for the error of so few samples.
    const int reach = radius - 1;
    const auto noise_on_outline = [&] {
      float sum = 0;
      for (const int k : team.share(2 * reach)) {
        const pixel_index step{k - reach, reach};
        for (const pixel_index offset : array<pixel_index, 2>{{step, perpendicular(step)}})
          sum += roughness_of(around(peak + offset)) + roughness_of(around(peak - offset));
      }
      return 1.2533F * team_sum(team, sum) / static_cast<float>(8 * reach);
    };
    return reach < 2 || height > 0.8F * spot_sigmas * noise_left * noise_on_outline();
  }
};

}  // namespace saccade::detail
