// A view in which every sphere is a circle.
#pragma once

#include "saccade/stereo/ray_table.hpp"

namespace saccade {

/// The rays that graze a sphere.
struct cone {
  vec3 axis;          ///< Of length 1, toward the sphere's centre, in the camera's frame.
  double half_angle;  ///< In radians. Its sine is the sphere's radius over its distance.
};

/// The stereographic projection of a camera's rays, about one pixel and at about the image's scale there. Off axis, a
/// ball's image is a distorted ellipse whose centre is not the ball's; on this chart it is exactly a circle.
/// `Camera` is a `pinhole_camera`, or a `ray_grid`, which is faster.
template <class Camera = pinhole_camera>
class sphere_chart {
 public:
  SACCADE_HOST_DEVICE sphere_chart(const Camera& camera, vec2 middle) : camera_(camera) {
    const vec2f ray = ray_along(camera, middle, {}).ray;
    ahead_ = normalised(vec3f{ray.x, ray.y, 1});
    right_ = normalised(vec3f{1, 0, -ray.x});
    down_ = cross(ahead_, right_);
    diameter_ = 2 * static_cast<float>(camera.mean_focal_length()) / (ahead_.z * std::sqrt(ahead_.z));
  }

  /// Moves a point with a `position` and a `normal`, such as an `edge_point`, to the chart. `origin` is added to its
  /// position first. NaN where the lens model has no ray.
  ///
  /// A ray r lands at sideways(r) / (|r| + ahead·r). The tangent is that quotient's derivative along the edge.
  template <class Point, class Real = double>
  SACCADE_HOST_DEVICE Point operator()(const Point& point, vector2<Real> origin = {}) const {
    const auto [place, change] =
        ray_along(camera_, origin + point.position.template as<Real>(), perpendicular(point.normal));
    const vec3f ray{place.x, place.y, 1};
    const vec3f step{change.x, change.y, 0};
    const float length = norm(ray);
    const vec2f position = 1 / (length + dot(ahead_, ray)) * sideways(ray);
    const vec2f tangent = sideways(step) - (dot(ray, step) / length + dot(ahead_, step)) * position;
    return {diameter_ * position, perpendicular(normalised(-1.0F * tangent))};
  }

  /// The cone that appears as this circle on the chart. With lengths in diameters, the plane that cuts the unit sphere
  /// along the circle's rays has the normal (2 c, 1 - |c|² + r²), and the cone's sine is 2 r over that normal's length.
  SACCADE_HOST_DEVICE cone cone_of(vec2 rim_centre, double rim_radius) const {
    const vec2f centre = 1 / diameter_ * rim_centre.as<float>();
    const float radius = 1 / diameter_ * static_cast<float>(rim_radius);
    const vec3f axis =
        2 * centre.x * right_ + 2 * centre.y * down_ + (1 - dot(centre, centre) + square(radius)) * ahead_;
    const float shortening = 1 / norm(axis);
    return {(shortening * axis).as<double>(), std::asin(2 * radius * shortening)};
  }

 private:
  SACCADE_HOST_DEVICE vec2f sideways(vec3f ray) const { return {dot(right_, ray), dot(down_, ray)}; }

  Camera camera_;
  vec3f right_{};
  vec3f down_{};
  vec3f ahead_{};
  float diameter_;
};

}  // namespace saccade
