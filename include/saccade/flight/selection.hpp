// From a search's candidates to its best flights, in order.
#pragma once

#include "saccade/flight/search.hpp"

namespace saccade::detail {

/// Keeps the least of a stream of distinct keys, in a team's scratch memory.
class shortlist {
 public:
  /// Leaves the `wanted` least of those within `limit`, sorted, and returns how many there are.
  SACCADE_HOST_DEVICE int choose(const auto& team, const std::uint64_t* keys, int count, int wanted,
                                 std::uint64_t limit) {
    if (wanted == 1) return choose_one(team, keys, count, limit);
    if (team.leads()) size_ = 0;
    int size = 0;
    for (int first = 0; first < count; first += intake) {
      team.sync();
      for (const int k : team.share(min(count - first, int{intake}))) {
        if (keys[first + k] <= limit) entries_[updater{true}.add(size_, 1)] = keys[first + k];
      }
      team.sync();
      size = size_;
      if (size <= capacity - intake && first + intake < count) continue;
      size = keep_least(team, size, wanted);
      if (size == wanted) limit = sorted_[size - 1];
    }
    team.sync();
    return size;
  }

  SACCADE_HOST_DEVICE std::uint64_t operator[](int rank) const { return sorted_[rank]; }

 private:
  static constexpr int intake = 1024;
  static constexpr int capacity = intake + 2 * max_neighbours;

  SACCADE_HOST_DEVICE int choose_one(const auto& team, const std::uint64_t* keys, int count, std::uint64_t limit) {
    std::uint64_t least = ranked::none;
    for (const int k : team.share(count)) least = min(least, keys[k]);
    least = team_min(team, least);
    if (team.leads()) sorted_[0] = least;
    team.sync();
    return least <= limit ? 1 : 0;
  }

  /// A key's rank is the number of lesser ones. Counting them takes no barriers, and vectorises.
  SACCADE_HOST_DEVICE int keep_least(const auto& team, int size, int wanted) {
    for (const int k : team.share(size)) {
      const auto key = static_cast<std::int64_t>(entries_[k]);
      std::int64_t rank = 0;
      for (int other = 0; other < size; ++other) rank += static_cast<std::int64_t>(entries_[other]) < key ? 1 : 0;
      if (rank < wanted) sorted_[static_cast<int>(rank)] = entries_[k];
    }
    team.sync();
    size = min(size, wanted);
    for (const int k : team.share(size)) entries_[k] = sorted_[k];
    if (team.leads()) size_ = size;
    return size;
  }

  array<std::uint64_t, capacity> entries_;
  array<std::uint64_t, max_neighbours> sorted_;
  int size_;
};

/// Ends a search: writes its best flights, as many as `best` has room for, and returns how many it found.
template <int D>
SACCADE_HOST_DEVICE int select_best(const auto& team, const search<D>& job, shortlist& chosen, flight_match* best,
                                    int room) {
  query_state& query = *job.query;
  const int found = chosen.choose(team, job.candidates, query.candidates, job.options.neighbours,
                                  ranked::key(bit_cast<float>(query.threshold), -1));
  for (const int k : team.share(min(found, room))) {
    const int flight = ranked::index(chosen[k]);
    best[k] = {flight, job.bounds[flight].shift * job.database.step, ranked::cost(chosen[k])};
  }
  for (const int k : team.share(found)) job.winners[k] = ranked::index(chosen[k]);
  if (team.leads()) {
    query.winners = found;
    query.is_open = false;
    query.is_growing = true;
  }
  team.sync();
  return found;
}

}  // namespace saccade::detail
