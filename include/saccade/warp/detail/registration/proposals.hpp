// A first guess at how a frame has moved, from features that do not stand still.
//
// Guesses come from one pair of prominent features (a shift, upright or turned by 180°), from two such pairs that lie
// equally far apart (any rotation), and from two pairs that look alike (any similarity). Each is scored by the frame's
// response where it puts the reference's other features, so a star need not have been detected in both.
#pragma once

#include "saccade/core/random.hpp"
#include "saccade/warp/detail/registration/motion_fit.hpp"
#include "saccade/warp/detail/registration/pairing.hpp"

namespace saccade::detail {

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

  SACCADE_HOST_DEVICE static proposal numbered(int index, const auto& input) {
    const ranking& from = input.pairs->of_reference[pairing::moved];
    const ranking& to = input.pairs->of_frame[pairing::moved];
    const int first = index % prominent;
    const int second = index / prominent % prominent;
    if (index < shifts) {
      if (first >= from.count || second >= to.count) return {};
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

/// The reference's features that have moved, in a team's scratch memory.
class proposal_judge {
 public:
  SACCADE_HOST_DEVICE void load(const auto& team, const auto& input) {
    const feature_set& features = input.reference->searched();
    const ranking& order = input.pairs->of_reference[pairing::moved];
    for (const int rank : team.share(most_features)) {
      const int cell = order.cells[rank];
      x_[rank] = features.positions[cell].x;
      y_[rank] = features.positions[cell].y;
      responses_[rank] = features.responses[cell];
      const float say =
          features.belief(cell, false) * (features.is_sparse ? 0.25F + 0.75F * features.strength(cell, false) : 1);
      votes_[rank] = rank < order.count ? std::copysign(say, features.responses[cell]) : 0;
    }
    team.sync();
  }

  /// What the feature of a rank says for a motion: nearly 1 if the frame is far above its noise where
  /// place_of(position) puts it, at `gain` times the feature's own response. On average it says nothing for a wrong
  /// motion.
  SACCADE_HOST_DEVICE float vote(int rank, const auto& response, float spread, float gain, const auto& place_of) const {
    const vec2f place = place_of(vec2f{x_[rank], y_[rank]}) + vec2f{0.5F, 0.5F};
    const bool is_inside = min(place.x, place.y) >= 0 && place.x < static_cast<float>(response.width()) &&
                           place.y < static_cast<float>(response.height());
    const float value = is_inside ? response(static_cast<int>(place.x), static_cast<int>(place.y)) : 0;
    const float found = abs(value);
    const float expected = abs(gain * responses_[rank]);
    const float said =
        votes_[rank] * (value / (found + 2 * spread)) * ((found + expected) / (2 * max(found, expected)));
    return std::isnan(said) ? 0 : said;
  }

  /// The features that a proposal was made from have no vote.
  SACCADE_HOST_DEVICE float score(const proposal& guess, const auto& input) const {
    const feature_set& features = input.reference->searched();
    const ranking& order = input.pairs->of_reference[pairing::moved];
    const vec2f from = features.positions[guess.before[0]];
    const vec2f to = input.frame->positions[guess.after];
    const auto response = input.searched().response;
    const float spread = input.frame->spread;
    const float gain = input.frame->responses[guess.after] / features.responses[guess.before[0]];
    const auto vote_of = [&](int rank) {
      return vote(rank, response, spread, gain, [&](vec2f point) {
        return to + guess.turn.x * (point - from) + guess.turn.y * perpendicular(point - from);
      });
    };
    float sum = 0;
    for (const int cell : guess.before) sum -= cell >= 0 ? vote_of(order.ranks[cell]) : 0;
    constexpr int together = 8;
    for (int first = 0; first < order.count; first += together) {
      SACCADE_UNROLL
      for (int k = 0; k < together; ++k) sum += vote_of(first + k);
    }
    // Two stars, or a lattice, also match themselves when turned by 180°, so that must do clearly better.
    return guess.turn.x < 0 ? sum - 0.2F * abs(sum) : sum;
  }

 private:
  array<float, most_features> x_, y_, responses_, votes_;
};

/// Each thread scores one proposal, and each team keeps its best.
template <class Space>
struct score_proposals {
  static constexpr int team_size = 256;
  static constexpr int teams = proposal::count / team_size;
  using scratch = proposal_judge;

  search_input<Space> input;
  std::uint64_t* best_of_team;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& judge) const {
    judge.load(team, input);
    std::uint64_t best = sort_key::none;
    for (const int k : team.share(team_size)) {
      const proposal guess = proposal::numbered(index * team_size + k, input);
      if (guess.before[0] >= 0) best = min(best, sort_key::of_score(judge.score(guess, input), index * team_size + k));
    }
    best = team_min(team, best);
    if (team.leads()) best_of_team[index] = best;
  }
};

/// One team takes the best proposal. Under perspective a similarity holds only near its own features, so the team also
/// fits the pairs that look alike from there, and keeps that fit if it scores better.
template <class Space>
struct choose_guess {
  static constexpr int team_size = 128;
  struct scratch {
    proposal_judge judge;
    array<feature_match, most_features> matches;
  };

  search_input<Space> input;
  const std::uint64_t* best_of_team;
  camera_motion* target;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/, scratch& memory) const {
    std::uint64_t best = sort_key::none;
    for (const int k : team.share(score_proposals<Space>::teams)) best = min(best, best_of_team[k]);
    best = team_min(team, best);
    camera_motion motion;
    if (best != sort_key::none) motion = improved(team, proposal::numbered(sort_key::index(best), input), memory);
    if (team.leads()) *target = motion;
  }

  SACCADE_HOST_DEVICE camera_motion improved(const auto& team, const proposal& guess, scratch& memory) const {
    const int level = input.reference->search_level;
    const feature_set& features = input.reference->searched();
    const auto before = [&](int cell) { return input.centred(features.positions[cell], level); };
    const auto after = [&](int cell) {
      return cell >= 0 ? input.centred(input.frame->positions[cell], level) : vec2{missing, missing}.as<float>();
    };
    const camera_motion rough = camera_motion::through(before(guess.before[0]), after(guess.after), guess.turn);

    const float variance = square(0.5F * input.pixel_length(level));
    for (const int cell : team.share(most_features))
      memory.matches[cell] = {before(cell), after(input.pairs->partners[cell]), {variance, 0, variance}};
    memory.judge.load(team, input);
    const fitted_motion fit =
        fit_motion(team, memory.matches.begin(), most_features, {rough, 0.03F}, {.steps = 4, .is_moving = true});
    if (fit.matches < 10) return rough;

    const float gain = input.frame->spread / features.spread;
    float lead = 0;
    for (const int rank : team.share(most_features)) {
      const auto vote_for = [&](const camera_motion& motion) {
        return memory.judge.vote(rank, input.searched().response, input.frame->spread, gain, [&](vec2f point) {
          return input.on_level(motion(input.centred(point, level)), level);
        });
      };
      lead += vote_for(fit.motion) - vote_for(rough);
    }
    return team_sum(team, lead) > 0 ? fit.motion : rough;
  }
};

}  // namespace saccade::detail
