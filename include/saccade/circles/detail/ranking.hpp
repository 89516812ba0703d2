// Puts the circles that a search has found, in any order, into the order of a result.
#pragma once

#include "saccade/circles/circle.hpp"
#include "saccade/core/list.hpp"
#include "saccade/primitives/team_sort.hpp"

namespace saccade::detail {

/// A circle in the order of a result: the best first, and equals in raster order.
struct alignas(16) ranked_circle {
  float score, y, x, radius;

  SACCADE_HOST_DEVICE circle as_circle() const { return {{x, y}, radius, score}; }

  SACCADE_HOST_DEVICE bool operator<(const ranked_circle& other) const {
    const bool by_x = x == other.x ? radius < other.radius : x < other.x;
    const bool by_y = y == other.y ? by_x : y < other.y;
    return score == other.score ? by_y : score > other.score;
  }
};

inline constexpr int ranking_team_size = 512;

/// Sorts `count` circles and lists the first.
template <class Space>
SACCADE_HOST_DEVICE void list_best(const auto& team, ranked_circle* found, int count,
                                   const list_view<circle, Space>& circles, int list) {
  team_sort(team, found, count);
  for (const int k : team.share(min(count, circles.capacity()))) {
    circles.data(list)[k] = found[k].as_circle();
  }
  if (team.leads()) circles.found(list) = count;
}

}  // namespace saccade::detail
