// What the library writes by hand although CUB has it, timed beside CUB. A team's operation is repeated in one block,
// each time on the result of the last, since the library's teams wait for their results.
#pragma once

#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cuda/atomic>
#include <numeric>

#include "saccade/fit.hpp"
#include "saccade/primitives.hpp"
#include "support/suite.hpp"

std::vector<float> time_cub_selection(const trial<sc::cuda_backend>& run, const std::vector<float>& values,
                                      auto is_kept) {
  const auto source = sc::upload(run.backend, values);
  auto kept = sc::make_buffer<float>(run.backend, run.size);
  auto count = sc::make_result<int>(run.backend);
  std::size_t bytes = 0;
  const auto select = [&](void* scratch) {
    return cub::DeviceSelect::If(scratch, bytes, source.data(), kept.data(), count.data(), run.size, is_kept,
                                 run.backend.launch_stream());
  };
  run.check(select(nullptr) == cudaSuccess);
  auto scratch = sc::make_buffer<std::byte>(run.backend, static_cast<std::int64_t>(bytes));
  run.time([&] { select(scratch.data()); }, 6);
  return kept.to_host(0, count.to_host());
}

/// CUB gives only the first thread the sum, so the others fetch it.
template <int Size, class T>
__device__ T cub_sum(const T& value) {
  using reduction = cub::BlockReduce<T, Size>;
  __shared__ typename reduction::TempStorage storage;
  __shared__ cub::Uninitialized<T> shared;
  const T total = reduction(storage).Reduce(value, [](const T& a, const T& b) { return a + b; });
  if (threadIdx.x == 0) shared.Alias() = total;
  __syncthreads();
  return shared.Alias();
}

template <int Size, bool ByCub>
struct sum_ints {
  __device__ static int step(int seed) {
    if constexpr (ByCub)
      return cub_sum<Size>(seed & 7);
    else
      return sc::team_sum(sc::block_team<Size>{}, seed & 7);
  }
};

template <int Size, bool ByCub>
struct sum_equations {
  __device__ static int step(int seed) {
    const auto x = static_cast<float>(seed & 7);
    auto sums = sc::normal_equations<float, 3>::of(sc::array<float, 3>{{1, x, x + 1}}, x + 2);
    if constexpr (ByCub)
      sums = cub_sum<Size>(sums);
    else
      sums = sc::team_sum(sc::block_team<Size>{}, sums);
    int all = 0;
    for (const float sum : sums.sums) all += static_cast<int>(sum);
    return all;
  }
};

template <int Size, bool ByCub>
struct scan_ints {
  __device__ static int step(int seed) {
    sc::scan_result<int> sums{};
    if constexpr (ByCub) {
      using scan = cub::BlockScan<int, Size, cub::BLOCK_SCAN_WARP_SCANS>;
      __shared__ typename scan::TempStorage storage;
      __syncthreads();
      scan(storage).ExclusiveSum(seed & 7, sums.before, sums.total);
    } else {
      sums = sc::block_team<Size>::scan(seed & 7);
    }
    return sums.before + sums.total;
  }
};

/// The least of `Count` keys, by sorting them or by choosing the best `Wanted`. CUB's sort is built for the 1,024 that
/// the library's callers must be ready for.
template <int Count, int Wanted>
struct of_keys {
  template <int Size, bool ByCub>
  struct rank {
    __device__ static int step(int seed) {
      const sc::block_team<Size> team;
      const auto key_at = [&](int k) {
        return sc::sort_key::joined(static_cast<unsigned>(k + (seed & 1024)) * 0x9e3779b1, k);
      };
      __shared__ sc::array<std::uint64_t, 1024> keys;
      team.sync();
      if constexpr (ByCub) {
        constexpr int each = 1024 / Size;
        using sort = cub::BlockMergeSort<std::uint64_t, Size, each>;
        __shared__ typename sort::TempStorage storage;
        std::uint64_t own[each];
        for (int k = 0; k < each; ++k)
          own[k] = team.rank() * each + k < Count ? key_at(team.rank() * each + k) : sc::sort_key::none;
        sort(storage).Sort(own, [](std::uint64_t a, std::uint64_t b) { return a < b; });
        for (int k = 0; k < each; ++k) keys[team.rank() * each + k] = own[k];
        team.sync();
      } else if constexpr (Wanted < Count) {
        __shared__ sc::best_keys<Wanted> best;
        best.choose(team, Count, key_at, Wanted);
        return sc::sort_key::index(best[1]);
      } else {
        for (const int k : team.share(Count)) keys[k] = key_at(k);
        sc::team_sort(team, keys.begin(), Count);
      }
      return sc::sort_key::index(keys[1]);
    }
  };
};

inline constexpr int repeats = 1000;

template <class Operation, int Size>
struct repeat_operation {
  static constexpr int team_size = Size;
  int* answer;

  __device__ void operator()(const auto& team, int /*index*/) const {
    int value = *answer;
    for (int k = 0; k < repeats; ++k) value = Operation::step((value & 1023) ^ team.rank());
    if (team.leads()) answer[1] = value;
  }
};

template <class Operation, int Size>
void enqueue_repeats(const sc::cuda_backend& gpu, sc::buffer<int, sc::cuda_backend>& answer) {
  gpu.for_each_team(1, repeat_operation<Operation, Size>{answer.data()});
}

/// The microseconds that these report for a thousand operations are the nanoseconds of one. saccade's answer and CUB's
/// are each the other's check.
template <template <int, bool> class Operation, int... Sizes>
void add_team_operation(const std::string& name) {
  const auto add = [&]<int Size, bool ByCub>() {
    add_benchmark("team/" + name + "/" + std::to_string(Size) + (ByCub ? "/CUB" : "/saccade"),
                  [](benchmark::State& state) {
                    const sc::cuda_backend gpu;
                    auto own = sc::make_buffer<int>(gpu, 2);
                    auto other = sc::make_buffer<int>(gpu, 2);
                    time_throughput(state, gpu, [&] { enqueue_repeats<Operation<Size, ByCub>, Size>(gpu, own); }, 5);
                    enqueue_repeats<Operation<Size, !ByCub>, Size>(gpu, other);
                    check_result(state, own.to_host() == other.to_host());
                  });
  };
  ((add.template operator()<Sizes, false>(), add.template operator()<Sizes, true>()), ...);
}

/// Each thread adds to 32 scattered cells of a million, as a Hough transform does.
template <bool ByReference>
struct scatter_votes {
  int* cells;

  __device__ void operator()(int x, int /*y*/, int /*z*/) const {
    for (unsigned k = 0; k < 32; ++k) {
      int& cell = cells[(32 * static_cast<unsigned>(x) + k) * 0x9e3779b1 >> 12];
      if constexpr (ByReference)
        cuda::atomic_ref<int, cuda::thread_scope_device>{cell}.fetch_add(1, cuda::memory_order_relaxed);
      else
        sc::atomic_add(cell, 1);
    }
  }
};

template <bool ByReference>
void add_atomics(const std::string& who) {
  add_benchmark("atomic_add/" + who, [](benchmark::State& state) {
    const sc::cuda_backend gpu;
    auto cells = sc::make_buffer<int>(gpu, 1 << 20);
    std::int64_t calls = 0;
    time_throughput(state, gpu, [&] {
      gpu.for_each({1 << 15}, scatter_votes<ByReference>{cells.data()});
      ++calls;
    });
    const std::vector<int> votes = cells.to_host();
    check_result(state, std::accumulate(votes.begin(), votes.end(), std::int64_t{0}) == calls << 20);
  });
}

inline void add_comparisons_with_cub() {
  add_atomics<false>("saccade");
  add_atomics<true>("atomic_ref");
  add_team_operation<sum_ints, 64, 256, 1024>("sum_of_ints");
  add_team_operation<sum_equations, 64, 256, 1024>("sum_of_9_floats");
  add_team_operation<scan_ints, 512, 1024>("scan_of_ints");
  add_team_operation<of_keys<100, 100>::rank, 512>("sort_100");
  add_team_operation<of_keys<256, 256>::rank, 512>("sort_256");
  add_team_operation<of_keys<1024, 1024>::rank, 512>("sort_1024");
  add_team_operation<of_keys<200, 64>::rank, 512>("best_64_of_200");
  add_team_operation<of_keys<1024, 64>::rank, 512>("best_64_of_1024");
  add_team_operation<of_keys<1024, 7>::rank, 128>("best_7_of_1024");
}
