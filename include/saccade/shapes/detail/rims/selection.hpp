// Scores each fitted rim by the edges that it has won, and lists those that keep enough.
#pragma once

#include "saccade/shapes/detail/rims/claims.hpp"
#include "saccade/shapes/scored_rim.hpp"

namespace saccade::detail {

/// A team takes an image.
template <class Shape, class Convert, class Space>
struct list_rims {
  static constexpr int team_size = 1024;
  static constexpr bool vectorised = true;
  static constexpr bool waits_for_memory = true;
  struct scratch {
    int count;
  };
  rim_proposals proposals;
  const fitted_rim* fitted;
  scored_rim* accepted;
  rim_limits limits;
  Convert convert;
  list_view<Shape, Space> shapes;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int image, scratch& shared) const {
    const rim_proposals table = proposals.of_image(image);
    const std::int64_t first = std::int64_t{image} * table.capacity;
    if (team.leads()) {
      shared.count = 0;
      table.statistics->overflowed = table.statistics->proposed > table.capacity;
    }
    team.sync();
    for (const int slot : team.share(table.size())) {
      const auto [rim, length, needed, support] = fitted[first + slot];
      if (!(rim.radius > 0)) continue;
      const auto score = min<strict>(support / (unit_support * length), 1);
      if (!(score < needed) && is_in_range(rim)) accepted[first + atomic_add(shared.count, 1)] = {rim, score.value};
    }
    team.sync();
    list_best_rims(team, accepted + first, shared.count, convert, shapes, image);
  }

 private:
  /// A rim that is just at a limit may be measured beyond it, and the more so the nearer it is to the size of the blur.
  SACCADE_HOST_DEVICE bool is_in_range(const strict_rim& rim) const {
    const auto slack = [](strict limit) { return clamp<strict>(1.5F / limit, 0.25F, 0.5F); };
    const strict spread = limits.spread_of(rim);
    return rim.radius - spread > limits.least - slack(limits.least) &&
           rim.radius + spread < limits.most + slack(limits.most);
  }
};

}  // namespace saccade::detail
