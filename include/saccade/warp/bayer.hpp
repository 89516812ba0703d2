// Stages that turn a colour sensor's mosaic into colour or grey.
#pragma once

#include "saccade/stencil/pointwise.hpp"

namespace saccade {

/// The colours of the image's top-left 2×2 pixels, row by row, as a FITS header's BAYERPAT names them.
enum class bayer_pattern : std::uint8_t { rggb, grbg, gbrg, bggr };

/// Gives red, green and blue in the mosaic's own type. A colour that a pixel lacks is the mean of the nearest two or
/// four that have it, as in cv::demosaicing. Whole numbers are rounded, halves up.
struct bayer_to_colour {
  static constexpr int radius = 1;
  static constexpr border_rule border = border_rule::mirror;  // The only rule that continues the mosaic.
  bayer_pattern pattern = bayer_pattern::rggb;

  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    using sample = decltype(window(0, 0));
    using sum = std::conditional_t<std::integral<sample> && sizeof(sample) == 1, std::int16_t, decltype(+sample{})>;
    static_assert(std::floating_point<sample> || sizeof(sample) <= 2, "saccade: a mosaic has floats, or 8 or 16 bits");
    const auto mean_of_four = [](sum total) {
      if constexpr (std::integral<sample>) return static_cast<sample>((total + 2) >> 2);
      return static_cast<sample>(total / 4);
    };
    const auto beside = static_cast<sum>(window(-1, 0) + window(1, 0));
    const auto above = static_cast<sum>(window(0, -1) + window(0, 1));
    const sample own = window(0, 0);
    const sample of_row = mean_of_four(static_cast<sum>(2 * beside));
    const sample of_column = mean_of_four(static_cast<sum>(2 * above));
    const sample of_sides = mean_of_four(static_cast<sum>(beside + above));
    const sample of_corners =
        mean_of_four(static_cast<sum>(window(-1, -1) + window(1, -1) + window(-1, 1) + window(1, 1)));

    const int columns_from_red = (window.x() ^ static_cast<int>(pattern)) & 1;
    const int rows_from_red = (window.y() ^ static_cast<int>(pattern) >> 1) & 1;
    const bool is_green = columns_from_red != rows_from_red;
    const sample colour_of_row = is_green ? of_row : own;
    const sample other_colour = is_green ? of_column : of_corners;
    return colour<sample>{rows_from_red == 0 ? colour_of_row : other_colour, is_green ? own : of_sides,
                          rows_from_red == 0 ? other_colour : colour_of_row};
  }
};

/// Gives the luminance of that colour, weighed as in cv::cvtColor.
struct bayer_to_grey {
  static constexpr int radius = 1;
  static constexpr border_rule border = border_rule::mirror;
  bayer_pattern pattern = bayer_pattern::rggb;

  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    const auto mixed = bayer_to_colour{pattern}(window);
    return luminance(mixed[0], mixed[1], mixed[2]);
  }
};

}  // namespace saccade
