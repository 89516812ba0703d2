// Points in space from two views.
#pragma once

#include "saccade/stereo/camera.hpp"
#include "saccade/stereo/rigid_transform.hpp"

namespace saccade {

/// Two cameras. Positions are in the left camera's frame, and in the unit of the translation.
struct stereo_rig {
  pinhole_camera left;
  pinhole_camera right;
  rigid_transform right_from_left;  ///< OpenCV's R and T.

  /// Camera 0 is the left one, and camera 1 the right one.
  SACCADE_HOST_DEVICE constexpr const pinhole_camera& camera(int index) const { return index == 0 ? left : right; }
  /// `point` in that camera's own frame.
  SACCADE_HOST_DEVICE constexpr vec3 seen_from(int index, vec3 point) const {
    return index == 0 ? point : right_from_left(point);
  }
  SACCADE_HOST_DEVICE constexpr vec2 project(int index, vec3 point) const {
    return camera(index).project(seen_from(index, point));
  }

  /// Throws if a part is invalid, or the cameras are in one place.
  void validate() const {
    left.validate();
    right.validate();
    right_from_left.validate();
    detail::require_positive("the baseline", norm(right_from_left.translation));
  }
};

enum class triangulation_status : std::uint8_t {
  no_ray,         ///< A pixel is NaN, or outside what the lens model covers.
  parallel_rays,  ///< The point is at infinity.
  behind_camera,  ///< The rays diverge.
  ok,
};

struct triangulation {
  triangulation_status status = triangulation_status::no_ray;
  vec3 position = missing_position();
  double reprojection_error = missing;  ///< In pixels: the root mean square over both views.
  double depth_per_pixel = missing;     ///< How far the point moves along its ray for a pixel of disparity.
};

/// Triangulates two rays of any length, each in its own camera's frame. The point lies between the rays where they pass
/// closest, and makes the same angle with both, which nearly minimises the reprojection error.
SACCADE_HOST_DEVICE inline triangulation triangulate_rays(const stereo_rig& rig, vec3 left_ray, vec3 right_ray) {
  const rigid_transform left_from_right = rig.right_from_left.inverse();
  const vec3 baseline = left_from_right.translation;
  const vec3 left = normalised(left_ray);
  const vec3 right = normalised(left_from_right.rotation * right_ray);
  const vec3 normal = cross(left, right);
  const double sine_squared = dot(normal, normal);
  if (!std::isfinite(sine_squared)) return {};
  if (sine_squared < 1e-16) return {triangulation_status::parallel_rays};

  const double left_range = dot(cross(baseline, right), normal) / sine_squared;
  const double right_range = dot(cross(baseline, left), normal) / sine_squared;
  const vec3 point =
      (right_range * (left_range * left) + left_range * (baseline + right_range * right)) / (left_range + right_range);
  const vec2 left_error = rig.project(0, point) - rig.left.project(left_ray);
  const vec2 right_error = rig.project(1, point) - rig.right.project(right_ray);
  const double error = std::sqrt((dot(left_error, left_error) + dot(right_error, right_error)) / 2);
  if (!(left_range > 0 && right_range > 0 && error >= 0)) return {triangulation_status::behind_camera};
  return {triangulation_status::ok, point, error,
          right_range / (std::sqrt(sine_squared) * rig.right.mean_focal_length())};
}

/// Triangulates the pixels at which the two cameras see one point.
SACCADE_HOST_DEVICE inline triangulation triangulate(const stereo_rig& rig, vec2 left_pixel, vec2 right_pixel) {
  return triangulate_rays(rig, rig.left.ray(left_pixel), rig.right.ray(right_pixel));
}

}  // namespace saccade
