// Random numbers keyed by (seed, step, index): the same on every backend, whichever thread draws them.
#pragma once

#include "saccade/core/quick_math.hpp"

namespace saccade {

/// A short SplitMix64 sequence. Make one per hypothesis, particle or pixel.
class random_sequence {
 public:
  SACCADE_HOST_DEVICE constexpr random_sequence(std::uint64_t seed, std::uint64_t step, std::uint64_t index)
      : state_(mix(mix(mix(seed + increment) + step) + index)) {}

  SACCADE_HOST_DEVICE constexpr std::uint64_t bits() { return mix(state_ += increment); }

  /// An integer from 0 to count - 1. `count` must be positive.
  SACCADE_HOST_DEVICE constexpr int below(int count) {
    return static_cast<int>(((bits() >> 32) * static_cast<std::uint64_t>(count)) >> 32);
  }

  /// A number in [least, most).
  SACCADE_HOST_DEVICE constexpr double uniform(double least = 0, double most = 1) {
    return least + (most - least) * static_cast<double>(bits() >> 11) * 0x1p-53;
  }

  /// Two numbers in [0, 1) from one draw, in single precision.
  SACCADE_HOST_DEVICE constexpr vec2f uniform_pair() {
    const std::uint64_t draw = bits();
    return 0x1p-24F * pixel_index{static_cast<int>(draw >> 40), static_cast<int>(draw & 0xffffff)}.as<float>();
  }

  /// A number from the standard normal distribution.
  SACCADE_HOST_DEVICE double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * pi * uniform());
  }

  /// Two such numbers from one draw, in single precision and much faster. The backends agree to 10⁻⁵.
  SACCADE_HOST_DEVICE vec2f normal_pair() {
    const std::uint64_t draw = bits();
    const float share = (static_cast<float>(static_cast<int>(draw >> 33)) + 0.5F) * 0x1p-31F;
    const float turns = static_cast<float>(static_cast<int>(draw & 0xffffff)) * 0x1p-24F - 0.5F;
    return quick_root(std::fabs(2 * quick_log(share))) * quick_direction(turns);
  }

 private:
  static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15;

  SACCADE_HOST_DEVICE static constexpr std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::uint64_t state_;
};

}  // namespace saccade
