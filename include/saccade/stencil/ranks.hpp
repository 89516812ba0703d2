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

/// By a network. The compiler drops the steps whose results are not used.
template <class T, int Count>
SACCADE_HOST_DEVICE array<T, Count> in_order(array<T, Count> line) {
  static_assert(Count == 3 || Count == 5);
  const auto order = [&](int low, int high) { put_in_order(line[low], line[high]); };
  order(0, 1), order(1, 2), order(0, 1);
  if constexpr (Count == 5) order(3, 4), order(0, 3), order(2, 3), order(1, 4), order(1, 2), order(3, 4);
  return line;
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
    using detail::in_order, detail::make_array;
    // A GPU's neighbouring pixels share the sorted columns. Once the rows are sorted too, the median lies on the
    // diagonal from the bottom left to the top right, or beside it.
    const auto columns = make_array<side>(
        [&](int x) { return in_order(make_array<side>([&](int y) { return window(x - Radius, y - Radius); })); });
    const auto rows =
        make_array<side>([&](int y) { return in_order(make_array<side>([&](int x) { return columns[x][y]; })); });
    const auto middle = in_order(make_array<side>([&](int y) { return rows[y][side - 1 - y]; }))[Radius];
    if constexpr (Radius == 1) {
      return middle;
    } else {
      const auto before = max(max(rows[0][3], rows[1][2]), max(rows[2][1], rows[3][0]));
      const auto after = min(min(rows[1][4], rows[2][3]), min(rows[3][2], rows[4][1]));
      return max(min(before, after), min(max(before, after), middle));
    }
  }
};

}  // namespace saccade
