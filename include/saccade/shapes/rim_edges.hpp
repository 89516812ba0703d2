// The edges in which rims are sought: a mask, and the gradients that place each of its pixels.
#pragma once

#include "saccade/core/bit_mask.hpp"
#include "saccade/core/strict.hpp"
#include "saccade/stencil/sobel.hpp"

namespace saccade {

/// An edge pixel, located to a fraction of a pixel.
struct rim_point {
  strict2 position;
  strict2 normal;  ///< Toward the brighter side.
};

/// The point whose chord from `start` is about |span| long, to the left or the right by its sign, on the circle whose
/// centre lies at the normal over the `curvature`.
SACCADE_HOST_DEVICE inline rim_point along_circle(const rim_point& start, strict curvature, strict span) {
  const strict turn = 0.5F * curvature * span;  // The tangent of half the angle.
  const strict scale = 1 / (1 + square(turn));
  const strict2 tangent = perpendicular(start.normal);
  return {start.position + (scale * span) * (tangent + turn * start.normal),
          scale * ((1 - square(turn)) * start.normal - (2 * turn) * tangent)};
}

/// An edge pixel and its gradient. The gradient's length peaks there along the axis that is nearer to its direction.
struct edge_reading {
  int x, y, slope_x, slope_y;
  int rise, fall;  ///< By how much it exceeds its two neighbours' parts along itself, times its own length.
  using planes = saccade::planes<&edge_reading::x, &edge_reading::y, &edge_reading::slope_x, &edge_reading::slope_y,
                                 &edge_reading::rise, &edge_reading::fall>;

  SACCADE_HOST_DEVICE strict2 slope() const { return {slope_x, slope_y}; }

  /// The edge lies at the peak of the parabola through the gradient and its two neighbours.
  SACCADE_HOST_DEVICE rim_point locate() const {
    const float shift = (0.5F * strict{rise - fall} / (rise + fall)).value;
    const float shift_x = abs(slope_x) >= abs(slope_y) ? shift : 0;
    return {{x + strict{shift_x}, y + (strict{shift} - shift_x)}, detail::unit(slope())};
  }

  /// The variance of the edge's blur in pixels², which includes about 1 from Sobel's kernel.
  SACCADE_HOST_DEVICE strict blur() const {
    // For a Gaussian peak the ratio is that variance, and a little more.
    const strict along_axis = max(square(slope_x), square(slope_y));
    return along_axis / (rise + fall) - 0.15F;
  }
};

/// A short stretch of a row or a column.
struct edge_ray {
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

/// The edges of one image. A contour has one pixel in each row or column that it crosses, whereas Canny's are thicker
/// on diagonals.
struct image_edges {
  /// The gradients are those of Sobel's 5×5 kernel. This is what it gives for a slope of one grey level a pixel.
  static constexpr int unit_slope = 128;

  extent size;
  const std::uint64_t* words;
  int words_per_row;
  const gradient<std::int16_t>* gradients;
  int gradients_per_row;
  int threshold;  ///< The least length of an edge's gradient.

  /// The 64 pixels of a row from x = 64 `column` on. They are 0 outside the image.
  SACCADE_HOST_DEVICE std::uint64_t word(int column, int y) const {
    return extent{words_per_row, size.height}.contains(column, y) ? words[y * words_per_row + column] : 0;
  }
  /// The same for any x.
  SACCADE_HOST_DEVICE std::uint64_t bits_from(int x, int y) const {
    return word(x >> 6, y) >> (x & 63) | word((x >> 6) + 1, y) << 1 << (63 - (x & 63));
  }

  /// Of a pixel of the image.
  SACCADE_HOST_DEVICE const gradient<std::int16_t>& gradient_at(pixel_index pixel) const {
    return gradients[std::int64_t{pixel.y} * gradients_per_row + pixel.x];
  }

  /// What is known of an edge pixel.
  SACCADE_HOST_DEVICE edge_reading read(pixel_index pixel) const {
    const auto* const place = &gradient_at(pixel);
    const auto own = *place;
    const bool is_horizontal = abs<int>(own.x) >= abs<int>(own.y);
    const auto drop = [&](int aside, int down) {
#ifdef __CUDA_ARCH__  // Both are read, so that their loads need not wait for the first.
      const array<gradient<std::int16_t>, 2> both{{place[aside], place[down * gradients_per_row]}};
      const auto other = is_horizontal ? both[0] : both[1];
#else
      const auto other = place[is_horizontal ? aside : down * gradients_per_row];
#endif
      return own.x * (own.x - other.x) + own.y * (own.y - other.y);
    };
    const int rise = drop(pixel.x > 0 ? -1 : 0, pixel.y > 0 ? -1 : 0);
    const int fall = drop(pixel.x + 1 < size.width ? 1 : 0, pixel.y + 1 < size.height ? 1 : 0);
    return {pixel.x, pixel.y, own.x, own.y, max(rise, 1), max(fall, 0)};
  }

  /// The edges within `reach` pixels of a place, along the axis that is nearer to `direction`.
  SACCADE_HOST_DEVICE edge_ray cast(pixel_index place, strict2 direction, int reach) const {
    edge_ray ray{place, !(modulus(direction.x) < modulus(direction.y)), 0};
    const auto [x, y] = place;
    reach = min(reach, int{edge_ray::longest_reach});
    if (ray.is_horizontal) {
      ray.edges = static_cast<unsigned>(bits_from(x - reach, y));
    } else if (size.contains(x, y - reach) && y + reach < size.height) {
      const std::uint64_t* const top = &words[(y - reach) * words_per_row + (x >> 6)];
      for (int first = 0; first <= 2 * reach; first += 8) {
        SACCADE_UNROLL  // Eight loads wait for memory together.
        for (int k = 0; k < 8; ++k)
          ray.edges |= static_cast<unsigned>(top[min(first + k, 2 * reach) * words_per_row] >> (x & 63) & 1)
                       << (first + k);
      }
    } else {
      for (int k = 0; k <= 2 * reach; ++k)
        ray.edges |= static_cast<unsigned>(word(x >> 6, y - reach + k) >> (x & 63) & 1) << k;
    }
    ray.edges = (ray.edges & ((2U << 2 * reach) - 1)) << (edge_ray::longest_reach - reach);
    return ray;
  }

  /// The bit of the ray's edge that is nearest to its middle, of those whose gradient passes `accepts`; or -1.
  SACCADE_HOST_DEVICE int nearest_edge(const edge_ray& ray, const auto& accepts) const {
    for (edge_ray rest = ray; rest.edges != 0;) {
      const int bit = rest.nearest_bit();
      const auto slope = gradient_at(ray.pixel(bit));
      if (accepts(strict2{slope.x, slope.y})) return bit;
      rest.edges ^= 1U << bit;
    }
    return -1;
  }
};

/// The edges of a batch, as a `rim_search` has found them.
template <class Space>
struct rim_edges {
  const_mask_view<Space> mask;  ///< Without gaps between its rows.
  image_view<const gradient<std::int16_t>, Space> gradients;
  const int* thresholds;

  SACCADE_HOST_DEVICE image_edges of_image(int image) const {
    return {.size = mask.extent(),
            .words = mask.words().row(0, image),
            .words_per_row = mask.words().width(),
            .gradients = gradients.row(0, image),
            .gradients_per_row = static_cast<int>(gradients.pitch() / detail::bytes_of<gradient<std::int16_t>>),
            .threshold = thresholds[image]};
  }
};

/// Whether a gradient is within an angle of a direction.
SACCADE_HOST_DEVICE inline bool is_along(strict2 slope, strict2 direction, strict tangent) {
  return modulus(cross(slope, direction)) < tangent * dot(slope, direction);
}

}  // namespace saccade
