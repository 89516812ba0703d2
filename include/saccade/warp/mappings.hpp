// Mappings: where in the source a warp finds each pixel of its target.
//
// A mapping is a functor from a `vec2f` in the target to a `vec2f` in the source, with NaN where there is none. If it
// has a member `for_image(index)`, the functor that this returns serves that image of a batch.
#pragma once

#include "saccade/core/detail/call.hpp"
#include "saccade/core/views.hpp"

namespace saccade {
namespace detail {

/// For classes whose own `inverse` hides the matrix's.
SACCADE_HOST_DEVICE constexpr matrix3 inverse_of(const matrix3& m) { return inverse(m); }

struct shift_in_floats {
  vec2f offset;
  SACCADE_HOST_DEVICE vec2f operator()(vec2f p) const { return p + offset; }
};

struct affine_in_floats {
  vec3f x, y;
  /// The terms in y come first, since a row's pixels share them.
  SACCADE_HOST_DEVICE static float row_times(vec3f row, vec2f p) { return row.x * p.x + (row.y * p.y + row.z); }
  SACCADE_HOST_DEVICE vec2f operator()(vec2f p) const { return {row_times(x, p), row_times(y, p)}; }
};

struct homography_in_floats {
  affine_in_floats above;
  vec3f below;

  SACCADE_HOST_DEVICE vec2f operator()(vec2f p) const {
    const float depth = affine_in_floats::row_times(below, p);
#ifdef __CUDA_ARCH__
    float scale;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(scale) : "f"(depth));
    return scale * above(p);
#else
    return (1 / depth) * above(p);
#endif
  }
};

}  // namespace detail

// The next three keep doubles, so that they can be chained and inverted. A warp takes each `in_floats()`.

/// Maps p to p + offset. A warp by it therefore moves the picture by -offset.
struct shift {
  vec2 offset{};

  SACCADE_HOST_DEVICE constexpr vec2 operator()(vec2 point) const { return point + offset; }
  SACCADE_HOST_DEVICE constexpr shift inverse() const { return {-1.0 * offset}; }
  SACCADE_HOST_DEVICE detail::shift_in_floats in_floats() const { return {offset.as<float>()}; }
};

/// Maps (x, y) to the products of two rows with (x, y, 1).
struct affine_map {
  vec3 x{1, 0, 0};
  vec3 y{0, 1, 0};

  /// Turns by `angle`, in radians from the x axis toward the y axis, and enlarges by `scale`, both about `centre`.
  SACCADE_HOST_DEVICE static affine_map rotation(vec2 centre, double angle, double scale = 1) {
    const auto exact = [](double part) { return abs(part) < 1e-15 ? 0 : part; };  // For quarter turns.
    const vec2 across = scale * vec2{exact(std::cos(angle)), exact(-std::sin(angle))};
    const vec2 down = perpendicular(across);
    return {{across.x, across.y, centre.x - dot(across, centre)}, {down.x, down.y, centre.y - dot(down, centre)}};
  }

  SACCADE_HOST_DEVICE constexpr vec2 operator()(vec2 point) const {
    return {dot(x, {point.x, point.y, 1}), dot(y, {point.x, point.y, 1})};
  }
  /// It is not finite if the map is singular.
  SACCADE_HOST_DEVICE constexpr affine_map inverse() const {
    const matrix3 back = detail::inverse_of({x, y, {0, 0, 1}});
    return {back.x, back.y};
  }
  SACCADE_HOST_DEVICE detail::affine_in_floats in_floats() const { return {x.as<float>(), y.as<float>()}; }
};

/// Maps (x, y) to the product of a 3×3 matrix with (x, y, 1), divided by its last element. The other two convert to it.
struct homography {
  matrix3 matrix = matrix3::identity();

  constexpr homography() = default;
  SACCADE_HOST_DEVICE constexpr homography(const matrix3& rows) : matrix(rows) {}
  template <std::same_as<affine_map> Affine>
  SACCADE_HOST_DEVICE constexpr homography(const Affine& map) : matrix{map.x, map.y, {0, 0, 1}} {}
  template <std::same_as<shift> Shift>
  SACCADE_HOST_DEVICE constexpr homography(const Shift& by)
      : matrix{{1, 0, by.offset.x}, {0, 1, by.offset.y}, {0, 0, 1}} {}

  SACCADE_HOST_DEVICE constexpr vec2 operator()(vec2 point) const {
    const vec3 image = matrix * vec3{point.x, point.y, 1};
    return vec2{image.x, image.y} / image.z;
  }
  /// It is not finite if the matrix is singular.
  SACCADE_HOST_DEVICE constexpr homography inverse() const { return detail::inverse_of(matrix); }
  SACCADE_HOST_DEVICE detail::homography_in_floats in_floats() const {
    return {{matrix.x.as<float>(), matrix.y.as<float>()}, matrix.z.as<float>()};
  }
};

/// `first`, and then `second`.
SACCADE_HOST_DEVICE constexpr homography operator*(const homography& second, const homography& first) {
  return second.matrix * first.matrix;
}

/// Looks each point up in an image of `vec2f`, as cv::remap does. That must have the target's extent, and be one image
/// for the whole batch or one for each. The mapping holds only a view of it.
template <class Space>
struct point_map {
  image_view<const vec2f, Space> points;

  template <viewable Image>
  explicit point_map(const Image& image) : points(image.view()) {}

  image_view<const vec2f, Space> reads() const { return points; }

  struct of_image {
    image_view<const vec2f, Space> points;
    int image;

    SACCADE_HOST_DEVICE vec2f operator()(vec2f pixel) const {
      const vec2f& point = points(static_cast<int>(pixel.x), static_cast<int>(pixel.y), image);
      return {point.x, point.y};
    }
  };
  SACCADE_HOST_DEVICE of_image for_image(int image) const { return {points, points.batch() == 1 ? 0 : image}; }
};

template <viewable Image>
point_map(const Image&) -> point_map<typename view_of<Image>::memory_space>;

namespace detail {

/// Mappings in the backend's memory, which a replayed graph reads anew: one for the whole batch, or one for each image.
template <class Mapping, class Space>
struct stored_mappings {
  span<const Mapping, Space> mappings;

  span<const Mapping, Space> reads() const { return mappings; }
  SACCADE_HOST_DEVICE auto for_image(int image) const { return in_floats(mappings[mappings.size() == 1 ? 0 : image]); }
};

/// The form in which a warp keeps what it was given as a mapping.
template <class Mapping>
auto as_mapping(const Mapping& given) {
  if constexpr (!viewable<const Mapping>) {
    return in_floats(given);
  } else if constexpr (requires { given.extent(); }) {
    return point_map{given};
  } else {
    using view = view_of<const Mapping>;
    return stored_mappings<typename view::value_type, typename view::memory_space>{given.view()};
  }
}

/// Throws unless what a mapping reads suits a target of this size.
template <class Space>
void require_mapping_fits([[maybe_unused]] const auto& mapping, [[maybe_unused]] extent size,
                          [[maybe_unused]] int batch) {
  if constexpr (requires { mapping.reads(); }) {
    const auto read = mapping.reads();
    static_assert(within<decltype(mapping.reads()), Space>);
    if constexpr (requires { read.extent(); }) {
      require_size("the map of points", read, size, read.batch() == 1 ? 1 : batch);
    } else if (read.size() != 1) {
      require_equal("the number of mappings", read.size(), batch);
    }
  }
}

}  // namespace detail
}  // namespace saccade
