// Pinhole cameras with OpenCV's lens model. A camera's frame has x to the right, y down and z ahead.
#pragma once

#include "saccade/core/errors.hpp"
#include "saccade/core/vector.hpp"

namespace saccade {

/// Radial (k) and tangential (p) distortion of points on the plane z = 1, with the coefficients in OpenCV's order.
struct lens_distortion {
  double k1 = 0;
  double k2 = 0;
  double p1 = 0;
  double p2 = 0;
  double k3 = 0;

  SACCADE_HOST_DEVICE constexpr vec2 operator()(vec2 p) const {
    const double r2 = dot(p, p);
    return gain(r2) * p +
           vec2{2 * p1 * p.x * p.y + p2 * (r2 + 2 * p.x * p.x), p1 * (r2 + 2 * p.y * p.y) + 2 * p2 * p.x * p.y};
  }

  /// The small step from `p` that moves its distorted image by `change`. NaN where the model folds back on itself.
  SACCADE_HOST_DEVICE constexpr vec2 step_for(vec2 p, vec2 change) const {
    const double r2 = dot(p, p);
    const double slope = 2 * (k1 + r2 * (2 * k2 + r2 * 3 * k3));
    const double xx = gain(r2) + slope * p.x * p.x + 2 * p1 * p.y + 6 * p2 * p.x;
    const double yy = gain(r2) + slope * p.y * p.y + 6 * p1 * p.y + 2 * p2 * p.x;
    const double xy = slope * p.x * p.y + 2 * p1 * p.x + 2 * p2 * p.y;
    const double jacobian = xx * yy - xy * xy;
    if (!(jacobian > 0 && xx > 0)) return {missing, missing};
    return (1 / jacobian) * vec2{yy * change.x - xy * change.y, xx * change.y - xy * change.x};
  }

  /// The point that distorts to `distorted`, by Newton's method. NaN if the lens images no point there.
  SACCADE_HOST_DEVICE constexpr vec2 undo(vec2 distorted) const {
    vec2 point = distorted;
    vec2 last_valid{};
    for (int iteration = 0; iteration < 50; ++iteration) {
      const vec2 error = distorted - (*this)(point);
      const vec2 step = step_for(point, error);
      if (!(dot(step, step) >= 0) || folds_within(dot(point, point))) {
        point = 0.5 * (point + last_valid);
        continue;
      }
      if (dot(error, error) < 1e-16) return point + step;
      last_valid = point;
      point = point + step;
    }
    return {missing, missing};
  }

 private:
  /// Whether the image's radius stops growing somewhere on the way out. Beyond such a fold the model means nothing.
  SACCADE_HOST_DEVICE constexpr bool folds_within(double r2) const {
    bool folds = false;
    for (int step = 1; step < 8; ++step) {
      const double s = r2 * step / 8;
      folds = folds || 1 + s * (3 * k1 + s * (5 * k2 + s * 7 * k3)) <= 0;
    }
    return folds;
  }

  SACCADE_HOST_DEVICE constexpr double gain(double r2) const { return 1 + r2 * (k1 + r2 * (k2 + r2 * k3)); }
};

struct pinhole_camera {
  vec2 focal_length{1, 1};  ///< In pixels.
  vec2 principal_point{};   ///< In pixels.
  lens_distortion distortion{};

  /// The pixel at which a point in the camera's frame appears. NaN unless the point is ahead of the camera.
  SACCADE_HOST_DEVICE constexpr vec2 project(vec3 point) const {
    if (!(point.z > 0)) return {missing, missing};
    const vec2 p = distortion({point.x / point.z, point.y / point.z});
    return principal_point + vec2{focal_length.x * p.x, focal_length.y * p.y};
  }

  /// The point with z = 1 that appears at `pixel`. NaN if there is none.
  SACCADE_HOST_DEVICE constexpr vec3 ray(vec2 pixel) const {
    const vec2 p = distortion.undo(in_focal_lengths(pixel - principal_point));
    return {p.x, p.y, 1};
  }

  /// Where `pixel` would be if the lens did not distort.
  SACCADE_HOST_DEVICE constexpr vec2 undistort(vec2 pixel) const {
    return pinhole_camera{focal_length, principal_point}.project(ray(pixel));
  }

  SACCADE_HOST_DEVICE constexpr vec2 in_focal_lengths(vec2 pixels) const {
    return {pixels.x / focal_length.x, pixels.y / focal_length.y};
  }
  SACCADE_HOST_DEVICE constexpr double mean_focal_length() const { return (focal_length.x + focal_length.y) / 2; }

  /// Throws unless the focal lengths are positive and everything is finite.
  void validate() const {
    detail::require_positive("the focal length in x", focal_length.x);
    detail::require_positive("the focal length in y", focal_length.y);
    detail::require_finite("the principal point", norm(principal_point));
    detail::require_finite("the distortion", norm(distortion({1, 1})));
  }
};

}  // namespace saccade
