// The first step of hysteresis: spreading strong pixels through candidates, 64 at a time, for a bounded number of
// steps. That settles most candidates cheaply. The result of hysteresis does not depend on how many.
#pragma once

#include "saccade/regions/run_forest.hpp"

namespace saccade::detail {

template <class Space>
struct flood_job {
  const_mask_view<Space> candidates;
  const_mask_view<Space> strong;
  mask_view<Space> settled;    ///< Gets the candidates known to be edges.
  mask_view<Space> undecided;  ///< Gets the other candidates, less any known not to be.
  run_forest::node* parents;   ///< Gets a tree for each undecided run.

  SACCADE_HOST_DEVICE void finish(int column, int y, int image, std::uint64_t candidate, std::uint64_t reached) const {
    settled.words()(column, y, image) = reached;
    undecided.words()(column, y, image) = candidate & ~reached;
    run_forest{parents, settled.words().extent(), image}.plant(column, y, candidate & ~reached);
  }
};

SACCADE_HOST_DEVICE inline std::uint64_t reverse_bits(std::uint64_t word) {
#ifdef __CUDA_ARCH__
  return __brevll(word);
#else
  word = (word >> 1 & 0x5555555555555555) | (word & 0x5555555555555555) << 1;
  word = (word >> 2 & 0x3333333333333333) | (word & 0x3333333333333333) << 2;
  word = (word >> 4 & 0x0f0f0f0f0f0f0f0f) | (word & 0x0f0f0f0f0f0f0f0f) << 4;
  return __builtin_bswap64(word);
#endif
}

/// The runs of `candidates` that hold one of `seeds`, which must be candidates. Adding a seed carries it up its run.
SACCADE_HOST_DEVICE inline std::uint64_t fill_runs(std::uint64_t seeds, std::uint64_t candidates) {
  const auto upward = [](std::uint64_t from, std::uint64_t runs) { return (((from + runs) ^ runs) & runs) | from; };
  return upward(seeds, candidates) | reverse_bits(upward(reverse_bits(seeds), reverse_bits(candidates)));
}

/// The candidates that touch `neighbours`, the reached pixels of the rows above and below.
SACCADE_HOST_DEVICE constexpr std::uint64_t touching(std::uint64_t neighbours, std::uint64_t candidates) {
  return (neighbours | neighbours << 1 | neighbours >> 1) & candidates;
}

}  // namespace saccade::detail
