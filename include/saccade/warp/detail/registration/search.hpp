// From a first guess to the answer.
//
// The reference's features are looked for twice at the search level: where they were, and where the guess puts them.
// Three motions are fitted to those matches, and the best is taken for the scene's. Then the features of the fine level
// and of the search level are looked for where that puts them, and the motion is fitted again, to all.
#pragma once

#include "saccade/warp/detail/registration/matching.hpp"

namespace saccade::detail::registering {

/// Each team fits one motion. In the first round, those are one that stays at rest if anything does, one of the
/// features that have moved a little, and one from the guess. The second round again fits with and without what stands
/// still, since only the fine level can tell a small motion from none.
template <class Space>
struct fit_motions {
  static constexpr int team_size = 256;

  search_input<Space> input;
  search_state* state;
  bool is_second_round;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const int level = input.reference->search_level;
    const float pixel = input.pixel_length(level);
    const judged_motion start =
        is_second_round ? state->best_rough() : judged_motion{.fit = {index == 2 ? state->guess : camera_motion{}}};
    const int count = is_second_round && level > 0 ? 2 * most_features : most_features;
    const feature_match* const matches = &state->sets.matches[index / 2 * most_features];
    const match_standing* const standings = &state->sets.standings[index / 2 * most_features];

    fitted_motion fit = start.fit;
    fit.slack =
        is_second_round ? max(fit.slack, (index == 0 ? 0.05F : 0.15F) * pixel) : (index == 0 ? 0.05F : 0.7F) * pixel;
    const fit_plan plan{is_second_round ? 4 : 5, index > 0 || start.is_moving, index == 1 ? 2 : 0};
    fit = fit_motion(team, matches, count, fit, plan);

    const float tolerance = 0.2F * pixel;
    match_tally tally{};
    for (const int k : team.share(count)) {
      if (plan.is_moving && matches[k].stays_behind(fit.motion(matches[k].from))) continue;
      tally = tally + match_tally::of(matches[k], standings[k], fit, tolerance);
    }
    tally = team_sum(team, tally);
    if (!plan.is_moving) tally.still_weight = tally.agreeing.weight;
    const judged_motion judged{fit, is_second_round ? start.status : status_of(tally, fit, tolerance), tally.merit(),
                               plan.is_moving};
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
    result.status = best.status == alignment_status::ok ? best.status : reason_against(team, best.status);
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
    const int count = input.reference->search_level > 0 ? 2 * most_features : most_features;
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
