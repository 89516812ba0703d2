// A view in which every sphere is a circle.
#pragma once

#include "saccade/circles/circle.hpp"
#include "saccade/edges/edge_points.hpp"
#include "saccade/stereo/camera.hpp"

namespace saccade {

/// The rays that graze a sphere.
struct cone {
  vec3 axis;          ///< Of length 1, toward the sphere's centre, in the camera's frame.
  double half_angle;  ///< In radians. Its sine is the sphere's radius over its distance.
};

/// The stereographic projection of a camera's rays, about one pixel and at about the image's scale there. Off axis, a
/// ball's image is a distorted ellipse whose centre is not the ball's; on this chart it is exactly a circle.
class sphere_chart {
 public:
  SACCADE_HOST_DEVICE sphere_chart(const pinhole_camera& camera, vec2 middle) : camera_(camera) {
    const vec3 ahead = normalised(camera.ray(middle));
    const vec3 right = normalised(cross({0, 1, 0}, ahead));
    turn_ = {right, cross(ahead, right), ahead};
    diameter_ = 2 * camera.mean_focal_length() / (ahead.z * std::sqrt(ahead.z));
  }

  /// An edge point on the chart. `origin` is added to its position first. NaN where the lens model has no ray.
  SACCADE_HOST_DEVICE edge_point operator()(const edge_point& point, vec2 origin = {}) const {
    const vec3 ray = camera_.ray(origin + point.position.as<double>());
    const vec2 along_edge = camera_.in_focal_lengths(perpendicular(point.normal).as<double>());
    const vec2 step = camera_.distortion.derivative({ray.x, ray.y}).step_for(along_edge);
    const vec2 position = place_of(ray);
    const vec2f tangent = (place_of(ray + vec3{step.x, step.y, 0}) - position).as<float>();
    return {position.as<float>(), perpendicular(normalised(-1.0F * tangent))};
  }

  SACCADE_HOST_DEVICE cone cone_of(const circle& rim) const {
    const double distance = norm(rim.centre);
    const double outer = std::atan((distance + rim.radius) / diameter_);
    const double inner = std::atan((distance - rim.radius) / diameter_);
    const vec2 aside = distance > 0 ? std::sin(outer + inner) / distance * rim.centre : vec2{};
    return {transposed(turn_) * vec3{aside.x, aside.y, std::cos(outer + inner)}, outer - inner};
  }

 private:
  SACCADE_HOST_DEVICE vec2 place_of(vec3 ray) const {
    const vec3 turned = turn_ * ray;
    return diameter_ / (norm(turned) + turned.z) * vec2{turned.x, turned.y};
  }

  pinhole_camera camera_;
  matrix3 turn_{};
  double diameter_;
};

}  // namespace saccade
