// A parabola fitted to observations as they come.
#pragma once

#include "saccade/core/errors.hpp"
#include "saccade/flight/detail/filtering/position_update.hpp"
#include "saccade/flight/detail/screening/gating.hpp"
#include "saccade/flight/detail/screening/placeholders.hpp"
#include "saccade/flight/parabola.hpp"
#include "saccade/tracking/models.hpp"

namespace saccade {

template <class Real>
struct basic_ballistic_options {
  vector3<Real> gravity{0, 0, Real(-9.81)};  ///< In m/s².
  /// How much acceleration drag and spin may add, in m/s², and how much that may change in a second. 0 means none.
  Real other_acceleration = 3;
  Real noise = Real(0.003);    ///< The standard error of an observation that states none, in metres.
  Real max_jump = Real(0.15);  ///< An observation this much further from the parabola than its error allows is a spike.

  void validate() const {
    require_finite("the length of gravity", norm(gravity));
    require_between("other_acceleration", other_acceleration, 0, 1e6);
    require_positive("noise", noise);
    require_at_least("max_jump", max_jump, 0);
  }

  /// As the fit uses them. A kernel that is given these spares itself the rounding.
  SACCADE_HOST_DEVICE basic_ballistic_options<float> rounded() const {
    return {gravity.template as<float>(), static_cast<float>(other_acceleration), static_cast<float>(noise),
            static_cast<float>(max_jump)};
  }
};

using ballistic_options = basic_ballistic_options<double>;

/// Whether something is slow and does not fall, as when it is held, rolls or hangs.
template <class Real = double>
SACCADE_HOST_DEVICE bool is_grounded(const basic_parabola<Real>& path, vector3<Real> gravity) {
  constexpr Real carrying_speed = 4;  // In m/s. What is faster counts as flying before its fall shows.
  return dot(path.velocity, path.velocity) < square(carrying_speed) &&
         dot(path.acceleration, gravity) < 0.5F * dot(gravity, gravity);
}

namespace detail {

/// A parabola that counts from an observation.
struct anchored_parabola {
  observation anchor{0, {}};
  local_parabola local;

  /// The same, as it is at the time of another observation, and counted from that.
  SACCADE_HOST_DEVICE local_parabola seen_from(const observation& other) const {
    const auto [seconds, offset] = step_between(anchor, other);
    const local_parabola then = local.at(seconds);
    return {0, then.position - offset, then.velocity, then.acceleration};
  }
};

}  // namespace detail

/// Recursive least squares for position, velocity and acceleration. The acceleration starts at gravity, and follows the
/// observations as they outweigh that. The three axes share one covariance. It works on the host and in kernels,
/// in floats that count from the latest observation.
class ballistic_fit {
  using rules = basic_ballistic_options<float>;

 public:
  /// How many observations the parabola rests on. It needs two to have a velocity.
  SACCADE_HOST_DEVICE int count() const { return count_; }
  /// The earliest of them.
  SACCADE_HOST_DEVICE const observation& first() const { return first_; }
  /// The parabola at the time of the latest observation that moved it.
  SACCADE_HOST_DEVICE parabola path() const {
    return {path_.anchor.time, path_.anchor.position + path_.local.position.as<double>(),
            path_.local.velocity.as<double>(), path_.local.acceleration.as<double>()};
  }
  /// The same as the fit keeps it.
  SACCADE_HOST_DEVICE const detail::anchored_parabola& anchored_path() const { return path_; }

  /// The variance, along each axis, of the parabola's position at `time`,
  SACCADE_HOST_DEVICE double variance_at(double time, const ballistic_options& options) const {
    return variance_after(static_cast<float>(time - path_.anchor.time), options.rounded());
  }
  /// or so many seconds after its own time.
  SACCADE_HOST_DEVICE float variance_after(float seconds, const rules& options) const {
    return covariance_after(seconds, options)[0][0];
  }

  /// The variance that such an observation has proved to have: what it states, or more if the flight has been rougher.
  template <class Real = double>
  SACCADE_HOST_DEVICE Real noise_of(std::type_identity_t<Real> error,
                                    const basic_ballistic_options<Real>& options) const {
    return noise_factor_ * square(error > 0 ? error : options.noise);
  }

  /// Takes an observation, unless it is missing, a placeholder, not later than the last, or a spike in space or time.
  /// One that is no spike but five sigmas off is taken without moving the parabola. Three such outliers or spikes in a
  /// row mean that the flight has changed, as in a bounce, and the fit starts again from the last two.
  template <class Real = double>
  SACCADE_HOST_DEVICE observation_outcome observe(const observation& sample,
                                                  const basic_ballistic_options<Real>& options) {
    if (placeholders_.rejects(sample)) {
      if (count_ == 1 && first_.position == sample.position) count_ = 0;  // The first sample was one too.
      return observation_outcome::ignored;
    }
    if (sample.present() && detail::contradicts_first_times(count_, latest_time_, sample.time)) count_ = 0;
    if (!sample.present() || (count_ > 0 && !(sample.time > latest_time_))) return observation_outcome::ignored;
    const rules rounded = options.rounded();
    observation earlier = sample;
    const auto outcome = count_ == 0 ? observation_outcome::restarted : weigh(sample, rounded, earlier);
    if (outcome == observation_outcome::restarted || earlier.time < sample.time) start(earlier, sample, rounded);
    previous_ = sample;
    if (outcome != observation_outcome::ignored) latest_time_ = sample.time;
    return outcome;
  }

 private:
  /// If the fit is to start anew from two observations, it sets the `earlier` one.
  SACCADE_HOST_DEVICE observation_outcome weigh(const observation& sample, const rules& options, observation& earlier) {
    constexpr int spike_sigmas = 3;    // What noise may add to `max_jump`.
    constexpr int outlier_sigmas = 5;  // Gaussian noise misses by more about once in 65,000 observations.
    const auto [seconds, step] = detail::step_between(path_.anchor, sample);
    const detail::local_parabola expected = path_.seen_from(sample);
    const matrix<float, 3> covariance = covariance_after(seconds, options);
    const float noise = detail::resolvable_variance(noise_in(sample, options), step);
    const float variance = covariance[0][0] + noise;
    const float miss = norm(expected.position);
    const bool is_late = count_ > 1 && detail::is_long_gap(first_.time, path_.anchor.time, sample.time);
    const bool is_spike = miss > options.max_jump + spike_sigmas * std::sqrt(variance) || is_late;
    if (!is_spike && count_ > 1) noise_factor_ = detail::adapted_noise_factor(noise_factor_, square(miss) / variance);
    if (!is_spike && square(miss) <= outlier_sigmas * outlier_sigmas * variance) {
      if (count_ == 1) {
        earlier = first_;
      } else {
        add(sample, expected, covariance, detail::resolvable_variance(noise_in(sample, options), step));
      }
      return observation_outcome::added;
    }
    if (is_spike && count_ == 2 && outliers_ == 0 && !is_late) {
      // Any of the three may be the spike. The pair with the least speed between them is kept.
      const auto before = detail::step_between(first_, path_.anchor);
      const float from_first = norm(before.offset + step) / (before.seconds + seconds);
      const float from_second = norm(step) / seconds;
      if (min(from_first, from_second) < norm(before.offset) / before.seconds) {
        earlier = from_first < from_second ? first_ : path_.anchor;
        return observation_outcome::restarted;
      }
    }
    if (++outliers_ < detail::outliers_to_restart)
      return is_spike ? observation_outcome::ignored : observation_outcome::added;
    if (previous_.time < sample.time) earlier = previous_;
    return observation_outcome::restarted;
  }

  SACCADE_HOST_DEVICE float noise_in(const observation& sample, const rules& options) const {
    return noise_of(static_cast<float>(sample.error), options);
  }

  /// From two observations, or from one that is given twice. The update for the second is in closed form, because
  /// floats could not take away so wide a prior.
  SACCADE_HOST_DEVICE void start(const observation& first, const observation& second, const rules& options) {
    constexpr float any_speed = 1000;  // In m/s.
    const auto [seconds, step] = detail::step_between(first, second);
    const float noise = detail::resolvable_variance(noise_in(second, options), step);
    const float pull = square(options.other_acceleration);
    first_ = first;
    path_ = {second, {0, {}, {}, options.gravity}};
    covariance_ = {};
    covariance_[0][0] = noise;
    covariance_[1][1] = square(any_speed);
    covariance_[2][2] = pull * (1 + seconds);
    outliers_ = 0;
    count_ = seconds > 0 ? 2 : 1;
    if (count_ == 1) return;
    const float rate = 1 / seconds;
    path_.local.velocity = rate * step + seconds / 2 * options.gravity;
    covariance_[0][1] = noise * rate;
    covariance_[1][1] =
        (noise_in(first, options) + noise) * square(rate) + pull * square(seconds) * (0.25F + 2.0F / 15 * seconds);
    covariance_[1][2] = pull * seconds * (0.5F + 1.0F / 3 * seconds);
    symmetrise(covariance_);
  }

  SACCADE_HOST_DEVICE void add(const observation& sample, const detail::local_parabola& expected,
                               const matrix<float, 3>& covariance, float noise) {
    array<vec3f, 3> mean{{expected.position, expected.velocity, expected.acceleration}};
    covariance_ = covariance;
    detail::allow_for_rounding(covariance_);
    detail::correct_to_zero<0>(noise, mean, covariance_);
    // Each step rounds the velocity, and often the same way, which the fit must be free to follow.
    covariance_[1][1] += square(detail::rounding<float>) * dot(mean[1], mean[1]);
    path_ = {sample, {0, mean[0], mean[1], mean[2]}};
    outliers_ = 0;
    ++count_;
  }

  SACCADE_HOST_DEVICE matrix<float, 3> covariance_after(float seconds, const rules& options) const {
    // F P Fᵀ, with the Jacobian F applied as the parabola's own step, which spares the products with its zeros.
    const auto carried = [&](const matrix<float, 3>& m) {
      return transposed(
          matrix<float, 3>{{{m[0] + seconds * (m[1] + seconds / 2 * m[2]), m[1] + seconds * m[2], m[2]}}});
    };
    auto later = carried(carried(covariance_)) +
                 polynomial_motion(array<float, 3>{}, seconds, square(options.other_acceleration)).noise;
    symmetrise(later);
    return later;
  }

  detail::anchored_parabola path_;
  matrix<float, 3> covariance_{};
  observation first_;
  observation previous_;
  detail::placeholder_filter<3> placeholders_;
  double latest_time_ = 0;
  float noise_factor_ = 1;
  int count_ = 0;
  int outliers_ = 0;
};

}  // namespace saccade
