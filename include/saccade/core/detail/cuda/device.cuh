// Which GPU a call goes to, and its memory.
#pragma once

#include <cuda.h>

#include <optional>

#include "saccade/core/cuda_error.cuh"
#include "saccade/core/detail/allocation.hpp"

namespace saccade::detail {

inline int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "find a GPU");
  return device;
}

/// A function of the driver, found through the runtime so that programs need not link the driver's library.
template <class Function>
Function* driver_function(const char* name) {
  void* address = nullptr;
#if CUDART_VERSION >= 12050
  check(cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault, nullptr), "reach the driver");
#else
  check(cudaGetDriverEntryPoint(name, &address, cudaEnableDefault), "reach the driver");
#endif
  if (address == nullptr) fail(cudaErrorSymbolNotFound, "reach the driver");
  return reinterpret_cast<Function*>(address);
}

/// Puts a device's context on top of the thread's own for as long as it lives. Going there and back with cudaSetDevice
/// would make a context on GPU 0 for a thread that has never used it.
class context_scope {
 public:
  explicit context_scope(int device) {
    check(cudaInitDevice(device, 0, 0), "start a device");  // From here on the runtime keeps the context alive.
    CUcontext context = nullptr;
    if (driver().device(&device_, device) != CUDA_SUCCESS || driver().retain(&context, device_) != CUDA_SUCCESS ||
        driver().push(context) != CUDA_SUCCESS) {
      fail(cudaErrorDeviceUninitialized, "select a device");
    }
  }
  context_scope(const context_scope&) = delete;
  context_scope& operator=(const context_scope&) = delete;
  ~context_scope() {
    CUcontext context = nullptr;
    driver().pop(&context);
    driver().release(device_);
  }

 private:
  struct functions {
    decltype(&cuDeviceGet) device = driver_function<decltype(cuDeviceGet)>("cuDeviceGet");
    decltype(&cuDevicePrimaryCtxRetain) retain =
        driver_function<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
    decltype(&cuDevicePrimaryCtxRelease) release =
        driver_function<decltype(cuDevicePrimaryCtxRelease)>("cuDevicePrimaryCtxRelease");
    decltype(&cuCtxPushCurrent) push = driver_function<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent");
    decltype(&cuCtxPopCurrent) pop = driver_function<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent");
  };

  static const functions& driver() {
    static const functions found;
    return found;
  }

  CUdevice device_ = 0;
};

/// Makes a device the thread's current one for as long as it lives.
class device_scope {
 public:
  explicit device_scope(int device) {
    if (has_choice() && device != current_device()) other_.emplace(device);
  }

 private:
  /// With one GPU there is nothing to ask, and each question adds to a call's latency.
  static bool has_choice() {
    static const bool has_several = [] {
      int count = 0;
      return cudaGetDeviceCount(&count) != cudaSuccess || count > 1;
    }();
    return has_several;
  }

  std::optional<context_scope> other_;
};

/// Calls `release` with the device current, in a way that spoils no capture in this thread or another.
void release_on(int device, const auto& release) noexcept {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cudaThreadExchangeStreamCaptureMode(&mode);
  std::optional<device_scope> scope;
  try {
    scope.emplace(device);
  } catch (const cuda_error&) {  // NOLINT(bugprone-empty-catch): the device is lost, or the program is ending.
  }
  release();
  cudaThreadExchangeStreamCaptureMode(&mode);
}

/// Waits for all work on the current device. cudaDeviceSynchronize would spoil every capture that is under way, while
/// freeing memory waits for just the work that runs. So a byte is allocated to be freed: on the host, if a pool has
/// taken all of the device's.
inline void await_device() {
  void* byte = nullptr;
  if (cudaMalloc(&byte, 1) == cudaSuccess) {
    cudaFree(byte);
  } else {
    cudaGetLastError();
    if (cudaMallocHost(&byte, 1) == cudaSuccess) cudaFreeHost(byte);
  }
}

/// Memory for the current device: from the user's resource if there is one, and otherwise from a pair of CUDA's
/// functions. Any stream may have used it, so its release waits for the whole device, as CUDA's own does.
inline allocation allocate_for_device(std::pmr::memory_resource* resource, cudaError_t (*allocate)(void**, std::size_t),
                                      cudaError_t (*release)(void*), std::size_t bytes) {
  const int device = current_device();
  if (resource == nullptr) {
    void* address = nullptr;
    check(allocate(&address, bytes), "allocate memory");
    return {address, [device, release](void* block) { release_on(device, [&] { release(block); }); }};
  }
  return allocate_from<256>(*resource, bytes, [device](const auto& give_back) {
    release_on(device, [&] {
      await_device();
      give_back();
    });
  });
}

}  // namespace saccade::detail
