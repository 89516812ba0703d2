// Calls to users' functors from code that both backends run.
#pragma once

#include <utility>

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

/// The functor's `in_floats()`, if it has one, or else the functor.
template <class Functor>
SACCADE_HOST_DEVICE auto in_floats(const Functor& functor) {
  if constexpr (requires { functor.in_floats(); }) {
    return functor.in_floats();
  } else {
    return functor;
  }
}

template <class Functor>
using floats_of = decltype(in_floats(std::declval<Functor>()));

/// The form in which a stage or a mapping runs on one image of a batch.
template <class Functor>
SACCADE_HOST_DEVICE auto ready_for(const Functor& functor, int image) {
  if constexpr (requires { functor.for_image(image); }) {
    return functor.for_image(image);
  } else {
    return functor;
  }
}

}  // namespace saccade::detail
