// A thread block as a team. `solo_team` documents the members.
#pragma once

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "saccade/core/cuda/warp.cuh"
#include "saccade/core/team.hpp"

namespace saccade {

/// All `Size` threads of a one-dimensional block.
template <int Size>
struct block_team {
  static_assert(Size % detail::cuda::warp_size == 0);
  static constexpr int size = Size;

  __device__ static int rank() { return static_cast<int>(threadIdx.x); }
  __device__ static bool leads() { return threadIdx.x == 0; }
  __device__ static strided_range<Size> share(int count) { return {rank(), count}; }
  __device__ static void sync() { __syncthreads(); }
  __device__ static void add(int& total, int value) { atomicAdd_block(&total, value); }

  template <class T, class Combine>
  __device__ static T reduce(const T& value, Combine combine) {
    if constexpr (Size == detail::cuda::warp_size) {
      __shared__ typename cub::WarpReduce<T>::TempStorage storage;
      return cub::ShuffleIndex<Size>(cub::WarpReduce<T>(storage).Reduce(value, combine), 0, detail::cuda::all_lanes);
    } else {
      using reducer = cub::BlockReduce<T, Size>;
      __shared__ typename reducer::TempStorage storage;
      __shared__ cub::Uninitialized<T> shared;
      // The barrier within Reduce keeps this call's write to `shared` behind the last call's reads.
      const T total = reducer(storage).Reduce(value, combine);
      if (leads()) shared.Alias() = total;
      sync();
      return shared.Alias();
    }
  }

#if __CUDA_ARCH__ >= 800
  /// For `team_min`: a warp has an instruction for it.
  template <std::integral T>
    requires(Size == detail::cuda::warp_size && sizeof(T) >= 4)
  __device__ static T least(T value) {
    if constexpr (sizeof(T) == 4) {
      return __reduce_min_sync(detail::cuda::all_lanes, value);
    } else {
      const auto high = least(static_cast<std::conditional_t<std::is_signed_v<T>, int, unsigned>>(value >> 32));
      return T{high} << 32 | least(value >> 32 == high ? static_cast<unsigned>(value) : ~0U);
    }
  }
#endif

  __device__ static bool any(bool condition) {
    const int vote = condition ? 1 : 0;
    return (Size == detail::cuda::warp_size ? __any_sync(detail::cuda::all_lanes, vote) : __syncthreads_or(vote)) != 0;
  }

  /// CUB would shuffle each element five times, where a warp has an instruction that adds ints.
  template <int Count>
  __device__ static array<int, Count> sum_each(array<int, Count> values) {
    static_assert(Count <= 32);
    __shared__ array<array<int, Count>, Size / 32> of_warp;
    const int lane = rank() % 32;
    int own = 0;
    SACCADE_UNROLL
    for (int k = 0; k < Count; ++k) {
      const int sum = detail::cuda::warp_sum(values[k]);
      own = lane == k ? sum : own;
    }
    sync();
    if (lane < Count) of_warp[rank() / 32][lane] = own;
    sync();
    own = 0;
    for (const auto& sums : of_warp) own += sums[min(lane, Count - 1)];
    return detail::cuda::make_array<Count>([&](int k) { return __shfl_sync(detail::cuda::all_lanes, own, k); });
  }

  template <class T>
  __device__ static scan_result<T> scan(T value) {
    using scanner = cub::BlockScan<T, Size, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename scanner::TempStorage storage;
    scan_result<T> result{};
    scanner(storage).ExclusiveSum(value, result.before, result.total);
    sync();
    return result;
  }
};

}  // namespace saccade
