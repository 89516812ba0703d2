// From a search's candidates to its best flights, in order.
#pragma once

#include "saccade/flight/detail/search/query.hpp"
#include "saccade/primitives/best_k.hpp"

namespace saccade::detail {

using shortlist = best_keys<max_neighbours>;

/// Ends a search: writes its best flights, as many as `best` has room for, and returns how many it found.
template <int D>
SACCADE_HOST_DEVICE int select_best(const auto& team, const search<D>& job, shortlist& chosen, flight_match* best,
                                    int room) {
  query_state& query = *job.query;
  // A single neighbour is found as quickly without a limit.
  const int found = chosen.choose(
      team, query.candidates, [&](int k) { return job.candidates[k]; }, job.options.neighbours,
      job.options.neighbours > 1 ? job.worst_slot(team) | ~0U : sort_key::none - 1);
  for (const int k : team.share(min(found, room))) {
    const int flight = sort_key::index(chosen[k]);
    best[k] = {flight, job.bounds[flight].shift * job.database.step, sort_key::cost(chosen[k])};
  }
  for (const int k : team.share(found)) job.winners[k] = sort_key::index(chosen[k]);
  if (team.leads()) {
    query.winners = found;
    if (found > 0) query.hint = job.bounds[sort_key::index(chosen[0])].shift;
    query.is_open = false;
    query.is_growing = true;
  }
  team.sync();
  return found;
}

}  // namespace saccade::detail
