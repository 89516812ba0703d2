// The best few of many, in order.
#pragma once

#include "saccade/core/detail/call.hpp"
#include "saccade/core/list.hpp"
#include "saccade/core/team.hpp"
#include "saccade/primitives/sort_key.hpp"
#include "saccade/primitives/team_sort.hpp"

namespace saccade {

/// A team's scratch, in which it finds up to `Most` of the least `sort_key`s.
template <int Most>
class best_keys {
 public:
  /// Keeps the `wanted` least of key_at(0) to key_at(count - 1), and returns how many that is. The keys must differ,
  /// but for those above `limit`, such as `sort_key::none`, which are left out. key_at(k) may be called repeatedly.
  SACCADE_HOST_DEVICE int choose(const auto& team, int count, const auto& key_at, int wanted,
                                 std::uint64_t limit = sort_key::none - 1) {
    wanted = min(wanted, Most);
    if constexpr (Most > few) {
      if (wanted > few) return choose_many(team, count, key_at, wanted, limit);
    }
    return choose_few(team, count, key_at, wanted, limit);
  }

  /// The chosen keys, from the least up.
  SACCADE_HOST_DEVICE std::uint64_t operator[](int rank) const { return keys_[rank]; }

 private:
  static constexpr int few = 8;
  static constexpr int intake = 1024;
  static constexpr int capacity = Most > few ? intake + round_up(2 * Most, 512) : Most;

  /// Goes through all keys for each one that is wanted.
  SACCADE_HOST_DEVICE int choose_few(const auto& team, int count, const auto& key_at, int wanted, std::uint64_t limit) {
    int size = 0;
    for (std::uint64_t floor = 0; size < wanted; ++size) {
      std::uint64_t least = sort_key::none;
      for (const int k : team.share(count)) {
        if (const std::uint64_t key = key_at(k); key >= floor) least = min(least, key);
      }
      least = team_min(team, least);
      if (least > limit) break;
      if (team.leads()) keys_[size] = least;
      floor = least + 1;
    }
    team.sync();
    return size;
  }

  /// Gathers the keys within the limit. Whenever they threaten to overflow, it keeps the least, and the last of those
  /// becomes the limit, which soon lets few more in.
  SACCADE_HOST_DEVICE int choose_many(const auto& team, int count, const auto& key_at, int wanted,
                                      std::uint64_t limit) {
    if (team.leads()) size_ = 0;
    if (count > intake && limit < sort_key::none - 1) {
      const int size = gather_all(team, count, key_at, limit);
      if (size < capacity) {
        keys_.sort(team, size);
        team.sync();
        return min(size, wanted);
      }
      if (team.leads()) size_ = 0;
    }
    int size = 0;
    for (int first = 0; first < count; first += intake) {
      team.sync();
      take_in(team, first, min(first + intake, count), key_at, limit);
      team.sync();
      size = size_;
      if (size <= capacity - intake && first + intake < count) continue;
      keys_.sort(team, size);
      size = min(size, wanted);
      if (team.leads()) size_ = size;
      if (size == wanted) limit = keys_[size - 1];
    }
    team.sync();
    return size;
  }

  /// Soon hardly any key is within the limit, so a CPU first tries many at once.
  template <class Team>
  SACCADE_HOST_DEVICE void take_in(const Team& team, int first, int end, const auto& key_at, std::uint64_t limit) {
    constexpr int lanes = detail::lanes_of<Team, 32>;
    for (const int run : team.share(divide_up(end - first, lanes))) {
      const int start = first + run * lanes;
      if (lanes > 1 && start + lanes <= end) {
        auto least = ~0U;
        for (int k = 0; k < lanes; ++k) least = min(least, static_cast<unsigned>(key_at(start + k) >> 32));
        if (least > limit >> 32) continue;
      }
      for (int k = start; k < min(start + lanes, end); ++k) {
        if (const std::uint64_t key = key_at(k); key <= limit) keys_[detail::updater{true}.add(size_, 1)] = key;
      }
    }
  }

  /// A limit that is given usually lets few in, so this tries all keys at once, which lets their loads overlap. Returns
  /// how many passed, which may be more than it had room for.
  SACCADE_HOST_DEVICE int gather_all(const auto& team, int count, const auto& key_at, std::uint64_t limit) {
    team.sync();
    for (const int k : team.share(divide_up(count, 4))) {
      const auto four =
          detail::make_array<4>([&](int j) { return 4 * k + j < count ? key_at(4 * k + j) : sort_key::none; });
      for (const std::uint64_t key : four) {
        const int slot = key <= limit ? detail::updater{true}.add(size_, 1) : capacity;
        if (slot < capacity) keys_[slot] = key;
      }
    }
    team.sync();
    const int size = size_;
    team.sync();
    return size;
  }

  team_keys<capacity> keys_;
  int size_;
};

/// The most entries that `best_k` keeps. For more, give a `list_sorter` a short target.
inline constexpr int max_best_k = 256;

namespace detail {

/// A team takes a part of a list, and writes its `wanted` best keys.
template <class T, class Score, class Space>
struct best_of_parts {
  static constexpr int team_size = 512;
  static constexpr bool vectorised = true;
  using scratch = best_keys<max_best_k>;

  list_view<const T, Space> source;
  Score score_of;
  int parts;
  int wanted;
  std::uint64_t* keys;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& best) const {
    const int size = source.size(index / parts);
    const int first = start_of_part(index % parts, parts, size);
    const T* const entries = source.data(index / parts);
    const auto key_at = [&](int k) {
      return sort_key::of_score(static_cast<float>(detail::call(score_of, entries[first + k])), first + k);
    };
    const int found = best.choose(team, start_of_part(index % parts + 1, parts, size) - first, key_at, wanted);
    for (const int k : team.share(wanted)) keys[index * wanted + k] = k < found ? best[k] : sort_key::none;
  }
};

/// A team takes the keys of all of a list's parts.
template <class T, class Space>
struct best_of_lists {
  static constexpr int team_size = 512;
  using scratch = best_keys<max_best_k>;

  list_view<const T, Space> source;
  int parts;
  const std::uint64_t* keys;
  list_view<T, Space> target;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int list, scratch& best) const {
    const int wanted = target.capacity();
    // Each part's best comes first, so that the limit falls soon.
    const auto key_at = [&](int k) { return keys[(list * parts + k % parts) * wanted + k / parts]; };
    const int found = best.choose(team, parts * wanted, key_at, wanted);
    for (const int k : team.share(found)) target.data(list)[k] = source.data(list)[sort_key::index(best[k])];
    if (team.leads()) target.found(list) = found;
  }
};

}  // namespace detail

/// Copies the entries with the highest scores from each list of a batch, without sorting the rest.
template <backend Backend>
class best_k {
  using space = space_of<Backend>;

 public:
  /// For up to `batch` lists of any capacity.
  explicit best_k(const Backend& backend, int batch = 1)
      : batch_(valid_batch(batch)), keys_(backend, (batch + detail::concurrent_teams(backend)) * max_best_k) {}

  /// Enqueues filling `best` to its capacity, with the highest `score_of(entry)` first, and the earlier among equals.
  /// Scores are compared as floats, and NaN leaves an entry out. Throws if `best` is the source, has another number of
  /// lists, or has a capacity above `max_best_k`.
  template <list_in<Backend> Source, class Score, class T = entry_of<Source>>
  void operator()(const Source& source, const Score& score_of,
                  std::type_identity_t<checked<list_view<T, space>>> best) {
    const list_view<const T, space> lists = source.view();
    detail::require_other_lists(lists, best, batch_);
    require_between("the capacity for the best entries", best.capacity(), 0, max_best_k);
    const Backend& backend = keys_.backend();
    const int parts =
        detail::parts_for(backend, lists.capacity() / 4, lists.batch(), detail::best_of_lists<T, space>::team_size);
    backend.for_each_team(
        lists.batch() * parts,
        detail::best_of_parts<T, Score, space>{
            .source = lists, .score_of = score_of, .parts = parts, .wanted = best.capacity(), .keys = keys_.data()});
    backend.for_each_team(lists.batch(), detail::best_of_lists<T, space>{
                                             .source = lists, .parts = parts, .keys = keys_.data(), .target = best});
  }

 private:
  int batch_;
  buffer<std::uint64_t, Backend> keys_;
};

}  // namespace saccade
