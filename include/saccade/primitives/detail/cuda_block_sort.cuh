// CUB's merge sort of keys in a block's shared memory.
#pragma once

#include <cub/block/block_merge_sort.cuh>

#include "saccade/core/detail/cuda/warp.cuh"

namespace saccade::detail::cuda {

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
