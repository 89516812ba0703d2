// Compaction: the entries that pass a test, in their order and with no gaps.
#pragma once

#include "saccade/core/detail/call.hpp"
#include "saccade/core/list.hpp"
#include "saccade/core/team.hpp"

namespace saccade {

/// By a team: writes to `target` those of value_at(0) to value_at(count - 1) for which is_kept(value) holds, until
/// `room` are written. Every thread gets the number that passed. `target` may be the memory that value_at(k) reads at
/// k. The rest of the room may be overwritten. The team must `sync` before it reads the result.
///
/// In each round a thread takes up to `Each` values, which lie a team's size apart so that its loads join its
/// neighbours'. One scan places them all, since the counts for each of them have their own bits in one integer.
template <int Each = 1, class Team, class T>
SACCADE_HOST_DEVICE int team_compact(const Team& team, int count, const auto& value_at, const auto& is_kept, T* target,
                                     int room) {
  constexpr int bits = Team::size < 512 ? 9 : 11;
  constexpr int each = Team::size > 1 ? min(Each, 64 / bits) : 1;
  using counts = std::conditional_t<each * bits <= 32, std::uint32_t, std::uint64_t>;
  // One thread alone writes a small value whether it passes or not, which is cheaper than a branch.
  constexpr bool always_writes = Team::size == 1 && sizeof(T) <= 16;
  int kept = 0;
  for (int first = team.rank(); first - team.rank() < count; first += each * Team::size) {
    const auto values =
        detail::make_array<each>([&](int k) -> T { return value_at(min(first + k * Team::size, count - 1)); });
    counts passes = 0;
    SACCADE_UNROLL
    for (int k = 0; k < each; ++k)
      passes |= static_cast<counts>(first + k * Team::size < count && is_kept(values[k])) << k * bits;
    const auto [before, total] = team.scan(passes);
    SACCADE_UNROLL
    for (int k = 0; k < each; ++k) {
      const auto own_count = [k](counts all) { return static_cast<int>(all >> k * bits & low_bits(bits)); };
      const int place = kept + own_count(before);
      if ((always_writes || own_count(passes) != 0) && place < room) target[place] = values[k];
      kept += own_count(total);
    }
  }
  return kept;
}

namespace detail {

inline constexpr int compaction_team_size = 256;

/// A team takes a part of a list. The first launch counts what each part keeps, and the second writes it.
template <class T, class Test, class Space, bool Writes>
struct compact_parts {
  static constexpr int team_size = compaction_team_size;
  static constexpr int each = clamp(32 / int{sizeof(T)}, 1, 8);

  list_view<const T, Space> source;
  Test test;
  int parts;
  int* totals;
  list_view<T, Space> target;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const int list = index / parts;
    const int part = index % parts;
    const int first = start_of_part(part, parts, source.size(list));
    const int count = start_of_part(part + 1, parts, source.size(list)) - first;
    const T* const entries = source.data(list) + first;
    const auto is_kept = [&](const T& entry) -> bool { return detail::call(test, entry); };
    int sum = 0;
    if constexpr (Writes) {
      for (const int earlier : team.share(part)) sum += totals[list * parts + earlier];
      const int before = team_sum(team, sum);
      const int place = min(before, target.capacity());
      const int room = min(target.capacity() - place, parts > 1 ? totals[index] : count);
      sum = before + team_compact<each>(
                         team, count, [&](int k) { return entries[k]; }, is_kept, target.data(list) + place, room);
      if (team.leads() && part == parts - 1) target.found(list) = sum;
    } else {
      constexpr int step = std::remove_cvref_t<decltype(team)>::size;
      for (int own = team.rank(); own < count; own += each * step) {
        const auto values = make_array<each>([&](int k) { return entries[min(own + k * step, count - 1)]; });
        SACCADE_UNROLL
        for (int k = 0; k < each; ++k) sum += own + k * step < count && is_kept(values[k]) ? 1 : 0;
      }
      sum = team_sum(team, sum);
      if (team.leads()) totals[index] = sum;
    }
  }
};

}  // namespace detail

/// Copies the entries of lists that pass a test. Its time follows the lists' sizes, which only the backend knows, and
/// one call takes a whole batch: CUB's selection can do neither.
template <backend Backend>
class compactor {
  using space = space_of<Backend>;

 public:
  /// For up to `batch` lists of any capacity.
  explicit compactor(const Backend& backend, int batch = 1)
      : batch_(valid_batch(batch)), totals_(backend, batch + detail::concurrent_teams(backend)) {}

  /// Enqueues the work. `is_kept(entry)` returns a bool, and may be called twice. A `target` that is too short keeps
  /// the first entries and counts all. Throws if it is the source, or has another number of lists.
  template <list_in<Backend> Source, class Test, class T = entry_of<Source>>
  void operator()(const Source& source, const Test& is_kept,
                  std::type_identity_t<checked<list_view<T, space>>> target) {
    const list_view<const T, space> lists = source.view();
    detail::require_other_lists(lists, target, batch_);
    const Backend& backend = totals_.backend();
    const int parts = detail::parts_for(backend, lists.capacity(), lists.batch(), detail::compaction_team_size);
    const auto launch = [&](auto writes) {
      backend.for_each_team(
          lists.batch() * parts,
          detail::compact_parts<T, Test, space, writes>{
              .source = lists, .test = is_kept, .parts = parts, .totals = totals_.data(), .target = target});
    };
    if (parts > 1) launch(std::false_type{});
    launch(std::true_type{});
  }

 private:
  int batch_;
  buffer<int, Backend> totals_;
};

}  // namespace saccade
