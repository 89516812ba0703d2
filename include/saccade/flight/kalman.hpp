// Follows a flight's position, velocity, spin and drag as observations come.
#pragma once

#include "saccade/flight/detail/filtering/flight_filter.hpp"

namespace saccade {

/// An extended Kalman filter for a `motion_model`, which every call must be given alike. Times may be uneven and have
/// gaps. It works on the host and in kernels, in double precision.
class kalman_filter {
 public:
  /// How many observations the estimate rests on. There is no estimate before the second.
  SACCADE_HOST_DEVICE int count() const { return filter_.count(); }
  /// At the time of the latest observation taken.
  SACCADE_HOST_DEVICE motion_estimate estimate() const {
    motion_estimate latest = filter_.estimate();
    latest.mean.position = latest.mean.position + filter_.origin();
    return latest;
  }
  /// What is expected at another time.
  SACCADE_HOST_DEVICE motion_estimate estimate_at(double time, const motion_model& model) const {
    motion_estimate expected = estimate();
    detail::advance(model, expected, time);
    return expected;
  }

  /// The variance that such an observation has proved to have: what it states, or more if the flight has been rougher.
  SACCADE_HOST_DEVICE double noise_of(const observation& sample, const motion_model& model) const {
    return filter_.noise_of(sample, model.noise);
  }

  /// Takes an observation, unless it is missing, a placeholder, not later than the last, or an outlier in space or
  /// time. Three outliers in a row mean that the flight has left the model, and the filter starts again from the last
  /// two.
  SACCADE_HOST_DEVICE observation_outcome observe(const observation& sample, const motion_model& model) {
    return filter_.observe(sample, detail::movable_model<double>{model});
  }

 private:
  detail::flight_filter<double> filter_;
};

}  // namespace saccade
