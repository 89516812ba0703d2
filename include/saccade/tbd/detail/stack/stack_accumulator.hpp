// The arithmetic of shift-and-stack, apart from the sweep.
#pragma once

#include "saccade/tbd/detail/stack/sweep_job.hpp"

namespace saccade::detail {

/// Sums begin at 0, and are kept only in fused form. Without weights, each holds a sample of every frame.
struct stack_accumulator {
  int frames;

  SACCADE_HOST_DEVICE static void open(int /*path*/, auto run, auto& sums) {
    run.for_all([&](int i) { sums.set(i, {}); });
  }
  SACCADE_HOST_DEVICE static void close(int /*path*/, auto /*run*/, const auto& /*sums*/) {}

  template <class Sums>
  SACCADE_HOST_DEVICE void snr(int /*path*/, auto run, Sums& sums) const {
    const float scale = noise_scale(static_cast<float>(frames));
    run.for_all([&](int i) { sums.signal[i] = Sums::weighted ? sums[i].snr() : scale * sums.signal[i]; });
  }
};

/// Sums along one path, straight from the frames.
template <class Space>
struct stack_one_path {
  sweep_input<Space> input;
  int slot;
  evidence_view<Space> target;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    evidence_sample sum{};
    for (int frame = 0; frame < input.frames.batch(); ++frame) {
      const pixel_index pixel = input.pixel_of({x, y}, frame) +
                                input.paths.groups(frame, slot / paths_per_group).offsets[slot % paths_per_group];
      sum = sum + input.frames(pixel.x, pixel.y, frame, input.limit);
    }
    write_sum(target, x, y, sum);
  }
};

}  // namespace saccade::detail
