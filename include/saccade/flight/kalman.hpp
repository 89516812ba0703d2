// Follows a flight's position, velocity, spin and drag as observations come.
#pragma once

#include "saccade/flight/detail/screening/gating.hpp"
#include "saccade/flight/detail/screening/placeholders.hpp"
#include "saccade/flight/estimate.hpp"

namespace saccade {

/// An extended Kalman filter for a `motion_model`, which every call must be given alike. Times may be uneven and have
/// gaps. It works on the host and in kernels.
class kalman_filter {
 public:
  /// How many observations the estimate rests on. There is no estimate before the second.
  SACCADE_HOST_DEVICE int count() const { return count_; }
  /// At the time of the latest observation taken.
  SACCADE_HOST_DEVICE const motion_estimate& estimate() const { return estimate_; }
  /// What is expected at another time.
  SACCADE_HOST_DEVICE motion_estimate estimate_at(double time, const motion_model& model) const {
    motion_estimate expected = estimate_;
    detail::advance(model, expected, time);
    return expected;
  }

  /// The variance that such an observation has proved to have: what it states, or more if the flight has been rougher.
  SACCADE_HOST_DEVICE double noise_of(const observation& sample, const motion_model& model) const {
    return noise_factor_ * square(sample.error > 0 ? sample.error : model.noise);
  }

  /// Takes an observation, unless it is missing, a placeholder, not later than the last, or an outlier in space or
  /// time. Three outliers in a row mean that the flight has left the model, and the filter starts again from the last
  /// two.
  SACCADE_HOST_DEVICE observation_outcome observe(const observation& sample, const motion_model& model) {
    const bool is_placeholder = placeholders_.rejects(sample);
    const bool contradicts_first = is_placeholder
                                       ? count_ == 1 && previous_.position == sample.position
                                       : detail::contradicts_first_times(count_, estimate_.time, sample.time);
    if (sample.present() && contradicts_first) {
      count_ = 0;
      previous_ = {};
    }
    if (!sample.present() || is_placeholder || (count_ > 0 && !(sample.time > estimate_.time)))
      return observation_outcome::ignored;
    // Of two first observations that nothing could fly between, the next one shows which is wrong.
    const bool is_impossible = detail::is_impossible_step(previous_, sample);
    if (count_ == 1 && is_impossible && outliers_++ == 0) return observation_outcome::ignored;
    const observation previous = previous_;
    previous_ = sample;
    if (count_ > 1 && weigh(sample, model)) return observation_outcome::added;
    if (count_ > 1 && ++outliers_ < detail::outliers_to_restart) return observation_outcome::ignored;

    const bool is_second = count_ == 1 && !is_impossible;
    outliers_ = 0;
    count_ = 1;
    start_time_ = estimate_.time = sample.time;
    if (previous.time < sample.time && !is_impossible) {
      start_time_ = previous.time;
      estimate_ = detail::first_estimate(model, previous, sample, noise_of(previous, model));
      detail::advance(model, estimate_, sample.time);
      detail::correct(estimate_, detail::innovation_of(estimate_, sample.position, noise_of(sample, model)));
      count_ = 2;
    }
    return is_second ? observation_outcome::added : observation_outcome::restarted;
  }

 private:
  SACCADE_HOST_DEVICE bool weigh(const observation& sample, const motion_model& model) {
    if (detail::is_long_gap(start_time_, estimate_.time, sample.time)) return false;
    motion_estimate expected = estimate_at(sample.time, model);
    const auto residual = detail::innovation_of(expected, sample.position, noise_of(sample, model));
    const double squared_sigmas = residual.squared_sigmas();
    if (std::isnan(squared_sigmas)) return false;
    noise_factor_ = detail::adapted_noise_factor(noise_factor_, squared_sigmas);
    if (squared_sigmas > square(model.gate)) return false;
    detail::correct(expected, residual);
    estimate_ = expected;
    outliers_ = 0;
    ++count_;
    return true;
  }

  motion_estimate estimate_{};
  observation previous_;
  detail::placeholder_filter<3> placeholders_;
  double start_time_ = 0;
  double noise_factor_ = 1;
  int count_ = 0;
  int outliers_ = 0;
};

}  // namespace saccade
