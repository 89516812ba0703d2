// Which GPU a call goes to, and its memory.
#pragma once

#include "saccade/core/allocation.hpp"
#include "saccade/core/cuda/errors.cuh"

namespace saccade::detail {

inline int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "find a GPU");
  return device;
}

/// Makes a device the thread's current one for as long as it lives.
class device_scope {
 public:
  explicit device_scope(int device) : own_(device), earlier_(current_device()) {
    if (own_ != earlier_) check(cudaSetDevice(own_), "select a device");
  }
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;
  ~device_scope() {
    if (own_ != earlier_) cudaSetDevice(earlier_);
  }

 private:
  int own_;
  int earlier_;
};

/// Memory for the current device: from the user's resource if there is one, and otherwise from a pair of CUDA's
/// functions. Any stream may have used it, so its release waits for the whole device, as CUDA's own does.
inline allocation allocate_for_device(std::pmr::memory_resource* resource, cudaError_t (*allocate)(void**, std::size_t),
                                      cudaError_t (*release)(void*), std::size_t bytes) {
  if (resource == nullptr) {
    void* address = nullptr;
    check(allocate(&address, bytes), "allocate memory");
    return {address, release};
  }
  return allocate_from<256>(*resource, bytes, [device = current_device()]() noexcept {
    int earlier = device;
    cudaGetDevice(&earlier);
    cudaSetDevice(device);
    cudaDeviceSynchronize();
    cudaSetDevice(earlier);
  });
}

}  // namespace saccade::detail
