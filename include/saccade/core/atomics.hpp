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
namespace detail {

/// For CUDA's own functions, whose 64-bit types are not those of <cstdint>. They do the updates, because through
/// `cuda::atomic_ref` a thread waits for an old value that it does not need. docs/performance.md has the measurement.
template <class T>
__device__ auto* native(T& target) {
  using wide = std::conditional_t<std::is_signed_v<T>, long long, unsigned long long>;
  return reinterpret_cast<std::conditional_t<sizeof(T) == 8, wide, T>*>(&target);
}

/// Their sums and swaps of 64 bits are only unsigned.
template <class T>
__device__ auto* native_bits(T& target) {
  return reinterpret_cast<std::conditional_t<sizeof(T) == 8, unsigned long long, T>*>(&target);
}

}  // namespace detail
#endif

template <atomic_integer T>
SACCADE_HOST_DEVICE T atomic_load(const T& target) {
#ifdef __CUDA_ARCH__
  return cuda::atomic_ref<T, cuda::thread_scope_device>{const_cast<T&>(target)}.load(cuda::memory_order_relaxed);
#else
  return std::atomic_ref{const_cast<T&>(target)}.load(std::memory_order_relaxed);
#endif
}

template <atomic_integer T>
SACCADE_HOST_DEVICE void atomic_store(T& target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  cuda::atomic_ref<T, cuda::thread_scope_device>{target}.store(value, cuda::memory_order_relaxed);
#else
  std::atomic_ref{target}.store(value, std::memory_order_relaxed);
#endif
}

/// Stores `value` if the target holds `expected`. Returns what it held.
template <atomic_integer T>
SACCADE_HOST_DEVICE T atomic_compare_and_swap(T& target, std::type_identity_t<T> expected,
                                              std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return static_cast<T>(atomicCAS(detail::native_bits(target), expected, value));
#else
  std::atomic_ref{target}.compare_exchange_strong(expected, value, std::memory_order_relaxed);
  return expected;
#endif
}

/// Stores `value`, and returns what the target held.
template <atomic_integer T>
SACCADE_HOST_DEVICE T atomic_exchange(T& target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return static_cast<T>(atomicExch(detail::native_bits(target), value));
#else
  return std::atomic_ref{target}.exchange(value, std::memory_order_relaxed);
#endif
}

/// Returns what the target held.
template <atomic_integer T>
SACCADE_HOST_DEVICE T atomic_add(T& target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return static_cast<T>(atomicAdd(detail::native_bits(target), value));
#else
  return std::atomic_ref{target}.fetch_add(value, std::memory_order_relaxed);
#endif
}

/// Sets these bits of the target.
template <atomic_integer T>
SACCADE_HOST_DEVICE void atomic_or(T& target, std::type_identity_t<T> bits) {
#ifdef __CUDA_ARCH__
  atomicOr(detail::native_bits(target), bits);
#else
  std::atomic_ref{target}.fetch_or(bits, std::memory_order_relaxed);
#endif
}

namespace detail {

/// Stores `value` if is_due(what the target holds), and returns what it held.
template <class T>
T replace_if(T& target, T value, const auto& is_due) {
  T seen = atomic_load(target);
  while (is_due(seen) && !std::atomic_ref{target}.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
  }
  return seen;
}

}  // namespace detail

/// Lowers the target to `value`, unless it is less already. Returns what it was before.
template <atomic_integer T>
SACCADE_HOST_DEVICE T atomic_min(T& target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return static_cast<T>(atomicMin(detail::native(target), value));
#else
  return detail::replace_if(target, value, [&](T seen) { return value < seen; });
#endif
}

/// Raises the target to `value`, unless it is greater already. Returns what it was before.
template <atomic_integer T>
SACCADE_HOST_DEVICE T atomic_max(T& target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return static_cast<T>(atomicMax(detail::native(target), value));
#else
  return detail::replace_if(target, value, [&](T seen) { return value > seen; });
#endif
}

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

  template <class T>
  SACCADE_HOST_DEVICE void set_bits(T& target, T bits) const {
#ifndef __CUDA_ARCH__
    if (is_alone) return static_cast<void>(target |= bits);
#endif
    atomic_or(target, bits);
  }

  template <class T>
  SACCADE_HOST_DEVICE void lower(T& target, T value) const {
#ifndef __CUDA_ARCH__
    if (is_alone) return static_cast<void>(target = value < target ? value : target);
#endif
    atomic_min(target, value);
  }
};

}  // namespace detail
}  // namespace saccade
