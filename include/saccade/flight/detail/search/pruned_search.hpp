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
    const term_set used = job.terms(metric.order);
    if (!query.is_open || used.count <= 0 || query.winners < neighbours || !query.is_growing) return;
    const int flight = job.winners[index % neighbours];
    const int outside = most_outside(job.options, static_cast<float>(used.count));
    const std::uint64_t best = align(team, job, metric, {job.database, flight}, used, outside, job.bounds[flight].shift,
                                     static_cast<float>(infinity))
                                   .best;
    const bool counts = best != sort_key::none && flight != query.excluded;
    if (team.leads())
      atomic_max(query.seed, counts ? bit_cast<unsigned>(rounding_slack * sort_key::cost(best)) + 1 : no_distance);
  }
};

/// A query has `teams` teams, which share out its groups of flights.
template <class Metric, int D>
struct search_flights {
  static constexpr int team_size = 32;
  static constexpr int resident_teams = 32;
  static constexpr bool vectorised = true;
  using scratch = array<array<float, 768 / (D < 3 ? 3 : D) + 1>, D>;
  search<D> searches;
  general_metric<Metric, D> metric;
  int teams;
  int group;

  template <class Team>
  SACCADE_HOST_DEVICE void operator()(const Team& team, int index, scratch& memory) const {
#ifdef __CUDA_ARCH__
    if constexpr (Team::size > 1) {
      if (false) probe_metric(metric, {});  // NOLINT(readability-simplify-boolean-expr)
    }
#endif
    const search<D> job = searches.of_query(index / teams);
    const query_state& query = *job.query;
    const term_set used = job.terms(metric.order);
    const int flights = query.flights;
    if (!query.is_open || used.count <= 0) return;
    const auto terms = static_cast<float>(used.count);
    const int outside = most_outside(job.options, terms);
    knowledge known{query.seed > 0 ? query.seed : no_distance, query.hint, 0};

    for (int first = index % teams * group; first < flights; first += teams * group) {
      known.threshold = team_min(team, min(known.threshold, atomic_load(job.threshold())));
      const float ceiling = rounding_slack * terms * bit_cast<float>(known.threshold);
      unsigned due = 0;
      for (const int k : team.share(min(group, flights - first))) {
        const flight_bound bound = job.bounds[first + k];
        const bool is_ruled_out = bound.epoch == used.epoch && bound.outside >= outside && bound.total > ceiling;
        if (!is_ruled_out && first + k != query.excluded) due |= 1U << k;
      }
      due = static_cast<unsigned>(team_sum(team, static_cast<int>(due)));  // No two threads have the same bit.
      for_each_bit(due, [&](int k) { examine(team, job, first + k, used, known, memory); });
    }
  }

 private:
  /// What a team keeps for itself, since memory that all teams read serves only one at a time.
  struct knowledge {
    unsigned threshold;
    int hint;  ///< A shift that did well for some flight, to be tried first.
    int worst_slot;
  };

  /// Returns work(flight). A GPU reads each sample many times and from any address, which takes half as long in shared
  /// memory. There are two calls, so that the compiler knows in each which memory it reads.
  template <class Team>
  SACCADE_HOST_DEVICE static auto with_near_copy(const Team& team, flight_samples<D> flight, scratch& memory,
                                                 const auto& work) {
    if (Team::size == 1 || flight.length >= memory[0].size()) return work(flight);
    team.sync();
    SACCADE_DETAIL_ROLLED
    for (int first = 0; first <= flight.length; first += 4 * Team::size) {
      const auto place = [&](int k) { return first + k * Team::size + team.rank(); };
      const auto samples = make_array<4>([&](int k) { return flight[min(place(k), flight.length)]; });
      for (int k = 0; k < 4; ++k) {
        for (int axis = 0; axis < D && place(k) <= flight.length; ++axis) memory[axis][place(k)] = samples[k][axis];
      }
    }
    team.sync();
    for (int axis = 0; axis < D; ++axis) flight.axes[axis] = memory[axis].begin();
    return work(flight);
  }

  /// Only a team that has changed a slot reads them all. The others read the one number that it leaves.
  SACCADE_HOST_DEVICE static void lower_threshold(const auto& team, const search<D>& job, knowledge& known) {
    const std::uint64_t worst = job.worst_slot(team);
    known.threshold = min(known.threshold, static_cast<unsigned>(worst >> 32));
    known.worst_slot = sort_key::index(worst);
    if (team.leads() && known.threshold < no_distance) atomic_min(job.threshold(), known.threshold);
  }

  template <class Team>
  SACCADE_HOST_DEVICE void examine(const Team& team, const search<D>& job, int flight, const term_set& used,
                                   knowledge& known, scratch& memory) const {
    query_state& query = *job.query;
    const flight_bound bound = job.bounds[flight];
    const int terms = used.count;
    const int hint = bound.epoch == used.epoch ? bound.shift : known.hint;
    // A growing query is summed to 1.25 to 1.9 times the threshold, so that the bound holds for some more observations.
    // The factor differs between flights, or all their bounds would expire in the same search.
    const float headroom = query.is_growing ? 1.25F + static_cast<float>(flight % 32 * 13 % 32) * (1.0F / 48) : 1;
    const int outside = min(most_outside(job.options, headroom * static_cast<float>(terms)), (terms - 1) / 2);
    const float limit = headroom * bit_cast<float>(known.threshold);
    const alignment_outcome outcome = with_near_copy(team, {job.database, flight}, memory, [&](const auto& samples) {
      return align(team, job, metric, samples, used, outside, hint, limit);
    });

    const auto distance = static_cast<unsigned>(outcome.best >> 32);
    const int shift = outcome.best != sort_key::none ? outcome.shift() : hint;
    // Later terms only narrow the shifts that are tried, so a flight that has none now is ruled out as well.
    if (team.leads()) job.bounds[flight] = {used.epoch, outside, outcome.least_total, shift};
    if (distance > known.threshold) return;
    known.hint = shift;
    bool has_lowered = false;
    if (team.leads()) {
      // The flight takes the worst slot. On the GPU thousands would want the same one, so each has one of its own.
      const int slot = Team::size == 1 ? known.worst_slot : flight % job.options.neighbours;
      has_lowered = atomic_min(job.slots[slot], distance) > distance;
      job.candidates[atomic_add(query.candidates, 1)] = sort_key::of_cost(bit_cast<float>(distance), flight);
    }
    if (Team::size == 1 || team.any(has_lowered)) lower_threshold(team, job, known);
  }
};

/// Enqueues the pass for the first `queries` of a batch.
template <class Backend, int D, class Metric>
void search_database(const Backend& backend, const search<D>& searches, int queries, const Metric& metric) {
  constexpr bool on_host = std::same_as<space_of<Backend>, host_space>;
  const int most_teams = (on_host ? 4 : 2) * concurrent_teams(backend);
  const int flights = max(searches.database.flight_capacity, 1);
  if constexpr (!on_host) {
    if (flights <= 1024 / queries) {
      return backend.for_each_team(queries * searches.database.flight_capacity,
                                   search_every_flight<Metric, D>{.searches = searches, .metric = {metric}});
    }
  }
  const int share = max(most_teams / queries, 1);
  const int group = clamp(flights / share / (on_host ? 1 : 4), 1, 32);
  // A GPU hands out its teams as others end, which evens out the work better than taking turns does.
  const int teams = on_host ? min(divide_up(flights, group), share) : divide_up(flights, group);
  if (flights > (on_host ? 32 * searches.options.neighbours : most_teams)) {
    backend.for_each_team(queries * searches.options.neighbours,
                          seed_threshold<Metric, D>{.searches = searches, .metric = {metric}});
  }
  backend.for_each_team(queries * teams, search_flights<Metric, D>{
                                             .searches = searches, .metric = {metric}, .teams = teams, .group = group});
}

}  // namespace saccade::detail
