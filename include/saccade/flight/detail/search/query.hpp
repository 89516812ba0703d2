// A query as the search for its best flights keeps it.
#pragma once

#include "saccade/core/atomics.hpp"
#include "saccade/core/team.hpp"
#include "saccade/flight/database.hpp"
#include "saccade/flight/match.hpp"
#include "saccade/primitives/sort_key.hpp"

namespace saccade::detail {

/// An observation on the database's grid of time: `fraction` of a step after `step`, counted from the first one.
template <int D>
struct alignas(16) query_sample {
  vector_of<float, D> position;
  int step;  ///< One load brings it with the position.
  float fraction;
  float rate;  ///< One over the seconds since the observation before.

  /// The last sample that it reads.
  SACCADE_HOST_DEVICE int reach() const { return fraction > 0 ? step + 1 : step; }
  SACCADE_HOST_DEVICE bool same_as(const query_sample& other) const {
    return step == other.step && fraction == other.fraction && rate == other.rate && position == other.position;
  }
};

/// Distances are compared by their bits, which order as they do. These stand above every distance.
inline constexpr unsigned no_distance = 0x7f800000;

struct query_state {
  unsigned epoch;  ///< Changes whenever the query does anything but grow.
  int count;
  int on_grid;  ///< So many of the first observations fall on samples.
  int flights;  ///< How many of the database's take part.
  int excluded;
  double start_time;
  double latest_time;
  bool is_growing;  ///< It has been searched in this epoch, and so will probably be again.
  bool is_open;     ///< It has changed since it was searched.
  int candidates;
  int winners;    ///< How many flights the last search found.
  unsigned seed;  ///< The worst of their distances now, or 0 if that is not known.
  int hint;       ///< The shift of the best of them, to be tried first.
};

/// The terms of a distance: those that end at every `stride`th observation, from the first to `last`.
struct term_set {
  int count;
  int last;
  int stride;
  unsigned epoch;  ///< Changes whenever they do anything but grow.
  bool is_on_grid;
};

/// One query of a batch, or the first of them.
template <int D>
struct search {
  database_view<D> database;
  matcher_options options;
  int most_terms;
  query_state* query;
  query_sample<D>* samples;
  flight_bound* bounds;
  std::uint64_t* candidates;  ///< Flights that were within the threshold when they were met, with their distances.
  unsigned* slots;            ///< The distances of `neighbours` different flights, and then `threshold`.
  int* winners;               ///< The flights that the last search found.

  SACCADE_HOST_DEVICE search of_query(std::int64_t index) const {
    return {database,
            options,
            most_terms,
            query + index,
            samples + index * options.max_observations,
            bounds + index * database.flight_capacity,
            candidates + index * database.flight_capacity,
            slots + index * (options.neighbours + 1),
            winners + index * options.neighbours};
  }

  /// For a metric whose first term ends at the observation `order`. The stride doubles as often as it must.
  SACCADE_HOST_DEVICE term_set terms(int order) const {
    const int latest = max(query->count - 1, 0);
    const int doublings = latest < most_terms ? 0 : highest_bit(static_cast<unsigned>(latest / most_terms)) + 1;
    return {query->count > 0 ? (latest >> doublings) + 1 - order : 0, latest >> doublings << doublings, 1 << doublings,
            32 * query->epoch + static_cast<unsigned>(doublings), query->on_grid > latest};
  }

  /// Calls work(search) on a copy whose small state is in registers, and keeps what it changes. One thread takes in a
  /// query's observations, and would otherwise wait for memory at each.
  SACCADE_HOST_DEVICE void edit(const auto& work) const {
    query_state state = *query;
    vector_of<double, D> origin = *database.origin;
    search copy = *this;
    copy.query = &state;
    copy.database.origin = &origin;
    work(copy);
    *query = state;
  }

  SACCADE_HOST_DEVICE void admit_flights(int excluded) const {
    query->flights = database.size->flights;
    query->excluded = excluded;
  }

  /// Keeps the first `count` observations.
  SACCADE_HOST_DEVICE void cut(int count) const {
    ++query->epoch;
    query->count = count;
    query->on_grid = min(query->on_grid, count);
    query->is_growing = false;
  }

  /// An observation as it is kept. `before` is the time of the one before it, or its own if it is the first.
  SACCADE_HOST_DEVICE query_sample<D> placed(const basic_observation<D>& sample, double start, double before) const {
    const double steps = min((sample.time - start) * database.rate, 1.0 * max_database_samples);
    const auto whole = static_cast<int>(steps + step_tolerance);
    const auto fraction = static_cast<float>(steps - whole);
    return {(sample.position - *database.origin).template as<float>(), whole, fraction > step_tolerance ? fraction : 0,
            sample.time > before ? 1 / static_cast<float>(sample.time - before) : 0};
  }

  /// Sets the observation at `index`, after all before it. It must be present, and later than they are.
  SACCADE_HOST_DEVICE void put(int index, const basic_observation<D>& sample) const {
    if (index == 0) query->start_time = query->latest_time = sample.time;
    const query_sample<D> own = placed(sample, query->start_time, query->latest_time);
    if (index < query->count && !own.same_as(samples[index])) cut(index);
    samples[index] = own;
    if (query->on_grid == index && own.fraction == 0) ++query->on_grid;
    query->count = max(query->count, index + 1);
    query->latest_time = sample.time;
  }

  /// Must follow every change.
  SACCADE_HOST_DEVICE void open(const auto& team) const {
    for (const int k : team.share(options.neighbours + 1)) slots[k] = no_distance;
    if (!team.leads()) return;
    query->is_open = true;
    query->candidates = 0;
    query->seed = 0;
  }

  /// No less than the worst slot's distance.
  SACCADE_HOST_DEVICE unsigned& threshold() const { return slots[options.neighbours]; }

  /// The worst slot's distance and number. Enough flights are known to be within that distance.
  SACCADE_HOST_DEVICE std::uint64_t worst_slot(const auto& team) const {
    std::uint64_t worst = 0;
    for (const int k : team.share(options.neighbours))
      worst = max(worst, sort_key::of_cost(bit_cast<float>(atomic_load(slots[k])), k));
    return team_max(team, worst);
  }
};

/// Calls visit(observation) in order, each while the next is on its way from memory.
SACCADE_HOST_DEVICE void for_each_observation(const auto& observations, const auto& visit) {
  if (observations.size() == 0) return;
  auto next = observations[0];
  for (std::int64_t k = 1; k <= observations.size(); ++k) {
    const auto own = next;
    next = observations[min(k, observations.size() - 1)];
    visit(own);
  }
}

/// Owns the state of a batch of searches, and keeps the database's flights alive.
template <backend Backend, int D>
class search_state {
 public:
  search_state(const trajectory_database<Backend, D>& database, const matcher_options& options,
               int most_terms = std::numeric_limits<int>::max())
      : options_(validated(options)),
        most_terms_(most_terms),
        database_(database.storage_),
        memory_(database_->new_search(options.batch)),
        queries_(backend(), options.batch),
        samples_(backend(), std::int64_t{options.batch} * options.max_observations),
        slots_(backend(), options.batch * (options.neighbours + 1)),
        winners_(backend(), options.batch * options.neighbours) {}

  const Backend& backend() const { return database_->backend(); }
  const matcher_options& options() const { return options_; }
  search<D> view() {
    return {database_->view(),
            options_,
            most_terms_,
            queries_.data(),
            samples_.data(),
            memory_->bounds.data(),
            memory_->candidates.data(),
            slots_.data(),
            winners_.data()};
  }

 private:
  matcher_options options_;
  int most_terms_;
  std::shared_ptr<database_storage<Backend, D>> database_;
  std::shared_ptr<search_memory<Backend>> memory_;
  buffer<query_state, Backend> queries_;
  buffer<query_sample<D>, Backend> samples_;
  buffer<unsigned, Backend> slots_;
  buffer<int, Backend> winners_;
};

}  // namespace saccade::detail
