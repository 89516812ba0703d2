// Non-maximum suppression, as stages. They read every neighbour and select among them: a branch would stop the
// vectoriser, and split a warp.
#pragma once

#include "saccade/edges/magnitude.hpp"

namespace saccade {
namespace detail {

template <class Slope, class Magnitude>
struct measured_gradient {
  using slope = Slope;
  using magnitude = Magnitude;
  lane<Slope> x, y;
  lane<Magnitude> size;
  using planes = saccade::planes<&measured_gradient::x, &measured_gradient::y, &measured_gradient::size>;
};

template <gradient_norm Norm>
struct measure_gradient {
  template <class Slope>
  SACCADE_HOST_DEVICE auto operator()(gradient<Slope> slope) const {
    return measured_gradient<Slope, magnitude_type<Norm, Slope>>{slope.x, slope.y, magnitude_of<Norm>(slope)};
  }
};

/// For 16-bit gradients, by a norm that is chosen at run time.
struct measure_by_either_norm {
  gradient_norm norm;

  SACCADE_HOST_DEVICE auto operator()(gradient<std::int16_t> slope) const {
    const int x = slope.x;
    const int y = slope.y;
    const bool squares = norm == gradient_norm::l2;
    return measured_gradient<std::int16_t, int>{slope.x, slope.y, (squares ? x * x + y * y : size_of(x) + size_of(y))};
  }
};

/// Whether a gradient lies within 22.5° of an axis.
struct sector {
  bool is_horizontal;
  bool is_vertical;
};

/// Takes |x| and |y|. OpenCV tests 32768 y < 13573 x and 32768 y > 79109 x, where 79109 is 13573 + 2 × 32768. Each
/// branch gives just that for whole numbers, in the narrowest arithmetic that can.
template <class Slope>
SACCADE_HOST_DEVICE sector sector_of(lane<Slope> x, lane<Slope> y) {
  if constexpr (std::same_as<Slope, std::int16_t>) {
    const auto rise = static_cast<lane<Slope>>(x * 27146 >> 16);
    return {y <= rise, static_cast<lane<Slope>>(y - 2 * x) > rise};
  } else if constexpr (std::integral<Slope>) {
    const std::int64_t excess = std::int64_t{32768} * y - std::int64_t{13573} * x;
    return {(excess < 0), (excess > std::int64_t{65536} * x)};
  } else {
    const Slope excess = y - x * (106.0F / 256);
    const Slope rest = x * (5.0F / 32768);
    return {(excess < rest), (excess - 2 * x > rest)};
  }
}

SACCADE_HOST_DEVICE bool have_one_sign(std::floating_point auto a, std::floating_point auto b) {
  return (a < 0) == (b < 0);
}
SACCADE_HOST_DEVICE bool have_one_sign(std::integral auto a, std::integral auto b) { return (a ^ b) >= 0; }

struct keep_maxima {
  static constexpr int radius = 1;
  static constexpr border_rule border = border_rule::zero;

  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    using sample = decltype(window(0, 0));
    const sample centre = window(0, 0);
    // Not const: GCC would keep it in memory, and not vectorise.
    sector along = sector_of<typename sample::slope>(size_of(centre.x), size_of(centre.y));
    const bool is_falling = have_one_sign(centre.x, centre.y);  // From up-left to down-right.
    const auto choose = [&](auto horizontal, auto vertical, auto diagonal) {
      const auto steep = along.is_vertical ? vertical : diagonal;
      return along.is_horizontal ? horizontal : steep;
    };
    // Of two equal neighbours in a row or a column, the first wins. On a diagonal neither does.
    const auto falling = max(window(-1, -1).size, window(1, 1).size);
    const auto rising = max(window(1, -1).size, window(-1, 1).size);
    const auto diagonal = is_falling ? falling : rising;
    using size = decltype(centre.size);
    const auto if_above = [&](size bound, size value) { return centre.size > bound ? value : size{}; };
    if constexpr (std::integral<size>) {
      const auto bound = [&](int dx, int dy) {
        return max(window(-dx, -dy).size, static_cast<size>(window(dx, dy).size - 1));
      };
      return static_cast<typename sample::magnitude>(if_above(choose(bound(1, 0), bound(0, 1), diagonal), centre.size));
    } else {
      const size if_reached = centre.size >= choose(window(1, 0).size, window(0, 1).size, diagonal) ? centre.size : 0;
      return if_above(choose(window(-1, 0).size, window(0, -1).size, diagonal), if_reached);
    }
  }
};

struct measure_length {
  template <class Slope>
  SACCADE_HOST_DEVICE auto operator()(gradient<Slope> slope) const {
    const vec2f real{static_cast<float>(slope.x), static_cast<float>(slope.y)};
    return measured_gradient<float, float>{real.x, real.y, norm(real)};
  }
};

struct keep_interpolated_maxima {
  static constexpr int radius = 1;
  static constexpr border_rule border = border_rule::zero;

  SACCADE_HOST_DEVICE float operator()(auto window) const {
    const auto centre = window(0, 0);
    const float x = size_of(centre.x);
    const float y = size_of(centre.y);
    const bool is_falling = have_one_sign(centre.x, centre.y);
    const float weight = min(x, y) / max(x, y);
    // The gradient's line leaves the window between a straight neighbour and a diagonal one.
    const auto crossing = [&](int side) {
      const float beside = window(side, 0).size;
      const float over = window(0, side).size;
      const float falling = window(side, side).size;
      const float rising_beside = window(side, -side).size;
      const float rising_over = window(-side, side).size;
      const float straight = x >= y ? beside : over;
      const float rising = x >= y ? rising_beside : rising_over;
      return straight + weight * ((is_falling ? falling : rising) - straight);
    };
    const float before = crossing(-1);
    const float if_reached = centre.size >= crossing(1) ? centre.size : 0;
    return centre.size > before ? if_reached : 0;
  }
};

}  // namespace detail

/// Takes gradients, and gives their magnitude where it is a maximum along the nearest of four directions, and 0
/// elsewhere, as cv::Canny does. 16-bit gradients must lie within ±16383, as those of `sobel` do.
template <gradient_norm Norm = gradient_norm::l1>
struct suppress_non_maxima : fused<pointwise<detail::measure_gradient<Norm>>, detail::keep_maxima> {};

/// Takes gradients, and gives their Euclidean length, as float, where it is a maximum along the gradient itself, and 0
/// elsewhere. The lengths to either side are interpolated between two neighbours. Of two equals, the first wins.
struct suppress_interpolated : fused<pointwise<detail::measure_length>, detail::keep_interpolated_maxima> {};

}  // namespace saccade
