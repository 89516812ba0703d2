// What the filters share in judging observations.
#pragma once

#include "saccade/flight/trajectory.hpp"

namespace saccade::detail {

/// So many surprises in a row are no outliers, but a change of course.
inline constexpr int surprises_of_a_change = 3;

/// More than a second, and more than ten times as long as the flight has been: probably a wrong time.
SACCADE_HOST_DEVICE inline bool is_long_gap(double start, double latest, double time) {
  return time - latest > max(1.0, 10 * (latest - start));
}

/// Whether `time` is so much earlier that one of a filter's first two times, which nothing has checked, must be wrong.
SACCADE_HOST_DEVICE inline bool contradicts_first_times(int count, double latest, double time) {
  return count <= 2 && latest - time > 1;
}

/// More than 100 m, at more than 3 km/s. A filter that began with such a velocity would believe anything after it.
SACCADE_HOST_DEVICE inline bool is_wild_leap(const observation& from, const observation& to) {
  const vec3 step = to.position - from.position;
  return dot(step, step) > square(max(100.0, 3000 * (to.time - from.time)));
}

/// Adaptive measurement noise. A flight's noise factor is that by which its observations' variance has proved greater
/// than stated. This is the next one, after a miss of so many squared sigmas in three dimensions.
SACCADE_HOST_DEVICE inline double adapted_noise_factor(double factor, double squared_sigmas) {
  return max(factor * (0.85 + 0.15 * min(squared_sigmas / 3, 5.0)), 1.0);
}

}  // namespace saccade::detail
