// Pinhole cameras with a lens. A camera's frame has x to the right, y down and z ahead.
#pragma once

#include "saccade/core/errors.hpp"
#include "saccade/stereo/lens_distortion.hpp"

namespace saccade {

/// The camera matrix is [fx, skew, cx; 0, fy, cy; 0, 0, 1].
struct pinhole_camera {
  vec2 focal_length{1, 1};  ///< In pixels.
  vec2 principal_point{};   ///< In pixels.
  lens_distortion distortion{};
  double skew = 0;  ///< In pixels.

  /// The pixel at which a point in the camera's frame appears. NaN unless the point is ahead of the camera.
  /// It is computed in the point's precision.
  template <class Real = double>
  SACCADE_HOST_DEVICE vector2<Real> project(vector3<Real> point) const {
    if (!(point.z > 0)) return vec2{missing, missing}.as<Real>();
    const vector2<Real> p = distortion((1 / point.z) * vector2<Real>{point.x, point.y});
    const vector2<Real> scale = focal_length.as<Real>();
    return principal_point.as<Real>() + vector2<Real>{scale.x * p.x + static_cast<Real>(skew) * p.y, scale.y * p.y};
  }

  /// How the projection's x and y change with the point.
  SACCADE_HOST_DEVICE array<vec3, 2> derivative(vec3 point) const {
    const vec2 p = (1 / point.z) * vec2{point.x, point.y};
    const vec3 along_x = (1 / point.z) * vec3{1, 0, -p.x};
    const vec3 along_y = (1 / point.z) * vec3{0, 1, -p.y};
    const auto [xx, xy, yy] = distortion.derivative(p);
    const vec3 down = xy * along_x + yy * along_y;
    return {{focal_length.x * (xx * along_x + xy * along_y) + skew * down, focal_length.y * down}};
  }

  /// The point with z = 1 that appears at `pixel`. NaN if there is none.
  SACCADE_HOST_DEVICE vec3 ray(vec2 pixel) const {
    const vec2 p = distortion.undo(in_focal_lengths(pixel - principal_point));
    return {p.x, p.y, 1};
  }

  /// Where `pixel` would be if the lens did not distort.
  SACCADE_HOST_DEVICE vec2 undistort(vec2 pixel) const {
    return pinhole_camera{focal_length, principal_point, {}, skew}.project(ray(pixel));
  }

  SACCADE_HOST_DEVICE constexpr vec2 in_focal_lengths(vec2 pixels) const {
    const double y = pixels.y / focal_length.y;
    return {(pixels.x - skew * y) / focal_length.x, y};
  }
  SACCADE_HOST_DEVICE constexpr double mean_focal_length() const { return (focal_length.x + focal_length.y) / 2; }

  /// Throws unless the focal lengths are positive and everything is finite.
  void validate() const {
    require_positive("the focal length in x", focal_length.x);
    require_positive("the focal length in y", focal_length.y);
    require_finite("the principal point", norm(principal_point));
    require_finite("the skew", skew);
    const lens_distortion& d = distortion;
    require_finite("the distortion", d.k1 + d.k2 + d.k3 + d.k4 + d.k5 + d.k6 + d.p1 + d.p2);
  }
};

}  // namespace saccade
