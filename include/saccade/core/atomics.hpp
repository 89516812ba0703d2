// Atomic operations for tasks that both backends run, on memory of any kind that several threads write.
//
// They are relaxed: they order nothing but themselves, so read what they made in a later task, or after a team's
// `sync`. They take integers alone, because a sum of floats would depend on the threads' order. Scale such a sum to
// fixed point.
#pragma once

#include <atomic>
#include <concepts>
#include <cstdint>
#include <type_traits>

#ifdef __CUDACC__
#include <cuda/atomic>
#endif

#include "saccade/core/config.hpp"

namespace saccade {

/// An integer of 32 or 64 bits.
template <class T>
concept atomic_integer = std::integral<T> && (sizeof(T) == 4 || sizeof(T) == 8);

#ifdef __CUDA_ARCH__
#define SACCADE_DETAIL_ATOMIC(target) ::cuda::atomic_ref<T, ::cuda::thread_scope_device>(target)
#define SACCADE_DETAIL_RELAXED ::cuda::memory_order_relaxed
#else
#define SACCADE_DETAIL_ATOMIC(target) std::atomic_ref<T>(target)
#define SACCADE_DETAIL_RELAXED std::memory_order_relaxed
#endif

template <atomic_integer T>
SACCADE_HOST_DEVICE T atomic_load(const T& target) {
  return SACCADE_DETAIL_ATOMIC(const_cast<T&>(target)).load(SACCADE_DETAIL_RELAXED);
}

template <atomic_integer T>
SACCADE_HOST_DEVICE void atomic_store(T& target, std::type_identity_t<T> value) {
  SACCADE_DETAIL_ATOMIC(target).store(value, SACCADE_DETAIL_RELAXED);
}

/// Stores `value` if the target holds `expected`. Returns what it held.
template <atomic_integer T>
SACCADE_HOST_DEVICE T atomic_compare_and_swap(T& target, std::type_identity_t<T> expected,
                                              std::type_identity_t<T> value) {
  SACCADE_DETAIL_ATOMIC(target).compare_exchange_strong(expected, value, SACCADE_DETAIL_RELAXED);
  return expected;
}

/// Returns what the target held.
template <atomic_integer T>
SACCADE_HOST_DEVICE T atomic_add(T& target, std::type_identity_t<T> value) {
  return SACCADE_DETAIL_ATOMIC(target).fetch_add(value, SACCADE_DETAIL_RELAXED);
}

/// Lowers the target to `value`, unless it is less already.
template <atomic_integer T>
SACCADE_HOST_DEVICE void atomic_min(T& target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  SACCADE_DETAIL_ATOMIC(target).fetch_min(value, SACCADE_DETAIL_RELAXED);
#else
  for (T seen = saccade::atomic_load(target); value < seen;) seen = atomic_compare_and_swap(target, seen, value);
#endif
}

/// Raises the target to `value`, unless it is greater already.
template <atomic_integer T>
SACCADE_HOST_DEVICE void atomic_max(T& target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  SACCADE_DETAIL_ATOMIC(target).fetch_max(value, SACCADE_DETAIL_RELAXED);
#else
  for (T seen = saccade::atomic_load(target); value > seen;) seen = atomic_compare_and_swap(target, seen, value);
#endif
}

#undef SACCADE_DETAIL_ATOMIC
#undef SACCADE_DETAIL_RELAXED

namespace detail {

/// Updates that are atomic unless a single CPU thread makes them all, for which they would be slow.
struct updater {
  bool is_alone;

  template <class T>
  SACCADE_HOST_DEVICE T add(T& target, T value) const {
#ifndef __CUDA_ARCH__
    if (is_alone) return (target += value) - value;
#endif
    return atomic_add(target, value);
  }

  template <class T>
  SACCADE_HOST_DEVICE void raise(T& target, T value) const {
#ifndef __CUDA_ARCH__
    if (is_alone) return static_cast<void>(target = target < value ? value : target);
#endif
    atomic_max(target, value);
  }
};

}  // namespace detail
}  // namespace saccade
