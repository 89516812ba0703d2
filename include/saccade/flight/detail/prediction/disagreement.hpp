// How much less sure a prediction is when its observations disagree, with each other or with the model. What a
// database teaches of uncertainty holds for flights like its own, so these terms are added to it, and are 0 for those.
#pragma once

#include "saccade/flight/ballistic_fit.hpp"
#include "saccade/flight/motion.hpp"

namespace saccade::detail {

/// When it is filled with zeros, it stands for observations that agree.
class disagreement {
 public:
  /// Notes that the observations left the parabola `before` for the one `after`, `interval` apart. If those met within
  /// the last few observations, as in a bounce, nothing is amiss. Otherwise one of the two is wrong.
  SACCADE_HOST_DEVICE void note_change(const parabola& before, const parabola& after, double interval, double noise) {
    constexpr int noise_sigmas = 3;  // Noise explains a gap of up to so many.
    const parabola old = before.at(after.time);
    const vec3 gap = after.position - old.position;
    const vec3 relative_velocity = after.velocity - old.velocity;
    // How long ago the two were closest.
    const double ago = clamp(dot(gap, relative_velocity) / (dot(relative_velocity, relative_velocity) + 1e-30), 0.0,
                             after.time - before.time + interval);
    // The new parabola rests on two observations, so going back along it multiplies their noise.
    const double unexplained = norm(gap - ago * relative_velocity) - noise_sigmas * noise * (1 + ago / interval);
    if (unexplained > discontinuity_at(after.time)) {
      discontinuity_ = unexplained;
      discontinuity_time_ = after.time;
    }
  }

  /// Compares the acceleration of a flight's latest observations with the model's. It does so in two stretches and
  /// takes the lesser difference, since a bounce or a spike shows in only one. `noise` is their variance.
  SACCADE_HOST_DEVICE void compare_with_model(const observation* history, int count, double noise,
                                              const motion_model& model) {
    const int stride = (count - 2) / 4;
    excess_acceleration_ = stride < 2
                               ? 0
                               : min(excess_acceleration(history + count - 1, stride, noise, model),
                                     excess_acceleration(history + count - 2 - 2 * stride, stride, noise, model));
  }

  /// What to add, in quadrature, to the radius of a prediction `ahead` seconds after the latest of `count` observations
  /// that span `seen` seconds. `excess_noise` is the variance that they have shown beyond what was expected.
  SACCADE_HOST_DEVICE float squared_radius(double now, double ahead, double seen, int count,
                                           double excess_noise) const {
    if (excess_noise <= 0 && discontinuity_ == 0 && excess_acceleration_ == 0) return 0;
    constexpr int radius_in_sigmas = 6;  // A straight line's 90% radius is 2.5 sigmas, and a curve's over twice that.
    constexpr int radius_in_discontinuities = 2;  // More covers more wrong courses, with a less useful radius.
    // A line fitted to n even samples over a time T has the variance σ² (1 + 12 t² / T²) / n at t from their middle.
    const double line = max(excess_noise, 0.0) / count * (1 + 12 * square(ahead / seen + 0.5));
    // A wrong acceleration has also misled the velocity, for about as long as the flight was seen.
    const double drift = excess_acceleration_ * ahead * (ahead + seen);
    return static_cast<float>(radius_in_sigmas * radius_in_sigmas * line +
                              square(radius_in_discontinuities * discontinuity_at(now)) + square(drift));
  }

 private:
  SACCADE_HOST_DEVICE double discontinuity_at(double time) const {
    constexpr double decay_time = 0.3;  // In seconds. A course that holds for so long is probably the true one.
    return discontinuity_ > 0 ? discontinuity_ * std::exp(static_cast<float>((discontinuity_time_ - time) / decay_time))
                              : 0;
  }

  /// How far the acceleration through `last` and two observations before it differs from the model's. It is 0 if noise,
  /// turbulence, or another drag and spin could explain the difference.
  SACCADE_HOST_DEVICE static double excess_acceleration(const observation* last, int stride, double noise,
                                                        const motion_model& model) {
    constexpr double least_sigmas = 3.5;  // Chance exceeds this in less than one test of a hundred.
    const observation& middle = last[-stride];
    const observation& first = last[-2 * stride];
    const vec3 early = (middle.position - first.position) / (middle.time - first.time);
    const vec3 late = (last->position - middle.position) / (last->time - middle.time);
    const vec3 velocity = 0.5 * (early + late);
    const double half = (last->time - first.time) / 2;
    const double excess =
        norm((late - early) / half - model.acceleration({{}, velocity, model.spin, model.drag}, velocity));
    // A second difference has the weights (1, −2, 1) / half², whose squares give the 6. Spin accelerates in proportion
    // to the speed, and drag to its square.
    const double variance =
        6 * noise / square(square(half)) + square(model.turbulence) / half +
        dot(velocity, velocity) * (square(model.spin_spread) + square(model.drag_spread) * dot(velocity, velocity));
    return square(excess) > square(least_sigmas) * variance ? excess : 0;
  }

  double discontinuity_;  ///< In metres: the gap between two courses that no bounce explains.
  double discontinuity_time_;
  double excess_acceleration_;  ///< In m/s²: what the model does not explain.
};

}  // namespace saccade::detail
