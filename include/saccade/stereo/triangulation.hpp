// Points in space from two or more views.
#pragma once

#include <vector>

#include "saccade/stereo/rig.hpp"

namespace saccade {

enum class triangulation_status : std::uint8_t {
  no_ray,         ///< Fewer than two pixels are there, or one is outside what its lens model covers.
  parallel_rays,  ///< The point is at infinity.
  behind_camera,  ///< The rays diverge.
  ok,
};

struct triangulation {
  triangulation_status status = triangulation_status::no_ray;
  vec3 position = missing_position();
  matrix3 covariance{missing_position(), missing_position(), missing_position()};  ///< Of the position.
  double reprojection_error = missing;  ///< In pixels: the root mean square over the views.
  int views = 0;                        ///< How many cameras saw it.
};

/// The point whose projections are nearest to `pixels`, in the sense of least squares. A NaN pixel means that its
/// camera does not see the point. The covariance is for errors of `pixel_error` in each coordinate of each pixel.
SACCADE_HOST_DEVICE inline triangulation triangulate(const placed_camera* cameras, const vec2* pixels, int count,
                                                     double pixel_error = 1) {
  // The point that is nearest to all rays.
  int views = 0;
  matrix3 normal{};
  vec3 right_side{};
  for (int k = 0; k < count; ++k) {
    if (!is_finite(pixels[k])) continue;
    const rigid_transform to_world = cameras[k].from_world.inverse();
    const vec3 ray = normalised(to_world.rotation * cameras[k].camera.ray(pixels[k]));
    if (!is_finite(ray)) return {};
    ++views;
    const matrix3 across = matrix3::identity() + outer(-ray, ray);
    normal = normal + across;
    right_side = right_side + across * to_world.translation;
  }

  if (views < 2) return {.views = views};
  if (determinant(normal) < 1e-14) return {.status = triangulation_status::parallel_rays, .views = views};
  vec3 point = solve(normal, right_side);

  // Then Gauss-Newton steps, of which two usually do.
  for (int iteration = 0;; ++iteration) {
    normal = {};
    right_side = {};
    double squares = 0;
    for (int k = 0; k < count; ++k) {
      if (!is_finite(pixels[k])) continue;
      const vec3 local = cameras[k].from_world(point);
      const vec2 error = pixels[k] - cameras[k].camera.project(local);
      const array<vec3, 2> slopes = cameras[k].camera.derivative(local);
      const matrix3 back = transposed(cameras[k].from_world.rotation);
      const vec3 x = back * slopes[0];
      const vec3 y = back * slopes[1];
      normal = normal + outer(x, x) + outer(y, y);
      right_side = right_side + error.x * x + error.y * y;
      squares += dot(error, error);
    }
    if (!std::isfinite(squares)) return {.status = triangulation_status::behind_camera, .views = views};
    const vec3 step = solve(normal, right_side);
    const bool is_settled = dot(step, right_side) < 1e-12;
    if (is_settled || iteration == 20) {
      return {triangulation_status::ok, is_settled ? point + step : point, square(pixel_error) * inverse(normal),
              std::sqrt(squares / views), views};
    }
    point = point + step;
  }
}

/// The same for a rig, in the left camera's frame.
SACCADE_HOST_DEVICE inline triangulation triangulate(const stereo_rig& rig, vec2 left_pixel, vec2 right_pixel,
                                                     double pixel_error = 1) {
  const placed_camera cameras[] = {{rig.left}, {rig.right, rig.right_from_left}};
  const vec2 pixels[] = {left_pixel, right_pixel};
  return triangulate(cameras, pixels, 2, pixel_error);
}

/// The same on the host. Throws unless there is a pixel for each camera.
inline triangulation triangulate(const std::vector<placed_camera>& cameras, const std::vector<vec2>& pixels,
                                 double pixel_error = 1) {
  require_equal("the number of pixels", pixels.size(), cameras.size());
  require_between("pixel_error", pixel_error, 0, 1e100);
  return triangulate(cameras.data(), pixels.data(), static_cast<int>(pixels.size()), pixel_error);
}

template <class Real>
struct basic_ray_meeting {
  vector3<Real> position;
  Real reprojection_error;  ///< In pixels. NaN if the rays diverge.
  Real depth_per_pixel;     ///< How far the point moves along its ray for a pixel of disparity.
};

using ray_meeting = basic_ray_meeting<double>;

/// A closed form for those who have rays, and not pixels. The point lies between the rays where they pass closest, and
/// makes the same angle with both. They have length 1, each in its own camera's frame.
template <class Real>
class ray_pairing {
 public:
  SACCADE_HOST_DEVICE explicit ray_pairing(const stereo_rig& rig)
      : left_from_right_(rig.right_from_left.inverse()),
        focal_length_(static_cast<Real>((rig.left.mean_focal_length() + rig.right.mean_focal_length()) / 2)) {}

  /// The right camera's place.
  SACCADE_HOST_DEVICE vector3<Real> baseline() const { return left_from_right_.translation; }

  SACCADE_HOST_DEVICE basic_ray_meeting<Real> operator()(vector3<Real> left, vector3<Real> right) const {
    right = left_from_right_.turned(right);
    const vector3<Real> normal = cross(left, right);
    const Real cosecant = 1 / norm(normal);
    const Real left_range = dot(cross(baseline(), right), normal) * square(cosecant);
    const Real right_range = dot(cross(baseline(), left), normal) * square(cosecant);
    const Real per_range = 1 / (left_range + right_range);
    const Real error = focal_length_ * std::fabs(dot(baseline(), normal)) * cosecant * per_range;
    return {per_range * left_range * (right_range * (left + right) + baseline()),
            left_range > 0 && right_range > 0 ? error : static_cast<Real>(missing),
            right_range * cosecant / focal_length_};
  }

 private:
  rounded_transform<Real> left_from_right_;
  Real focal_length_;
};

/// The same for one pair of rays.
SACCADE_HOST_DEVICE inline ray_meeting meet_rays(const stereo_rig& rig, vec3 left, vec3 right) {
  return ray_pairing<double>{rig}(left, right);
}

}  // namespace saccade
