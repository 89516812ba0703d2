// The simplest motion that most of some matches agree with.
//
// Each step is a least-squares fit under Tukey's weights. A match's variance is widened by a slack, which shrinks from
// step to step while the matches agree better than it allows. So the fit draws in from a rough start, and stops at
// the scatter that parallax or a lens leaves. The three models are nested, and come from the same sums.
#pragma once

#include "saccade/fit/losses.hpp"
#include "saccade/fit/normal_equations.hpp"
#include "saccade/warp/detail/patches.hpp"
#include "saccade/warp/detail/registration/motion.hpp"

namespace saccade::detail::registering {

/// A feature of the reference, and where it was found. Lengths are in centred coordinates.
struct feature_match {
  vec2f from;
  vec2f to;               ///< NaN if it was not found.
  symmetric2 covariance;  ///< Of `to`.
  float trust = 1;        ///< Up to 1. It scales the match's weight.
  float wobble = 0;       ///< By how much what stands still may seem to move, beyond its noise.

  /// The square of a distance from `to`, in standard deviations.
  SACCADE_HOST_DEVICE float misfit(vec2f point, float slack) const {
    return dot(to - point, covariance.widened_by(square(slack)).inverse() * (to - point));
  }
  SACCADE_HOST_DEVICE bool stands_still() const { return misfit(from, wobble) < square(3.0F); }
  /// Whether it stands still, and a motion that takes it to `point` plainly does not.
  SACCADE_HOST_DEVICE bool stays_behind(vec2f point) const {
    return stands_still() && misfit(point, wobble) > misfit(from, wobble) + 4;
  }
  /// From 1 for a perfect match down to 0, which is also that of one that was not found.
  SACCADE_HOST_DEVICE float agreement(vec2f point, float slack) const {
    return square(max(0.0F, 1 - misfit(point, slack) / square(4.0F)));
  }
};

struct fitted_motion {
  camera_motion motion;
  float slack = 0;
  warp_model model = warp_model::shift;
  float matches = 0;  ///< That agree with it. Those that barely do count in part.
};

struct motion_sums {
  normal_equations<float, camera_motion::size> equations;
  float misfit;
  float matches;
  float trusted;  ///< The same, weighted by their trust.

  SACCADE_HOST_DEVICE friend motion_sums operator+(const motion_sums& a, const motion_sums& b) {
    return {a.equations + b.equations, a.misfit + b.misfit, a.matches + b.matches, a.trusted + b.trusted};
  }

  /// Those of one match, as two equations whose errors are independent and have a variance of 1.
  SACCADE_HOST_DEVICE static motion_sums of(const feature_match& match, vec2f predicted, float agreement,
                                            const fitted_motion& fit) {
    const symmetric2 c = match.covariance.widened_by(square(fit.slack));
    const float lean = c.xy / c.xx;
    const float trusted = agreement * match.trust;
    const vec2f weights{trusted / c.xx, trusted / (c.yy - lean * c.xy)};
    const vec2f off = match.to - predicted;
    const vec2f rest{off.x, off.y - lean * off.x};
    const auto along = fit.motion.derivatives(match.from, predicted);
    using equation = decltype(equations);
    return {equation::of(along[0], rest.x, weights.x) + equation::of(along[1] - lean * along[0], rest.y, weights.y),
            weights.x * square(rest.x) + weights.y * square(rest.y), min(4 * agreement, 1.0F), trusted};
  }

  struct solution {
    camera_motion motion;
    float misfit;
  };

  /// The best motion with only its first `Terms`, and the sum of squares that it leaves.
  template <int Terms>
  SACCADE_HOST_DEVICE solution solve(camera_motion motion) const {
    const auto left = equations.left_side<float>();
    const auto right = decltype(motion.terms)::from([&](int k) { return equations.at(camera_motion::size, k); });
    auto change = decltype(motion.terms)::from([&](int k) { return k < Terms ? 0 : -motion.terms[k]; });
    // A little damping holds the terms that matches along one line leave open.
    const auto own = matrix<float, Terms>{make_array<Terms>([&](int row) {
      return vectorn<float, Terms>::from(
          [&](int column) { return left[row][column] + (row == column ? 1e-6F * left[0][0] : 0); });
    })};
    const auto step = solve_positive_definite(
        own, vectorn<float, Terms>::from([&](int k) { return right[k] - dot(left[k], change); }));
    SACCADE_UNROLL
    for (int k = 0; k < Terms; ++k) change[k] = step[k];
    motion.terms = motion.terms + change;
    const auto pull = decltype(motion.terms)::from([&](int k) { return dot(left[k], change) - 2 * right[k]; });
    return {motion, max(misfit + dot(change, pull), 0.0F)};
  }
};

struct fit_plan {
  int steps;
  bool is_moving = false;       ///< If so, it leaves out the matches that stay behind. If not, it is a shift.
  int steps_without_still = 0;  ///< So many of the first leave out all that stand still.
  warp_model last_model = warp_model::simplest;
};

/// One step: takes a richer model only if enough matches determine it, and it fits far better than chance allows.
SACCADE_HOST_DEVICE inline void advance(fitted_motion& fit, const motion_sums& sums, const fit_plan& plan,
                                        bool is_last) {
  const warp_model most =
      plan.is_moving || plan.last_model != warp_model::simplest ? warp_model::homography : warp_model::shift;
  const array<motion_sums::solution, 3> solved{
      {sums.solve<2>(fit.motion), sums.solve<4>(fit.motion), sums.solve<8>(fit.motion)}};
  const int richest =
      min(static_cast<int>(sums.matches > 2.5F) + static_cast<int>(sums.trusted > 7.5F), static_cast<int>(most));
  const auto pick = [&](int model) {  // An index would move them out of a GPU's registers.
    if (model == 0) return solved[0];
    return model == 1 ? solved[1] : solved[2];
  };
  const float count = max(sums.trusted, min(sums.matches, 3.0F));
  const auto variance = [&](int model, float prior) {
    return (pick(model).misfit + prior) / (max(2 * count - static_cast<float>(2 << model), 0.0F) + prior);
  };
  // Before the last step it leans toward the richer, or it would lose the matches that speak for it.
  const float significant = is_last ? 16 * max(variance(richest, 4), 0.1F) : 8 * variance(richest, 0.02F);
  int model = richest;
  if (model == 2 && !(solved[1].misfit - solved[2].misfit > 2.5F * significant)) model = 1;
  if (model == 1 && !(solved[0].misfit - solved[1].misfit > significant)) model = 0;
  if (is_last && plan.last_model != warp_model::simplest) model = min(static_cast<int>(plan.last_model), richest);

  fit.motion = pick(model).motion;
  fit.model = static_cast<warp_model>(model);
  fit.slack *= std::sqrt(clamp(variance(richest, 1), 1.0F / 16, sums.trusted > 16 ? 1.0F : 0.3F));
}

/// By a team. With nothing that agrees, it stays at its start.
SACCADE_DETAIL_OUT_OF_LINE SACCADE_HOST_DEVICE fitted_motion fit_motion(const auto& team, const feature_match* matches,
                                                                        int count, fitted_motion fit, fit_plan plan) {
  SACCADE_DETAIL_ROLLED
  for (int step = 0; step < plan.steps; ++step) {
    motion_sums sums{};
    for (const int k : team.share(count)) {
      const feature_match match = matches[k];
      const vec2f predicted = fit.motion(match.from);
      const float agreement = match.agreement(predicted, fit.slack);
      if (agreement == 0) continue;
      if (step < plan.steps_without_still ? match.stands_still() : plan.is_moving && match.stays_behind(predicted))
        continue;
      sums = sums + motion_sums::of(match, predicted, agreement, fit);
    }
    sums = bit_cast<motion_sums>(team.sum_each(bit_cast<array<float, sizeof sums / sizeof(float)>>(sums)));
    fit.matches = sums.matches;
    if (!(sums.trusted > 1e-4F)) break;
    advance(fit, sums, plan, step == plan.steps - 1);
  }
  return fit;
}

}  // namespace saccade::detail::registering
