// The stored flights that fit each of a batch of queries best.
#pragma once

#include "saccade/flight/detail/search/pruned_search.hpp"
#include "saccade/flight/detail/search/selection.hpp"

namespace saccade {
namespace detail {

/// A team takes a query. If nothing in it is to be passed over, each thread places some of its observations.
template <int D, class Space>
struct take_queries {
  static constexpr int team_size = 64;
  search<D> searches;
  list_view<const basic_observation<D>, Space> queries;
  span<const int, Space> excluded;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const search<D> job = searches.of_query(index);
    const auto given = queries.entries(index);
    auto count = static_cast<int>(given.size());
    bool is_doubtful = count == 0;
    for (const int k : team.share(count)) {
      const bool follows = k == 0 || (given[k].time > given[k - 1].time && !may_be_placeholder(given[k - 1], given[k]));
      is_doubtful |= !given[k].present() || !follows;
    }
    if (!team.any(is_doubtful)) {
      put_all(team, job, given.data(), count);
    } else if (team.leads()) {
      count = put_usable(job, given);
    }
    job.open(team);
    if (!team.leads()) return;
    if (count < job.query->count || job.query->epoch == 0) job.cut(count);
    job.admit_flights(excluded.size() > 0 ? excluded[index] : -1);
  }

  SACCADE_HOST_DEVICE static void put_all(const auto& team, const search<D>& job, const basic_observation<D>* given,
                                          int count) {
    query_state& query = *job.query;
    const int known = query.count;
    bool has_changed = false;
    int on_grid = count;
    for (const int k : team.share(count)) {
      const query_sample<D> own = job.placed(given[k], given[0].time, given[max(k - 1, 0)].time);
      has_changed |= k < known && !own.same_as(job.samples[k]);
      if (own.fraction != 0) on_grid = min(on_grid, k);
      job.samples[k] = own;
    }
    has_changed = team.any(has_changed);
    on_grid = team_min(team, on_grid);
    if (!team.leads()) return;
    if (has_changed) job.cut(count);
    query.count = max(query.count, count);
    query.on_grid = on_grid;
  }

  /// Returns how many there are.
  SACCADE_HOST_DEVICE static int put_usable(const search<D>& whole, span<const basic_observation<D>, Space> given) {
    int count = 0;
    whole.edit([&](const search<D>& job) {
      placeholder_filter<D> placeholders;
      for_each_observation(given, [&](const basic_observation<D>& sample) {
        if (placeholders.rejects(sample)) return;
        if (sample.present() && (count == 0 || sample.time > job.query->latest_time)) job.put(count++, sample);
      });
    });
    return count;
  }
};

template <int D, class Space>
struct report_matches {
  static constexpr int team_size = 512;
  static constexpr bool vectorised = true;
  using scratch = shortlist;
  search<D> searches;
  list_view<flight_match, Space> best;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& chosen) const {
    const int found = select_best(team, searches.of_query(index), chosen, best.data(index), best.capacity());
    if (team.leads()) best.found(index) = found;
  }
};

}  // namespace detail

/// Finds the exact best flights, each at its best shift by whole steps of the database. It keeps the database's flights
/// alive, and takes 24 bytes for each query and each flight of the database's capacity.
template <backend Backend, int D = 3, trajectory_metric<D> Metric = by_positions>
class flight_matcher {
  using space = space_of<Backend>;

 public:
  /// Throws if an option is invalid.
  explicit flight_matcher(const trajectory_database<Backend, D>& database, const matcher_options& options = {},
                          const Metric& metric = {})
      : state_(database, options), metric_(metric) {}

  /// Enqueues filling each query's list in `best`, from the least distance up, and the lower index among equals.
  /// Observations that are missing, placeholders, or not later than the last are passed over. A query that has only
  /// grown since the last call costs far less than a new one. `excluded`, if given, has a flight to leave out for each
  /// query, or -1. Throws if the batches differ or exceed the matcher's, or the queries' capacity exceeds
  /// `max_observations`.
  void operator()(list_view<const basic_observation<D>, space> queries, checked<list_view<flight_match, space>> best,
                  span<const int, space> excluded = {}) {
    const int batch = queries.batch();
    require_between("the number of queries", batch, 0, state_.options().batch);
    require_between("the queries' capacity", queries.capacity(), 0, state_.options().max_observations);
    require_equal("the number of lists of matches", best.batch(), batch);
    if (excluded.size() > 0) require_equal("the number of excluded flights", excluded.size(), batch);
    if (batch == 0) return;
    const detail::search<D> searches = state_.view();
    state_.backend().for_each_team(
        batch, detail::take_queries<D, space>{.searches = searches, .queries = queries, .excluded = excluded});
    detail::search_database(state_.backend(), searches, batch, metric_);
    state_.backend().for_each_team(batch, detail::report_matches<D, space>{.searches = searches, .best = best});
  }

 private:
  detail::search_state<Backend, D> state_;
  Metric metric_;
};

}  // namespace saccade
