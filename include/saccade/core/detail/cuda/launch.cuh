// The one place that launches kernels.
//
// A frame's work is many short kernels, so the gaps between them matter. From sm_90 on, a kernel is set up while the
// one before it finishes. Every kernel that is launched here must therefore call `await_earlier_kernels()`, before it
// touches memory that the last one may still use.
#pragma once

#include <initializer_list>

#include "saccade/core/backend.hpp"
#include "saccade/core/detail/cuda/device.cuh"

namespace saccade::detail {

/// A program may run on an older driver than the toolkit that built it, and graphs overlap launches only from 12.3 on.
inline bool driver_overlaps_launches() {
  static const bool overlaps = [] {
    int version = 0;
    check(cudaDriverGetVersion(&version), "read the driver's version");
    return version >= 12030;
  }();
  return overlaps;
}

inline namespace SACCADE_DETAIL_TARGET {

// Code for an older GPU cannot wait, and a newer GPU may be given that code. The list starts with the oldest.
#if defined(__CUDA_ARCH_LIST__) && CUDART_VERSION >= 12030
inline constexpr bool launches_overlap = *std::initializer_list<int>{__CUDA_ARCH_LIST__}.begin() >= 900;
#else
inline constexpr bool launches_overlap = false;
#endif

/// Waits until the stream's earlier work is complete and visible.
__device__ inline void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Lets the next kernel begin before this one ends. It still waits for this one in `await_earlier_kernels`.
__device__ inline void let_next_kernel_begin() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// How many blocks of a kernel a multiprocessor holds at once.
int resident_blocks(const auto& backend, auto* kernel, int threads) {
  const device_scope scope{backend.device()};
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, 0), "measure a kernel");
  return blocks > 1 ? blocks : 1;
}

/// Launches a kernel on the backend's stream, and checks the launch. An empty grid launches nothing.
template <class Backend, class... Parameters>
void launch(const Backend& backend, void (*kernel)(Parameters...), grid blocks, grid threads,
            std::type_identity_t<Parameters>... arguments) {
  if (blocks.cells() == 0) return;
  const auto dimensions = [](grid g) {
    return dim3(static_cast<unsigned>(g.x), static_cast<unsigned>(g.y), static_cast<unsigned>(g.z));
  };
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dimensions(blocks),
                                  dimensions(threads),
                                  0,
                                  backend.launch_stream(),
                                  &overlap,
                                  launches_overlap && driver_overlaps_launches() ? 1U : 0U};
  const device_scope scope{backend.device()};
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

}  // namespace SACCADE_DETAIL_TARGET
}  // namespace saccade::detail
