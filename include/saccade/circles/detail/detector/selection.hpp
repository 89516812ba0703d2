// Scores each fitted circle by the edges that it has won, and lists those that keep enough.
#pragma once

#include "saccade/circles/detail/detector/refinement.hpp"
#include "saccade/circles/detail/ranking.hpp"

namespace saccade::detail {

/// Gives each claimed pixel's weight to the candidate that has won it, and clears the claim.
template <class Space>
struct settle_claims {
  static constexpr int team_size = pixel_teams<Space>::team_size;
  static constexpr bool vectorised = true;
  using scratch = typename pixel_teams<Space>::scratch;

  pixel_teams<Space> pixels;
  proposal_table candidates;
  image_view<std::uint64_t, Space> claims;
  updater update;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& list) const {
    const int image = index / pixels.per_image();
    const int count = pixels.list_edges(team, index, list);
    for (const int k : team.share(count)) prefetch(claims(list.pixels[k].x, list.pixels[k].y, image));
    for (const int k : team.share(count)) {
      const auto [x, y] = list.pixels[k];
      const std::uint64_t key = claims(x, y, image);
      if (key == 0) continue;
      claims(x, y, image) = 0;
      update.add(candidates.of_image(image).entries[claim::slot(key)].support, claim::weight(key));
    }
  }
};

/// A team takes an image.
template <class Space>
struct list_circles {
  static constexpr int team_size = ranking_team_size;
  static constexpr bool vectorised = true;
  struct scratch {
    int count;
  };
  proposal_table candidates;
  const rim* fitted;
  ranked_circle* accepted;
  radius_limits radii;
  list_view<circle, Space> circles;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int image, scratch& shared) const {
    const proposal_table table = candidates.of_image(image);
    constexpr float radius_slack = 0.25F;  // In pixels. A circle that is just at a limit may be measured beyond it.
    const std::int64_t first = std::int64_t{image} * table.capacity;
    if (team.leads()) {
      shared.count = 0;
      table.statistics->overflowed = table.statistics->proposed > table.capacity;
    }
    team.sync();
    for (const int slot : team.share(table.size())) {
      const rim outline = fitted[first + slot];
      if (!(outline.radius > 0)) continue;
      const auto score = min<strict>(table.entries[slot].support / (unit_support * 2 * pi * outline.radius), 1);
      // A blur of variance σ² moves a circle's edge inward by σ² / 2r.
      const strict radius = outline.radius + 0.5F * rim_blur / outline.radius;
      const strict allowed = clamp(radius, radii.least, radii.most);
      if (score < radii.score_needed(radius) || modulus(radius - allowed) > radius_slack) continue;
      accepted[first + atomic_add(shared.count, 1)] = {score.value, outline.centre.y.value, outline.centre.x.value,
                                                       allowed.value};
    }
    team.sync();
    list_best(team, accepted + first, shared.count, circles, image);
  }
};

}  // namespace saccade::detail
