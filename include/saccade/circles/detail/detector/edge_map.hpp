// The edges that the circle detector searches: a mask, and the gradients that place each of its pixels.
#pragma once

#include "saccade/circles/circle.hpp"
#include "saccade/core/bit_mask.hpp"
#include "saccade/core/detail/strict.hpp"
#include "saccade/edges/magnitude.hpp"

namespace saccade::detail {

/// Sobel's 5×5 kernel includes a blur. This is what it gives for a slope of one grey level a pixel.
using rim_gradients = sobel<5>;
inline constexpr int unit_slope = 128;
/// The variance of that blur along an edge, with the pixel's own.
inline constexpr float rim_blur = 1.08F;

/// Deep images count in 256ths of a grey level. This stage rescales their `rim_gradients` to those of an 8-bit image.
struct in_unit_slopes {
  static constexpr int radius = 0;

  SACCADE_HOST_DEVICE gradient<std::int16_t> operator()(auto window) const {
    const auto rounded = [](int slope) { return static_cast<std::int16_t>((slope + 128) >> 8); };
    return {rounded(window(0, 0).x), rounded(window(0, 0).y)};
  }
};

/// True where the larger part of the gradient peaks along its own axis. A contour then has one pixel in each row or
/// column that it crosses, whereas Canny's are thicker on diagonals.
struct axis_maxima {
  static constexpr int radius = 1;
  const std::int16_t* thresholds;
  std::int16_t threshold = 0;

  SACCADE_HOST_DEVICE axis_maxima for_image(int image) const { return {thresholds, thresholds[image]}; }

  SACCADE_HOST_DEVICE bool operator()(auto window) const {
    using size = lane<std::int16_t>;
    const auto x_at = [&](int dx) { return size_of<size>(window(dx, 0).x); };
    const auto y_at = [&](int dy) { return size_of<size>(window(0, dy).y); };
    const size x = x_at(0);
    const size y = y_at(0);
    // Subtracting 1 on one side keeps exactly one of two equal neighbours.
    const size beside = max(x_at(-1), static_cast<size>(x_at(1) - 1));
    const size over = max(y_at(-1), static_cast<size>(y_at(1) - 1));
    // The larger part plus half of the smaller is within 12% of the gradient's length.
    const auto least = static_cast<size>(threshold - (min(x, y) >> 1));
    return max(x, y) > max(x >= y ? beside : over, least);
  }
};

/// An edge pixel, located to a fraction of a pixel.
struct rim_point {
  strict2 position;
  strict2 normal;
};

/// An edge pixel, its gradient, and by how much the larger part of that exceeds its neighbours'.
struct edge_reading {
  int x, y, slope_x, slope_y, rise, fall;
  using planes = saccade::planes<&edge_reading::x, &edge_reading::y, &edge_reading::slope_x, &edge_reading::slope_y,
                                 &edge_reading::rise, &edge_reading::fall>;

  /// The edge lies at the peak of the parabola through the gradient and its two neighbours.
  SACCADE_HOST_DEVICE rim_point locate() const {
    const float shift = static_cast<float>(rise - fall) / static_cast<float>(2 * (rise + fall));
    const float shift_x = abs(slope_x) >= abs(slope_y) ? shift : 0;
    return {{x + strict{shift_x}, y + (strict{shift} - shift_x)}, unit({slope_x, slope_y})};
  }
};

/// A short stretch of a row or a column.
struct ray {
  static constexpr int longest_reach = 15;
  pixel_index middle;
  bool is_horizontal;
  unsigned edges;  ///< Bit `longest_reach` is the middle.

  /// The bit of the edge that is nearest to the middle. There must be one.
  SACCADE_HOST_DEVICE int nearest_bit() const {
    // Each side gets a sentinel bit beyond the ray's end, in case it has no edge.
    const int after = lowest_bit(edges >> longest_reach | 1U << 20);
    const int before = longest_reach + 1 - highest_bit((edges & low_bits(longest_reach)) << 1 | 1);
    return longest_reach + (before <= after ? -before : after);
  }

  SACCADE_HOST_DEVICE pixel_index pixel(int bit) const {
    return middle + (bit - longest_reach) * (is_horizontal ? pixel_index{1, 0} : pixel_index{0, 1});
  }
};

template <class Space>
struct edge_map {
  const_mask_view<Space> mask;
  image_view<const gradient<std::int16_t>, Space> gradients;

  SACCADE_HOST_DEVICE strict2 slope_at(pixel_index pixel, int image) const {
    const auto slope = gradients(pixel.x, pixel.y, image);
    return {slope.x, slope.y};
  }

  /// What is known of a pixel of the mask.
  SACCADE_HOST_DEVICE edge_reading read(pixel_index pixel, int image) const {
    const auto* const slope = &gradients(pixel.x, pixel.y, image);
    const int along_x = abs<int>(slope->x);
    const int along_y = abs<int>(slope->y);
    const int left = abs<int>(slope[pixel.x > 0 ? -1 : 0].x);
    const int right = abs<int>(slope[pixel.x + 1 < mask.width() ? 1 : 0].x);
    const int above = abs<int>(gradients(pixel.x, max(pixel.y - 1, 0), image).y);
    const int below = abs<int>(gradients(pixel.x, min(pixel.y + 1, mask.height() - 1), image).y);
    return {pixel.x,
            pixel.y,
            slope->x,
            slope->y,
            along_x >= along_y ? along_x - left : along_y - above,
            along_x >= along_y ? along_x - right : along_y - below};
  }

  /// The edges within `reach` pixels of a place, along the axis that is nearer to `direction`.
  SACCADE_HOST_DEVICE ray cast(pixel_index place, strict2 direction, int reach, int image) const {
    ray line{place, !(modulus(direction.x) < modulus(direction.y)), 0};
    const auto [x, y] = place;
    reach = min(reach, int{ray::longest_reach});
    if (line.is_horizontal) {
      line.edges = static_cast<unsigned>(mask.bits_from(x - reach, y, image) & low_bits(2 * reach + 1));
    } else if (mask.extent().contains(x, y - reach) && y + reach < mask.height()) {
      const std::uint64_t* const words = &mask.words()(x >> 6, y - reach, image);
      const std::int64_t pitch = mask.words().pitch() / bytes_of<std::uint64_t>;
      for (int first = 0; first <= 2 * reach; first += 8) {
        SACCADE_UNROLL  // Eight loads wait for memory together.
        for (int k = 0; k < 8; ++k)
          line.edges |= static_cast<unsigned>(words[min(first + k, 2 * reach) * pitch] >> (x & 63) & 1) << (first + k);
      }
      line.edges &= static_cast<unsigned>(low_bits(2 * reach + 1));
    } else {
      for (int k = 0; k <= 2 * reach; ++k) line.edges |= (mask(x, y - reach + k, image) ? 1U : 0U) << k;
    }
    line.edges <<= ray::longest_reach - reach;
    return line;
  }

  /// The bit of the ray's edge that is nearest to its middle, of those whose gradient passes `accepts`; or -1.
  SACCADE_HOST_DEVICE int nearest_edge(const ray& line, int image, const auto& accepts) const {
    for (ray rest = line; rest.edges != 0;) {
      const int bit = rest.nearest_bit();
      if (accepts(slope_at(line.pixel(bit), image))) return bit;
      rest.edges ^= 1U << bit;
    }
    return -1;
  }
};

/// Whether a gradient is within an angle of a direction, or of its opposite.
SACCADE_HOST_DEVICE inline bool is_parallel(strict2 slope, strict2 direction, strict tangent) {
  return modulus(cross(slope, direction)) < tangent * modulus(dot(slope, direction));
}

/// Whether a gradient is within an angle of a direction.
SACCADE_HOST_DEVICE inline bool is_along(strict2 slope, strict2 direction, strict tangent) {
  return modulus(cross(slope, direction)) < tangent * dot(slope, direction);
}

}  // namespace saccade::detail
