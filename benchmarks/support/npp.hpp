// What every call of NPP needs.
#pragma once

#ifdef SACCADE_HAS_NPP

#include <nppdefs.h>

#include "support/suite.hpp"

using gpu_trial = trial<sc::cuda_backend>;

inline NppiSize npp_size(sc::extent size) { return {size.width, size.height}; }

inline void require_npp(NppStatus status) {
  if (status != NPP_SUCCESS) throw std::runtime_error("NPP failed with status " + std::to_string(status));
}

inline NppStreamContext npp_context(const sc::cuda_backend& gpu) {
  cudaDeviceProp device{};
  if (cudaGetDeviceProperties(&device, gpu.device()) != cudaSuccess)
    throw std::runtime_error("the GPU does not answer");
  return {gpu.stream(),
          gpu.device(),
          device.multiProcessorCount,
          device.maxThreadsPerMultiProcessor,
          device.maxThreadsPerBlock,
          device.sharedMemPerBlock,
          device.major,
          device.minor};
}
#endif
