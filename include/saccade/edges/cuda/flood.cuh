// The flood on the GPU, in registers.
#pragma once

#include "saccade/core/cuda/backend.cuh"
#include "saccade/edges/flood.hpp"

namespace saccade::detail {

/// A flood through a tile of 64×32 pixels, of which each lane of a warp holds one row.
struct warp_flood {
  static constexpr unsigned all_lanes = 0xffffffff;
  std::uint64_t front;
  std::uint64_t reached = 0;

  __device__ void step(std::uint64_t candidates) {
    reached |= fill_runs(front, candidates);
    const std::uint64_t neighbours = __shfl_up_sync(all_lanes, reached, 1) | __shfl_down_sync(all_lanes, reached, 1);
    front = touching(neighbours, candidates) & ~reached;
  }
  __device__ bool has_ended() const { return __all_sync(all_lanes, static_cast<int>(front == 0)) != 0; }
};

inline namespace SACCADE_DETAIL_TARGET {

/// A warp floods a tile from its strong pixels, and from its rim. If both floods end, what neither reached is no edge.
/// A block's warps lie side by side, so that they share cache lines.
template <int Warps>
__global__ void __launch_bounds__(32 * Warps) flood_kernel(const flood_job<device_space> job) {
  constexpr int most_steps = 32;
  await_earlier_kernels();
  const auto column = static_cast<int>(blockIdx.x * Warps + threadIdx.y);
  const auto y = static_cast<int>(blockIdx.y * 32 + threadIdx.x);
  const auto image = static_cast<int>(blockIdx.z);

  std::uint64_t candidates = job.candidates.word(column, y, image);
  const std::uint64_t rim = threadIdx.x % 31 == 0 ? low_bits(64) : 0x8000000000000001;
  warp_flood from_strong{job.strong.word(column, y, image) & candidates};
  warp_flood from_rim{rim & candidates};
  for (int step = 0; step < most_steps; ++step) {
    from_strong.step(candidates);
    from_rim.step(candidates);
    from_rim.front &= ~from_strong.reached;
    if (!from_strong.has_ended() || !from_rim.has_ended()) continue;
    candidates = from_strong.reached | from_rim.reached;
    break;
  }
  if (job.settled.words().extent().contains(column, y)) job.finish(column, y, image, candidates, from_strong.reached);
}

}  // namespace SACCADE_DETAIL_TARGET

template <std::same_as<cuda_backend> Backend>
void flood(const Backend& backend, const flood_job<device_space>& job) {
  constexpr int warps = 4;
  const extent words = job.settled.words().extent();
  launch(backend, flood_kernel<warps>,
         {divide_up(words.width, warps), divide_up(words.height, 32), job.settled.batch()}, {32, warps}, job);
}

}  // namespace saccade::detail
