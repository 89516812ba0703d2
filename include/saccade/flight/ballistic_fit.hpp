// A parabola fitted to observations as they come.
#pragma once

#include "saccade/core/errors.hpp"
#include "saccade/flight/detail/screening/gating.hpp"
#include "saccade/flight/detail/screening/placeholders.hpp"
#include "saccade/flight/parabola.hpp"
#include "saccade/tracking/models.hpp"

namespace saccade {

struct ballistic_options {
  vec3 gravity{0, 0, -9.81};  ///< In m/s².
  /// How much acceleration drag and spin may add, in m/s², and how much that may change in a second. 0 means none.
  double other_acceleration = 3;
  double noise = 0.003;    ///< The standard error of an observation that states none, in metres.
  double max_jump = 0.15;  ///< An observation this much further from the parabola than its error allows is a spike.

  void validate() const {
    require_finite("the length of gravity", norm(gravity));
    require_between("other_acceleration", other_acceleration, 0, 1e6);
    require_positive("noise", noise);
    require_at_least("max_jump", max_jump, 0);
  }
};

/// Whether something is slow and does not fall, as when it is held, rolls or hangs.
SACCADE_HOST_DEVICE inline bool is_grounded(const parabola& path, vec3 gravity) {
  constexpr double carrying_speed = 4;  // In m/s. What is faster counts as flying before its fall shows.
  return dot(path.velocity, path.velocity) < square(carrying_speed) &&
         dot(path.acceleration, gravity) < 0.5 * dot(gravity, gravity);
}

/// Recursive least squares for position, velocity and acceleration. The acceleration starts at gravity, and follows the
/// observations as they outweigh that. The three axes share one covariance. It works on the host and in kernels.
class ballistic_fit {
 public:
  /// How many observations the parabola rests on. It needs two to have a velocity.
  SACCADE_HOST_DEVICE int count() const { return count_; }
  /// The earliest of them.
  SACCADE_HOST_DEVICE const observation& first() const { return first_; }
  /// The parabola at the time of the latest observation that moved it.
  SACCADE_HOST_DEVICE const parabola& path() const { return path_; }
  /// The variance, along each axis, of the parabola's position at `time`.
  SACCADE_HOST_DEVICE double variance_at(double time, const ballistic_options& options) const {
    return covariance_at(time, options)[0][0];
  }

  /// The variance that such an observation has proved to have: what it states, or more if the flight has been rougher.
  SACCADE_HOST_DEVICE double noise_of(double error, const ballistic_options& options) const {
    return noise_factor_ * square(error > 0 ? error : options.noise);
  }

  /// Takes an observation, unless it is missing, a placeholder, not later than the last, or a spike in space or time.
  /// One that is no spike but five sigmas off is taken without moving the parabola. Three such outliers or spikes in a
  /// row mean that the flight has changed, as in a bounce, and the fit starts again from the last two.
  SACCADE_HOST_DEVICE observation_outcome observe(const observation& sample, const ballistic_options& options) {
    if (placeholders_.rejects(sample)) {
      if (count_ == 1 && first_.position == sample.position) count_ = 0;  // The first sample was one too.
      return observation_outcome::ignored;
    }
    if (sample.present() && detail::contradicts_first_times(count_, latest_time_, sample.time)) count_ = 0;
    if (!sample.present() || (count_ > 0 && !(sample.time > latest_time_))) return observation_outcome::ignored;
    const observation_outcome outcome = count_ == 0 ? start(sample, options) : weigh(sample, options);
    previous_ = sample;
    if (outcome != observation_outcome::ignored) latest_time_ = sample.time;
    return outcome;
  }

 private:
  SACCADE_HOST_DEVICE observation_outcome weigh(const observation& sample, const ballistic_options& options) {
    constexpr int spike_sigmas = 3;    // What noise may add to `max_jump`.
    constexpr int outlier_sigmas = 5;  // Gaussian noise misses by more about once in 65,000 observations.
    const matrix<double, 3> covariance = covariance_at(sample.time, options);
    const double variance = covariance[0][0] + noise_of(sample.error, options);
    const double miss = norm(sample.position - path_.at(sample.time).position);
    const bool is_spike = miss > options.max_jump + spike_sigmas * std::sqrt(variance) || after_long_gap(sample);
    if (!is_spike && count_ > 1) {
      noise_factor_ = detail::adapted_noise_factor(noise_factor_, square(miss) / variance);
    }
    if (!is_spike && square(miss) <= outlier_sigmas * outlier_sigmas * variance) {
      add(sample, covariance, options);
      return observation_outcome::added;
    }
    if (is_spike && count_ == 2 && outliers_ == 0 && !after_long_gap(sample)) {
      // Any of the three may be the spike. The pair with the least speed between them is kept.
      const observation second{path_.time, path_.position, first_.error};
      const observation kept = speed_between(first_, sample) < speed_between(second, sample) ? first_ : second;
      if (speed_between(kept, sample) < speed_between(first_, second)) return start(kept, sample, options);
    }
    if (++outliers_ < detail::outliers_to_restart)
      return is_spike ? observation_outcome::ignored : observation_outcome::added;
    return previous_.time < sample.time ? start(previous_, sample, options) : start(sample, options);
  }

  SACCADE_HOST_DEVICE static double speed_between(const observation& before, const observation& after) {
    return norm(after.position - before.position) / (after.time - before.time);
  }
  SACCADE_HOST_DEVICE bool after_long_gap(const observation& sample) const {
    return count_ > 1 && detail::is_long_gap(first_.time, path_.time, sample.time);
  }

  SACCADE_HOST_DEVICE observation_outcome start(const observation& sample, const ballistic_options& options) {
    constexpr double any_speed = 1000;  // In m/s: a prior so wide that the second observation sets the velocity.
    first_ = sample;
    path_ = {sample.time, sample.position, {}, options.gravity};
    const vec3 variances{noise_of(sample.error, options), square(any_speed), square(options.other_acceleration)};
    covariance_ = matrix<double, 3>::from([&](int row, int column) { return row == column ? variances[row] : 0; });
    outliers_ = 0;
    count_ = 1;
    return observation_outcome::restarted;
  }

  SACCADE_HOST_DEVICE observation_outcome start(const observation& first, const observation& second,
                                                const ballistic_options& options) {
    start(first, options);
    add(second, covariance_at(second.time, options), options);
    return observation_outcome::restarted;
  }

  SACCADE_HOST_DEVICE void add(const observation& sample, const matrix<double, 3>& covariance,
                               const ballistic_options& options) {
    const parabola expected = path_.at(sample.time);
    innovation<vec3, 1> residual{{{sample.position - expected.position}}, {}};
    residual.weight[0][0] = 1 / (covariance[0][0] + noise_of(sample.error, options));
    array<vec3, 3> mean{{expected.position, expected.velocity, expected.acceleration}};
    covariance_ = covariance;
    residual.correct(mean, covariance_,
                     matrix<double, 3, 1>::from([&](int row, int /*column*/) { return covariance[row][0]; }));
    path_ = {sample.time, mean[0], mean[1], mean[2]};
    outliers_ = 0;
    ++count_;
  }

  SACCADE_HOST_DEVICE matrix<double, 3> covariance_at(double time, const ballistic_options& options) const {
    const auto step = polynomial_motion(array<vec3, 3>{}, time - path_.time, square(options.other_acceleration));
    return step.jacobian * covariance_ * transposed(step.jacobian) + step.noise;
  }

  parabola path_;
  matrix<double, 3> covariance_{};
  observation first_;
  observation previous_;
  detail::placeholder_filter<3> placeholders_;
  double latest_time_ = 0;
  double noise_factor_ = 1;
  int count_ = 0;
  int outliers_ = 0;
};

}  // namespace saccade
