// Looks for each of the reference's features where a motion puts it, and says what each match counts for.
#pragma once

#include "saccade/warp/detail/registration/patch_matcher.hpp"
#include "saccade/warp/detail/registration/search_state.hpp"

namespace saccade::detail::registering {

/// A team of one warp looks for one feature. The teams make up the two halves of `match_sets`.
template <class Space>
struct match_features {
  static constexpr int team_size = 32;
  static constexpr int teams = 2 * most_features;
  static constexpr bool vectorised = true;
  static constexpr bool waits_for_memory = true;
  using scratch = patch_matcher;

  search_input<Space> input;
  search_state* state;
  bool is_second_round;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& matcher) const {
    const int half = index / most_features;
    const int cell = index % most_features;
    const int level = is_second_round ? half : input.reference->search_level;
    if (level > input.reference->search_level) return;
    const feature_set& features = input.reference->of_level[level];
    const vec2f from = features.positions[cell];
    const camera_motion of_layer = half == pairing::moved ? state->guess : camera_motion{};
    const camera_motion motion = is_second_round ? state->best_rough().fit.motion : of_layer;
    const auto in_frame = [&](vec2f position) { return input.on_level(motion(input.centred(position, level)), level); };
    const vec2f guess = in_frame(from);

    feature_match match{input.centred(from, level), nowhere(), {1, 0, 1}};
    match_standing standing{};
    if (is_sought(level, cell, guess)) {
      const vec2f across = (in_frame(from + vec2f{4, 0}) - guess) / 4.0F;
      const vec2f down = (in_frame(from + vec2f{0, 4}) - guess) / 4.0F;
      const float area = cross(across, down);
      // A star needs no more than its own pixels, and a neighbour in the patch would pull it.
      const patch_match found = matcher(team, input.reference_levels[level].response, from,
                                        {{vec2f{down.y, -across.y} / area, vec2f{-down.x, across.x} / area}},
                                        input.frame_levels[level].response, guess, features.is_sparse ? 5.0F : 7.0F);
      match.to = input.centred(found.position, level);
      match.covariance = square(input.pixel_length(level)) * found.covariance;
      standing = weigh(level, cell, found, match);
      if (!is_second_round) add_rarity(team, half, cell, found.response, standing);
    }
    if (!team.leads()) return;
    state->sets.matches[index] = match;
    state->sets.standings[index] = standing;
  }

  /// Once the motion is known, even the coarse level's faintest features help to refine it.
  SACCADE_HOST_DEVICE bool is_sought(int level, int cell, vec2f guess) const {
    const feature_set& features = input.reference->of_level[level];
    const extent size = input.frame_levels[level].response.extent();
    if (is_second_round && state->best_rough().status != alignment_status::ok) return false;
    return (is_second_round && level > 0 ? features.responses[cell] != 0 : features.belief(cell, false) > 0) &&
           min(guess.x, guess.y) >= 1 && guess.x + 2 <= static_cast<float>(size.width) &&
           guess.y + 2 <= static_cast<float>(size.height);
  }

  /// Sets the match's trust and wobble. On a sparse field, what is found near its old place may be a few warm pixels,
  /// whose centre shifts with the noise. It counts for little unless it is strong and smooth.
  SACCADE_HOST_DEVICE match_standing weigh(int level, int cell, const patch_match& found, feature_match& match) const {
    constexpr float least_trust = 0.03F;
    const feature_set& features = input.reference->of_level[level];
    const bool is_searched = level == input.reference->search_level;
    match.wobble = features.is_sparse ? 0.05F * input.pixel_length(level) : 0;
    const bool is_still =
        match.stands_still() || (is_searched && state->pairs.of_reference[pairing::moved].prominences[cell] == 0);
    const bool is_near = is_still || norm(found.position - features.positions[cell]) < 1.5F;
    match_standing standing{.belief = features.belief(cell, is_near),
                            .weight = features.weight(cell, is_still),
                            .seen = is_searched ? belief_in(found.response / state->features.noise) : 1};
    if (features.is_sparse) {
      const float share =
          clamp(3 * standing.weight / input.reference->typical_weights[level], is_near ? 0 : 0.3F, 1.0F);
      match.trust = max(share * standing.belief * standing.seen, least_trust);
      standing.solidity = clamp((features.snr(cell, true) - (is_still ? 5.3F : 4.3F)) / 2.8F, 0.0F, 1.0F);
    } else {
      match.trust = max(standing.belief * standing.seen, is_second_round ? 0.5F : least_trust);
      standing.solidity = standing.belief / 2;
    }
    if (is_still && features.may_be_dust[cell]) standing.solidity = 0;
    return standing;
  }

  /// A match is the less likely to be chance, the fewer features of either image are as prominent as it is.
  SACCADE_HOST_DEVICE void add_rarity(const auto& team, int layer, int cell, float response,
                                      match_standing& standing) const {
    const ranking& order = state->pairs.of_reference[layer];
    int rivals = 0;
    for (const int k : team.share(most_features))
      rivals += state->pairs.of_frame[layer].prominences[k] > prominence(response) ? 1 : 0;
    rivals = max(team_sum(team, rivals), order.ranks[cell]) + 1;
    // A cell shows only its best, so where most cells have a rival, there are more of them than cells. And a feature
    // may have risen in rank as well as fallen, which doubles them.
    const auto cells = static_cast<float>(input.searched().cells.count() + 2);
    const float expected = -2 * cells * std::log1p(-static_cast<float>(rivals) / cells);
    const float area = static_cast<float>(input.searched().response.extent().area()) *
                       square(input.pixel_length(input.reference->search_level));
    if (order.prominences[cell] == 0) standing.belief = 0;
    standing.rarity = standing.seen * area / expected;
    standing.rank = order.ranks[cell];
  }
};

}  // namespace saccade::detail::registering
