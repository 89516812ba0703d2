// Non-maximum suppression and the double threshold, as stages. On integer gradients they are cv::Canny's, bit for bit.
#pragma once

#include <utility>

#include "saccade/core/errors.hpp"
#include "saccade/stencil/sobel.hpp"

namespace saccade {

enum class gradient_norm : std::uint8_t {
  l1,  ///< |x| + |y|
  l2,  ///< x² + y². No root is taken, so that integers stay exact.
};

namespace detail {

/// A gradient's magnitude, and the pair of neighbours that lie along it.
template <class T>
struct oriented_magnitude {
  static constexpr std::uint8_t horizontal = 0;
  static constexpr std::uint8_t vertical = 1;
  static constexpr std::uint8_t falling = 2;  ///< From up-left to down-right.
  static constexpr std::uint8_t rising = 3;

  T magnitude;
  std::uint8_t direction;
  using planes = saccade::planes<&oriented_magnitude::magnitude, &oriented_magnitude::direction>;
};

template <gradient_norm Norm>
struct orient_gradient {
  static constexpr int radius = 0;

  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    const auto slope = window(0, 0);
    using product = decltype(slope.x * slope.y);
    using magnitude = std::conditional_t<Norm == gradient_norm::l1, decltype(slope.x), product>;
    using result = oriented_magnitude<magnitude>;
#ifdef __CUDA_ARCH__
    using lane = product;  // A GPU pays for narrowing, and a CPU for widening.
#else
    using lane = decltype(slope.x);
#endif
    const auto x = saccade::abs<lane>(slope.x);
    const auto y = saccade::abs<lane>(slope.y);
    // tan 67.5° is 2 more than tan 22.5°. With integers, OpenCV's 32768 y < 13573 x is y <= rise, and fits 16 bits.
    lane rise{};
    if constexpr (std::integral<product>) {
      static_assert(sizeof(slope.x) == 2, "saccade: gradients are std::int16_t or floating-point");
      rise = static_cast<lane>(x * 27146 >> 16);
    } else {
      rise = x * (13573.0F / 32768);
    }
    const bool is_horizontal = y <= rise;
    const bool is_vertical = static_cast<lane>(y - 2 * x) > rise;
    const std::uint8_t diagonal = (slope.x < 0) == (slope.y < 0) ? result::falling : result::rising;
    const std::uint8_t steep = is_vertical ? result::vertical : diagonal;
    return result{static_cast<magnitude>(Norm == gradient_norm::l1 ? x + y : x * x + y * y),
                  is_horizontal ? result::horizontal : steep};
  }
};

struct keep_maxima {
  static constexpr int radius = 1;
  static constexpr border_rule border = border_rule::zero;

  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    const auto centre = window(0, 0);
    using sample = decltype(centre);
    // Every neighbour is read and one is selected: a branch would stop the vectoriser, and split a warp.
    const auto neighbour = [&](int side) {
      const auto beside = window(side, 0).magnitude;
      const auto over = window(0, side).magnitude;
      const auto falling = window(side, side).magnitude;
      const auto rising = window(-side, side).magnitude;
      const auto straight = centre.direction == sample::horizontal ? beside : over;
      const auto diagonal = centre.direction == sample::falling ? falling : rising;
      return centre.direction < sample::falling ? straight : diagonal;
    };
    const auto before = neighbour(-1);
    const auto after = neighbour(1);
    // Of two equal neighbours in a row or a column, the first wins. On a diagonal neither does.
    const auto value = centre.magnitude;
    const decltype(value) none = 0;
    const auto if_tied = centre.direction < sample::falling ? value : none;
    const auto unless_beaten = value == after ? if_tied : value;
    const auto past_before = value > before ? unless_beaten : none;
    return value >= after ? past_before : none;
  }
};

}  // namespace detail

/// Takes gradients, and gives their magnitude where it is a maximum along the gradient, and 0 elsewhere.
/// Integer gradients must lie within ±16383, as those of `sobel` do.
template <gradient_norm Norm = gradient_norm::l1>
struct suppress_non_maxima : fused<detail::orient_gradient<Norm>, detail::keep_maxima> {};

/// Bit 0 is set for a candidate, and bit 1 too for a strong one.
enum class edge_strength : std::uint8_t { none = 0, weak = 1, strong = 3 };

/// Takes magnitudes, and gives `weak` above the low threshold and `strong` above the high one.
class double_threshold {
 public:
  static constexpr int radius = 0;

  /// Reversed thresholds are swapped. For the `l2` norm they are squared, to match its magnitudes. NaN throws.
  double_threshold(double low, double high, gradient_norm norm = gradient_norm::l1) {
    detail::require_between("the low threshold", low, -infinity, infinity);
    detail::require_between("the high threshold", high, -infinity, infinity);
    if (low > high) std::swap(low, high);
    low_ = level_for(low, norm);
    high_ = level_for(high, norm);
  }

  SACCADE_HOST_DEVICE edge_strength operator()(auto window) const {
    const auto magnitude = window(0, 0);
    const std::uint8_t candidate = low_.is_below(magnitude) ? 1 : 0;
    const std::uint8_t strength = high_.is_below(magnitude) ? 3 : candidate;
    return static_cast<edge_strength>(strength);
  }

 private:
  /// A threshold in each width that magnitudes come in, so that comparing never widens them.
  struct level {
    float real;
    std::int32_t wide;
    std::int16_t narrow;

    template <class T>
    SACCADE_HOST_DEVICE bool is_below(T magnitude) const {
      if constexpr (std::floating_point<T>) {
        return magnitude > real;
      } else if constexpr (std::same_as<T, std::int16_t>) {
        return magnitude > narrow;
      } else {
        return magnitude > wide;
      }
    }
  };

  /// A suppressed pixel is 0 and must stay no edge, so negative thresholds count as 0.
  static level level_for(double threshold, gradient_norm norm) {
    const double limited = clamp(threshold, 0.0, 1e18);
    const double value = norm == gradient_norm::l2 ? square(limited) : limited;
    return {static_cast<float>(value), static_cast<std::int32_t>(min(value, 2147483647.0)),
            static_cast<std::int16_t>(min(value, 32767.0))};
  }

  level low_{};
  level high_{};
};

}  // namespace saccade
