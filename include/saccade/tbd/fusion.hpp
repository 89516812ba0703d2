// Fusion turns a cell's values at all velocities into one, as they are computed, so that they need not be stored.
#pragma once

#include <concepts>

#include "saccade/core/detail/mistakes.hpp"
#include "saccade/core/vector.hpp"

namespace saccade {

SACCADE_DETAIL_MISTAKE(not_a_fusion,
                       "a fusion must be trivially copyable, and have a value_type of at most 24 bytes, which its "
                       "const members none(), single(snr, index) and merge(a, b) return")

/// A fusion has a `value_type` of at most 24 bytes, and three functions that give one: `none()` for no velocity,
/// `single(snr, index)` for the velocity or path with that index, and `merge(a, b)`. Values are merged in a fixed but
/// unspecified order and grouping.
template <class Fusion>
concept fusion = (std::is_trivially_copyable_v<Fusion> && std::is_trivially_copyable_v<typename Fusion::value_type> &&
                  sizeof(typename Fusion::value_type) <= 24 &&
                  requires(const Fusion& rule, typename Fusion::value_type value) {
                    { rule.none() } -> std::same_as<typename Fusion::value_type>;
                    { rule.single(0.0F, 0) } -> std::same_as<typename Fusion::value_type>;
                    { rule.merge(value, value) } -> std::same_as<typename Fusion::value_type>;
                  }) ||
                 detail::not_a_fusion<Fusion>::value;

/// The paper's fusion: the sum over all velocities.
struct sum_fusion {
  using value_type = float;

  SACCADE_HOST_DEVICE static float none() { return 0; }
  SACCADE_HOST_DEVICE static float single(float snr, int /*index*/) { return snr; }
  SACCADE_HOST_DEVICE static float merge(float a, float b) { return a + b; }
};

/// A cell's highest SNR, and the index of the velocity or path that gave it.
struct alignas(8) best_velocity {
  float snr;
  int index;
  using planes = saccade::planes<&best_velocity::snr, &best_velocity::index>;
};

/// The maximum with its velocity. The lowest index wins a tie.
struct maximum_fusion {
  using value_type = best_velocity;
  int first_index = 0;  ///< What a search of a shard of the velocities calls its first.

  SACCADE_HOST_DEVICE static best_velocity none() { return {-static_cast<float>(infinity), -1}; }
  SACCADE_HOST_DEVICE best_velocity single(float snr, int index) const { return {snr, first_index + index}; }
  SACCADE_HOST_DEVICE static best_velocity merge(best_velocity a, best_velocity b) {
    // NOLINTNEXTLINE(readability-implicit-bool-conversion): a branch would keep the loop from vectorising
    const bool second = (b.snr > a.snr) | ((b.snr == a.snr) & (b.index < a.index));
    return {second ? b.snr : a.snr, second ? b.index : a.index};
  }
};

}  // namespace saccade
