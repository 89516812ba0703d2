// Sorting by a team, of arrays whose length only the backend knows.
#pragma once

#include <algorithm>

#include "saccade/core/team.hpp"

#ifdef __CUDACC__
#include "saccade/primitives/detail/cuda_block_sort.cuh"
#endif

namespace saccade {

namespace detail {

/// A bitonic network in which every comparison puts the lesser first, so the places past the end need not exist.
/// Unlike CUB's block sorts, it takes any length and no scratch memory.
template <class T>
SACCADE_HOST_DEVICE void sort_by_network(const auto& team, T* entries, int count, const auto& is_less) {
  for (int block = 2; block / 2 < count; block *= 2) {
    for (int gap = block / 2; gap > 0; gap /= 2) {
      team.sync();
      for (const int pair : team.share(count)) {
        const int first = 2 * pair - (pair & (gap - 1));
        if (first >= count) break;
        const int second = first ^ (2 * gap == block ? block - 1 : gap);
        if (second >= count || !is_less(entries[second], entries[first])) continue;
        const T lesser = entries[second];
        entries[second] = entries[first];
        entries[first] = lesser;
      }
    }
  }
  team.sync();
}

template <class T>
[[gnu::noinline]] void sort_on_host(T* entries, int count, const auto& is_less) {
  std::sort(entries, entries + count, is_less);
}

}  // namespace detail

/// Sorts `count` entries in place, by `is_less(a, b)`. Entries that are equal by it end in any order, so let it break
/// ties, as a `sort_key` does. The team sees what it wrote before the call, and afterwards sees the result. On a GPU
/// it takes up to 8 KB of shared memory.
template <class Team, class T>
SACCADE_HOST_DEVICE void team_sort(const Team& team, T* entries, int count, const auto& is_less) {
  team.sync();
  if (count < 2) return;
#ifndef __CUDA_ARCH__
  if constexpr (Team::size == 1) detail::sort_on_host(entries, count, is_less);
#else
  if constexpr (Team::size > 1 && sizeof(T) <= 32) {
    if (count <= detail::cuda::most_counted) return detail::cuda::sort_few<Team::size>(entries, count, is_less);
  }
  detail::sort_by_network(team, entries, count, is_less);
#endif
}

/// The same by `<`.
template <class T>
SACCADE_HOST_DEVICE void team_sort(const auto& team, T* entries, int count) {
  team_sort(team, entries, count, [](const T& a, const T& b) { return a < b; });
}

/// A team's scratch for up to `Capacity` `sort_key`s that all differ. With that bound a GPU sorts twice as fast.
template <int Capacity>
struct team_keys : array<std::uint64_t, Capacity + 1> {  // CUB's merge sort works in this memory, and needs one more.
  /// As `team_sort` on the first `count`. It may overwrite the rest.
  template <class Team>
  SACCADE_HOST_DEVICE void sort(const Team& team, int count) {
#ifdef __CUDA_ARCH__
    if constexpr (Team::size > 1 && Capacity % Team::size == 0) {
      team.sync();
      if (count > detail::cuda::most_counted_keys<Team::size>)
        return detail::cuda::merge_sort<Team::size>(*this, count);
      if (count > 1) detail::cuda::sort_few_keys<Team::size>(this->begin(), count);
    } else
#endif
    {
      team_sort(team, this->begin(), count);
    }
  }
};

}  // namespace saccade
