// The pass over a database that finds every flight that may be among a query's best.
//
// There are as many slots as there are to be neighbours, each with the distance of another flight. The worst of them is
// a threshold that enough flights meet, and it falls as the pass goes on. A flight that misses it leaves a lower bound
// on its total, and is not read again while the query only grows and the bound still rules it out.
#pragma once

#include "saccade/flight/detail/search/exhaustive_search.hpp"

namespace saccade::detail {

/// Before a long pass, the last search's winners give a threshold to start from. A team takes one of them.
template <class Metric, int D>
struct seed_threshold {
  static constexpr int team_size = 32;
  static constexpr bool vectorised = true;
  search<D> searches;
  general_metric<Metric, D> metric;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const int neighbours = searches.options.neighbours;
    const search<D> job = searches.of_query(index / neighbours);
    query_state& query = *job.query;
    if (!query.is_open || query.count <= metric.order || query.winners < neighbours) return;
    const int flight = job.winners[index % neighbours];
    const int outside = most_outside(job.options, static_cast<float>(query.count - metric.order));
    const std::uint64_t best =
        align(team, job, metric, flight, query.count, outside, job.bounds[flight].shift, static_cast<float>(infinity))
            .best;
    const bool counts = best != sort_key::none && flight != query.excluded;
    if (team.leads())
      atomic_max(query.seed, counts ? bit_cast<unsigned>(rounding_slack * sort_key::cost(best)) + 1 : no_distance);
  }
};

/// A query has `teams` teams, which take groups of flights in turn.
template <class Metric, int D>
struct search_flights {
  static constexpr int team_size = 32;
  static constexpr int resident_teams = 32;
  static constexpr bool vectorised = true;
  search<D> searches;
  general_metric<Metric, D> metric;
  int teams;
  int group;

  template <class Team>
  SACCADE_HOST_DEVICE void operator()(const Team& team, int index) const {
#ifdef __CUDA_ARCH__
    if constexpr (Team::size > 1) {
      if (false) probe_metric(metric, {});  // NOLINT(readability-simplify-boolean-expr)
    }
#endif
    const search<D> job = searches.of_query(index / teams);
    const query_state& query = *job.query;
    const int count = query.count;
    const int flights = query.flights;
    if (!query.is_open || count <= metric.order) return;
    const auto terms = static_cast<float>(count - metric.order);
    const int outside = most_outside(job.options, terms);
    const unsigned seed = query.seed > 0 ? query.seed : no_distance;

    for (int first = index % teams * group; first < flights; first += teams * group) {
      const float ceiling = rounding_slack * terms * bit_cast<float>(min(seed, atomic_load(query.threshold)));
      unsigned due = 0;
      for (const int k : team.share(min(group, flights - first))) {
        const flight_bound bound = job.bounds[first + k];
        const bool is_ruled_out = bound.epoch == query.epoch && bound.outside >= outside && bound.total > ceiling;
        if (!is_ruled_out && first + k != query.excluded) due |= 1U << k;
      }
      due = team.reduce(due, [](unsigned a, unsigned b) { return a | b; });
      for_each_bit(due, [&](int k) { examine(team, job, first + k, count, seed); });
    }
  }

  SACCADE_HOST_DEVICE void examine(const auto& team, const search<D>& job, int flight, int count, unsigned seed) const {
    query_state& query = *job.query;
    const flight_bound known = job.bounds[flight];
    const int terms = count - metric.order;
    // Other teams change these two, so the threads must agree on them.
    const unsigned own_threshold = min(seed, atomic_load(query.threshold));
    const int own_hint = atomic_load(query.hint);
    const unsigned threshold = team_min(team, own_threshold);
    const int hint = known.epoch == query.epoch ? known.shift : team_min(team, own_hint);
    // A growing query is summed to 1.25 to 1.9 times the threshold, so that the bound holds for some more observations.
    // The factor differs between flights, or all their bounds would expire in the same search.
    const float headroom = query.is_growing ? 1.25F + static_cast<float>(flight % 32 * 13 % 32) / 48 : 1;
    const int outside = min(most_outside(job.options, headroom * static_cast<float>(terms)), (terms - 1) / 2);
    const alignment_outcome outcome =
        align(team, job, metric, flight, count, outside, hint, headroom * bit_cast<float>(threshold));

    const auto distance = static_cast<unsigned>(outcome.best >> 32);
    const int shift = outcome.best != sort_key::none ? outcome.shift() : hint;
    // Later terms only narrow the shifts that are tried, so a flight that has none now is ruled out as well.
    if (team.leads()) job.bounds[flight] = {query.epoch, outside, outcome.least_total, shift};
    if (distance > threshold) return;
    if (team.leads()) {
      job.candidates[atomic_add(query.candidates, 1)] = sort_key::of_cost(bit_cast<float>(distance), flight);
      atomic_store(query.hint, shift);
    }
    lower_threshold(team, job, flight, distance);
  }

  /// The flight takes the worst slot. On the GPU thousands would want the same one, so each first tries one of its own.
  template <class Team>
  SACCADE_HOST_DEVICE static void lower_threshold(const Team& team, const search<D>& job, int flight,
                                                  unsigned distance) {
    const auto worst_but = [&](int skipped) {
      std::uint64_t worst = 0;
      for (const int k : team.share(job.options.neighbours)) {
        if (k != skipped) worst = max(worst, sort_key::of_cost(bit_cast<float>(atomic_load(job.slots[k])), k));
      }
      return ~team_min(team, ~worst);
    };
    int slot = flight % job.options.neighbours;
    if (Team::size == 1 || !team.any(distance < atomic_load(job.slots[slot]))) slot = sort_key::index(worst_but(-1));
    const auto worst_other = static_cast<unsigned>(worst_but(slot) >> 32);
    if (!team.leads()) return;
    atomic_min(job.slots[slot], distance);
    atomic_min(job.query->threshold, max(worst_other, distance));
  }
};

/// Enqueues the pass for the first `queries` of a batch.
template <class Backend, int D, class Metric>
void search_database(const Backend& backend, const search<D>& searches, int queries, const Metric& metric) {
  constexpr int most_teams = 8192;
  const int flights = max(searches.database.flight_capacity, 1);
  if constexpr (!std::same_as<space_of<Backend>, host_space>) {
    if (flights <= 1024 / queries) {
      return backend.for_each_team(queries * searches.database.flight_capacity,
                                   search_every_flight<Metric, D>{.searches = searches, .metric = {metric}});
    }
  }
  const int share = max(most_teams / queries, 1);
  const int group = clamp(flights / share, 1, 32);
  const int teams = min(divide_up(flights, group), share);
  if (flights > (std::same_as<space_of<Backend>, host_space> ? 32 * searches.options.neighbours : most_teams)) {
    backend.for_each_team(queries * searches.options.neighbours,
                          seed_threshold<Metric, D>{.searches = searches, .metric = {metric}});
  }
  backend.for_each_team(queries * teams, search_flights<Metric, D>{
                                             .searches = searches, .metric = {metric}, .teams = teams, .group = group});
}

}  // namespace saccade::detail
