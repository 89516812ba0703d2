// Both backends, as far as this file's compiler can build them, and the choice between them at run time.
#pragma once

#include <utility>

#include "saccade/core/cpu_backend.hpp"
#ifdef __CUDACC__
#include "saccade/core/cuda_backend.cuh"
#endif

namespace saccade {
inline namespace SACCADE_DETAIL_TARGET {

#if !defined(__CUDACC__) && __has_attribute(unavailable)
class __attribute__((unavailable("saccade: it exists only in files that nvcc compiles"))) cuda_backend;
#endif

/// Calls `work` with the CUDA backend if nvcc compiled this file and a GPU answers, and otherwise with the CPU's.
/// Call it from a source file: in an inline function that both `.cpp` and `.cu` files include, link order would choose.
template <class Work>
decltype(auto) with_best_backend(Work&& work) {
#ifdef __CUDACC__
  if (cuda_backend::available()) return std::forward<Work>(work)(cuda_backend{});
#endif
  return std::forward<Work>(work)(cpu_backend{});
}

}  // namespace SACCADE_DETAIL_TARGET
}  // namespace saccade
