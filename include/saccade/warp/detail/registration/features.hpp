// The features of one level of an image: the strongest bright or dark spot in each cell of a grid.
#pragma once

#include "saccade/core/vector.hpp"
#include "saccade/stencil/pointwise.hpp"
#include "saccade/warp/detail/cells.hpp"

namespace saccade::detail::registering {

inline constexpr int most_features = 256;
inline constexpr int description_length = 64;

/// A band-passed image. Level k has 2^k of the frame's pixels to each of its own.
template <class Space>
struct band_level {
  image_view<const float, Space> response;
  cell_grid cells;
  float unit;
};

/// The fine level, which is the frame's own, and the coarse one.
template <class Space>
using band_levels = array<band_level<Space>, 2>;

/// The finest grid of at most `most_features` cells, each large enough to hold a spot of its own.
inline cell_grid feature_grid(extent size) {
  int side = max(static_cast<int>(std::sqrt(static_cast<double>(size.area()) / most_features)), 10);
  while (cell_grid::over(size, side).count() > most_features) ++side;
  return cell_grid::over(size, side);
}

/// How far a signal-to-noise ratio can be believed to be more than noise, from 0 to 1.
SACCADE_HOST_DEVICE inline float belief_in(float snr) { return clamp((abs(snr) - 3.5F) / 2, 0.0F, 1.0F); }

/// What spots are ranked by. Dark ones count less, since on the sky they are dust.
SACCADE_HOST_DEVICE inline float prominence(float response) { return max(response, -0.25F * response); }

struct feature_set {
  array<vec2f, most_features> positions;   ///< In the level's pixels.
  array<float, most_features> responses;   ///< 0 for a cell without a feature.
  array<float, most_features> ceilings;    ///< The signal-to-noise ratio that the roughness of its own pixels allows.
  array<bool, most_features> may_be_dust;  ///< It is a shallow dip.
  /// The surroundings of each, as a vector of length 1. Its first half stays under a turn by 180°, and the second half
  /// changes its sign.
  array<array<float, most_features>, description_length> descriptions;
  float spread;  ///< Of the response.
  float noise;   ///< The part of that which noise and the sensor's pattern can explain.

  bool is_sparse;  ///< Whether most of the level is noise, as between stars.

  /// What may stand still is suspected of being a flaw of the sensor, and is held to its ceiling.
  SACCADE_HOST_DEVICE float snr(int feature, bool may_be_still) const {
    return min(abs(responses[feature]) / noise, may_be_still ? ceilings[feature] : float{highest<float>});
  }
  SACCADE_HOST_DEVICE float belief(int feature, bool may_be_still) const {
    return belief_in(snr(feature, may_be_still));
  }
  /// From 0 for a feature that may be a flaw, to 1 for one far above any.
  SACCADE_HOST_DEVICE float strength(int feature, bool may_be_still) const {
    return may_be_still && may_be_dust[feature] ? 0 : clamp((snr(feature, may_be_still) - 5) / 20, 0.0F, 1.0F);
  }

  /// A feature's say in which motion is the scene's. A textured scene counts by its area, so that a glaring caption
  /// does not outweigh it. On a sparse field, two stars outweigh a hundred clumps of hot pixels.
  SACCADE_HOST_DEVICE float weight(int feature, bool may_be_still) const {
    const float own = strength(feature, may_be_still);
    const float of_texture = may_be_still && may_be_dust[feature] ? 0.05F : 0.5F + 0.5F * own;
    return belief(feature, may_be_still) * (is_sparse ? 0.003F + square(own) : of_texture);
  }

  /// That of the features which hold most of the weight.
  SACCADE_HOST_DEVICE float typical_weight(const auto& team) const {
    vec2f sums{};
    for (const int k : team.share(most_features)) sums = sums + weight(k, true) * vec2f{1, weight(k, true)};
    sums = team_sum(team, sums);
    return sums.x > 0 ? sums.y / sums.x : 1;
  }

  SACCADE_HOST_DEVICE bool is_blank(const auto& team) const {
    bool stands_out = false;
    for (const int k : team.share(most_features)) stands_out = stands_out || snr(k, true) > 6;
    return !team.any(stands_out);
  }

  SACCADE_HOST_DEVICE float total_belief(const auto& team) const {
    float sum = 0;
    for (const int k : team.share(most_features)) sum += belief(k, true);
    return team_sum(team, sum);
  }
};

/// What is kept of the reference.
struct reference_features {
  array<feature_set, 2> of_level;
  array<int, 2> level_numbers{{0, 1}};
  array<float, 2> typical_weights{};
  int search_level = 0;
  bool is_set = false;

  SACCADE_HOST_DEVICE const feature_set& searched() const { return of_level[search_level]; }
  /// The second round matches the features of the search level and of the finer one, if there is one.
  SACCADE_HOST_DEVICE int match_count() const { return (search_level + 1) * most_features; }
};

}  // namespace saccade::detail::registering
