// The size of a gradient.
#pragma once

#include "saccade/stencil/sobel.hpp"

namespace saccade {

enum class gradient_norm : std::uint8_t {
  l1,  ///< |x| + |y|
  l2,  ///< x² + y², in a type twice as wide as the gradient's. No root is taken, so that comparisons stay exact.
};

namespace detail {

template <class T>
using twice_as_wide =
    std::conditional_t<std::floating_point<T>, double, std::conditional_t<sizeof(T) == 2, std::int32_t, std::int64_t>>;

template <gradient_norm Norm, class Slope>
using magnitude_type = std::conditional_t<Norm == gradient_norm::l1, Slope, twice_as_wide<Slope>>;

/// The absolute value, in the form that becomes one instruction.
template <class T>
SACCADE_HOST_DEVICE T size_of(T value) {
  return static_cast<T>(std::abs(value));
}

template <gradient_norm Norm, class Slope>
SACCADE_HOST_DEVICE auto magnitude_of(gradient<Slope> slope) {
  using magnitude = lane<magnitude_type<Norm, Slope>>;
  const magnitude x = slope.x;
  const magnitude y = slope.y;
  return static_cast<magnitude>(Norm == gradient_norm::l1 ? size_of(x) + size_of(y) : x * x + y * y);
}

}  // namespace detail

/// Takes gradients, and gives their magnitudes. Those of 16-bit gradients must fit 16 bits under `l1`, as `sobel`'s do.
template <gradient_norm Norm = gradient_norm::l1>
struct gradient_magnitude {
  static constexpr int radius = 0;

  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    const auto slope = window(0, 0);
    return static_cast<detail::magnitude_type<Norm, decltype(slope.x)>>(detail::magnitude_of<Norm>(slope));
  }
};

/// Takes a gradient for each channel, and gives the one with the largest magnitude, or the first of equals.
template <gradient_norm Norm = gradient_norm::l1>
struct strongest_channel {
  static constexpr int radius = 0;

  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    const auto channels = window(0, 0);
    auto x = channels[0].x;
    auto y = channels[0].y;
    auto largest = detail::magnitude_of<Norm>(channels[0]);
    SACCADE_UNROLL
    for (int k = 1; k < detail::pixel_traits<decltype(window(0, 0))>::channels; ++k) {
      const auto magnitude = detail::magnitude_of<Norm>(channels[k]);
      x = magnitude > largest ? channels[k].x : x;
      y = magnitude > largest ? channels[k].y : y;
      largest = max(largest, magnitude);
    }
    return gradient<decltype(x)>{x, y};
  }
};

}  // namespace saccade
