// The suite's work on lists of floats. Its peers are the standard library on one thread, and CUB on the GPU.
#pragma once

#include <span>

#include "saccade/primitives.hpp"
#include "support/suite.hpp"

#ifdef __CUDACC__
#include "primitives/against_cub.cuh"
#endif

using floats = std::vector<float>;

inline floats normal_values(int count) {
  floats values(static_cast<std::size_t>(count));
  sc::random_sequence random{1, 0, 0};
  for (float& value : values) value = random.normal_pair().x;
  return values;
}

struct is_positive {
  SACCADE_HOST_DEVICE bool operator()(float value) const { return value > 0; }
};

/// Work on a list of floats, with one check for all who do it.
struct list_job {
  std::string primitive;
  bool (*is_right)(const floats& values, const floats& result);

  workload work() const { return {primitive, "floats", 100'000}; }

  void check(const auto& run, const floats& result) const { run.check(is_right(normal_values(run.size), result)); }

  /// call(values, room) returns the part of the room that is its result.
  void add_standard(auto call) const {
    const auto body = [job = *this, call](const cpu_trial& run) {
      const floats values = normal_values(run.size);
      floats room(values.size());
      std::span<float> result;
      run.time([&] { benchmark::DoNotOptimize((result = call(values, room)).data()); });
      job.check(run, floats(result.begin(), result.end()));
    };
    add_trials(work(), body, "std");
  }
};

inline void add_compactor() {
  const list_job job{"compactor", [](const floats& values, const floats& kept) {
                       floats positive = values;
                       std::erase_if(positive, std::not_fn(is_positive{}));
                       return kept == positive;
                     }};
  add_trials(job.work(), [=](const auto& run) {
    const auto source = as_list(run.backend, normal_values(run.size));
    auto kept = sc::make_list<float>(run.backend, run.size);
    sc::compactor compact{run.backend};
    run.time([&] { compact(source, is_positive{}, kept); }, 6);
    job.check(run, kept.to_host());
  });
  job.add_standard([](const floats& values, floats& kept) {
    return std::span{kept.begin(), std::ranges::copy_if(values, kept.begin(), is_positive{}).out};
  });
#ifdef __CUDACC__
  const auto by_cub = [=](const trial<sc::cuda_backend>& run) {
    job.check(run, time_cub_selection(run, normal_values(run.size), is_positive{}));
  };
  add_trials(job.work(), by_cub, "CUB");
#endif
}

/// The sum of the values' bits, which does not depend on their order.
inline std::uint64_t checksum(const floats& values) {
  std::uint64_t sum = 0;
  for (const float value : values) sum += std::bit_cast<std::uint32_t>(value);
  return sum;
}

inline void add_list_sorter() {
  const list_job job{"list_sorter", [](const floats& values, const floats& sorted) {
                       return std::ranges::is_sorted(sorted) && checksum(sorted) == checksum(values);
                     }};
  add_trials(job.work(), [=](const auto& run) {
    const auto source = as_list(run.backend, normal_values(run.size));
    auto sorted = sc::make_list<float>(run.backend, run.size);
    sc::list_sorter sort{run.backend, run.size};
    run.time([&] { sort(source, sc::own_value{}, sorted); }, 8);
    job.check(run, sorted.to_host());
  });
  job.add_standard([](const floats& values, floats& sorted) {
    std::ranges::sort(sorted = values);
    return std::span{sorted};
  });
}

inline void add_best_k() {
  const list_job job{"best_k", [](const floats& values, const floats& best) {
                       return std::ranges::is_sorted(best, std::greater{}) &&
                              std::ranges::count_if(values, [&](float value) { return value >= best.at(63); }) == 64;
                     }};
  add_trials(job.work(), [=](const auto& run) {
    const auto source = as_list(run.backend, normal_values(run.size));
    auto best = sc::make_list<float>(run.backend, 64);
    sc::best_k choose{run.backend};
    run.time([&] { choose(source, sc::own_value{}, best); }, 4);
    job.check(run, best.to_host());
  });
  job.add_standard([](const floats& values, floats& room) {
    const std::span best{room.data(), 64};
    std::ranges::partial_sort_copy(values, best, std::greater{});
    return best;
  });
}

inline void add_quantile_finder() {
  const list_job job{"quantile_finder", [](const floats& values, const floats& median) {
                       return median.at(0) == sc::quantile({values.begin(), values.end()}, 0.5);
                     }};
  add_trials(job.work(), [=](const auto& run) {
    const auto source = as_list(run.backend, normal_values(run.size));
    auto median = sc::make_result<float>(run.backend);
    sc::quantile_finder find{run.backend, {0.5}};
    run.time([&] { find(source, median); }, 4);
    job.check(run, floats{median.to_host()});
  });
  job.add_standard([](const floats& values, floats& copy) {
    copy = values;
    const auto middle = copy.begin() + std::ssize(copy) / 2;
    std::ranges::nth_element(copy, middle);
    return std::span{middle, 1};
  });
}
