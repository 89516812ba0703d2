// Puts the circles that a search has found, in any order, into the order of a result.
#pragma once

#include "saccade/circles/circle.hpp"
#include "saccade/core/list.hpp"
#include "saccade/core/team_sort.hpp"

namespace saccade::detail {

/// A circle in the order of a result: the best first, and equals in raster order.
struct alignas(16) ranked_circle {
  float score, y, x, radius;

  SACCADE_HOST_DEVICE bool comes_before(ranked_circle other, bool if_equal) const {
    const bool by_radius = radius == other.radius ? if_equal : radius < other.radius;
    const bool by_x = x == other.x ? by_radius : x < other.x;
    const bool by_y = y == other.y ? by_x : y < other.y;
    return score == other.score ? by_y : score > other.score;
  }
  SACCADE_HOST_DEVICE bool operator<(const ranked_circle& other) const { return comes_before(other, false); }
};

inline constexpr int ranking_team_size = 512;
using circle_ranking = array<ranked_circle, ranking_team_size>;

/// Sorts `count` circles and lists the first. If there is a thread for each, it counts those that come before its own.
template <class Team, class Space>
SACCADE_HOST_DEVICE void list_best(const Team& team, ranked_circle* found, int count, circle_ranking& nearby,
                                   const list_view<circle, Space>& circles, int list) {
  const auto place = [&](int rank, ranked_circle one) {
    if (rank < circles.capacity()) circles.data(list)[rank] = {{one.x, one.y}, one.radius, one.score};
  };
  if (count <= Team::size) {
    for (const int k : team.share(count)) nearby[k] = found[k];
    team.sync();
    for (const int k : team.share(count)) {
      const ranked_circle own = nearby[k];
      int rank = 0;
      for (int other = 0; other < count; ++other) rank += nearby[other].comes_before(own, other < k) ? 1 : 0;
      place(rank, own);
    }
  } else {
    team_sort(team, found, count);
    for (const int k : team.share(count)) place(k, found[k]);
  }
  if (team.leads()) circles.found(list) = count;
}

}  // namespace saccade::detail
