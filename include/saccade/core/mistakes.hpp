// Compile errors whose first line says what is wrong. Left to itself, a compiler says only that no overload matches.
#pragma once

#include <type_traits>

#include "saccade/core/config.hpp"

/// Defines `detail::name<T>`, whose use is an error with this message. A concept for a user's functor ends in
/// `|| detail::name<T>::value`, so it constrains parameters, and is not for choosing between overloads.
#define SACCADE_DETAIL_MISTAKE(name, message)                  \
  namespace detail {                                           \
  template <class Culprit>                                     \
  struct name : std::false_type {                              \
    static_assert(sizeof(Culprit*) == 0, "saccade: " message); \
  };                                                           \
  }

namespace saccade {

SACCADE_DETAIL_MISTAKE(host_memory_on_gpu,
                       "host memory was given where GPU memory is needed; copy it there, as upload does")
SACCADE_DETAIL_MISTAKE(gpu_memory_on_host,
                       "GPU memory was given where host memory is needed; copy it back, as to_host does")

}  // namespace saccade
