// What a registration looks at: the image without its defects, its level and its finest noise.
#pragma once

#include "saccade/stencil/pointwise.hpp"
#include "saccade/stencil/separable.hpp"

namespace saccade::detail::registering {

template <class T>
struct sorted_three {
  T low, middle, high;

  SACCADE_HOST_DEVICE static sorted_three of(T a, T b, T c) {
    return {min(min(a, b), c), max(min(a, b), min(max(a, b), c)), max(max(a, b), c)};
  }
};

/// A pixel, and it and its neighbours in the row in rising order. A missing pixel counts as an infinitely hot one.
template <class T>
struct pixel_in_row {
  T own, beside, low, middle, high;  ///< `beside` is the brighter neighbour.
  using planes = saccade::planes<&pixel_in_row::own, &pixel_in_row::beside, &pixel_in_row::low, &pixel_in_row::middle,
                                 &pixel_in_row::high>;
};

struct sort_rows : line_stage<axis::x, 1, border_rule::mirror> {
  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    using pixel = decltype(window(0, 0));
    const auto at = [&](int dx) -> lane<pixel> {
      const pixel value = window(dx, 0);
      if constexpr (std::floating_point<pixel>)
        return std::fabs(value) <= highest<pixel> ? value : static_cast<pixel>(infinity);
      return value;
    };
    const auto sorted = sorted_three<lane<pixel>>::of(at(-1), at(0), at(1));
    return pixel_in_row<lane<pixel>>{at(0), max(at(-1), at(1)), sorted.low, sorted.middle, sorted.high};
  }
};

/// A pixel may pass the median of its 3×3 by twice what that exceeds their least, and likewise downward. It may rise
/// further if it has bright neighbours both beside it and above or below, as the core of a sharp star does. Up to twice
/// that it is cut to the limit, and beyond it sinks back to the median. So a star stays as it is, and a hot, dead or
/// missing pixel or column becomes the median.
template <class Pixel>
struct clip_to_neighbours : line_stage<axis::y, 1, border_rule::mirror> {
  SACCADE_HOST_DEVICE Pixel operator()(auto window) const {
    using value = decltype(window(0, 0).own);
    const auto rows = line_of(window);
    const auto lows = sorted_three<value>::of(rows[0].low, rows[1].low, rows[2].low);
    const auto middles = sorted_three<value>::of(rows[0].middle, rows[1].middle, rows[2].middle);
    const auto highs = sorted_three<value>::of(rows[0].high, rows[1].high, rows[2].high);
    const value median = sorted_three<value>::of(lows.high, middles.middle, highs.low).middle;
    const value own = rows[1].own;
    const value support = min(rows[1].beside, max(rows[0].own, rows[2].own));
    using wide = std::conditional_t<std::same_as<value, std::uint8_t>, std::int16_t, decltype(+own)>;
    auto lift = static_cast<wide>(max(support, median) - median);
    if constexpr (std::floating_point<Pixel>) lift = lift <= highest<Pixel> ? lift : 0;
    const auto most = static_cast<wide>(3 * median - 2 * lows.low + 4 * lift);
    const auto least = static_cast<wide>(3 * median - 2 * highs.high);
    const wide lowered = clamp<wide>(static_cast<wide>(3 * most - median - own), median, most);
    const wide raised = clamp<wide>(static_cast<wide>(3 * least - median - own), least, median);
    const auto kept = static_cast<wide>(own < least ? raised : own);
    const auto clipped = static_cast<value>(own > most ? lowered : kept);

    // Cut to a limit that varies with the noise, a warm column or row would become a chain of spots.
    const auto lead = [&](value weakest, value strongest_other) {  // Positive if the line stands well clear.
      return static_cast<wide>(4 * weakest - own - 3 * strongest_other);
    };
    const wide of_column =
        lead(min(own, min(rows[0].own, rows[2].own)), max(rows[1].beside, max(rows[0].beside, rows[2].beside)));
    const wide of_row = lead(rows[1].low, max(rows[0].high, rows[2].high));
    return narrowed<Pixel>(max(of_column, of_row) > 0 ? median : clipped);
  }
};

/// Where most of a 3×3 are missing, the result is not finite.
template <class Pixel>
using remove_defects = fused<sort_rows, clip_to_neighbours<Pixel>>;

/// 1 4 6 4 1 along an axis. Sums of 8-bit pixels stay in 16 bits, which a CPU adds twice as fast as floats.
template <axis Axis, class Sum>
struct binomial_line : line_stage<Axis, 2, border_rule::mirror> {
  SACCADE_HOST_DEVICE Sum operator()(auto window) const {
    return narrowed<Sum>(symmetric_sum<lane<Sum>>(array<int, 3>{6, 4, 1}, this->line_of(window)));
  }
};

/// A pixel less the mean of a ring of radius 3.
struct less_ring {
  static constexpr int radius = 3;
  static constexpr border_rule border = border_rule::mirror;

  SACCADE_HOST_DEVICE float operator()(auto window) const {
    const auto ring = (window(-3, 0) + window(3, 0) + window(0, -3) + window(0, 3)) +
                      (window(-2, -2) + window(2, -2) + window(-2, 2) + window(2, 2));
    return static_cast<float>(8 * window(0, 0) - ring) * (1.0F / (8 * 256));
  }
};

/// Close to the best filter for stars of one to two pixels' sigma, and blind to a level and a slope.
template <class Pixel, class Sum = std::conditional_t<std::same_as<Pixel, std::uint8_t>, std::uint16_t, float>>
using band_pass = fused<binomial_line<axis::x, Sum>, fused<binomial_line<axis::y, Sum>, less_ring>>;

}  // namespace saccade::detail::registering
