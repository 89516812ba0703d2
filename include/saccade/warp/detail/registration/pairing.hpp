// Which of a frame's features may be which of the reference's: those of like rank, and those that look alike.
#pragma once

#include "saccade/warp/detail/registration/features.hpp"
#include "saccade/warp/detail/registration/motion.hpp"

namespace saccade::detail::registering {

/// An image's features from the most prominent down.
struct ranking {
  array<float, most_features> prominences;  ///< By cell. 0 for a feature that is left out.
  array<int, most_features> ranks;          ///< By cell.
  array<int, most_features> cells;          ///< By rank.
  int count;
};

/// The reference's features that have moved, by rank, and their say for a proposed motion.
struct voters {
  array<float, most_features> x, y, responses;
  array<float, most_features> votes;  ///< With the sign of the response, and 0 past the last.
};

struct pairing {
  /// Of all features, and of those that do not stand at the same place in both images.
  enum layer : std::uint8_t { all, moved };

  array<ranking, 2> of_reference;
  array<ranking, 2> of_frame;
  voters moved_features;
  array<int, most_features> partners;  ///< The frame's feature that looks most like each of the reference's, or -1.
};

/// What the search for a frame's motion reads.
template <class Space>
struct search_input {
  const reference_features* reference;
  const feature_set* frame;
  const pairing* pairs;
  band_levels<Space> reference_levels;
  band_levels<Space> frame_levels;
  centred_coordinates coordinates;

  SACCADE_HOST_DEVICE const band_level<Space>& searched() const { return frame_levels[reference->search_level]; }
  /// The length of a level's pixel in centred coordinates.
  SACCADE_HOST_DEVICE float pixel_length(int level) const { return frame_levels[level].unit / coordinates.radius; }
  SACCADE_HOST_DEVICE vec2f centred(vec2f position, int level) const {
    return coordinates.from_pixel(frame_levels[level].unit * position);
  }
  SACCADE_HOST_DEVICE vec2f on_level(vec2f point, int level) const {
    return 1 / frame_levels[level].unit * coordinates.to_pixel(point);
  }
};

/// A team for each of the reference's features finds its partner, and four more make the rankings.
template <class Space>
struct pair_features {
  static constexpr int team_size = 256;
  static constexpr int teams = most_features + 4;
  static constexpr bool vectorised = true;
  static constexpr bool waits_for_memory = true;
  using scratch = array<float, most_features>;

  search_input<Space> input;
  pairing* target;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& values) const {
    if (index < most_features) return find_partner(team, index, values);
    rank(team, index / 2 % 2 == 1, index % 2, values);
  }

  /// Whether the other image peaks alike within half a pixel of a feature.
  SACCADE_HOST_DEVICE bool stands_still(bool is_frame, int cell) const {
    const feature_set& features = is_frame ? *input.frame : input.reference->searched();
    const auto other = (is_frame ? input.reference_levels : input.frame_levels)[input.reference->search_level].response;
    const pixel_index pixel = (features.positions[cell] + vec2f{0.5F, 0.5F}).as<int>();
    if (!other.extent().contains(pixel.x + 1, pixel.y + 1)) return false;
    const float sign = features.responses[cell] > 0 ? 1 : -1;
    const auto at = [&](int dx, int dy) { return sign * other(pixel.x + dx, pixel.y + dy); };
    const vec2f step = summit_of(other, pixel, sign) - features.positions[cell];
    return at(0, 0) > 0.2F * abs(features.responses[cell]) &&
           2 * at(0, 0) > max(at(-1, 0) + at(1, 0), at(0, -1) + at(0, 1)) && dot(step, step) < square(0.5F);
  }

  SACCADE_HOST_DEVICE void rank(const auto& team, bool is_frame, int layer, scratch& values) const {
    const feature_set& features = is_frame ? *input.frame : input.reference->searched();
    ranking& order = (is_frame ? target->of_frame : target->of_reference)[layer];
    int count = 0;
    for (const int k : team.share(most_features)) {
      const bool counts = features.belief(k, false) > 0 &&
                          (!stands_still(is_frame, k) || (layer == pairing::all && features.belief(k, true) > 0));
      // However bright a cosmic ray is, it ranks by its smoothness, and so after the stars.
      const float most = features.is_sparse ? features.noise * square(features.ceilings[k]) / 2 : float{highest<float>};
      values[k] = order.prominences[k] = counts ? min(prominence(features.responses[k]), most) : 0;
      count += counts ? 1 : 0;
    }
    count = team_sum(team, count);
    for (const int k : team.share(most_features)) {
      const float own = values[k];
      int before = 0;
      for (int other = 0; other < most_features; ++other)
        before += static_cast<int>(values[other] > own) |
                  (static_cast<int>(values[other] == own) & static_cast<int>(other < k));
      order.ranks[k] = before;
      order.cells[before] = k;
      if (is_frame || layer != pairing::moved) continue;
      const float say = features.is_sparse ? features.belief(k, true) * (0.25F + 0.75F * features.strength(k, false))
                                           : features.belief(k, false);
      voters& moved = target->moved_features;
      moved.x[before] = features.positions[k].x;
      moved.y[before] = features.positions[k].y;
      moved.responses[before] = features.responses[k];
      moved.votes[before] = own > 0 ? std::copysign(say, features.responses[k]) : 0;
    }
    if (team.leads()) order.count = count;
  }

  /// Upright or turned by 180°, whichever fits better.
  SACCADE_HOST_DEVICE void find_partner(const auto& team, int cell, scratch& likeness) const {
    const feature_set& before = input.reference->searched();
    std::uint64_t best = sort_key::none;
    if (before.belief(cell, false) > 0 && !stands_still(false, cell)) {
      const auto own = make_array<description_length>([&](int k) { return before.descriptions[k][cell]; });
      const auto& others = input.frame->descriptions;
      for_each_cell<most_features>(team, 1, [&](int /*row*/, int other) {
        constexpr int even = description_length / 2;
        vec2f halves{};
        SACCADE_UNROLL
        for (int k = 0; k < even; ++k)
          halves = halves + vec2f{own[k] * others[k][other], own[even + k] * others[even + k][other]};
        likeness[other] = halves.x + std::fabs(halves.y);
      });
      for (const int other : team.share(most_features)) {  // Each thread reads only what it has written.
        if (likeness[other] > 0.5F) best = min(best, sort_key::of_score(likeness[other], other));
      }
      best = team_min(team, best);
    }
    if (team.leads()) target->partners[cell] = best == sort_key::none ? -1 : sort_key::index(best);
  }
};

}  // namespace saccade::detail::registering
