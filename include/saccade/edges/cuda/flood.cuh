// The flood on the GPU, in registers.
#pragma once

#include "saccade/core/cuda/backend.cuh"
#include "saccade/edges/flood.hpp"

namespace saccade::detail {
inline namespace SACCADE_DETAIL_TARGET {

/// A warp floods a tile of 64×32 pixels, each lane holding one row's word. A block's warps lie side by side, so that
/// they share cache lines.
template <int Warps>
__global__ void __launch_bounds__(32 * Warps) flood_kernel(const flood_job<device_space> job) {
  constexpr unsigned all_lanes = 0xffffffff;
  constexpr int most_steps = 32;
  const auto column = static_cast<int>(blockIdx.x * Warps + threadIdx.y);
  const auto y = static_cast<int>(blockIdx.y * 32 + threadIdx.x);
  const auto image = static_cast<int>(blockIdx.z);

  const std::uint64_t candidates = job.candidates.word(column, y, image);
  std::uint64_t seeds = job.strong.word(column, y, image) & candidates;
  std::uint64_t reached = 0;
  for (int step = 0; step < most_steps && __any_sync(all_lanes, (seeds & ~reached) != 0) != 0; ++step) {
    reached |= fill_runs(seeds, candidates);
    seeds = touching(__shfl_up_sync(all_lanes, reached, 1) | __shfl_down_sync(all_lanes, reached, 1), candidates);
  }
  if (job.settled.words().extent().contains(column, y)) job.finish(column, y, image, candidates, reached);
}

}  // namespace SACCADE_DETAIL_TARGET

template <std::same_as<cuda_backend> Backend>
void flood(const Backend& backend, const flood_job<device_space>& job) {
  constexpr int warps = 4;
  const extent words = job.settled.words().extent();
  backend.launch(flood_kernel<warps>, {divide_up(words.width, warps), divide_up(words.height, 32), job.settled.batch()},
                 {32, warps}, job);
}

}  // namespace saccade::detail
