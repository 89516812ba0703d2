// Stages that pick one of a window's pixels by its rank: the least, the greatest and the median.
#pragma once

#include "saccade/stencil/separable.hpp"

namespace saccade {
namespace detail {

template <axis Axis, int Radius, bool Greatest>
struct extreme_of_line : line_stage<Axis, Radius, border_rule::replicate> {
  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    const auto line = this->line_of(window);
    auto extreme = line[0];
    SACCADE_UNROLL
    for (int k = 1; k <= 2 * Radius; ++k) extreme = Greatest ? max(extreme, line[k]) : min(extreme, line[k]);
    return extreme;
  }
};

template <int RadiusX, int RadiusY, bool Greatest>
using extreme_of_window =
    fused<extreme_of_line<axis::x, RadiusX, Greatest>, extreme_of_line<axis::y, RadiusY, Greatest>>;

template <class T>
SACCADE_HOST_DEVICE void put_in_order(T& low, T& high) {
  const T least = min(low, high);
  high = max(low, high);
  low = least;
}

/// Of more than half of the pixels, neither the least nor the greatest is the median. So it drops those two, takes one
/// more pixel, and goes on until one is left. The pixels from `First` to the one after the middle are in hand.
template <int First, class T, int Count>
SACCADE_HOST_DEVICE T forgetful_median(array<T, Count>& pixels) {
  constexpr int last = Count / 2 + 1;
  constexpr int half = (last - First + 1) / 2;
  SACCADE_UNROLL
  for (int k = 0; k < half; ++k) put_in_order(pixels[First + k], pixels[last - k]);
  SACCADE_UNROLL
  for (int k = First + 1; k <= last - half; ++k) put_in_order(pixels[First], pixels[k]);
  SACCADE_UNROLL
  for (int k = First + half; k < last; ++k) put_in_order(pixels[k], pixels[last]);
  if constexpr (last - First == 2) {
    return pixels[First + 1];
  } else {
    pixels[last] = pixels[last + First + 1];
    return forgetful_median<First + 1>(pixels);
  }
}

}  // namespace detail

/// The least pixel of a rectangle, as cv::erode gives it. `morphology` has other shapes, and sizes chosen at run time.
template <int RadiusX, int RadiusY = RadiusX>
struct erode : detail::extreme_of_window<RadiusX, RadiusY, false> {};

/// The greatest, as cv::dilate gives it.
template <int RadiusX, int RadiusY = RadiusX>
struct dilate : detail::extreme_of_window<RadiusX, RadiusY, true> {};

/// The median of a square of 3 or 5 pixels a side, as cv::medianBlur gives it.
template <int Radius>
struct median {
  static_assert(Radius == 1 || Radius == 2, "saccade: for a median with a radius above 2, call median_filter");
  static constexpr int radius = Radius;

  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    constexpr int side = 2 * Radius + 1;
    auto pixels = detail::make_array<side * side>([&](int k) { return window(k % side - Radius, k / side - Radius); });
    return detail::forgetful_median<0>(pixels);
  }
};

}  // namespace saccade
