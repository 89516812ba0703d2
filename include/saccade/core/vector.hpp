// Small vectors and matrices, for host and device code alike.
#pragma once

#include <type_traits>
#include <utility>

#include "saccade/core/math.hpp"
#include "saccade/core/planes.hpp"

namespace saccade {

/// Like std::array, whose members kernels cannot call.
template <class T, int Size>
struct array {
  T elements[static_cast<unsigned>(Size)];

  SACCADE_HOST_DEVICE static constexpr int size() { return Size; }
  SACCADE_HOST_DEVICE constexpr T& operator[](int index) { return elements[index]; }
  SACCADE_HOST_DEVICE constexpr const T& operator[](int index) const { return elements[index]; }
  SACCADE_HOST_DEVICE constexpr T* begin() { return elements; }
  SACCADE_HOST_DEVICE constexpr T* end() { return elements + Size; }
  SACCADE_HOST_DEVICE constexpr const T* begin() const { return elements; }
  SACCADE_HOST_DEVICE constexpr const T* end() const { return elements + Size; }
};

namespace detail {

template <int... Index>
SACCADE_HOST_DEVICE auto make_array(const auto& compute, std::integer_sequence<int, Index...> /*indices*/) {
  return array<std::remove_cvref_t<decltype(compute(0))>, sizeof...(Index)>{{compute(Index)...}};
}

/// The array whose elements are compute(index).
template <int Size>
SACCADE_HOST_DEVICE auto make_array(const auto& compute) {
  return make_array(compute, std::make_integer_sequence<int, Size>{});
}

}  // namespace detail

template <class T>
struct vector2 {
  T x, y;
  using planes = saccade::planes<&vector2::x, &vector2::y>;

  template <class U>
  SACCADE_HOST_DEVICE constexpr vector2<U> as() const {
    return {static_cast<U>(x), static_cast<U>(y)};
  }
  SACCADE_HOST_DEVICE constexpr T& operator[](int axis) { return axis == 0 ? x : y; }
  SACCADE_HOST_DEVICE constexpr T operator[](int axis) const { return axis == 0 ? x : y; }
  SACCADE_HOST_DEVICE friend constexpr bool operator==(vector2 a, vector2 b) { return a.x == b.x && a.y == b.y; }
  SACCADE_HOST_DEVICE friend constexpr vector2 operator+(vector2 a, vector2 b) { return {a.x + b.x, a.y + b.y}; }
  SACCADE_HOST_DEVICE friend constexpr vector2 operator-(vector2 a, vector2 b) { return {a.x - b.x, a.y - b.y}; }
  SACCADE_HOST_DEVICE friend constexpr vector2 operator*(T scale, vector2 a) { return {scale * a.x, scale * a.y}; }
  SACCADE_HOST_DEVICE friend constexpr vector2 operator/(vector2 a, T scale) { return {a.x / scale, a.y / scale}; }
  SACCADE_HOST_DEVICE friend constexpr T dot(vector2 a, vector2 b) { return a.x * b.x + a.y * b.y; }
  SACCADE_HOST_DEVICE friend constexpr T cross(vector2 a, vector2 b) { return a.x * b.y - a.y * b.x; }
  /// `a` turned by a right angle, from the x axis toward the y axis.
  SACCADE_HOST_DEVICE friend constexpr vector2 perpendicular(vector2 a) { return {-a.y, a.x}; }
};

template <class T>
struct vector3 {
  T x, y, z;

  template <class U>
  SACCADE_HOST_DEVICE constexpr vector3<U> as() const {
    return {static_cast<U>(x), static_cast<U>(y), static_cast<U>(z)};
  }
  SACCADE_HOST_DEVICE constexpr T& operator[](int axis) {
    if (axis == 2) return z;
    return axis == 0 ? x : y;
  }
  SACCADE_HOST_DEVICE constexpr T operator[](int axis) const { return vector3{*this}[axis]; }
  SACCADE_HOST_DEVICE friend constexpr bool operator==(vector3 a, vector3 b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
  }
  SACCADE_HOST_DEVICE friend constexpr vector3 operator+(vector3 a, vector3 b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  SACCADE_HOST_DEVICE friend constexpr vector3 operator-(vector3 a, vector3 b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
  }
  SACCADE_HOST_DEVICE friend constexpr vector3 operator-(vector3 a) { return {-a.x, -a.y, -a.z}; }
  SACCADE_HOST_DEVICE friend constexpr vector3 operator*(T scale, vector3 a) {
    return {scale * a.x, scale * a.y, scale * a.z};
  }
  SACCADE_HOST_DEVICE friend constexpr vector3 operator/(vector3 a, T scale) {
    return {a.x / scale, a.y / scale, a.z / scale};
  }
  SACCADE_HOST_DEVICE friend constexpr T dot(vector3 a, vector3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
  SACCADE_HOST_DEVICE friend constexpr vector3 cross(vector3 a, vector3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
  }
};

using vec2 = vector2<double>;
using vec3 = vector3<double>;
using vec2f = vector2<float>;
using vec3f = vector3<float>;
/// The place of a pixel: x is the column, y the row.
using pixel_index = vector2<int>;

/// A position that is not there.
SACCADE_HOST_DEVICE constexpr vec3 missing_position() { return {missing, missing, missing}; }

template <class Vector>
concept small_vector = std::is_class_v<Vector> && requires(Vector v) { v.template as<double>(); };

/// The Euclidean length.
SACCADE_HOST_DEVICE auto norm(small_vector auto v) { return std::sqrt(dot(v, v)); }
/// `v` scaled to length 1; NaN for a zero vector.
SACCADE_HOST_DEVICE auto normalised(small_vector auto v) { return v / norm(v); }
SACCADE_HOST_DEVICE bool is_finite(small_vector auto v) { return std::isfinite(dot(v, v)); }

/// The direction that lies so many whole turns from the x axis, toward the y axis.
SACCADE_HOST_DEVICE inline vec2f direction_at(float turns) {
  const auto angle = static_cast<float>(2 * pi) * turns;
  return {std::cos(angle), std::sin(angle)};
}

/// A 3×3 matrix, by rows.
struct matrix3 {
  vec3 x, y, z;

  SACCADE_HOST_DEVICE static constexpr matrix3 identity() { return {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}; }

  SACCADE_HOST_DEVICE friend constexpr matrix3 transposed(const matrix3& m) {
    return {{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}};
  }
  SACCADE_HOST_DEVICE friend constexpr double trace(const matrix3& m) { return m.x.x + m.y.y + m.z.z; }
  SACCADE_HOST_DEVICE friend constexpr double determinant(const matrix3& m) { return dot(m.x, cross(m.y, m.z)); }
  SACCADE_HOST_DEVICE friend constexpr vec3 operator*(const matrix3& m, vec3 v) {
    return {dot(m.x, v), dot(m.y, v), dot(m.z, v)};
  }
  SACCADE_HOST_DEVICE friend constexpr matrix3 operator*(const matrix3& a, const matrix3& b) {
    const matrix3 columns = transposed(b);
    return {columns * a.x, columns * a.y, columns * a.z};
  }
  SACCADE_HOST_DEVICE friend constexpr matrix3 operator*(double scale, const matrix3& m) {
    return {scale * m.x, scale * m.y, scale * m.z};
  }
  SACCADE_HOST_DEVICE friend constexpr matrix3 operator+(const matrix3& a, const matrix3& b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  /// It is not finite if `m` is singular.
  SACCADE_HOST_DEVICE friend constexpr matrix3 inverse(const matrix3& m) {
    return 1 / determinant(m) * transposed(matrix3{cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)});
  }
  /// The v for which m v = b.
  SACCADE_HOST_DEVICE friend constexpr vec3 solve(const matrix3& m, vec3 b) { return inverse(m) * b; }
};

/// The matrix a bᵀ.
SACCADE_HOST_DEVICE constexpr matrix3 outer(vec3 a, vec3 b) { return {a.x * b, a.y * b, a.z * b}; }

/// The points p for which dot(normal, p) = offset. The normal may have any length but 0.
struct plane {
  vec3 normal;
  double offset;

  /// The distance from the plane, in lengths of the normal; positive on the side that the normal points to.
  SACCADE_HOST_DEVICE constexpr double height_of(vec3 point) const { return dot(normal, point) - offset; }
};

/// A vector of any fixed length.
template <class T, int Size>
struct vectorn : array<T, Size> {
  /// The vector whose elements are compute(index).
  SACCADE_HOST_DEVICE static vectorn from(const auto& compute) { return {detail::make_array<Size>(compute)}; }

  template <class U>
  SACCADE_HOST_DEVICE vectorn<U, Size> as() const {
    return vectorn<U, Size>::from([&](int k) { return static_cast<U>((*this)[k]); });
  }
  SACCADE_HOST_DEVICE friend vectorn operator+(const vectorn& a, const vectorn& b) {
    return from([&](int k) { return a[k] + b[k]; });
  }
  SACCADE_HOST_DEVICE friend vectorn operator-(const vectorn& a, const vectorn& b) {
    return from([&](int k) { return a[k] - b[k]; });
  }
  SACCADE_HOST_DEVICE friend vectorn operator*(T scale, const vectorn& a) {
    return from([&](int k) { return scale * a[k]; });
  }
  SACCADE_HOST_DEVICE friend vectorn operator/(const vectorn& a, T scale) {
    return from([&](int k) { return a[k] / scale; });
  }
  SACCADE_HOST_DEVICE friend T dot(const vectorn& a, const vectorn& b) {
    T sum{};
    SACCADE_UNROLL
    for (int k = 0; k < Size; ++k) sum += a[k] * b[k];
    return sum;
  }
  SACCADE_HOST_DEVICE friend bool operator==(const vectorn& a, const vectorn& b) {
    bool equal = true;
    for (int k = 0; k < Size; ++k) equal &= a[k] == b[k];
    return equal;
  }
};

/// `vector2`, `vector3`, or else `vectorn`. Each has `operator[]`.
template <class T, int Size>
using vector_of =
    std::conditional_t<Size == 2, vector2<T>, std::conditional_t<Size == 3, vector3<T>, vectorn<T, Size>>>;

namespace detail {

/// The vector whose elements are compute(axis).
template <class T, int Size>
SACCADE_HOST_DEVICE vector_of<T, Size> make_vector(const auto& compute) {
  vector_of<T, Size> made{};
  SACCADE_UNROLL
  for (int axis = 0; axis < Size; ++axis) made[axis] = compute(axis);
  return made;
}

}  // namespace detail
}  // namespace saccade
