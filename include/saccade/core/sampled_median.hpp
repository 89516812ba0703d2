// A quick median over an image.
#pragma once

#include "saccade/core/shape.hpp"
#include "saccade/core/team.hpp"

namespace saccade::detail {

/// The median of measure(x, y) over a grid of 32×32 pixels, leaving out negative values and capping the others at
/// `bins` - 1. If nearly all are negative, it is `if_none`.
template <class Team>
SACCADE_HOST_DEVICE int sampled_median(const Team& team, extent size, auto measure, int bins, int if_none,
                                       auto& counts) {
  constexpr int side = 32;
  for (const int bin : team.share(bins)) counts[bin] = 0;
  team.sync();
  for (const int k : team.share(side * side)) {
    const int value =
        measure((2 * (k % side) + 1) * size.width / (2 * side), (2 * (k / side) + 1) * size.height / (2 * side));
    if (value >= 0) team.add(counts[min(value, bins - 1)], 1);
  }
  team.sync();

  const int first = team.rank() * bins / Team::size;
  const int end = (team.rank() + 1) * bins / Team::size;
  int own = 0;
  for (int bin = first; bin < end; ++bin) own += counts[bin];
  auto [below, total] = team.scan(own);
  int median = first;
  while (median < end && 2 * (below += counts[median]) < total) ++median;
  median = team_min(team, median < end ? median : bins);
  return total < side * side / 16 ? if_none : median;
}

}  // namespace saccade::detail
