// The extended Kalman filter of flights, in either precision.
#pragma once

#include "saccade/flight/detail/screening/gating.hpp"
#include "saccade/flight/detail/screening/placeholders.hpp"
#include "saccade/flight/estimate.hpp"

namespace saccade::detail {

/// `kalman_filter` says what it does. Its estimate counts positions from the latest observation taken, so floats serve
/// however far away that is.
template <class Real>
class flight_filter {
 public:
  using estimate_type = basic_motion_estimate<Real>;

  SACCADE_HOST_DEVICE int count() const { return count_; }
  SACCADE_HOST_DEVICE const estimate_type& estimate() const { return estimate_; }
  SACCADE_HOST_DEVICE vec3 origin() const { return origin_; }

  SACCADE_HOST_DEVICE Real noise_of(const observation& sample, Real usual) const {
    const auto stated = static_cast<Real>(sample.error);
    return noise_factor_ * square(stated > 0 ? stated : usual);
  }

  /// Whether this, as the next observation, is neither missing nor a placeholder.
  SACCADE_HOST_DEVICE bool is_real(const observation& sample) const {
    return sample.present() && !placeholder_filter<3>{placeholders_}.rejects(sample);
  }

  /// The estimate from which it starts. `foreseen` may be a later one of the same flight, and lends it what a flight
  /// keeps: the drag, and the spin unless bounces change it. Their variance is doubled, since it will be counted again.
  SACCADE_HOST_DEVICE estimate_type start(const basic_motion_model<Real>& model, const observation& first,
                                          const observation& second, const estimate_type* foreseen) const {
    basic_motion_model<Real> known = model;
    const bool keeps_spin = model.bounce.restitution == 0 || model.bounce.spin_arm == 0;
    if (foreseen != nullptr) known.drag = foreseen->mean.drag;
    if (foreseen != nullptr && keeps_spin) known.spin = foreseen->mean.spin;
    estimate_type estimate = first_estimate(known, first, second, noise_of(first, model.noise));
    if (foreseen == nullptr) return estimate;
    constexpr int spin = 6;
    constexpr int drag = 9;
    estimate.covariance[drag][drag] = 2 * foreseen->covariance[drag][drag];
    if (!keeps_spin) return estimate;
    SACCADE_UNROLL
    for (int row = spin; row <= drag; ++row) {
      SACCADE_UNROLL
      for (int column = spin; column <= drag; ++column)
        estimate.covariance[row][column] = 2 * foreseen->covariance[row][column];
    }
    return estimate;
  }

  SACCADE_HOST_DEVICE observation_outcome observe(const observation& sample, const movable_model<Real>& model,
                                                  const estimate_type* foreseen = nullptr) {
    const bool is_placeholder = placeholders_.rejects(sample);
    const bool contradicts_first = is_placeholder ? count_ == 1 && previous_.position == sample.position
                                                  : contradicts_first_times(count_, estimate_.time, sample.time);
    if (sample.present() && contradicts_first) {
      count_ = 0;
      previous_ = {};
    }
    if (!sample.present() || is_placeholder || (count_ > 0 && !(sample.time > estimate_.time)))
      return observation_outcome::ignored;
    // Of two first observations that nothing could fly between, the next one shows which is wrong.
    const bool is_impossible = is_impossible_step(previous_, sample);
    if (count_ == 1 && is_impossible && outliers_++ == 0) return observation_outcome::ignored;
    const observation previous = previous_;
    previous_ = sample;

    const auto if_anew = count_ == 1 && !is_impossible ? observation_outcome::added : observation_outcome::restarted;
    // It tries to go on, and then to start anew. The loop spares a second copy of the long step.
    SACCADE_DETAIL_ROLLED
    for (bool goes_on = count_ > 1;; goes_on = false) {
      if (!goes_on) {
        outliers_ = 0;
        count_ = 1;
        start_time_ = estimate_.time = sample.time;
        if (!(previous.time < sample.time) || is_impossible) return if_anew;
        start_time_ = previous.time;
        origin_ = previous.position;
        estimate_ = start(model.plain(), previous, sample, foreseen);
      }
      if (weigh(sample, model.about(origin_), goes_on)) return goes_on ? observation_outcome::added : if_anew;
      if (++outliers_ < outliers_to_restart) return observation_outcome::ignored;
    }
  }

 private:
  SACCADE_HOST_DEVICE bool weigh(const observation& sample, const basic_motion_model<Real>& model, bool is_gated) {
    if (is_gated && is_long_gap(start_time_, estimate_.time, sample.time)) return false;
    estimate_type expected = estimate_;
    advance(model, expected, sample.time);
    const auto step = (sample.position - origin_).template as<Real>();
    const Real variance = resolvable_variance(noise_of(sample, model.noise), step);
    if (is_gated) {
      const Real squared_sigmas = squared_sigmas_to(expected, step, variance);
      if (!(squared_sigmas >= 0)) return false;
      noise_factor_ = adapted_noise_factor(noise_factor_, squared_sigmas);
      if (squared_sigmas > square(model.gate)) return false;
    }
    expected.mean.position = expected.mean.position - step;
    correct_to_origin(expected, variance);
    estimate_ = expected;
    origin_ = sample.position;
    outliers_ = 0;
    ++count_;
    return true;
  }

  estimate_type estimate_{};
  vec3 origin_{};
  observation previous_;
  placeholder_filter<3> placeholders_;
  double start_time_ = 0;
  Real noise_factor_ = 1;
  int count_ = 0;
  int outliers_ = 0;
};

}  // namespace saccade::detail
