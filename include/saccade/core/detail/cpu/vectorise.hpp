// Runs plain loops with the widest vector instructions that the processor has, whatever flags built the program.
#pragma once

#include <type_traits>

#include "saccade/core/config.hpp"

// Contraction is off so that floats round alike with every instruction set. The next three options keep a functor's
// `?:` a selection: otherwise GCC moves loads into branches, and the loop stays scalar. The last keeps short loops
// that copy or clear from becoming string instructions, which are slow to start.
#if defined(__SANITIZE_ADDRESS__)  // Checked loops do not vectorise, so one copy of them will do.
#define SACCADE_DETAIL_VECTORISED __attribute__((noinline, optimize("fp-contract=off")))
#define SACCADE_INDEPENDENT_ITERATIONS
#elif defined(__clang__)
#define SACCADE_DETAIL_VECTORISED __attribute__((flatten, noinline))
#define SACCADE_INDEPENDENT_ITERATIONS
#else
#define SACCADE_DETAIL_VECTORISED                                                                         \
  __attribute__((flatten, noinline,                                                                       \
                 optimize("tree-vectorize", "vect-cost-model=dynamic", "fp-contract=off", "no-tree-sink", \
                          "no-thread-jumps", "no-trapping-math", "no-tree-loop-distribute-patterns")))
#define SACCADE_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

// An x86 processor without AVX2 is rare, and optimising a third copy for it would make every program slow to compile.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#define SACCADE_DETAIL_BASELINE __attribute__((flatten, noinline, optimize("O1", "fp-contract=off")))
#else
#define SACCADE_DETAIL_BASELINE SACCADE_DETAIL_VECTORISED
#endif

#ifdef __clang__  // It would use fused instructions unasked.
#define SACCADE_DETAIL_AVX2 "avx2,bmi,bmi2,popcnt"
#else
#define SACCADE_DETAIL_AVX2 "avx2,fma,bmi,bmi2,popcnt"
#endif

namespace saccade::detail {

// Each of these inlines the whole of `work`, and so compiles it anew for one instruction set.
template <class Work>
SACCADE_DETAIL_BASELINE void run_baseline(const Work& work) {
  work();
}

#ifdef __x86_64__
template <class Work>
SACCADE_DETAIL_VECTORISED __attribute__((target(SACCADE_DETAIL_AVX2))) void run_avx2(const Work& work) {
  work();
}

template <class Work>
SACCADE_DETAIL_VECTORISED __attribute__((target("avx512f,avx512bw,avx512vl,avx512dq,fma,bmi,bmi2,popcnt"))) void
run_avx512(const Work& work) {
  work();
}

/// Clang cannot turn contraction off for a function that inlines others, and AVX-512 always has fused instructions.
/// So under Clang this tries whether the program's flags have turned it off.
inline bool avx512_rounds_alike() {
#ifdef __clang__
  static const bool alike = [] {
    volatile float factor = 1 + 0x1p-13F;
    float rest = 0;
    run_avx512([&] { rest = factor * factor - (1 + 0x1p-12F); });
    return rest == 0;
  }();
  return alike;
#else
  return true;
#endif
}
#endif

/// A task that waits mostly for memory says so with a member `waits_for_memory`, and is not compiled for AVX-512.
template <class Task>
inline constexpr instruction_set useful_for =
    requires { Task::waits_for_memory; } ? instruction_set::avx2 : instruction_set::avx512;

/// The widest of these that the processor has.
inline instruction_set available([[maybe_unused]] instruction_set widest) {
#ifdef __x86_64__
  if (widest >= instruction_set::avx512 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
      avx512_rounds_alike()) {
    return instruction_set::avx512;
  }
  if (widest >= instruction_set::avx2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    return instruction_set::avx2;
#endif
  return instruction_set::baseline;
}

/// Nothing wider than `Useful` is compiled.
template <instruction_set Useful = instruction_set::avx512, class Work>
void run_vectorised([[maybe_unused]] instruction_set widest, const Work& work) {
#ifdef __x86_64__
  const instruction_set chosen = available(widest < Useful ? widest : Useful);
  if constexpr (Useful == instruction_set::avx512) {
    if (chosen == instruction_set::avx512) return run_avx512(work);
  }
  if (chosen == instruction_set::avx2) return run_avx2(work);
#endif
  run_baseline(work);
}

/// The same for work that names its vectors. It is given their bytes, as an integral constant.
void run_with_vectors([[maybe_unused]] instruction_set widest, const auto& work) {
#ifdef __x86_64__
  if (available(widest) == instruction_set::avx512) return run_avx512([&] { work(std::integral_constant<int, 64>{}); });
  if (available(widest) == instruction_set::avx2) return run_avx2([&] { work(std::integral_constant<int, 32>{}); });
#endif
  run_baseline([&] { work(std::integral_constant<int, 16>{}); });
}

}  // namespace saccade::detail
