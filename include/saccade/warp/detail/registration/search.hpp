// From a first guess to the answer.
//
// The reference's features are looked for twice at the search level: where they were, and where the guess puts them.
// Three motions are fitted to those matches, and the best is taken for the scene's. Then the features of the fine level
// and of the search level are looked for where that puts them, and the motion is fitted again, to all.
#pragma once

#include "saccade/warp/detail/registration/matching.hpp"

namespace saccade::detail::registering {

/// A motion that is to be fitted, and from where.
struct motion_trial {
  fitted_motion start;
  fit_plan plan;
  int first_match;
  int count;
};

/// Each team fits and judges one motion.
template <class Space>
struct fit_motions {
  static constexpr int team_size = 256;

  search_input<Space> input;
  search_state* state;
  bool is_second_round;

  /// `pixel` is the length of the search level's.
  SACCADE_HOST_DEVICE motion_trial rough_trial(int index, float pixel) const {
    const motion_trial at_rest{{.slack = 0.05F * pixel}, {.steps = 5}, 0, most_features};
    const motion_trial near_rest{
        {.slack = 0.7F * pixel}, {.steps = 5, .is_moving = true, .steps_without_still = 2}, 0, most_features};
    const motion_trial from_guess{
        {state->guess, 0.7F * pixel}, {.steps = 5, .is_moving = true}, most_features, most_features};
    if (index == 0) return at_rest;
    return index == 1 ? near_rest : from_guess;
  }

  /// One goes on as the best rough motion did. The other leaves out what stands still, since only the fine level can
  /// tell a small motion from none.
  SACCADE_HOST_DEVICE motion_trial refined_trial(bool goes_on, float pixel) const {
    const judged_motion& best = state->best_rough();
    motion_trial trial{best.fit,
                       {.steps = 4, .is_moving = best.is_moving || !goes_on, .steps_without_still = goes_on ? 0 : 2},
                       0,
                       input.reference->match_count()};
    trial.start.slack = max(best.fit.slack, (goes_on ? 0.05F : 0.15F) * pixel);
    return trial;
  }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const float pixel = input.pixel_length(input.reference->search_level);
    const auto [start, plan, first, count] =
        is_second_round ? refined_trial(index == 0, pixel) : rough_trial(index, pixel);
    const feature_match* const matches = &state->sets.matches[first];
    const match_standing* const standings = &state->sets.standings[first];
    const fitted_motion fit = fit_motion(team, matches, count, start, plan);

    const float tolerance = 0.2F * pixel;
    match_tally tally{};
    for (const int k : team.share(count)) {
      if (plan.is_moving && matches[k].stays_behind(fit.motion(matches[k].from))) continue;
      tally = tally + match_tally::of(matches[k], standings[k], fit, tolerance);
    }
    tally = team_sum(team, tally);
    if (!plan.is_moving) tally.still_weight = tally.agreeing.weight;
    const judged_motion judged{fit, is_second_round ? state->best_rough().status : status_of(tally, fit, tolerance),
                               tally.merit(), plan.is_moving};
    if (team.leads()) (is_second_round ? state->refined[index] : state->rough[index]) = judged;
  }
};

/// One team fits the model that was asked for, if there is one, and writes the result.
template <class Space>
struct report_alignment {
  static constexpr int team_size = 256;

  search_input<Space> input;
  const search_state* state;
  warp_model model;
  alignment* target;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    const judged_motion best = state->refined[state->refined[1].beats(state->refined[0]) ? 1 : 0];
    alignment result;
    // Among stars, matches with nothing but the frame's faintest spots are matches with its flaws.
    const bool holds = best.status == alignment_status::ok &&
                       !(input.reference->searched().is_sparse && state->features.is_blank(team));
    result.status = holds ? best.status : reason_against(team, best.status);
    if (result.status == alignment_status::ok) result = of_model(team, best);
    if (team.leads()) *target = result;
  }

  SACCADE_HOST_DEVICE alignment_status reason_against(const auto& team, alignment_status found) const {
    if (!input.reference->is_set) return alignment_status::no_reference;
    if (input.reference->searched().is_blank(team)) return alignment_status::featureless_reference;
    if (state->features.is_blank(team)) return alignment_status::featureless_frame;
    return input.reference->searched().total_belief(team) < 2 ? alignment_status::lone_source : found;
  }

  SACCADE_HOST_DEVICE alignment of_model(const auto& team, const judged_motion& best) const {
    const int count = input.reference->match_count();
    const feature_match* const matches = state->sets.matches.begin();
    const fitted_motion fit = model == warp_model::simplest
                                  ? best.fit
                                  : fit_motion(team, matches, count, best.fit,
                                               {.steps = 1, .is_moving = best.is_moving, .last_model = model});

    vec3f sums{};  // Of the weights, of the weighted squares, and of the matches.
    float worst = 0;
    for (const int k : team.share(count)) {
      const feature_match& match = matches[k];
      const float agreement = match.agreement(best.fit.motion(match.from), best.fit.slack);
      if (agreement == 0) continue;
      const vec2f off = match.to - fit.motion(match.from);
      const float weight = agreement / match.covariance.widened_by(square(best.fit.slack)).trace();
      sums = sums + vec3f{weight * match.trust, weight * match.trust * dot(off, off), 1};
      worst = max(worst, norm(off));
    }
    sums = team_sum(team, sums);
    const bool is_turned = fit.motion.sign < 0;
    if (team.any(worst > 0.1F) || (is_turned && model == warp_model::shift))
      return {.status = alignment_status::model_too_simple};
    if (!(sums.z >= 2)) return {.status = alignment_status::no_match};
    return {fit.motion.in_pixels(input.coordinates), alignment_status::ok,
            is_turned ? max(fit.model, warp_model::similarity) : fit.model, static_cast<int>(sums.z),
            input.coordinates.radius * std::sqrt(sums.y / sums.x)};
  }
};

}  // namespace saccade::detail::registering
