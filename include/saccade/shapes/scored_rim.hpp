// Puts the rims that a search has found, in any order, into the order of a result.
#pragma once

#include "saccade/core/list.hpp"
#include "saccade/primitives/team_sort.hpp"
#include "saccade/shapes/rim.hpp"

namespace saccade {

/// Rims are ordered with the best first, and equals in raster order.
struct scored_rim {
  strict_rim rim;
  float score;

  SACCADE_HOST_DEVICE bool operator<(const scored_rim& other) const {
    const auto [x, y] = rim.centre.as<float>();
    const auto [other_x, other_y] = other.rim.centre.as<float>();
    const bool by_x = x == other_x ? rim.radius < other.rim.radius : x < other_x;
    const bool by_y = y == other_y ? by_x : y < other_y;
    return score == other.score ? by_y : score > other.score;
  }
};

/// For a list of the rims themselves.
struct keep_rim {
  SACCADE_HOST_DEVICE scored_rim operator()(const scored_rim& found) const { return found; }
};

/// By a team: sorts `count` rims, and fills one list of a batch with convert(rim) of the first.
template <class Shape, class Space>
SACCADE_HOST_DEVICE void list_best_rims(const auto& team, scored_rim* found, int count, const auto& convert,
                                        const list_view<Shape, Space>& shapes, int list) {
  team_sort(team, found, count);
  for (const int k : team.share(min(count, shapes.capacity()))) shapes.data(list)[k] = convert(found[k]);
  if (team.leads()) shapes.found(list) = count;
}

}  // namespace saccade
