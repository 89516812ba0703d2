// Sobel's gradient.
#pragma once

#include "saccade/core/planes.hpp"
#include "saccade/core/vector.hpp"
#include "saccade/stencil/stage.hpp"

namespace saccade {

/// The change of brightness to the right (x) and downward (y).
template <class T>
struct gradient {
  T x, y;
  using planes = saccade::planes<&gradient::x, &gradient::y>;
};

namespace detail {

/// The binomial coefficient, and 0 outside its row.
SACCADE_HOST_DEVICE constexpr int binomial(int n, int k) {
  if (k < 0 || k > n) return 0;
  int value = 1;
  for (int i = 1; i <= k; ++i) value = value * (n + 1 - i) / i;
  return value;
}

template <int Aperture>
struct sobel_taps {
  array<int, Aperture> smoothing{};
  array<int, Aperture> derivative{};

  SACCADE_HOST_DEVICE constexpr sobel_taps() {
    for (int k = 0; k < Aperture; ++k) {
      smoothing[k] = binomial(Aperture - 1, k);
      derivative[k] = binomial(Aperture - 2, k - 1) - binomial(Aperture - 2, k);
    }
  }
};

}  // namespace detail

/// The gradient as cv::Canny computes it, with a replicated border. 8-bit pixels give `gradient<std::int16_t>`, and all
/// others `gradient<float>`. At aperture 7 it is divided by 16, so that it fits.
template <int Aperture = 3>
struct sobel {
  static_assert(Aperture == 3 || Aperture == 5 || Aperture == 7, "saccade: Sobel's aperture is 3, 5 or 7");
  static constexpr int radius = Aperture / 2;
  static constexpr int divisor = Aperture == 7 ? 16 : 1;

  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    constexpr bool exact = std::same_as<decltype(window(0, 0)), std::uint8_t>;
    using sum = std::conditional_t<exact, int, float>;
    constexpr detail::sobel_taps<Aperture> taps;
    sum x = 0;
    sum y = 0;
    // Columns first: neighbouring windows share these sums.
    SACCADE_UNROLL
    for (int column = 0; column < Aperture; ++column) {
      sum smoothed = 0;
      sum change = 0;
      SACCADE_UNROLL
      for (int row = 0; row < Aperture; ++row) {
        const auto value = static_cast<sum>(window(column - radius, row - radius));
        smoothed += static_cast<sum>(taps.smoothing[row]) * value;
        if (row != radius) change += static_cast<sum>(taps.derivative[row]) * value;
      }
      if (column != radius) x += static_cast<sum>(taps.derivative[column]) * smoothed;
      y += static_cast<sum>(taps.smoothing[column]) * change;
    }
    if constexpr (exact) {
      return gradient<std::int16_t>{divide(x), divide(y)};
    } else {
      return gradient<float>{x / divisor, y / divisor};
    }
  }

 private:
  /// Rounds halves to even.
  SACCADE_HOST_DEVICE static std::int16_t divide(int value) {
    return static_cast<std::int16_t>(divisor == 1 ? value : (value + 7 + (value >> 4 & 1)) >> 4);
  }
};

}  // namespace saccade
