// How well the Kalman filter has foretold the flight so far. Without a database, nothing else tells a plain ball, which
// keeps far within the model's spreads, from a tumbling thing, which leaves them.
#pragma once

#include "saccade/flight/detail/filtering/flight_filter.hpp"

namespace saccade::detail {

/// The standard errors of a filter's position, velocity and acceleration.
SACCADE_HOST_DEVICE inline vec3f standard_errors_of(const basic_motion_estimate<float>& latest) {
  // The acceleration's variance, summed over the axes: spin × velocity gets two thirds of the spin's variance times
  // the speed squared, and drag adds its own times the speed to the fourth.
  const float squared_speed = dot(latest.mean.velocity, latest.mean.velocity);
  return {latest.position_error(), latest.velocity_error(),
          std::sqrt(squared_speed * (2 * latest.variance(6, 3) / 3 + squared_speed * latest.variance(9, 1)) / 3)};
}

/// The radius that would hold 90% of the flights that follow the model.
SACCADE_HOST_DEVICE inline float radius_by_model(const basic_motion_model<float>& model, vec3f standard_errors,
                                                 float ahead) {
  constexpr float radius_in_sigmas = 2.5F;  // It holds 90% of a Gaussian in three dimensions.
  // The state's errors are carried ahead, and turbulence adds the variance q² t³ / 3 of an integrated random walk.
  const float carried = dot(standard_errors, vec3f{1, ahead, square(ahead) / 2});
  return radius_in_sigmas * std::sqrt(square(carried) + square(model.turbulence * ahead) * ahead / 3);
}

/// It lets two earlier estimates fly on, and compares the older one with each new estimate. All zero bytes are a check
/// that has seen nothing.
class self_check {
 public:
  /// After each observation that the filter has taken.
  SACCADE_HOST_DEVICE void note(const flight_filter<float>& filter, const movable_model<float>& movable) {
    const basic_motion_estimate<float>& now = filter.estimate();
    if (filter.count() <= 2 && count_ > 2) weigh(3, 0.8F);  // The flight has left the model, and may do so again.
    if (filter.count() <= 2) count_ = 0;
    if (filter.count() < 2) return;
    const forecast fresh{now.mean, standard_errors_of(now), 0};
    if (filter.count() == 2) forecasts_ = {{fresh, fresh}};
    if (filter.count() > 2) {
      const basic_motion_model<float> model = movable.about(filter.origin());
      const auto [seconds, step] = step_between(latest_, {now.time, filter.origin()});
      SACCADE_DETAIL_ROLLED
      for (forecast& each : forecasts_) {
        each.body.position = each.body.position - step;
        each.body = flown(model, each.body, seconds);
        each.age += seconds;
      }
      const forecast& older = forecasts_[0];
      const float ratio =
          norm(older.body.position - now.mean.position) / radius_by_model(model, older.standard_errors, older.age);
      weigh(ratio, 1 - 1.5F / static_cast<float>(max(filter.count(), 5)));  // The later half of the flight counts most.
    }
    latest_ = {now.time, filter.origin()};
    if (2 * filter.count() < 3 * count_) return;
    forecasts_ = {{forecasts_[1], fresh}};
    count_ = filter.count();
  }

  /// What the radius by the model is to be multiplied with.
  SACCADE_HOST_DEVICE float factor() const {
    constexpr float usual = 0.45F;                 // The ratio of a flight that is as the model expects.
    const float trust = 0.1F + 2 / (weight_ + 1);  // In the model, as a number of comparisons.
    const float shown = std::sqrt((squares_ / square(usual) + trust) / (weight_ + trust));
    // The model's radius adds up errors that partly cancel, and so is widest of the mark for the plainest flights.
    return shown < 1 ? std::pow(shown, 1.7F) : shown;
  }

 private:
  SACCADE_HOST_DEVICE void weigh(float ratio, float kept) {
    squares_ = kept * squares_ + square(ratio);
    weight_ = kept * weight_ + 1;
  }

  struct forecast {
    basic_motion<float> body;
    vec3f standard_errors;
    float age;  ///< The seconds since it was made.
  };

  array<forecast, 2> forecasts_;  ///< The older one, and the newer one.
  observation latest_;            ///< From which both count their positions.
  int count_;                     ///< Of the observations that the newer one rests on.
  float squares_;
  float weight_;
};

}  // namespace saccade::detail
