// A view in which every sphere is a circle.
#pragma once

#include "saccade/circles/circle.hpp"
#include "saccade/edges/edge_points.hpp"
#include "saccade/pipelines/ray_table.hpp"

namespace saccade::detail {

/// The rays that graze a sphere.
struct cone {
  vec3 axis;          ///< Of length 1, toward the sphere's centre, in the camera's frame.
  double half_angle;  ///< In radians. Its sine is the sphere's radius over its distance.
};

/// The stereographic projection of a camera's rays, about one pixel and at about the image's scale there. Off axis, a
/// ball's image is a distorted ellipse whose centre is not the ball's; on this chart it is exactly a circle.
template <class Camera = pinhole_camera>
class sphere_chart {
 public:
  SACCADE_HOST_DEVICE sphere_chart(const Camera& camera, vec2 middle) : camera_(camera) {
    const vec2f ray = detail::ray_along(camera, middle, {}).ray;
    ahead_ = normalised(vec3f{ray.x, ray.y, 1});
    right_ = normalised(vec3f{1, 0, -ray.x});
    down_ = cross(ahead_, right_);
    diameter_ = 2 * static_cast<float>(camera.mean_focal_length()) / (ahead_.z * std::sqrt(ahead_.z));
  }

  /// An edge point on the chart. `origin` is added to its position first. NaN where the lens model has no ray.
  SACCADE_HOST_DEVICE edge_point operator()(const edge_point& point, vec2 origin = {}) const {
    const auto [place, change] =
        detail::ray_along(camera_, origin + point.position.as<double>(), perpendicular(point.normal));
    const vec3f ray{place.x, place.y, 1};
    const vec3f step{change.x, change.y, 0};
    const float length = norm(ray);
    const vec2f position = 1 / (length + dot(ahead_, ray)) * sideways(ray);
    const vec2f tangent = sideways(step) - (dot(ray, step) / length + dot(ahead_, step)) * position;
    return {diameter_ * position, perpendicular(normalised(-1.0F * tangent))};
  }

  SACCADE_HOST_DEVICE cone cone_of(const circle& rim) const {
    const vec2f centre = 1 / diameter_ * rim.centre.as<float>();
    const float radius = 1 / diameter_ * static_cast<float>(rim.radius);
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

}  // namespace saccade::detail
