// How much less sure a prediction is when its observations disagree, with each other or with the model. What a
// database teaches of uncertainty holds for flights like its own, so these terms are added to it, and are 0 for those.
#pragma once

#include "saccade/flight/ballistic_fit.hpp"
#include "saccade/flight/motion.hpp"

namespace saccade::detail {

/// All zero bytes are observations that agree.
class disagreement {
 public:
  /// Notes that the observations left the parabola `before` for the one `after`, `interval` apart. If those met within
  /// the last few observations, as in a bounce, nothing is amiss. Otherwise one of the two is wrong.
  SACCADE_HOST_DEVICE void note_change(const parabola& before, const parabola& after, double interval, double noise) {
    const parabola old = before.at(after.time);
    const vec3 gap = after.position - old.position;
    const vec3 parting = after.velocity - old.velocity;
    const double ago =
        clamp(dot(gap, parting) / (dot(parting, parting) + 1e-30), 0.0, after.time - before.time + interval);
    // The new parabola rests on two observations, so going back along it multiplies their noise.
    const double unexplained = norm(gap - ago * parting) - 3 * noise * (1 + ago / interval);
    if (unexplained > leap_at(after.time)) {
      leap_ = unexplained;
      leap_time_ = after.time;
    }
  }

  /// Compares the acceleration of a flight's latest observations with the model's. It does so in two stretches and
  /// takes the lesser difference, since a bounce or a spike shows in only one. `noise` is their variance.
  SACCADE_HOST_DEVICE void compare_with_model(const observation* history, int count, double noise,
                                              const motion_model& model) {
    const int stride = (count - 2) / 4;
    push_ = stride < 2 ? 0
                       : min(push_among(history + count - 1, stride, noise, model),
                             push_among(history + count - 2 - 2 * stride, stride, noise, model));
  }

  /// What to add, in quadrature, to the radius of a prediction `ahead` seconds after the latest of `count` observations
  /// that span `seen` seconds. `excess_noise` is the variance that they have shown beyond what was expected.
  SACCADE_HOST_DEVICE float squared_radius(double now, double ahead, double seen, int count,
                                           double excess_noise) const {
    if (excess_noise <= 0 && leap_ == 0 && push_ == 0) return 0;
    // The variance of a straight line's extrapolation. Its 90% radius is 2.5 sigmas, and a curve's over twice that.
    const double line = max(excess_noise, 0.0) / count * (1 + 12 * square(ahead / seen + 0.5));
    // A wrong acceleration has also misled the velocity, for about as long as the flight was seen.
    const double drift = push_ * ahead * (ahead + seen);
    return static_cast<float>(36 * line + square(2 * leap_at(now)) + square(drift));
  }

 private:
  /// A course that holds for some tenths of a second is probably the true one.
  SACCADE_HOST_DEVICE double leap_at(double time) const {
    return leap_ > 0 ? leap_ * std::exp(static_cast<float>((leap_time_ - time) / 0.3)) : 0;
  }

  /// Of `last` and two observations before it: the acceleration that the model lacks, if no ball's drag and spin and no
  /// noise could give it, and otherwise 0.
  SACCADE_HOST_DEVICE static double push_among(const observation* last, int stride, double noise,
                                               const motion_model& model) {
    const observation& middle = last[-stride];
    const observation& first = last[-2 * stride];
    const vec3 early = (middle.position - first.position) / (middle.time - first.time);
    const vec3 late = (last->position - middle.position) / (last->time - middle.time);
    const vec3 velocity = 0.5 * (early + late);
    const double half = (last->time - first.time) / 2;
    const double push =
        norm((late - early) / half - model.acceleration({{}, velocity, model.spin, model.drag}, velocity));
    const double variance =
        6 * noise / square(square(half)) + square(model.turbulence) / half +
        dot(velocity, velocity) * (square(model.spin_spread) + square(model.drag_spread) * dot(velocity, velocity));
    return square(push) > square(3.5) * variance ? push : 0;
  }

  double leap_;
  double leap_time_;
  double push_;
};

}  // namespace saccade::detail
