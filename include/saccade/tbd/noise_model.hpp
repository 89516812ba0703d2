// What a search may assume about its frames' noise. It is the last argument of a constructor.
#pragma once

#include "saccade/tbd/evidence.hpp"

namespace saccade {

/// The default: each sample has its own weight, and may be absent.
struct weighted_noise {
  static constexpr bool weighted = true;
  using state_type = float;
};

/// Frames have unit variance and no weight plane, and a NaN counts as a sample of 0. This halves the work and the
/// state.
struct uniform_noise {
  static constexpr bool weighted = false;
  using state_type = float;
};

/// The same, and a recursive filter halves its state again: it keeps 16 bits, in steps of 1/256 of the noise that it
/// settles at. SNRs saturate at 128.
struct uniform_noise_16 {
  static constexpr bool weighted = false;
  using state_type = std::int16_t;
};

template <class Noise>
concept noise_model =
    std::same_as<Noise, weighted_noise> || std::same_as<Noise, uniform_noise> || std::same_as<Noise, uniform_noise_16>;

namespace detail {

template <class Noise>
void require_suits(const auto& frames) {
  if (!Noise::weighted && frames.has_weights())
    reject("the noise", "uniform", "weighted for frames with a weight plane");
}

}  // namespace detail
}  // namespace saccade
