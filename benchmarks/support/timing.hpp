// What the benchmarks share.
#pragma once

#include <benchmark/benchmark.h>

#include <chrono>
#include <cstdlib>
#include <functional>
#include <string>

#include "saccade/core.hpp"

namespace sc = saccade;

template <class Backend>
constexpr bool on_cpu = std::same_as<Backend, sc::cpu_backend>;

/// Registers a benchmark that reports its own time, in microseconds. If it throws, the others still run.
inline auto* add_benchmark(const std::string& name, const std::function<void(benchmark::State&)>& body) {
  const auto guarded = [body](benchmark::State& state) {
    try {
      body(state);
    } catch (const std::exception& error) {
      state.SkipWithError(error.what());
    }
  };
  return benchmark::RegisterBenchmark(name.c_str(), guarded)->UseManualTime()->Unit(benchmark::kMicrosecond);
}

inline void check_result(benchmark::State& state, bool is_right) {
  if (!is_right) state.SkipWithError("the result is wrong");
}

/// Reports the share of a result that is right, as a counter or, if it is less than `least`, as an error.
inline void check_share(benchmark::State& state, const std::string& name, double share, double least) {
  state.counters[name] = share;
  if (!(share >= least)) state.SkipWithError(("the result is wrong: " + name + " is " + sc::describe(share)).c_str());
}

inline void report_rate(benchmark::State& state, const char* unit, double each_call) {
  state.counters[unit] = {each_call, benchmark::Counter::kIsIterationInvariantRate};
}

double seconds_for(auto work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Times calls of `work` that are queued back to back.
template <class Backend>
void time_throughput(benchmark::State& state, const Backend& backend, auto&& work, int gpu_calls = 100) {
  const int calls = std::same_as<Backend, sc::cpu_backend> ? 1 : gpu_calls;
  work();
  backend.synchronize();
  while (state.KeepRunningBatch(calls)) {
    state.SetIterationTime(seconds_for([&] {
      for (int call = 0; call < calls; ++call) work();
      backend.synchronize();
    }));
  }
  state.SetLabel(backend.name());
}

/// Calls add(name, backend) for one CPU thread, all of them, and the GPU if there is one.
void for_each_backend(auto add) {
  add("cpu_1_thread", sc::cpu_backend{.threads = 1});
  add("cpu", sc::cpu_backend{});
#ifdef __CUDACC__
  if (sc::cuda_backend::available()) add("cuda", sc::cuda_backend{});
#endif
}

/// Calls `add_benchmarks` and runs what it has registered.
inline int run_benchmarks(int argc, char** argv, void (*add_benchmarks)()) {
  benchmark::Initialize(&argc, argv);
  benchmark::AddCustomContext("real_data", std::getenv("SACCADE_DATA_DIR") != nullptr ? "yes" : "no");
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  add_benchmarks();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::ClearRegisteredBenchmarks();  // They hold streams, which must go before CUDA does.
  return 0;
}
