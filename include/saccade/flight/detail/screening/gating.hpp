// What the filters share in judging observations.
#pragma once

#include "saccade/flight/trajectory.hpp"

namespace saccade::detail {

/// So many outliers in a row mean that the course has changed. With fewer, a pair of spikes would restart a filter.
inline constexpr int outliers_to_restart = 3;

/// In seconds. Flights last about so long, so a time that is further off than this is suspect.
inline constexpr float most_time_jump = 1;

/// Whether `time` is so late that it is probably wrong.
SACCADE_HOST_DEVICE inline bool is_long_gap(double start, double latest, double time) {
  constexpr int most_durations = 10;  // Of the flight so far, so that a slowly sampled one may have long gaps.
  return static_cast<float>(time - latest) > max(+most_time_jump, most_durations * static_cast<float>(latest - start));
}

/// Whether `time` is so much earlier that one of a filter's first two times, which nothing has checked, must be wrong.
SACCADE_HOST_DEVICE inline bool contradicts_first_times(int count, double latest, double time) {
  return count <= 2 && latest - time > most_time_jump;
}

/// Whether nothing could fly between the two. A filter that began with such a velocity would accept anything after it.
SACCADE_HOST_DEVICE inline bool is_impossible_step(const observation& from, const observation& to) {
  constexpr float least_distance = 100;  // In metres, so that noise between close times does not count.
  constexpr int most_speed = 3000;       // In m/s, which is faster than a bullet.
  const auto [seconds, step] = step_between(from, to);
  return dot(step, step) > square(max(+least_distance, most_speed * seconds));
}

/// Adaptive measurement noise. A flight's noise factor is that by which its observations' variance has proved greater
/// than stated. This is the next one, after a miss of so many squared sigmas in three dimensions.
template <class Real>
SACCADE_HOST_DEVICE Real adapted_noise_factor(Real factor, Real squared_sigmas) {
  // A running mean of the squared miss along an axis. A higher rate adapts sooner, and is noisier.
  constexpr Real rate = 0.15F;
  constexpr Real most_ratio = 5;  // So that one outlier raises the factor by at most 60%.
  return max(factor * (1 - rate + rate * min(squared_sigmas / 3, most_ratio)), Real{1});
}

}  // namespace saccade::detail
