// Motion under a constant acceleration.
#pragma once

#include "saccade/core/vector.hpp"

namespace saccade {

/// As it is at `time`.
struct parabola {
  double time = 0;
  vec3 position{};
  vec3 velocity{};
  vec3 acceleration{};

  SACCADE_HOST_DEVICE constexpr parabola at(double when) const {
    const double step = when - time;
    return {when, position + step * (velocity + step / 2 * acceleration), velocity + step * acceleration, acceleration};
  }

  /// The first time from `time` on at which it is in the plane, or NaN.
  SACCADE_HOST_DEVICE double crossing_time(const plane& target) const {
    const double height = target.height_of(position);
    const double climb = dot(target.normal, velocity);
    const double bend = dot(target.normal, acceleration) / 2;
    if (height == 0) return time;
    // This form of the roots keeps its digits as the bend goes to 0.
    const double q = -(climb + std::copysign(std::sqrt(square(climb) - 4 * bend * height), climb)) / 2;
    const auto if_ahead = [](double root) { return root >= 0 && std::isfinite(root) ? root : missing; };
    // A GPU takes long to divide by 0.
    return time + std::fmin(if_ahead(height / q), bend != 0 ? if_ahead(q / bend) : missing);
  }
};

}  // namespace saccade
