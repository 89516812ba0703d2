// A block's sorts of arrays that fit its shared memory: by counting if they are short, and otherwise by CUB's merge
// sort.
#pragma once

#include <cub/block/block_merge_sort.cuh>

#include "saccade/core/detail/cuda/warp.cuh"

namespace saccade::detail::cuda {

/// Up to so many entries, counting beats both CUB's sort and a network. docs/performance.md has the measurements.
inline constexpr int most_counted = 256;
/// In a larger block a thread counts for only one key, and the merge sort is the slower for some more of them.
template <int Threads>
inline constexpr int most_counted_keys = Threads >= 512 ? 384 : most_counted;

/// An entry's place is the number of those for which comes_before(its index, it, own index, own) holds. Counting them
/// takes no barriers, and in a large block neighbouring threads share it. The source and the target may be the same.
template <int Threads, int Most = most_counted, class T>
__device__ void place_by_counting(const T* source, T* target, int count, const auto& comes_before) {
  constexpr int each = divide_up(Most, Threads);
  constexpr int sharing = 1 << min(Threads / (2 * Most), 2);
  static_assert(each * Threads / sharing >= Most);
  const auto rank = static_cast<int>(threadIdx.x) / sharing;
  const auto part = static_cast<int>(threadIdx.x) % sharing;
  const auto own = make_array<each>([&](int k) { return source[min(rank + k * Threads, count - 1)]; });
  array<int, each> places{};
  for (int other = part, end = rank < count ? count : 0; other < end; other += sharing) {
    const T rival = source[other];
    SACCADE_UNROLL
    for (int k = 0; k < each; ++k) places[k] += comes_before(other, rival, rank + k * Threads, own[k]) ? 1 : 0;
  }
  for (int gap = 1; gap < sharing; gap *= 2) places[0] += __shfl_xor_sync(all_lanes, places[0], gap);
  __syncthreads();
  SACCADE_UNROLL
  for (int k = 0; k < each; ++k) {
    if (part == 0 && rank + k * Threads < count) target[places[k]] = own[k];
  }
  __syncthreads();
}

template <class T>
__device__ T* staging_memory() {
  __shared__ cub::Uninitialized<array<T, most_counted>> memory;
  return memory.Alias().begin();
}

/// For entries in any memory. Among equals the earlier comes first, with no branch on which that is.
template <int Threads, class T>
__device__ void sort_few(T* entries, int count, const auto& is_less) {
  T* const staged = staging_memory<T>();
  for (auto k = static_cast<int>(threadIdx.x); k < count; k += Threads) staged[k] = entries[k];
  __syncthreads();
  place_by_counting<Threads>(staged, entries, count, [&](int other, const T& rival, int index, const T& own) {
    const int before = is_less(rival, own) ? 1 : 0;
    const int after = is_less(own, rival) ? 1 : 0;
    return (before | ((other < index ? 1 : 0) & ~after)) != 0;
  });
}

/// For keys that all differ, and are in shared memory already.
template <int Threads>
__device__ void sort_few_keys(std::uint64_t* keys, int count) {
  const auto is_less = [](int /*other*/, auto rival, int /*index*/, auto own) { return rival < own; };
  if constexpr (most_counted_keys<Threads> > most_counted) {
    if (count > most_counted) return place_by_counting<Threads, most_counted_keys<Threads>>(keys, keys, count, is_less);
  }
  place_by_counting<Threads>(keys, keys, count, is_less);
}

/// The threads take all keys into registers, so their memory can be CUB's scratch meanwhile.
template <int Threads, int Size>
__device__ void merge_sort(array<std::uint64_t, Size>& keys, int count) {
  constexpr int each = (Size - 1) / Threads;
  using sort = cub::BlockMergeSort<std::uint64_t, Threads, each>;
  static_assert(sizeof(typename sort::TempStorage) <= sizeof(keys));
  const int first = static_cast<int>(threadIdx.x) * each;
  auto own = make_array<each>([&](int k) { return first + k < count ? keys[first + k] : ~std::uint64_t{0}; });
  __syncthreads();
  sort(reinterpret_cast<typename sort::TempStorage&>(keys)).Sort(own.elements, [](auto a, auto b) { return a < b; });
  __syncthreads();
  SACCADE_UNROLL
  for (int k = 0; k < each; ++k) keys[first + k] = own[k];
  __syncthreads();
}

}  // namespace saccade::detail::cuda
