// Changes of coordinate frame.
#pragma once

#include "saccade/core/errors.hpp"
#include "saccade/core/vector.hpp"

namespace saccade {

/// Maps p to rotation p + translation.
struct rigid_transform {
  matrix3 rotation = matrix3::identity();
  vec3 translation{};

  SACCADE_HOST_DEVICE constexpr vec3 operator()(vec3 point) const { return rotation * point + translation; }

  SACCADE_HOST_DEVICE constexpr rigid_transform inverse() const {
    const matrix3 back = transposed(rotation);
    return {back, -(back * translation)};
  }

  /// `first`, and then `second`.
  SACCADE_HOST_DEVICE friend constexpr rigid_transform operator*(const rigid_transform& second,
                                                                 const rigid_transform& first) {
    return {second.rotation * first.rotation, second(first.translation)};
  }

  /// Throws unless the rotation is one, to the three decimals that a typed matrix has, and the translation is finite.
  void validate() const {
    const matrix3 error = rotation * transposed(rotation) + -1 * matrix3::identity();
    require_between("the rotation's departure from orthonormal", norm(error.x) + norm(error.y) + norm(error.z), 0,
                    0.01);
    require_positive("the rotation's determinant", determinant(rotation));
    require_finite("the translation's length", norm(translation));
  }
};

/// The same in another precision.
template <class Real>
struct rounded_transform {
  array<vector3<Real>, 3> rows;
  vector3<Real> translation;

  SACCADE_HOST_DEVICE explicit rounded_transform(const rigid_transform& exact)
      : rows{{exact.rotation.x.as<Real>(), exact.rotation.y.as<Real>(), exact.rotation.z.as<Real>()}},
        translation(exact.translation.as<Real>()) {}

  SACCADE_HOST_DEVICE vector3<Real> turned(vector3<Real> v) const {
    return {dot(rows[0], v), dot(rows[1], v), dot(rows[2], v)};
  }
  SACCADE_HOST_DEVICE vector3<Real> operator()(vector3<Real> point) const { return turned(point) + translation; }
};

/// The rotation about `axis_angle` by its length in radians, as OpenCV's rotation vectors mean it.
SACCADE_HOST_DEVICE inline matrix3 rotation_about(vec3 axis_angle) {
  const double angle = norm(axis_angle);
  if (angle == 0) return matrix3::identity();
  const vec3 axis = axis_angle / angle;
  const matrix3 turn{{0, -axis.z, axis.y}, {axis.z, 0, -axis.x}, {-axis.y, axis.x, 0}};
  return matrix3::identity() + std::sin(angle) * turn + (1 - std::cos(angle)) * (turn * turn);
}

}  // namespace saccade
