// Sobel's and Scharr's gradients.
#pragma once

#include "saccade/stencil/separable.hpp"

namespace saccade {

/// The change of brightness to the right (x) and downward (y). It is aligned as a word, which a GPU stores faster.
template <class T>
struct alignas(max(alignof(T), std::size_t{4})) gradient {
  T x, y;
  using planes = saccade::planes<&gradient::x, &gradient::y>;
};

/// The aperture that selects Scharr's 3×3 kernel, as in OpenCV.
inline constexpr int scharr_aperture = -1;

namespace detail {

/// Half of each kernel, from the centre out.
struct gradient_kernel {
  int radius;
  int divisor;
  array<int, 4> smoothing;
  array<int, 4> derivative;
};

SACCADE_HOST_DEVICE constexpr gradient_kernel kernel_for(int aperture) {
  if (aperture == scharr_aperture) return {1, 1, {10, 3}, {0, 1}};
  if (aperture == 3) return {1, 1, {2, 1}, {0, 1}};
  if (aperture == 5) return {2, 1, {6, 4, 1}, {0, 2, 1}};
  return {3, 16, {20, 15, 6, 1}, {0, 5, 4, 1}};
}

/// What holds a pixel type's gradients: exactly, for integers of up to 16 bits.
template <class Pixel>
using slope_of = std::conditional_t<std::integral<Pixel> && sizeof(Pixel) <= 2,
                                    std::conditional_t<sizeof(Pixel) == 1, std::int16_t, std::int32_t>, float>;

/// A row's share of a gradient: its change for x, and its smoothed value for y.
template <class Slope>
struct row_gradient {
  using slope = Slope;
  lane<Slope> change, smoothed;
  using planes = saccade::planes<&row_gradient::change, &row_gradient::smoothed>;
};

template <int Aperture>
struct gradient_rows : line_stage<axis::x, kernel_for(Aperture).radius, border_rule::replicate> {
  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    static_assert(std::is_arithmetic_v<decltype(window(0, 0))>, "saccade: sobel takes numbers; see per_channel");
    using slope = slope_of<decltype(window(0, 0))>;
    constexpr gradient_kernel kernel = kernel_for(Aperture);
    const auto line = this->line_of(window);
    return row_gradient<slope>{symmetric_sum<lane<slope>, -1>(kernel.derivative, line),
                               symmetric_sum<lane<slope>>(kernel.smoothing, line)};
  }
};

template <int Aperture>
struct gradient_columns : line_stage<axis::y, kernel_for(Aperture).radius, border_rule::replicate> {
  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    using slope = typename decltype(window(0, 0))::slope;
    constexpr gradient_kernel kernel = kernel_for(Aperture);
    using sum = std::conditional_t<kernel.divisor == 1, lane<slope>, decltype(+slope{})>;
    const auto line = this->line_of(window);
    const sum x = symmetric_sum<sum>(kernel.smoothing, line, [](auto row) { return row.change; });
    const sum y = symmetric_sum<sum, -1>(kernel.derivative, line, [](auto row) { return row.smoothed; });
    if constexpr (kernel.divisor == 1) {
      return gradient<slope>{narrowed<slope>(x), narrowed<slope>(y)};
    } else if constexpr (std::integral<slope>) {
      return gradient<slope>{static_cast<slope>(sixteenth(x)), static_cast<slope>(sixteenth(y))};
    } else {
      // Floats are rounded only where they hold whole numbers, so that those give the same in every type.
      const auto fractions = symmetric_sum<float>(
          array<int, 4>{1, 1, 1, 1}, line, [](auto row) { return fraction(row.change) + fraction(row.smoothed); });
      const float shift = fractions == 0 ? to_whole : 0;
      const auto divided = [&](float value) { return value / 16 + shift - shift; };
      return gradient<slope>{divided(x), divided(y)};
    }
  }

  /// Rounds halves to even.
  SACCADE_HOST_DEVICE static int sixteenth(int value) { return (value + 7 + (value >> 4 & 1)) >> 4; }
  /// Adding this and taking it away rounds likewise, and vectorises.
  static constexpr float to_whole = 0x1.8p23F;
  SACCADE_HOST_DEVICE static float fraction(float value) { return std::fabs(value - (value + to_whole - to_whole)); }
};

}  // namespace detail

/// The gradient as cv::Canny computes it, with a replicated border. 8-bit pixels give `gradient<std::int16_t>`, 16-bit
/// pixels `gradient<std::int32_t>`, and all others `gradient<float>`. At aperture 7 it is divided by 16, so that it
/// fits.
template <int Aperture = 3>
struct sobel : fused<detail::gradient_rows<Aperture>, detail::gradient_columns<Aperture>> {
  static_assert(Aperture == 3 || Aperture == 5 || Aperture == 7 || Aperture == scharr_aperture,
                "saccade: Sobel's aperture is 3, 5 or 7");
  static constexpr int divisor = detail::kernel_for(Aperture).divisor;
};

/// Like `sobel<3>`, with the taps 3 10 3, whose directions are truer. Its gradients are four times as large.
using scharr = sobel<scharr_aperture>;

}  // namespace saccade
