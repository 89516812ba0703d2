// Relaxed atomic operations on integers, for functors that both backends run.
#pragma once

#include <cstdint>
#include <type_traits>

#include "saccade/core/config.hpp"

namespace saccade::detail {

#ifdef __CUDA_ARCH__
// CUDA's overloads name `unsigned long long`, which std::uint64_t is not.
template <class T>
using native_atomic = std::conditional_t<sizeof(T) == 8, unsigned long long, T>;
#endif

template <class T>
SACCADE_HOST_DEVICE T atomic_load(const T& target) {
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile T*>(&target);
#else
  return __atomic_load_n(&target, __ATOMIC_RELAXED);
#endif
}

template <class T>
SACCADE_HOST_DEVICE void atomic_store(T& target, T value) {
#ifdef __CUDA_ARCH__
  *static_cast<volatile T*>(&target) = value;
#else
  __atomic_store_n(&target, value, __ATOMIC_RELAXED);
#endif
}

/// Stores `value` if the target holds `expected`. Returns what it held.
template <class T>
SACCADE_HOST_DEVICE T atomic_compare_and_swap(T& target, T expected, T value) {
#ifdef __CUDA_ARCH__
  return atomicCAS(reinterpret_cast<native_atomic<T>*>(&target), expected, value);
#else
  __atomic_compare_exchange_n(&target, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
#endif
}

/// Returns what the target held.
template <class T>
SACCADE_HOST_DEVICE T atomic_add(T& target, T value) {
#ifdef __CUDA_ARCH__
  return atomicAdd(reinterpret_cast<native_atomic<T>*>(&target), value);
#else
  return __atomic_fetch_add(&target, value, __ATOMIC_RELAXED);
#endif
}

template <class T>
SACCADE_HOST_DEVICE void atomic_min(T& target, T value) {
#ifdef __CUDA_ARCH__
  atomicMin(reinterpret_cast<native_atomic<T>*>(&target), value);
#else
  for (T seen = atomic_load(target); value < seen;) seen = atomic_compare_and_swap(target, seen, value);
#endif
}

template <class T>
SACCADE_HOST_DEVICE void atomic_max(T& target, T value) {
#ifdef __CUDA_ARCH__
  atomicMax(reinterpret_cast<native_atomic<T>*>(&target), value);
#else
  for (T seen = atomic_load(target); value > seen;) seen = atomic_compare_and_swap(target, seen, value);
#endif
}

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

}  // namespace saccade::detail
