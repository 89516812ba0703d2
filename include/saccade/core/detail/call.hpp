// Calls to users' functors from code that both backends run.
#pragma once

#include "saccade/core/config.hpp"

namespace saccade::detail {

#ifdef __CUDACC__
// An error in here: mark the functor's operator() SACCADE_HOST_DEVICE.
template <class Functor, class... Arguments>
__device__ void probe_call(const Functor& functor, Arguments&... arguments) {
  functor(arguments...);
}
#endif

/// Through this, a functor that the GPU cannot call is a compile error, and not an empty kernel.
template <class Functor, class... Arguments>
SACCADE_HOST_DEVICE auto call(const Functor& functor, Arguments&&... arguments) {
#ifdef __CUDA_ARCH__
  if (false) probe_call(functor, arguments...);  // NOLINT(readability-simplify-boolean-expr)
#endif
  return functor(arguments...);
}

}  // namespace saccade::detail
