// A first guess at how a frame has moved, from features that do not stand still.
//
// Guesses come from one pair of prominent features (a shift, upright or turned by 180°), from two such pairs that lie
// equally far apart (any rotation), and from two pairs that look alike (any similarity). Each is scored by the frame's
// response where it puts the reference's other features, so a star need not have been detected in both.
#pragma once

#include "saccade/core/random.hpp"
#include "saccade/warp/detail/registration/motion_fit.hpp"
#include "saccade/warp/detail/registration/pairing.hpp"
#include "saccade/warp/detail/resampling.hpp"

namespace saccade::detail::registering {

/// A similarity between the searched levels, through one or two pairs of features.
struct proposal {
  array<int, 2> before{{-1, -1}};  ///< The reference's cells. The first is -1 if there is no such proposal.
  int after = 0;                   ///< The frame's cell for the first of them.
  vec2f turn{};                    ///< The rotation and the scale, as a complex number.

  static constexpr int prominent = 16;
  static constexpr int shifts = 2 * prominent * prominent;
  static constexpr int similarities = 512;
  static constexpr int rotations = 12 * 11 / 2 * prominent * prominent;
  static constexpr int count = shifts + similarities + rotations;
  static constexpr int groups = count / 16;

  SACCADE_HOST_DEVICE static proposal numbered(int index, const auto& input) {
    const ranking& from = input.pairs->of_reference[pairing::moved];
    const ranking& to = input.pairs->of_frame[pairing::moved];
    const int first = index % prominent;
    const int second = index / prominent % prominent;
    if (index < shifts) {
      if (first >= from.count || second >= to.count) return {};
      const vec2f step =
          input.frame->positions[to.cells[second]] - input.reference->searched().positions[from.cells[first]];
      if (index < shifts / 2 && dot(step, step) < 1) return {};  // So near, features are looked for anyway.
      return {{{from.cells[first], -1}}, to.cells[second], {index < shifts / 2 ? 1.0F : -1.0F, 0}};
    }
    if (index < shifts + similarities) {
      random_sequence random{0, 0, static_cast<std::uint64_t>(index)};
      const array<int, 2> cells{
          {from.cells[random.below(max(from.count, 1))], from.cells[random.below(max(from.count, 1))]}};
      return between(input, cells, {{input.pairs->partners[cells[0]], input.pairs->partners[cells[1]]}}, 0.4F);
    }
    int earlier = (index - shifts - similarities) / square(prominent);
    int later = 1;
    for (; earlier >= later; ++later) earlier -= later;
    if (later >= from.count || max(first, second) >= to.count) return {};
    return between(input, {{from.cells[earlier], from.cells[later]}}, {{to.cells[first], to.cells[second]}}, 0.005F);
  }

  /// The two lengths may differ by a pixel, and by the share `stretch`.
  SACCADE_HOST_DEVICE static proposal between(const auto& input, array<int, 2> before, array<int, 2> after,
                                              float stretch) {
    if (min(after[0], after[1]) < 0) return {};
    const vec2f old_span =
        input.reference->searched().positions[before[1]] - input.reference->searched().positions[before[0]];
    const vec2f new_span = input.frame->positions[after[1]] - input.frame->positions[after[0]];
    const float shorter = min(norm(old_span), norm(new_span));
    if (!(shorter > 8 && abs(norm(new_span) - norm(old_span)) < 1 + stretch * shorter)) return {};
    return {before, after[0], vec2f{dot(old_span, new_span), cross(old_span, new_span)} / dot(old_span, old_span)};
  }
};

/// By a team: how well the frame bears out a motion, which puts each position at place_of(position). A feature says
/// nearly 1 for it if the frame is far above its noise there, at `gain` times the feature's own response. On average it
/// says nothing for a wrong motion. Those of the ranks `silent` say nothing.
template <class Team, class Space>
SACCADE_HOST_DEVICE float support_for(const Team& team, const search_input<Space>& input, float gain,
                                      array<int, 2> silent, const auto& place_of) {
  constexpr int each = Team::size > 1 ? most_features / Team::size : 32;
  const voters& moved = input.pairs->moved_features;
  const resampler<float, Space, nearest_sampler> frame{input.searched().response, {}, border_rule::zero, 0};
  const float spread = input.frame->spread;
  array<float, each> sums{};
  for (int first = 0; first < input.pairs->of_reference[pairing::moved].count; first += each * Team::size) {
    const auto rank_of = [&](int k) { return first + k * Team::size + team.rank(); };
    const auto values =
        frame.template run<each>([&](int k) { return place_of(vec2f{moved.x[rank_of(k)], moved.y[rank_of(k)]}); });
    for_each_index<each>([&](int k) {
      const float found = std::fabs(values[k]);
      const float expected = std::fabs(gain * moved.responses[rank_of(k)]);
      const float vote = moved.votes[rank_of(k)] * (values[k] / (found + 2 * spread)) *
                         ((found + expected) / (2 * max(found, expected)));
      const int counts = static_cast<int>(!std::isnan(vote)) & static_cast<int>(rank_of(k) != silent[0]) &
                         static_cast<int>(rank_of(k) != silent[1]);
      sums[k] += __builtin_bit_cast(float, __builtin_bit_cast(int, vote) & -counts);
    });
  }
  float sum = 0;
  for (const float part : sums) sum += part;
  return team_sum(team, sum);
}

/// A team of one warp makes a few proposals, scores one after the other, and keeps its best. Most numbers give none.
template <class Space>
struct score_proposals {
  static constexpr int team_size = 32;
  static constexpr bool vectorised = true;
  static constexpr bool waits_for_memory = true;
  static constexpr int each = proposal::count / proposal::groups;
  using scratch = array<proposal, each>;

  search_input<Space> input;
  std::uint64_t* best_of_group;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int group, scratch& guesses) const {
    const auto number = [&](int k) { return k * proposal::groups + group; };
    for (const int k : team.share(each)) guesses[k] = proposal::numbered(number(k), input);
    team.sync();
    std::uint64_t best = sort_key::none;
    for (int k = 0; k < each; ++k) {
      if (guesses[k].before[0] >= 0) best = min(best, sort_key::of_score(score(team, guesses[k]), number(k)));
    }
    if (team.leads()) best_of_group[group] = best;
  }

  /// The features that a proposal was made from have no vote.
  SACCADE_HOST_DEVICE float score(const auto& team, const proposal guess) const {
    const feature_set& features = input.reference->searched();
    const auto rank_of = [&](int cell) {
      return cell >= 0 ? input.pairs->of_reference[pairing::moved].ranks[cell] : -1;
    };
    const vec2f from = features.positions[guess.before[0]];
    const vec2f to = input.frame->positions[guess.after];
    const float sum = support_for(
        team, input, input.frame->responses[guess.after] / features.responses[guess.before[0]],
        {{rank_of(guess.before[0]), rank_of(guess.before[1])}},
        [=](vec2f point) { return to + guess.turn.x * (point - from) + guess.turn.y * perpendicular(point - from); });
    // Two stars, or a lattice, also match themselves when turned by 180°, so that must do clearly better.
    return guess.turn.x < 0 ? sum - 0.2F * abs(sum) : sum;
  }
};

/// One team takes the best proposal. Under perspective a similarity holds only near its own features, so the team also
/// fits the pairs that look alike from there, and keeps that fit if it scores better.
template <class Space>
struct choose_guess {
  static constexpr int team_size = 256;
  using scratch = array<feature_match, most_features>;

  search_input<Space> input;
  const std::uint64_t* best_of_group;
  camera_motion* target;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/, scratch& matches) const {
    std::uint64_t best = sort_key::none;
    for (const int k : team.share(proposal::groups)) best = min(best, best_of_group[k]);
    best = team_min(team, best);
    camera_motion motion;
    if (best != sort_key::none) motion = improved(team, proposal::numbered(sort_key::index(best), input), matches);
    if (team.leads()) *target = motion;
  }

  SACCADE_HOST_DEVICE camera_motion improved(const auto& team, const proposal& guess, scratch& matches) const {
    const int level = input.reference->search_level;
    const feature_set& features = input.reference->searched();
    const auto before = [&](int cell) { return input.centred(features.positions[cell], level); };
    const auto after = [&](int cell) {
      return cell >= 0 ? input.centred(input.frame->positions[cell], level) : nowhere();
    };
    const camera_motion rough = camera_motion::through(before(guess.before[0]), after(guess.after), guess.turn);

    const float variance = square(0.5F * input.pixel_length(level));
    for (const int cell : team.share(most_features))
      matches[cell] = {before(cell), after(input.pairs->partners[cell]), {variance, 0, variance}};
    team.sync();
    const fitted_motion fit =
        fit_motion(team, matches.begin(), most_features, {rough, 0.03F}, {.steps = 4, .is_moving = true});
    if (fit.matches < 10) return rough;

    const auto support = [&](const camera_motion& motion) {
      const homography_in_floats map = motion.in_floats();
      const centred_coordinates own{input.coordinates.centre / input.searched().unit, 1 / input.pixel_length(level)};
      return support_for(team, input, input.frame->spread / features.spread, {{-1, -1}},
                         [=](vec2f point) { return own.to_pixel(map(own.from_pixel(point))); });
    };
    return support(fit.motion) > support(rough) ? fit.motion : rough;
  }
};

}  // namespace saccade::detail::registering
