// Filters that are a kernel along the rows and another along the columns.
#pragma once

#include "saccade/core/views.hpp"
#include "saccade/stencil/stage.hpp"

namespace saccade {

/// The most taps that `separable_filter` and `gaussian_blur` take along an axis.
inline constexpr int max_taps = 1537;

namespace detail {

/// A filter whose taps are chosen at run time, and the images that it is to run on.
template <class Tap, class Pixel, class Result, class Space>
struct separable_job {
  image_view<const Pixel, Space> source;
  image_view<Result, Space> target;
  span<const Tap, Space> row_taps;
  span<const Tap, Space> column_taps;
  border_rule border;
};

/// The sample of a row that stands in for the one at `place`, which may lie up to `max_taps` pixels outside it.
template <int Channels>
SACCADE_HOST_DEVICE int sample_inside(border_rule border, int place, int width) {
  const int shifted = place + max_taps * Channels;  // So that the division rounds down.
  return index_inside(border, shifted / Channels - max_taps, width) * Channels + shifted % Channels;
}

enum class axis : std::uint8_t { x, y };

/// The base of a stage that looks along one axis.
template <axis Axis, int Radius, border_rule Border>
struct line_stage {
  static constexpr int radius_x = Axis == axis::x ? Radius : 0;
  static constexpr int radius_y = Axis == axis::y ? Radius : 0;
  static constexpr border_rule border = Border;

  /// The window's pixels, from offset -Radius to Radius.
  SACCADE_HOST_DEVICE static auto line_of(const auto& window) {
    return make_array<2 * Radius + 1>(
        [&](int k) { return Axis == axis::x ? window(k - Radius, 0) : window(0, k - Radius); });
  }
};

/// The sum of taps[|k|] × value(line[centre + k]), computed in `Sum`. With a `Sign` of -1, the half before the centre
/// counts negatively.
template <class Sum, int Sign = 1, class T, int Length>
SACCADE_HOST_DEVICE Sum symmetric_sum(const auto& taps, const array<T, Length>& line, const auto& value) {
  constexpr int centre = Length / 2;
  const auto at = [&](int k) { return static_cast<Sum>(value(line[centre + k])); };
  const auto term = [&](int k) {
    const auto pair = static_cast<Sum>(Sign > 0 ? at(k) + at(-k) : at(k) - at(-k));
    return static_cast<Sum>(static_cast<Sum>(taps[k]) * (k == 0 ? at(0) : pair));
  };
  constexpr int first = Sign > 0 ? 0 : 1;
  Sum sum = term(first);
  SACCADE_UNROLL
  for (int k = first + 1; k <= centre; ++k) sum = static_cast<Sum>(sum + term(k));
  return sum;
}

template <class Sum, int Sign = 1>
SACCADE_HOST_DEVICE Sum symmetric_sum(const auto& taps, const auto& line) {
  return symmetric_sum<Sum, Sign>(taps, line, [](auto pixel) { return pixel; });
}

template <axis Axis, int Radius, border_rule Border>
struct weighted_line : line_stage<Axis, Radius, Border> {
  array<float, 2 * Radius + 1> taps;

  SACCADE_HOST_DEVICE float operator()(auto window) const {
    const auto line = this->line_of(window);
    float sum = taps[0] * static_cast<float>(line[0]);
    SACCADE_UNROLL
    for (int k = 1; k <= 2 * Radius; ++k) sum += taps[k] * static_cast<float>(line[k]);
    return sum;
  }
};

}  // namespace detail

/// Weighs the pixels of each row, from left to right, and then those of each column, from the top down. It gives float.
/// As in cv::sepFilter2D the taps are not flipped: list them backward for a convolution in the strict sense.
template <int RadiusX, int RadiusY = RadiusX, border_rule Border = border_rule::mirror>
struct separable : fused<detail::weighted_line<detail::axis::x, RadiusX, Border>,
                         detail::weighted_line<detail::axis::y, RadiusY, Border>> {
  separable(const array<float, 2 * RadiusX + 1>& row_taps, const array<float, 2 * RadiusY + 1>& column_taps)
      : separable::fused{{{}, row_taps}, {{}, column_taps}} {}
};

}  // namespace saccade
