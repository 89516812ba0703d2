// The pass over a database so small that a GPU has a whole team for each flight. Pruning would only make it wait.
#pragma once

#include "saccade/flight/detail/search/alignment.hpp"

namespace saccade::detail {

/// A warp takes every fourth term for 32 shifts, and every flight becomes a candidate.
template <class Metric, int D>
struct search_every_flight {
  static constexpr int parts = 4;
  static constexpr int window = 64;
  static constexpr int team_size = parts * window;
  using sums = shift_window<Metric, D, 1>;
  using scratch = array<sums, team_size>;
  search<D> searches;
  general_metric<Metric, D> metric;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& partial) const {
    const search<D> job = searches.of_query(index / searches.database.flight_capacity);
    const int flight = index % searches.database.flight_capacity;
    const query_state& query = *job.query;
    const flight_samples<D> stored{job.database, flight};
    const term_set used = job.terms(metric.order);
    if (!query.is_open || used.count <= 0 || flight >= query.flights) return;
    const int terms = used.count;
    const int outside = most_outside(job.options, static_cast<float>(terms));
    const shift_range range{job, used, stored.length, outside};
    const int own = team.rank();

    std::uint64_t best = sort_key::none;
    for (int first = 0; first < range.count && flight != query.excluded; first += window) {
      const int shift = range.lowest + first + own % window;
      sums added;
      added.template add_every<4>(metric, job, used, stored, used.last - own / window * used.stride,
                                  parts * used.stride, shift, 0);
      team.sync();
      partial[own] = added;
      team.sync();
      if (own >= min(range.count - first, int{window})) continue;
      for (int part = 1; part < parts; ++part) added.merge(partial[own + part * window]);
      best = min(best, added.key(metric, 0, shift, terms - outside));
    }
    const alignment_outcome outcome{team_min(team, best)};
    if (!team.leads()) return;
    job.bounds[flight] = {0, 0, 0, outcome.best == sort_key::none ? 0 : outcome.shift()};
    job.candidates[flight] =
        outcome.best == sort_key::none ? sort_key::none : sort_key::of_cost(sort_key::cost(outcome.best), flight);
    if (flight == 0) job.query->candidates = query.flights;
  }
};

}  // namespace saccade::detail
