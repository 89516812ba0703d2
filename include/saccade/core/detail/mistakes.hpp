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
