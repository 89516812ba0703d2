// Scalar helpers that work in kernels, where std::min, std::max and <bit> do not.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numbers>

#include "saccade/core/config.hpp"

namespace saccade {

inline constexpr double pi = std::numbers::pi;
/// Points that each turn by this, and whose radii grow as a root, cover a disc evenly.
inline constexpr double golden_angle = 2 * pi / (std::numbers::phi + 1);
inline constexpr double infinity = std::numeric_limits<double>::infinity();
/// Marks a sample or a result that is not there. It is a NaN: test it with `std::isnan`.
inline constexpr double missing = std::numeric_limits<double>::quiet_NaN();

template <class T>
SACCADE_HOST_DEVICE constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
SACCADE_HOST_DEVICE constexpr T max(T a, T b) {
  return a < b ? b : a;
}

template <class T>
SACCADE_HOST_DEVICE constexpr T clamp(T value, T least, T most) {
  return saccade::min(saccade::max(value, least), most);
}

template <class T>
SACCADE_HOST_DEVICE constexpr T abs(T value) {
  return value < 0 ? static_cast<T>(-value) : value;
}

template <class T>
SACCADE_HOST_DEVICE constexpr T square(T value) {
  return value * value;
}

/// The quotient of two positive integers, rounded up.
template <class T>
SACCADE_HOST_DEVICE constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
SACCADE_HOST_DEVICE constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

SACCADE_HOST_DEVICE inline int count_bits(std::uint64_t word) {
#ifdef __CUDA_ARCH__
  return __popcll(word);
#else
  return __builtin_popcountll(word);
#endif
}

/// The position of the lowest set bit. `word` must not be 0.
SACCADE_HOST_DEVICE inline int lowest_bit(std::uint64_t word) {
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(word)) - 1;
#else
  return __builtin_ctzll(word);
#endif
}

/// The position of the highest set bit. `word` must not be 0.
SACCADE_HOST_DEVICE inline int highest_bit(std::uint64_t word) {
#ifdef __CUDA_ARCH__
  return 63 - __clzll(static_cast<long long>(word));
#else
  return 63 - __builtin_clzll(word);
#endif
}

/// A word whose lowest `count` bits are set. Counts outside 0 to 64 saturate.
SACCADE_HOST_DEVICE constexpr std::uint64_t low_bits(int count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << saccade::max(count, 0)) - 1;
}

/// Calls visit(position) for each set bit, from the lowest up.
template <class Visit>
SACCADE_HOST_DEVICE void for_each_bit(std::uint64_t word, Visit visit) {
  for (; word != 0; word &= word - 1) visit(lowest_bit(word));
}

namespace detail {

/// The relative error that a few operations leave.
template <class Real>
inline constexpr Real rounding = 4 * std::numeric_limits<Real>::epsilon();

template <class To, class From>
SACCADE_HOST_DEVICE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof to);
  return to;
}

/// Keeps a CPU's compiler from joining the loads and stores on either side.
SACCADE_HOST_DEVICE inline void keep_scalar() {
#ifndef __CUDA_ARCH__
  asm volatile("" ::: "memory");
#endif
}

/// Asks a CPU to bring a value into its cache.
SACCADE_HOST_DEVICE void prefetch([[maybe_unused]] const auto& value) {
#ifndef __CUDA_ARCH__
  __builtin_prefetch(&value);
#endif
}

/// The same for so many values.
template <class T>
SACCADE_HOST_DEVICE void prefetch(const T* first, int count) {
#ifndef __CUDA_ARCH__
  asm volatile("");  // Or GCC finds that the function has no effect, and drops its calls.
#endif
  for (int k = 0; k < count; k += saccade::max(64 / static_cast<int>(sizeof(T)), 1)) prefetch(first[k]);
}

}  // namespace detail
}  // namespace saccade
