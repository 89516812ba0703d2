// The median over time, which is the scene that stands still.
#pragma once

#include <bit>

#include "saccade/core/copy.hpp"
#include "saccade/primitives/quantiles.hpp"
#include "saccade/tbd/detail/pixel_runs.hpp"

namespace saccade {

namespace detail {

/// The median over the frames of each pixel's flux, signal / weight, found bit by bit among keys that are read once.
/// On the CPU a task takes a run of pixels. On the GPU, a few neighbouring threads share the frames of one pixel, so
/// that its keys fit their registers. Frames beyond those are read again for each bit.
template <class Space>
struct median_over_frames {
  static constexpr bool vectorised = true;
  static constexpr bool waits_for_memory = true;
  static constexpr bool on_host = std::same_as<Space, host_space>;
  static constexpr int length = on_host ? 32 : 1;
  static constexpr int held = on_host ? 512 : 32;
  using counts = array<int, length>;

  const_evidence_view<Space> frames;
  image_view<float, Space> target;
  int least;
  int thread_bits;  ///< Two to this power threads share a pixel.

  SACCADE_HOST_DEVICE void operator()(int index, int y, int /*z*/) const {
    const int threads = 1 << thread_bits;
    const int own = index & (threads - 1);
    // Threads past the row's end repeat its last pixel, since a whole warp must take part.
    const int x = min((index >> thread_bits) * length, frames.width() - 1);
    const cell_run<length, 1, 0> run{{x, y}, on_host ? min(frames.width() - x, int{length}) : 1};
    const int kept = on_host ? min(round_up(frames.batch(), 4), int{held}) : held;
    array<counts, held> keys;
    for_each_index<held>(0, kept, [&](int k) { keys[k] = keys_of(run, k * threads + own); });

    // For each pixel i, combines term(i, key) over all frames, from `none` on.
    const auto fold = [&](int none, const auto& combine, const auto& term) {
      counts all;
      for (int& each : all) each = none;
      const auto take = [&](const auto&... of_frames) {
        for_each_index<length>(0, length, [&](int i) { ((all[i] = combine(all[i], term(i, of_frames[i]))), ...); });
      };
      if constexpr (on_host) {
        for (int k = 0; k < kept; k += 4) take(keys[k], keys[k + 1], keys[k + 2], keys[k + 3]);
      } else {
        for_each_index<held>(0, held, [&](int k) { take(keys[k]); });
      }
      for (int frame = held * threads + own; frame < frames.batch(); frame += threads) take(keys_of(run, frame));
#ifdef __CUDA_ARCH__
      for (int gap = 1; gap < threads; gap *= 2) all[0] = combine(all[0], __shfl_xor_sync(~0U, all[0], gap));
#endif
      return all;
    };
    const auto count_below = [&](const counts& limits) {
      return fold(0, [](int a, int b) { return a + b; }, [&](int i, int key) { return key < limits[i] ? 1 : 0; });
    };

    counts ranks;
    for (int& limit : ranks) limit = absent_key;
    const counts present = count_below(ranks);
    for (int i = 0; i < length; ++i) ranks[i] = present[i] / 2;
    const counts upper = select_keys(ranks, count_below);  // Of the two middle values.
    const counts below = count_below(upper);
    constexpr int lowest = -absent_key - 1;
    const counts next = fold(
        lowest, [](int a, int b) { return max(a, b); }, [&](int i, int key) { return key < upper[i] ? key : lowest; });
    if (own != 0 || x < (index >> thread_bits) * length) return;
    run.for_each([&](int i) {
      const int lower = 2 * below[i] == present[i] ? next[i] : upper[i];
      target(run.x(i), y) = present[i] >= least ? from_ordered_bits(lower) / 2 + from_ordered_bits(upper[i]) / 2
                                                : static_cast<float>(missing);
    });
  }

  /// Past the last frame they are absent.
  SACCADE_HOST_DEVICE counts keys_of(cell_run<length, 1, 0> run, int frame) const {
    const auto samples = read_run(run, frames, min(frame, frames.batch() - 1));
    const int least_key = frame < frames.batch() ? -absent_key - 1 : absent_key;
    counts keys;
    for (int i = run.count; i < length; ++i) keys[i] = absent_key;
    run.for_each([&](int i) {
      const float weight = samples.weight[i];
      const int key = finite_key(samples.signal[i] / weight);
      keys[i] = max(key, both(weight > 0, weight <= largest_float) ? least_key : absent_key);
    });
    return keys;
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
  if (frames.batch() == 0) return saccade::fill(backend, target, static_cast<float>(missing));
  constexpr int warp_size = 32;
  const int threads = task::on_host ? 1 : min(divide_up(frames.batch(), task::held), warp_size);
  const auto bits = static_cast<int>(std::bit_width(static_cast<unsigned>(threads - 1)));
  const int tasks =
      task::on_host ? divide_up(frames.width(), task::length) : round_up(frames.width() << bits, warp_size);
  backend.for_each({tasks, frames.height()},
                   task{.frames = frames, .target = target, .least = max(least, 1), .thread_bits = bits});
}

}  // namespace saccade
