// The median over time, which is the scene that stands still.
#pragma once

#include "saccade/primitives/quantiles.hpp"
#include "saccade/tbd/detail/cell_run.hpp"

namespace saccade {

namespace detail {

/// The median over the frames of each pixel's flux, signal / weight. A task takes a run of pixels: one on the GPU, and
/// on the CPU enough for loops that vectorise. It reads the frames again for each bit, and so needs no memory.
template <class Space>
struct median_over_frames {
  static constexpr bool vectorised = true;
  static constexpr int length = std::same_as<Space, host_space> ? 64 : 1;
  using counts = array<int, length>;

  const_evidence_view<Space> frames;
  image_view<float, Space> target;
  int least;

  SACCADE_HOST_DEVICE void operator()(int index, int y, int /*z*/) const {
    const cell_run<length, 1, 0> run{{index * length, y}, min(frames.width() - index * length, int{length})};
    const counts present = sum_over_frames(run, [](int /*i*/, int key) { return key < absent_key ? 1 : 0; });
    counts ranks;
    for (int i = 0; i < length; ++i) ranks[i] = present[i] / 2;
    // The upper of the two middle values.
    const counts upper = select_keys(ranks, [&](const counts& limits) {
      return sum_over_frames(run, [&](int i, int key) { return key < limits[i] ? 1 : 0; });
    });

    constexpr int lowest = -absent_key - 1;
    counts next;  // The largest value below it.
    for (int& key : next) key = lowest;
    const counts below = sum_over_frames(run, [&](int i, int key) {
      next[i] = max(next[i], key < upper[i] ? key : lowest);
      return key < upper[i] ? 1 : 0;
    });
    run.for_each([&](int i) {
      const int lower = 2 * below[i] == present[i] ? next[i] : upper[i];
      target(run.x(i), y) = present[i] >= least ? from_ordered_bits(lower) / 2 + from_ordered_bits(upper[i]) / 2
                                                : static_cast<float>(missing);
    });
  }

  /// For each pixel i of the run, the sum of term(i, key of its flux).
  SACCADE_HOST_DEVICE counts sum_over_frames(cell_run<length, 1, 0> run, const auto& term) const {
    counts sums{};
    for (int frame = 0; frame < frames.batch(); ++frame) {
      const float* const signals = &frames.signal(run.first.x, run.first.y, frame);
      if (!frames.has_weights()) {
        run.for_each([&](int i) { sums[i] += term(i, finite_key(signals[i])); });
        continue;
      }
      const float* const weights = &frames.weight(run.first.x, run.first.y, frame);
      run.for_each([&](int i) {
        const float weight = max(weights[i], 0.0F);
        sums[i] += term(i, finite_key(signals[i] / (weight <= largest_float ? weight : 0)));
      });
    }
    return sums;
  }
};

}  // namespace detail

/// Enqueues the median over the frames of each pixel, or of signal / weight. Absent samples are left out, and a pixel
/// with fewer than `least` gets NaN.
template <backend Backend>
void temporal_median(const Backend& backend, const_evidence_view<space_of<Backend>> frames,
                     image_view<float, space_of<Backend>> target, int least = 1) {
  using task = detail::median_over_frames<space_of<Backend>>;
  require_size("the target", target, frames.extent());
  backend.for_each({divide_up(frames.width(), task::length), frames.height()},
                   task{.frames = frames, .target = target, .least = max(least, 1)});
}

}  // namespace saccade
