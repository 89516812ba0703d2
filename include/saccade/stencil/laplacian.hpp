// The Laplacian of a Gaussian.
#pragma once

#include "saccade/stencil/gaussian.hpp"

namespace saccade {
namespace detail {

struct row_curvature {
  float smoothed, curvature;
  using planes = saccade::planes<&row_curvature::smoothed, &row_curvature::curvature>;
};

/// The Laplacian is the rows' curvature smoothed along the columns, plus the columns' curvature of the smoothed rows.
template <axis Axis, int Radius>
struct laplacian_line : line_stage<Axis, Radius, border_rule::mirror> {
  array<float, Radius + 1> smoothing{};
  array<float, Radius + 1> bending{};

  /// The second derivative's taps are (k² - variance) times the Gaussian's, with the variance that the sampled kernel
  /// has, so that they sum to 0 at any sigma and radius. They are scaled so that x² gives 2.
  explicit laplacian_line(double sigma) {
    require_at_least("sigma", sigma, 0.1);
    const std::vector<double> taps = gaussian_kernel(sigma, Radius).taps();
    const auto moment = [&](int power) {
      double sum = 0;
      for (std::size_t k = 1; k < taps.size(); ++k) sum += 2 * taps[k] * std::pow(k, power);
      return sum;
    };
    const double variance = moment(2);
    const double scale = 2 / (moment(4) - square(variance));
    for (int k = 0; k <= Radius; ++k) {
      const double tap = taps[static_cast<std::size_t>(k)];
      smoothing[k] = static_cast<float>(tap);
      bending[k] = static_cast<float>(scale * (k * k - variance) * tap);
    }
  }

  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    const auto line = this->line_of(window);
    if constexpr (Axis == axis::x) {
      return row_curvature{symmetric_sum<float>(smoothing, line),
                           curvature(line, [](auto pixel) { return static_cast<float>(pixel); })};
    } else {
      return symmetric_sum<float>(smoothing, line, [](row_curvature row) { return row.curvature; }) +
             curvature(line, [](row_curvature row) { return row.smoothed; });
    }
  }

  /// Sums differences from the centre, so that a constant gives exactly 0.
  SACCADE_HOST_DEVICE float curvature(const auto& line, const auto& value) const {
    return symmetric_sum<float>(bending, line, [&](auto pixel) { return value(pixel) - value(line[Radius]); });
  }
};

}  // namespace detail

/// The sum of the second derivatives of the blurred image, in grey levels per square pixel, as float. It is negative
/// inside a bright spot. A `Radius` of four sigmas holds the whole kernel. The border is mirrored.
template <int Radius>
struct laplacian_of_gaussian
    : fused<detail::laplacian_line<detail::axis::x, Radius>, detail::laplacian_line<detail::axis::y, Radius>> {
  static_assert(Radius >= 1, "saccade: a Laplacian needs a radius of 1 or more");

  /// `sigma` is in pixels, and must be at least 0.1.
  explicit laplacian_of_gaussian(double sigma)
      : laplacian_of_gaussian::fused{detail::laplacian_line<detail::axis::x, Radius>{sigma},
                                     detail::laplacian_line<detail::axis::y, Radius>{sigma}} {}
};

}  // namespace saccade
