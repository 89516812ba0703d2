// The cells that one thread works on at a time, and their sums. They stay in registers on the GPU, and fill vectors on
// the CPU.
#pragma once

#include "saccade/core/detail/cpu/vectorise.hpp"
#include "saccade/tbd/evidence.hpp"

namespace saccade::detail {

/// Calls visit(i) for i from `first` to `end` - 1, which is below `Size`. The calls must be independent.
template <int Size>
SACCADE_HOST_DEVICE void for_each_index(int first, int end, const auto& visit) {
#ifdef __CUDA_ARCH__
  SACCADE_UNROLL
  for (int i = 0; i < Size; ++i) {
    if (i >= first && i < end) visit(i);
  }
#else
  SACCADE_INDEPENDENT_ITERATIONS
  for (int i = first; i < end; ++i) visit(i);
#endif
}

/// Asks for a line that the GPU will need soon. The CPU sees that for itself.
SACCADE_HOST_DEVICE inline void prefetch_line([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// `count` cells, and at most `Size`, that lie (StepX, StepY) apart along a row or a column.
template <int Size, int StepX, int StepY>
struct cell_run {
  static constexpr int size = Size;
  static constexpr int step_x = StepX;
  static constexpr int step_y = StepY;

  pixel_index first;
  int count;

  SACCADE_HOST_DEVICE int x(int i) const { return first.x + i * StepX; }
  SACCADE_HOST_DEVICE int y(int i) const { return first.y + i * StepY; }
  /// Visits the cells, for work that touches memory.
  SACCADE_HOST_DEVICE void for_each(const auto& visit) const { for_each_index<Size>(0, count, visit); }
  /// Visits the cells, and perhaps the unused places after them.
  SACCADE_HOST_DEVICE void for_all(const auto& visit) const {
#ifdef __CUDA_ARCH__
    for_each_index<Size>(0, Size, visit);
#else
    for_each(visit);
#endif
  }
};

/// Without weights, the noise is uniform and whoever normalises the sums knows their variance.
template <int Size, bool Weighted>
struct run_sums {
  static constexpr bool weighted = Weighted;

  array<float, Size> signal;
  array<float, Weighted ? Size : 1> weight;

  SACCADE_HOST_DEVICE evidence_sample operator[](int i) const { return {signal[i], Weighted ? weight[i] : 1}; }
  SACCADE_HOST_DEVICE void set(int i, evidence_sample sum) {
    signal[i] = sum.signal;
    if constexpr (Weighted) weight[i] = sum.weight;
  }
  SACCADE_HOST_DEVICE void add(int i, evidence_sample sample) { set(i, (*this)[i] + sample); }
};

/// Sets the sums of the cells outside `area` to 0.
template <int Size, int StepX, int StepY>
SACCADE_HOST_DEVICE void clear_outside(rectangle area, cell_run<Size, StepX, StepY> run, auto& sums) {
  const rectangle line = intersection(area, {run.first.x, run.first.y, StepX * Size + 1, StepY * Size + 1});
  const auto index_at = [&](int x, int y) {
    return divide_up(StepX > 0 ? x - run.first.x : y - run.first.y, StepX + StepY);
  };
  const int first = line.empty() ? run.count : min(index_at(line.x, line.y), run.count);
  const int end = max(index_at(line.x + line.width, line.y + line.height), first);
  if (first == 0 && end >= run.count) return;
  const auto clear = [&](int i) { sums.set(i, {}); };
  for_each_index<Size>(0, first, clear);
  for_each_index<Size>(end, run.count, clear);
}

/// `admitted`, for a sample whose weight is known to be 1 unless `Weighted`.
template <bool Weighted>
SACCADE_HOST_DEVICE evidence_sample admit(evidence_sample sample, float limit) {
  if constexpr (Weighted) return sample.admitted(limit);
  const float signal = clipped(sample.signal, limit);
  return {std::fabs(sample.signal) <= largest_float ? signal : 0, 1};
}

/// Scales a sample's signal by `gain`, and so its variance by the square.
SACCADE_HOST_DEVICE inline evidence_sample amplified(evidence_sample sample, float gain) {
  return {gain * sample.signal, gain * gain * sample.weight};
}

}  // namespace saccade::detail
