// Gaussian blur. On 8-bit pixels it equals cv::GaussianBlur bit for bit; other pixels give float.
#pragma once

#include <cmath>

#include "saccade/core/errors.hpp"
#include "saccade/core/planes.hpp"
#include "saccade/core/vector.hpp"
#include "saccade/stencil/stage.hpp"

namespace saccade {

/// The radius at which OpenCV cuts off the Gaussian of an 8-bit image: about three sigmas.
inline int gaussian_radius(double sigma) { return static_cast<int>(std::nearbyint(6 * sigma + 1)) / 2; }

namespace detail {

/// Half of a symmetric kernel, from the centre out, in floats and in OpenCV's 256ths.
template <int Capacity>
struct gaussian_taps {
  array<float, Capacity + 1> real{};
  array<std::uint16_t, Capacity + 1> fixed{};

  gaussian_taps(double sigma, int cutoff) {
    require_positive("sigma", sigma);
    require_between("the Gaussian's cut-off", cutoff, 0, Capacity);
    const auto height = [sigma](int k) { return std::exp(-0.5 * square(k / sigma)); };
    double total = 1;
    for (int k = 1; k <= cutoff; ++k) total += 2 * height(k);

    // Rounding goes from the outside in and carries its error along. The centre takes what is left.
    double carried = 0;
    int rest = 256;
    for (int k = cutoff; k > 0; --k) {
      const double exact = 256 * height(k) / total + carried;
      real[k] = static_cast<float>(height(k) / total);
      fixed[k] = static_cast<std::uint16_t>(std::nearbyint(exact));
      carried = exact - fixed[k];
      rest -= 2 * fixed[k];
    }
    real[0] = static_cast<float>(1 / total);
    fixed[0] = static_cast<std::uint16_t>(rest);
  }
};

/// A row of 8-bit pixels, blurred and not yet rounded, in 256ths.
struct row_sum {
  std::uint16_t value;
  using planes = saccade::planes<&row_sum::value>;
};

SACCADE_HOST_DEVICE constexpr std::uint8_t round_column_sum(std::uint32_t sum) {
  return static_cast<std::uint8_t>((sum + 32768) >> 16);
}

/// The sum of taps[|k|] × at(k) for k from -Radius to Radius, computed in `Sum`.
template <class Sum, int Radius>
SACCADE_HOST_DEVICE Sum symmetric_sum(const auto& taps, auto at) {
  auto sum = static_cast<Sum>(taps[0] * static_cast<Sum>(at(0)));
  SACCADE_UNROLL
  for (int k = 1; k <= Radius; ++k) {
    sum = static_cast<Sum>(sum + taps[k] * static_cast<Sum>(static_cast<Sum>(at(-k)) + static_cast<Sum>(at(k))));
  }
  return sum;
}

template <int Radius>
struct gaussian_rows {
  static constexpr int radius_x = Radius;
  static constexpr int radius_y = 0;
  static constexpr border_rule border = border_rule::mirror;
  gaussian_taps<Radius> taps;

  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    const auto at = [&](int k) { return window(k, 0); };
    if constexpr (std::same_as<decltype(window(0, 0)), std::uint8_t>) {
      return row_sum{symmetric_sum<std::uint16_t, Radius>(taps.fixed, at)};
    } else {
      return symmetric_sum<float, Radius>(taps.real, at);
    }
  }
};

template <int Radius>
struct gaussian_columns {
  static constexpr int radius_x = 0;
  static constexpr int radius_y = Radius;
  static constexpr border_rule border = border_rule::mirror;
  gaussian_taps<Radius> taps;

  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    if constexpr (std::same_as<decltype(window(0, 0)), row_sum>) {
      return round_column_sum(
          symmetric_sum<std::uint32_t, Radius>(taps.fixed, [&](int k) { return window(0, k).value; }));
    } else {
      return symmetric_sum<float, Radius>(taps.real, [&](int k) { return window(0, k); });
    }
  }
};

}  // namespace detail

/// A row stage and a column stage with 2 `Radius` + 1 taps and a mirrored border.
template <int Radius>
struct gaussian : fused<detail::gaussian_rows<Radius>, detail::gaussian_columns<Radius>> {
  /// `sigma` is in pixels, and must be positive. Taps beyond `cutoff` are zero.
  explicit gaussian(double sigma, int cutoff = Radius) : gaussian::fused{{{sigma, cutoff}}, {{sigma, cutoff}}} {}
};

}  // namespace saccade
