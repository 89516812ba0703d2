// Statistics that stars, cosmic rays and movers do not disturb.
#pragma once

#include "saccade/tbd/cell_run.hpp"

namespace saccade::detail {

/// Integers that order as the floats do, so that a quantile can be built bit by bit. NaN comes last.
struct float_order {
  static constexpr int absent = std::numeric_limits<int>::max();
  static constexpr int lowest = std::numeric_limits<int>::min();

  SACCADE_HOST_DEVICE static int flipped(int bits) { return bits ^ (bits >> 31 & absent); }
  SACCADE_HOST_DEVICE static int key(float value) {
    return std::fabs(value) <= largest_float ? flipped(bit_cast<int>(value)) : absent;
  }
  SACCADE_HOST_DEVICE static float value(int key) { return bit_cast<float>(flipped(key)); }
  /// The key to try next. It replaces `key` if no more than the wanted rank lie below it.
  SACCADE_HOST_DEVICE static int raised(int key, int bit) {
    return static_cast<int>(static_cast<unsigned>(key) + (1U << bit));
  }
};

/// NaN and 0 if there are no values.
struct level_and_spread {
  float level;
  float spread;
};

struct moments {
  double count, sum, squares;

  SACCADE_HOST_DEVICE double variance() const { return max(squares / count - square(sum / count), 0.0); }

  SACCADE_HOST_DEVICE friend moments operator+(moments a, moments b) {
    return {a.count + b.count, a.sum + b.sum, a.squares + b.squares};
  }
};

/// The mean and the standard deviation of the finite ones among value(0) to value(count - 1).
SACCADE_HOST_DEVICE level_and_spread plain_statistics(const auto& team, int count, const auto& value) {
  moments all{};
  for (const int i : team.share(count)) {
    if (const double each = value(i); std::isfinite(each)) all = all + moments{1, each, square(each)};
  }
  all = team_sum(team, all);
  return {static_cast<float>(all.sum / all.count), all.count > 0 ? static_cast<float>(std::sqrt(all.variance())) : 0};
}

/// The mean and the standard deviation of those of value(0) to value(count - 1) that lie within three deviations,
/// starting from the 16% and 84% quantiles. Unlike the median, this also resolves levels between whole pixel values.
template <int Capacity>
SACCADE_HOST_DEVICE level_and_spread clipped_statistics(const auto& team, int count, const auto& value,
                                                        array<int, Capacity>& keys) {
  for (const int i : team.share(count)) keys[i] = float_order::key(value(i));
  const auto count_below = [&](pixel_index limits) {
    pixel_index below{};
    for (const int i : team.share(count))
      below = below + pixel_index{keys[i] < limits.x ? 1 : 0, keys[i] < limits.y ? 1 : 0};
    return team_sum(team, below);
  };
  const int present = count_below({float_order::absent, 0}).x;
  if (present == 0) return {static_cast<float>(missing), 0};
  const int tail = present * 16 / 100;
  pixel_index ends{float_order::lowest, float_order::lowest};
  for (int bit = 31; bit >= 0; --bit) {
    const pixel_index tried{float_order::raised(ends.x, bit), float_order::raised(ends.y, bit)};
    const pixel_index below = count_below(tried);
    ends = {below.x <= tail ? tried.x : ends.x, below.y < present - tail ? tried.y : ends.y};
  }

  constexpr double kept_variance = 0.97334;  // Of a normal distribution that is cut at three deviations.
  double spread = (double{float_order::value(ends.y)} - float_order::value(ends.x)) / 2;
  double level = float_order::value(ends.x) + spread;
  for (int round = 0; round < 3; ++round) {
    moments kept{};
    for (const int i : team.share(count)) {
      const double deviation = float_order::value(keys[i]) - level;
      if (std::fabs(deviation) <= 3 * spread) kept = kept + moments{1, deviation, square(deviation)};
    }
    kept = team_sum(team, kept);
    if (kept.count == 0) break;
    level += kept.sum / kept.count;
    spread = std::sqrt(kept.variance() / kept_variance);
  }
  return {static_cast<float>(level), static_cast<float>(spread)};
}

/// The median over the frames of each pixel's flux, signal / weight. A task takes a run of pixels: one on the GPU, and
/// on the CPU enough for loops that vectorise. It reads the frames again for each bit, and so needs no memory.
template <class Space>
struct median_over_frames {
  static constexpr bool vectorised = true;
  static constexpr int length = std::same_as<Space, host_space> ? 64 : 1;
  const_evidence_view<Space> frames;
  image_view<float, Space> target;
  int least;

  SACCADE_HOST_DEVICE void operator()(int index, int y, int /*z*/) const {
    const cell_run<length, 1, 0> run{{index * length, y}, min(frames.width() - index * length, int{length})};
    array<int, length> limits;
    array<int, length> present;
    run.for_all([&](int i) { limits[i] = float_order::absent; });
    scan(run, present, [&](int i, int key) { return key < limits[i] ? 1 : 0; });

    array<int, length> upper;  // The upper of the two middle values.
    array<int, length> below;
    run.for_all([&](int i) { upper[i] = float_order::lowest; });
    for (int bit = 31; bit >= 0; --bit) {
      run.for_all([&](int i) { limits[i] = float_order::raised(upper[i], bit); });
      scan(run, below, [&](int i, int key) { return key < limits[i] ? 1 : 0; });
      run.for_all([&](int i) { upper[i] = below[i] <= present[i] / 2 ? limits[i] : upper[i]; });
    }

    array<int, length> next;  // The largest value below it.
    run.for_all([&](int i) { next[i] = float_order::lowest; });
    scan(run, below, [&](int i, int key) {
      next[i] = max(next[i], key < upper[i] ? key : float_order::lowest);
      return key < upper[i] ? 1 : 0;
    });
    run.for_each([&](int i) {
      const int lower = 2 * below[i] == present[i] ? next[i] : upper[i];
      target(run.x(i), y) = present[i] >= least ? float_order::value(lower) / 2 + float_order::value(upper[i]) / 2
                                                : static_cast<float>(missing);
    });
  }

  /// Sums term(i, key) over the frames.
  SACCADE_HOST_DEVICE void scan(cell_run<length, 1, 0> run, array<int, length>& sums, const auto& term) const {
    run.for_all([&](int i) { sums[i] = 0; });
    for (int frame = 0; frame < frames.batch(); ++frame) {
      const float* const signals = &frames.signal(run.first.x, run.first.y, frame);
      if (!frames.has_weights()) {
        run.for_each([&](int i) { sums[i] += term(i, float_order::key(signals[i])); });
        continue;
      }
      const float* const weights = &frames.weight(run.first.x, run.first.y, frame);
      run.for_each([&](int i) {
        const float weight = max(weights[i], 0.0F);
        sums[i] += term(i, float_order::key(signals[i] / (weight <= largest_float ? weight : 0)));
      });
    }
  }
};

}  // namespace saccade::detail

namespace saccade {

/// Enqueues the median over the frames of each pixel, or of signal / weight. Absent samples are left out, and a pixel
/// with fewer than `least` gets NaN.
template <backend Backend>
void temporal_median(const Backend& backend, const_evidence_view<space_of<Backend>> frames,
                     image_view<float, space_of<Backend>> target, int least = 1) {
  using task = detail::median_over_frames<space_of<Backend>>;
  detail::require_size("the target", target, frames.extent());
  backend.for_each({detail::divide_up(frames.width(), task::length), frames.height()},
                   task{frames, target, max(least, 1)});
}

}  // namespace saccade
