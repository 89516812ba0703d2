// Integers that order as floats do. They make a ranking exact, and the same on both backends.
#pragma once

#include "saccade/core/math.hpp"

namespace saccade {

/// The key, score or height of an entry that is a number itself.
struct own_value {
  template <class T>
  SACCADE_HOST_DEVICE T operator()(T value) const {
    static_assert(std::is_arithmetic_v<T>, "saccade: these entries are not numbers; pass a functor that returns one");
    return value;
  }
};

/// Rises with the value. -0 comes just before +0, and a NaN beyond the infinity of its sign.
SACCADE_HOST_DEVICE inline int ordered_bits(float value) {
  const int bits = detail::bit_cast<int>(value);
  return bits ^ (bits >> 31 & 0x7fffffff);  // A negative float's other bits rise as it falls.
}

SACCADE_HOST_DEVICE inline float from_ordered_bits(int bits) {
  return detail::bit_cast<float>(ordered_bits(detail::bit_cast<float>(bits)));
}

/// A number and an index in one integer. The least key is the best, and among equal numbers it has the lowest index.
struct sort_key {
  static constexpr std::uint64_t none = ~std::uint64_t{0};  ///< Comes after every other key.

  /// The least cost is the best. It must not be negative.
  SACCADE_HOST_DEVICE static std::uint64_t of_cost(float cost, int index) {
    return joined(detail::bit_cast<std::uint32_t>(cost), index);
  }

  /// The highest score is the best. It may have either sign, and NaN gives `none`.
  SACCADE_HOST_DEVICE static std::uint64_t of_score(float score, int index) {
    const std::uint32_t spoiled = std::isnan(score) ? ~0U : 0;  // Without a branch, a loop of these vectorises.
    return joined((static_cast<std::uint32_t>(ordered_bits(score + 0.0F)) ^ 0x7fffffff) | spoiled,
                  index | static_cast<int>(spoiled));
  }

  SACCADE_HOST_DEVICE static int index(std::uint64_t key) { return static_cast<int>(key & 0xffffffff); }

  /// Only of a key from `of_cost`.
  SACCADE_HOST_DEVICE static float cost(std::uint64_t key) {
    return detail::bit_cast<float>(static_cast<std::uint32_t>(key >> 32));
  }

  /// Only of a key from `of_score`.
  SACCADE_HOST_DEVICE static float score(std::uint64_t key) {
    return from_ordered_bits(static_cast<int>(static_cast<std::uint32_t>(key >> 32) ^ 0x7fffffff));
  }

  /// The key of any unsigned number.
  SACCADE_HOST_DEVICE static std::uint64_t joined(std::uint32_t number, int index) {
    return std::uint64_t{number} << 32 | static_cast<std::uint32_t>(index);
  }
};

}  // namespace saccade
