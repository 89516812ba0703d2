// How much less sure a prediction is when its observations disagree, with each other or with the model. What a
// database teaches of uncertainty holds for flights like its own, so these terms are added to it, and are 0 for those.
#pragma once

#include "saccade/flight/ballistic_fit.hpp"
#include "saccade/flight/motion.hpp"

namespace saccade::detail {

/// When it is filled with zeros, it stands for observations that agree.
class disagreement {
 public:
  /// Notes that the observations left the parabola `before` for the one `after`, `interval` apart. Both are as
  /// they are `now`, and the first had its last observation `age` seconds before. If those met within
  /// the last few observations, as in a bounce, nothing is amiss. Otherwise one of the two is wrong.
  SACCADE_HOST_DEVICE void note_change(const local_parabola& before, const local_parabola& after, double now, float age,
                                       float interval, float noise) {
    constexpr int noise_sigmas = 3;  // Noise explains a gap of up to so many.
    const vec3f gap = after.position - before.position;
    const vec3f relative_velocity = after.velocity - before.velocity;
    // How long ago the two were closest.
    const float ago =
        clamp(dot(gap, relative_velocity) / (dot(relative_velocity, relative_velocity) + 1e-30F), 0.0F, age + interval);
    // The new parabola rests on two observations, so going back along it multiplies their noise.
    const float unexplained = norm(gap - ago * relative_velocity) - noise_sigmas * noise * (1 + ago / interval);
    if (unexplained > discontinuity_at(now)) {
      discontinuity_ = unexplained;
      discontinuity_time_ = now;
    }
  }

  /// Compares the acceleration of a flight's latest observations with the model's. It does so in two stretches and
  /// takes the lesser difference, since a bounce or a spike shows in only one. `noise` is their variance.
  SACCADE_HOST_DEVICE void compare_with_model(const observation* history, int count, float noise,
                                              const basic_motion_model<float>& model) {
    const int stride = (count - 2) / 4;
    excess_acceleration_ = stride < 2
                               ? 0
                               : min(excess_acceleration(history + count - 1, stride, noise, model),
                                     excess_acceleration(history + count - 2 - 2 * stride, stride, noise, model));
  }

  /// What to add, in quadrature, to the radius of a prediction `ahead` seconds after the latest of `count` observations
  /// that span `seen` seconds. `excess_noise` is the variance that they have shown beyond what was expected.
  SACCADE_HOST_DEVICE float squared_radius(double now, float ahead, float seen, int count, float excess_noise) const {
    if (excess_noise <= 0 && discontinuity_ == 0 && excess_acceleration_ == 0) return 0;
    constexpr int radius_in_sigmas = 6;  // A straight line's 90% radius is 2.5 sigmas, and a curve's over twice that.
    constexpr int radius_in_discontinuities = 2;  // More covers more wrong courses, with a less useful radius.
    // A line fitted to n even samples over a time T has the variance σ² (1 + 12 t² / T²) / n at t from their middle.
    const float line = max(excess_noise, 0.0F) / static_cast<float>(count) * (1 + 12 * square(ahead / seen + 0.5F));
    // A wrong acceleration has also misled the velocity, for about as long as the flight was seen.
    const float drift = excess_acceleration_ * ahead * (ahead + seen);
    return radius_in_sigmas * radius_in_sigmas * line + square(radius_in_discontinuities * discontinuity_at(now)) +
           square(drift);
  }

 private:
  SACCADE_HOST_DEVICE float discontinuity_at(double time) const {
    constexpr float decay_time = 0.3F;  // In seconds. A course that holds for so long is probably the true one.
    return discontinuity_ > 0 ? discontinuity_ * std::exp(static_cast<float>(discontinuity_time_ - time) / decay_time)
                              : 0;
  }

  /// How far the acceleration through `last` and two observations before it differs from the model's. It is 0 if noise,
  /// turbulence, or another drag and spin could explain the difference.
  SACCADE_HOST_DEVICE static float excess_acceleration(const observation* last, int stride, float noise,
                                                       const basic_motion_model<float>& model) {
    constexpr float least_sigmas = 3.5F;  // Chance exceeds this in less than one test of a hundred.
    const auto first = step_between(last[-2 * stride], last[-stride]);
    const auto second = step_between(last[-stride], *last);
    const vec3f early = 1 / first.seconds * first.offset;
    const vec3f late = 1 / second.seconds * second.offset;
    const vec3f velocity = 0.5F * (early + late);
    const float half = (first.seconds + second.seconds) / 2;
    const float excess =
        norm(1 / half * (late - early) - model.acceleration({{}, velocity, model.spin, model.drag}, velocity));
    // A second difference has the weights (1, −2, 1) / half², whose squares give the 6. Spin accelerates in proportion
    // to the speed, and drag to its square.
    const float variance =
        6 * noise / square(square(half)) + square(model.turbulence) / half +
        dot(velocity, velocity) * (square(model.spin_spread) + square(model.drag_spread) * dot(velocity, velocity));
    return square(excess) > square(least_sigmas) * variance ? excess : 0;
  }

  float discontinuity_;  ///< In metres: the gap between two courses that no bounce explains.
  double discontinuity_time_;
  float excess_acceleration_;  ///< In m/s²: what the model does not explain.
};

}  // namespace saccade::detail
