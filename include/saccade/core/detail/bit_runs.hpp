// The runs of a mask's word. A run is a stretch of set bits, and is known by its first one.
#pragma once

#include "saccade/core/math.hpp"

namespace saccade::detail {

SACCADE_HOST_DEVICE constexpr std::uint64_t run_starts(std::uint64_t word) { return word & ~(word << 1); }

/// The first bit of the run that holds `bit`.
SACCADE_HOST_DEVICE inline int start_of_run(std::uint64_t word, int bit) {
  return highest_bit(run_starts(word) & low_bits(bit + 1));
}

/// The bits of the run that begins at `start`.
SACCADE_HOST_DEVICE constexpr std::uint64_t run_from(std::uint64_t word, int start) {
  return word & ~(word + (std::uint64_t{1} << start));
}

/// The runs of `word` that hold one of `seeds`, which must be bits of it. Adding a seed carries it up its run.
SACCADE_HOST_DEVICE inline std::uint64_t fill_runs(std::uint64_t seeds, std::uint64_t word) {
  const auto upward = [](std::uint64_t from, std::uint64_t runs) { return (((from + runs) ^ runs) & runs) | from; };
#ifdef __CUDA_ARCH__
  return upward(seeds, word) | __brevll(upward(__brevll(seeds), __brevll(word)));
#else
  // A CPU cannot reverse bits, and goes down in steps that double.
  seeds = upward(seeds, word);
  SACCADE_UNROLL
  for (int power = 0; power < 6; ++power) {
    seeds |= word & seeds >> (1 << power);
    word &= word >> (1 << power);
  }
  return seeds;
#endif
}

/// The bits, and those beside them.
SACCADE_HOST_DEVICE constexpr std::uint64_t widened(std::uint64_t bits) { return bits | bits << 1 | bits >> 1; }

}  // namespace saccade::detail
