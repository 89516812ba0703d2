// What a predictor says of the future.
#pragma once

#include "saccade/core/vector.hpp"

namespace saccade {

enum class prediction_status : std::uint8_t {
  too_few_observations,
  no_match,     ///< The database alone was to be used, and no flight in it fits.
  no_crossing,  ///< The flight does not reach the plane within the horizon, or has passed it.
  ok,
};

enum class prediction_method : std::uint8_t {
  automatic,  ///< `positions` while a stored flight fits well, and `ballistic` otherwise.
  positions,  ///< The stored flight and shift with the least mean distance from the observations.
  ballistic,  ///< A parabola through the observations.
};

/// In seconds and metres. Unless the status is `ok`, the numbers are NaN.
struct prediction {
  prediction_status status = prediction_status::too_few_observations;
  prediction_method method = prediction_method::automatic;  ///< The one that made it.
  double time = missing;
  vec3 position = missing_position();
  vec3 velocity = missing_position();
  /// A scale for the position's error: the parabola's standard error, or the match's mean distance.
  double uncertainty = missing;
};

/// Motion under a constant acceleration, as it is at `time`.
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
    return time + std::fmin(if_ahead(height / q), if_ahead(q / bend));
  }
};

}  // namespace saccade
