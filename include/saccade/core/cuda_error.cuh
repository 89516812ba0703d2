// Errors of the CUDA runtime, as exceptions.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

namespace saccade {

/// A CUDA call failed. The message says what was being done, and why it failed.
class cuda_error : public std::runtime_error {
 public:
  cuda_error(cudaError_t code, const char* action)
      : std::runtime_error(std::string("saccade: CUDA could not ") + action + ": " + cudaGetErrorString(code)),
        code_(code) {}

  cudaError_t code() const { return code_; }

 private:
  cudaError_t code_;
};

namespace detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void fail(cudaError_t code, const char* action) {
  cudaGetLastError();  // Reported here, so the next call must not report it again.
  throw cuda_error(code, action);
}

inline void check(cudaError_t code, const char* action) {
  if (code != cudaSuccess) fail(code, action);
}

}  // namespace detail
}  // namespace saccade
