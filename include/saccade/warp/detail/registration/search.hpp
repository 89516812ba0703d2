// From a first guess to the answer.
//
// The reference's features are looked for twice at the search level: where they were, and where the guess puts them.
// Three motions are fitted to those matches, and the best is taken for the scene's. Then the features of the fine level
// and of the search level are looked for where that puts them, and the motion is fitted again, to all.
#pragma once

#include "saccade/warp/detail/registration/patch_matcher.hpp"
#include "saccade/warp/detail/registration/proposals.hpp"
#include "saccade/warp/detail/registration/verdict.hpp"

namespace saccade::detail {

/// All that the search for one frame's motion keeps in the backend's memory.
struct search_state {
  feature_set features;
  pairing pairs;
  array<std::uint64_t, proposal::count / 256> best_proposals;
  camera_motion guess;
  match_sets sets;
  array<judged_motion, 3> rough;
  array<judged_motion, 2> refined;

  SACCADE_HOST_DEVICE const judged_motion& best_rough() const {
    const judged_motion& better = rough[1].beats(rough[0]) ? rough[1] : rough[0];
    return rough[2].beats(better) ? rough[2] : better;
  }
};

/// A team of one warp looks for one feature.
template <class Space>
struct match_features {
  static constexpr int team_size = 32;
  static constexpr bool vectorised = true;
  static constexpr bool waits_for_memory = true;
  using scratch = patch_matcher;

  search_input<Space> input;
  search_state* state;
  bool is_second_round;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& matcher) const {
    const int set = index / most_features;
    const int cell = index % most_features;
    const int level = is_second_round ? set : input.reference->search_level;
    if (level > input.reference->search_level) return;
    const feature_set& features = input.reference->of_level[level];
    const camera_motion motion =
        is_second_round ? state->best_rough().fit.motion : (set == pairing::moved ? state->guess : camera_motion{});
    const auto in_frame = [&](vec2f position) { return input.on_level(motion(input.centred(position, level)), level); };
    const auto frame = input.frame_levels[level].response;
    const vec2f from = features.positions[cell];
    const vec2f guess = in_frame(from);

    feature_match match{input.centred(from, level), vec2{missing, missing}.as<float>(), {1, 0, 1}};
    match_standing standing{};
    const bool is_inside = min(guess.x, guess.y) >= 1 && guess.x + 2 <= static_cast<float>(frame.width()) &&
                           guess.y + 2 <= static_cast<float>(frame.height());
    if ((features.belief(cell, false) > 0 || (is_second_round && level > 0 && features.responses[cell] != 0)) &&
        is_inside && (!is_second_round || state->best_rough().status == alignment_status::ok)) {
      const vec2f across = (in_frame(from + vec2f{4, 0}) - guess) / 4.0F;
      const vec2f down = (in_frame(from + vec2f{0, 4}) - guess) / 4.0F;
      const float area = cross(across, down);
      const patch_match found = matcher(team, input.reference_levels[level].response, from,
                                        {{vec2f{down.y, -across.y} / area, vec2f{-down.x, across.x} / area}}, frame,
                                        guess, features.is_sparse ? 5.0F : 7.0F);
      match.to = input.centred(found.position, level);
      match.covariance = square(input.pixel_length(level)) * found.covariance;
      match.wobble = features.is_sparse ? 0.05F * input.pixel_length(level) : 0;
      const bool is_searched = level == input.reference->search_level;
      const bool is_still =
          match.stands_still() || (is_searched && state->pairs.of_reference[pairing::moved].prominences[cell] == 0);
      const bool is_near = norm(found.position - from) < 1.5F;
      const float seen = is_searched ? belief_in(found.response / state->features.noise) : 1;
      const float strength = features.strength(cell, is_still);
      standing = {.belief = features.belief(cell, is_still || is_near),
                  .weight = features.weight(cell, is_still),
                  .seen = seen,
                  .solidity = features.is_sparse ? clamp(2 * strength - 0.1F, 0.0F, 0.2F) : min(strength, 0.2F)};
      const float share =
          clamp(3 * standing.weight / input.reference->typical_weights[level], is_near ? 0 : 0.3F, 1.0F);
      match.trust = features.is_sparse ? max(share * standing.belief * seen, 0.03F)
                                       : max(standing.belief * seen, is_second_round ? 0.5F : 0.03F);
      if (!is_second_round) add_standing(team, set, cell, found.response, standing);
    }
    if (!team.leads()) return;
    state->sets.matches[index] = match;
    state->sets.standings[index] = standing;
  }

  SACCADE_HOST_DEVICE void add_standing(const auto& team, int layer, int cell, float response,
                                        match_standing& standing) const {
    const ranking& order = state->pairs.of_reference[layer];
    int rivals = 0;
    for (const int k : team.share(most_features))
      rivals += state->pairs.of_frame[layer].prominences[k] > prominence(response) ? 1 : 0;
    // A cell shows only its best, so where most cells have a rival, there are more of them than cells.
    const auto cells = static_cast<float>(input.searched().cells.count() + 2);
    const float expected =
        -cells * std::log1p(-static_cast<float>(max(team_sum(team, rivals), order.ranks[cell]) + 1) / cells) * 2;
    const float area = static_cast<float>(input.searched().response.extent().area()) *
                       square(input.pixel_length(input.reference->search_level));
    if (order.prominences[cell] == 0) standing.belief = 0;
    standing.rarity = standing.seen * area / expected;
    standing.rank = order.ranks[cell];
  }
};

/// Each team fits one motion. In the first round, those are one that stays at rest if anything does, one of the
/// features that have moved a little, and one from the guess. The second round again fits with and without what stands
/// still, since only the fine level can tell a small motion from none.
template <class Space>
struct fit_motions {
  static constexpr int team_size = 128;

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
  static constexpr int team_size = 128;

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
    return state->features.is_blank(team) ? alignment_status::featureless_frame : found;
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

}  // namespace saccade::detail
