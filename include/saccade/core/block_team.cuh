// A thread block as a team. `solo_team` documents the members that every team has.
#pragma once

#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_scan.cuh>

#include "saccade/core/detail/cuda/warp.cuh"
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

  /// Written by hand, since CUB's block reduction takes 1.2 to 2 times as long to give every thread the result.
  /// docs/performance.md has the measurements.
  template <class T, class Combine>
  __device__ static T reduce(const T& value, Combine combine) {
    const T of_warp = detail::cuda::fold_lanes<detail::cuda::warp_size>(value, combine);
    if constexpr (warps == 1) {
      __syncwarp();
      return cub::ShuffleIndex<Size>(of_warp, 0, detail::cuda::all_lanes);
    } else {
      // Each barrier also keeps the next call's writes behind this one's reads.
      __shared__ cub::Uninitialized<array<T, warps + 1>> storage;
      auto& shared = storage.Alias();
      if (lane() == 0) shared[warp()] = of_warp;
      sync();
      if (warp() == 0) {
        const T total = detail::cuda::fold_lanes<warps>(shared[min(lane(), warps - 1)], combine);
        if (leads()) shared[warps] = total;
      }
      sync();
      return shared[warps];
    }
  }

  /// For `team_sum` and `team_min`: a warp has an instruction for each.
  __device__ static int sum(std::same_as<int> auto value) {
    if (warps == 1) __syncwarp();
    value = detail::cuda::warp_sum(value);
    return warps == 1 ? value : detail::cuda::warp_sum(from_each_warp(value, 0));
  }
  template <std::integral T>
    requires(sizeof(T) >= 4)
  __device__ static T least(T value) {
    if (warps == 1) __syncwarp();
    value = detail::cuda::warp_min(value);
    return warps == 1 ? value : detail::cuda::warp_min(from_each_warp(value, value));
  }

  __device__ static bool any(bool condition) {
    if (warps == 1) __syncwarp();
    const int vote = condition ? 1 : 0;
    return (Size == detail::cuda::warp_size ? __any_sync(detail::cuda::all_lanes, vote) : __syncthreads_or(vote)) != 0;
  }

  /// CUB would shuffle each element five times, where a warp has an instruction that adds ints.
  template <int Count>
  __device__ static array<int, Count> sum_each(array<int, Count> values) {
    static_assert(Count <= 32);
    __shared__ array<array<int, Count>, warps> of_warp;
    int own = 0;
    SACCADE_UNROLL
    for (int k = 0; k < Count; ++k) {
      const int sum = detail::cuda::warp_sum(values[k]);
      own = lane() == k ? sum : own;
    }
    sync();
    if (lane() < Count) of_warp[warp()][lane()] = own;
    sync();
    own = 0;
    for (const auto& sums : of_warp) own += sums[min(lane(), Count - 1)];
    return detail::cuda::make_array<Count>([&](int k) { return __shfl_sync(detail::cuda::all_lanes, own, k); });
  }

  template <int Count>
  __device__ static array<float, Count> sum_each(const array<float, Count>& values) {
    using namespace detail::cuda;
    constexpr int padded = Count <= 8 ? 8 : round_up(Count, warp_size);
    static_assert(Count <= 64);
    const auto own =
        scattered_sums(make_array<padded>([&](int k) { return k < Count ? values[min(k, Count - 1)] : 0; }));
    if constexpr (warps == 1) {
      __syncwarp();
      return make_array<Count>(
          [&](int k) { return __shfl_sync(all_lanes, own[k % own.size()], k * warp_size / padded); });
    } else {
      // Aligned, or the wide loads of the totals would also touch the row before them, which racecheck reports.
      alignas(16) __shared__ array<array<float, padded>, warps + 1> of_warp;
      for (int k = 0; k < own.size() && lane() * padded % warp_size == 0; ++k)
        of_warp[warp()][lane() * padded / warp_size + k] = own[k];
      sync();
      if (rank() < Count) {
        float total = 0;
        for (int k = 0; k < warps; ++k) total += of_warp[k][rank()];
        of_warp[warps][rank()] = total;
      }
      sync();
      return make_array<Count>([&](int k) { return of_warp[warps][k]; });
    }
  }

  /// CUB's block scan adds up the warps' totals one by one, which is the faster for up to eight of them.
  template <class T>
    requires(Size <= 256)
  __device__ static scan_result<T> scan(T value) {
    using block_scan = cub::BlockScan<T, Size, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename block_scan::TempStorage storage;
    scan_result<T> sums{};
    sync();
    block_scan(storage).ExclusiveSum(value, sums.before, sums.total);
    return sums;
  }

  /// A larger team scans the warps' totals with a warp.
  template <class T>
    requires(Size > 256)
  __device__ static scan_result<T> scan(T value) {
    __shared__ array<typename cub::WarpScan<T>::TempStorage, warps> storage;
    const auto within_warp = [&](T own) {
      scan_result<T> sums{};
      cub::WarpScan<T>(storage[warp()]).ExclusiveSum(own, sums.before, sums.total);
      return sums;
    };
    const scan_result<T> lanes = within_warp(value);
    const scan_result<T> whole = within_warp(from_each_warp(lanes.total, T{}));
    const T before_warp = cub::ShuffleIndex<detail::cuda::warp_size>(whole.before, warp(), detail::cuda::all_lanes);
    return {static_cast<T>(before_warp + lanes.before), whole.total};
  }

 private:
  static constexpr int warps = Size / detail::cuda::warp_size;
  __device__ static int warp() { return static_cast<int>(threadIdx.x / detail::cuda::warp_size); }
  __device__ static int lane() { return static_cast<int>(threadIdx.x % detail::cuda::warp_size); }

  /// Gives lane k of every warp the `value` of warp k, and the lanes beyond those `spare`.
  template <class T>
  __device__ static T from_each_warp(T value, T spare) {
    __shared__ array<T, warps> values;
    sync();
    if (lane() == 0) values[warp()] = value;
    sync();
    return lane() < warps ? values[lane()] : spare;
  }
};

}  // namespace saccade
