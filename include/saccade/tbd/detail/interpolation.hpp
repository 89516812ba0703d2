// Evidence between pixels. The matched filter makes the noise of neighbouring pixels alike, so the variance of an
// interpolated signal is not the interpolated variance.
#pragma once

#include "saccade/tbd/evidence.hpp"
#include "saccade/warp/samplers.hpp"

namespace saccade::detail {

/// The correlation of neighbouring pixels' noise after a matched filter; 0 for a sigma of 0. At k pixels it is about
/// the k²-th power of this.
inline float noise_correlation(double psf_sigma) {
  if (psf_sigma == 0) return 0;
  double products = 0;
  double squares = 0;
  const auto height = [&](int k) { return std::exp(-0.5 * square(k / psf_sigma)); };
  for (int k = -32; k <= 32; ++k) {
    products += height(k) * height(k + 1);
    squares += square(height(k));
  }
  return static_cast<float>(products / squares);
}

/// The four pixels around a point, in raster order, and their shares. Where one point serves a whole image, these
/// are worked out once.
struct bilinear_taps {
  pixel_index corner;
  array<float, 4> shares;

  /// `point` must fit an int.
  SACCADE_HOST_DEVICE static bilinear_taps at(vec2 point) {
    const vec2 corner{std::floor(point.x), std::floor(point.y)};
    const array<float, 2> across = bilinear_sampler{}(static_cast<float>(point.x - corner.x));
    const array<float, 2> down = bilinear_sampler{}(static_cast<float>(point.y - corner.y));
    return {corner.as<int>(), make_array<4>([&](int k) { return across[k % 2] * down[k / 2]; })};
  }

  /// Interpolates value(dx, dy).
  SACCADE_HOST_DEVICE float blend(const auto& value) const {
    return shares[0] * value(0, 0) + shares[1] * value(1, 0) + shares[2] * value(0, 1) + shares[3] * value(1, 1);
  }

  /// The variance of that blend, from each pixel's standard deviation.
  SACCADE_HOST_DEVICE float variance(const auto& deviation, float correlation) const {
    const float a = shares[0] * deviation(0, 0);
    const float b = shares[1] * deviation(1, 0);
    const float c = shares[2] * deviation(0, 1);
    const float d = shares[3] * deviation(1, 1);
    return a * a + b * b + c * c + d * d + 2 * correlation * ((a + d) * (b + c) + correlation * (a * d + b * c));
  }
};

}  // namespace saccade::detail
