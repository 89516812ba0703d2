// Joins the results of matchers that each searched a shard of the flights.
#pragma once

#include <algorithm>
#include <vector>

#include "saccade/core/shard.hpp"
#include "saccade/flight/match.hpp"

namespace saccade {

/// Merges one shard's matches into `best`, which begins empty, and keeps the best `neighbours` in a matcher's order.
/// `first_flight` is the index among all flights of the shard's first, and `best` counts among all flights too.
inline void merge_matches(const std::vector<flight_match>& of_shard, int first_flight, int neighbours,
                          std::vector<flight_match>& best) {
  require_at_least("first_flight", first_flight, 0);
  require_at_least("neighbours", neighbours, 1);
  for (const flight_match& match : of_shard) best.push_back({first_flight + match.flight, match.shift, match.distance});
  std::ranges::sort(best, {}, [](const flight_match& match) { return std::pair{match.distance, match.flight}; });
  best.resize(std::min(best.size(), static_cast<std::size_t>(neighbours)));
}

}  // namespace saccade
