// The recursive filter's arithmetic: a cell's sums begin as its decayed state, and become its new one.
#pragma once

#include "saccade/tbd/detail/recursive/moving_frame.hpp"
#include "saccade/tbd/detail/stack/sweep_job.hpp"
#include "saccade/tbd/evidence.hpp"

namespace saccade::detail {

/// Under uniform noise, what turns a run's sums into SNRs: the larger of a cell's column's scale and its row's.
template <int Size>
struct edge_scales {
  array<float, Size> along;
  float across;

  SACCADE_HOST_DEVICE void apply(auto run, auto& sums) const {
    run.for_all([&](int i) { sums.signal[i] *= max(along[i], across); });
  }
};

template <class Noise>
struct filter_accumulator {
  using cell = typename Noise::state_type;
  static constexpr bool weighted = Noise::weighted;
  /// The unused places of a run read this far past the last of the scales.
  static constexpr int spare_scales = 1024;

  cell* signals;   ///< A ring for each velocity.
  float* weights;  ///< The same, unless the noise is uniform.
  const moving_frame* frames;
  const float* scales;  ///< For each velocity, its columns' and then its rows'.
  extent size;
  float step;  ///< Of integer cells.
  float inverse_step;

  SACCADE_HOST_DEVICE void read(int velocity, auto run, auto& sums) const {
    const std::int64_t ring = velocity * size.area();
    for_each_place(velocity, run,
                   [&, signal = signals + ring, weight = weighted ? weights + ring : nullptr](int i, auto place) {
                     sums.set(i, {decoded(signal[place]), weighted ? weight[place] : 1});
                   });
  }

  SACCADE_HOST_DEVICE void open(int velocity, auto run, auto& sums) const {
    const rectangle kept = frames[velocity].kept;
    const float decay = frames[velocity].decay;
    read(velocity, run, sums);
    run.for_all([&](int i) { sums.set(i, amplified(sums[i], decay)); });
    clear_outside(kept, run, sums);
  }

  SACCADE_HOST_DEVICE void close(int velocity, auto run, const auto& sums) const {
    const std::int64_t ring = velocity * size.area();
    for_each_place(velocity, run,
                   [&, signal = signals + ring, weight = weighted ? weights + ring : nullptr](int i, auto place) {
                     signal[place] = encoded(sums.signal[i]);
                     if (weighted) weight[place] = flushed(sums[i].weight);
                   });
  }

  /// Has a warp bring `count` cells of a row into the GPU's second-level cache, a line for each lane. With weights,
  /// enough loads are in flight without that.
  SACCADE_HOST_DEVICE void prefetch(int velocity, pixel_index first, int count, int lane) const {
    const int ahead = lane * (128 / static_cast<int>(sizeof(cell)));
    const std::int64_t place = std::int64_t{frames[velocity].origin} + first.y * size.width + first.x + ahead;
    if (weighted || ahead > count || place >= 2 * size.area()) return;
    prefetch_line(signals + velocity * size.area() + (place < size.area() ? place : place - size.area()));
  }

  template <int Size, int StepX, int StepY>
  SACCADE_HOST_DEVICE edge_scales<Size> scales_of(int velocity, cell_run<Size, StepX, StepY> run) const {
    const float* const columns = scales + std::int64_t{velocity} * (size.width + size.height);
    const float* const column = columns + run.first.x;
    const float* const row = columns + size.width + run.first.y;
    edge_scales<Size> result;
    run.for_all([&](int i) { result.along[i] = StepX > 0 ? column[i * StepX] : row[i * StepY]; });
    result.across = StepX > 0 ? *row : *column;
    return result;
  }

  SACCADE_HOST_DEVICE void snr(int velocity, auto run, auto& sums) const {
    if constexpr (weighted) {
      run.for_all([&](int i) { sums.signal[i] = sums[i].snr(); });
    } else {
      scales_of(velocity, run).apply(run, sums);
    }
  }

 private:
  SACCADE_HOST_DEVICE float decoded(cell value) const {
    return std::same_as<cell, float> ? static_cast<float>(value) : step * static_cast<float>(value);
  }

  SACCADE_HOST_DEVICE cell encoded(float value) const {
    if constexpr (std::same_as<cell, float>) {
      return flushed(value);
    } else {
      // Adding 1.5 × 2²³ rounds to an integer, and leaves it in the low bits.
      return static_cast<cell>(bit_cast<std::uint32_t>(clipped(value * inverse_step, 32767) + 0x1.8p23F));
    }
  }

  /// Calls visit(i, place) with the place of each of the run's cells in the ring.
  template <class Run>
  SACCADE_HOST_DEVICE void for_each_place(int velocity, Run run, const auto& visit) const {
    const auto length = static_cast<unsigned>(size.area());
    const unsigned first = frames[velocity].origin + static_cast<unsigned>(run.first.y * size.width + run.first.x);
    const std::int64_t start = min(first, first - length);
#ifdef __CUDA_ARCH__
    const auto stride = static_cast<unsigned>(Run::step_y * size.width + Run::step_x);
    if (run.count >= Run::size && start + (Run::size - 1) * std::int64_t{stride} < length) {
      run.for_all([&](int i) { visit(i, start + i * std::int64_t{stride}); });
    } else {
      run.for_each([&](int i) { visit(i, min(first + i * stride, first + i * stride - length)); });
    }
#else
    // A run goes along a row, so it is at most two stretches of the ring.
    const auto turn = static_cast<int>(min<std::int64_t>(length - start, run.count));
    for_each_index<Run::size>(0, turn, [&](int i) { visit(i, start + i); });
    for_each_index<Run::size>(turn, run.count, [&](int i) { visit(i, std::int64_t{i} - turn); });
#endif
  }
};

/// Copies one velocity's state into the field's order.
template <class Noise, class Space>
struct read_filter_plane {
  filter_accumulator<Noise> accumulator;
  const filter_clock* clock;
  int velocity;
  evidence_view<Space> target;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    const evidence_sample sum = clock->frames == 0 ? evidence_sample{} : state_at(x, y);
    write_sum(target, x, y, sum);
  }

  SACCADE_HOST_DEVICE evidence_sample state_at(int x, int y) const {
    const cell_run<1, 1, 0> cell{{x, y}, 1};
    run_sums<1, Noise::weighted> sums{};
    accumulator.read(velocity, cell, sums);
    if (Noise::weighted) return sums[0];
    run_sums<1, false> scales{{{1}}, {}};
    accumulator.snr(velocity, cell, scales);
    const float scale = scales.signal[0];
    const bool inside = !intersection(accumulator.frames[velocity].inside, {x, y, 1, 1}).empty();
    return {sums.signal[0], inside && scale > 0 ? 1 / square(scale) : 0};
  }
};

}  // namespace saccade::detail
