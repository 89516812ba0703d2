// The same sums as `flat_window`'s, in a warp's registers. Each lane holds one column, and learns of the next by a
// shuffle. That takes a third of the loads and stores, which are what bounds the other.
#pragma once

#include "saccade/core/detail/cuda/warp.cuh"
#include "saccade/warp/detail/flow/flat_window.hpp"

namespace saccade::detail::cuda {

template <int Window>
class column_window {
  static_assert(Window + 3 <= warp_size);

 public:
  __device__ window_sums take(const auto& team, const auto& pixels, vec2f corner, float level) {
    const tap_place taps = tap_place::of<bilinear_sampler>(corner);
    const auto left = load<Window + 3>(team, pixels, taps.first - pixel_index{1, 1}, level);
    const auto middle = make_array<Window + 3>([&](int row) { return from_lane(1, left[row]); });
    const auto right = make_array<Window + 3>([&](int row) { return from_lane(2, left[row]); });
    const auto change = [&](int row) { return right[row] - left[row]; };
    const auto level_of = [&](int row) { return 3 * (left[row] + right[row]) + 10 * middle[row]; };
    const float gain = is_within(taps.first.x + team.rank(), pixels.width()) / 32;
    const auto slopes = make_array<Window + 1>([&](int row) {
      return gain * is_within(taps.first.y + row, pixels.height()) *
             vec2f{3 * (change(row) + change(row + 2)) + 10 * change(row + 1), level_of(row + 2) - level_of(row)};
    });
    vectorn<float, 5> sums{};
    SACCADE_UNROLL
    for (int row = 0; row < Window; ++row) {
      slopes_[row] = is_within(team.rank(), Window) * between(slopes[row], slopes[row + 1], taps.fraction);
      own_[row] = between(middle[row + 1], middle[row + 2], taps.fraction);
      sums = sums + window_sums::terms(slopes_[row], own_[row]);
    }
    return window_sums::of(team.sum_each(sums));
  }

  __device__ array<float, 8> against(const auto& team, const auto& pixels, pixel_index corner, float level) const {
    const auto left = load<Window + 1>(team, pixels, corner, level);
    const auto right = make_array<Window + 1>([&](int row) { return from_lane(1, left[row]); });
    return team.sum_each(make_array<8>([&](int term) {
      float sum = 0;
      SACCADE_UNROLL
      for (int row = 0; row < Window; ++row)
        sum += slopes_[row][term % 2] * (term / 2 % 2 == 0 ? left : right)[row + term / 4];
      return sum;
    }));
  }

  __device__ array<float, 5> moments(const auto& team, const auto& pixels, tap_place taps, float level) const {
    const auto other = load<Window + 1>(team, pixels, taps.first, level);
    vectorn<float, 5> sums{};
    SACCADE_UNROLL
    for (int row = 0; row < Window; ++row)
      sums = sums + moment_terms(own_[row], between(other[row], other[row + 1], taps.fraction));
    return team.sum_each(team.rank() < Window ? sums : vectorn<float, 5>{});
  }

 private:
  /// Lanes beyond the window repeat its last column.
  template <int Rows>
  __device__ static array<float, Rows> load(const auto& team, const auto& pixels, pixel_index corner, float level) {
    return load_column<Rows, 1, true>(pixels, {corner.x + min(team.rank(), Rows - 1), corner.y}, level);
  }

  /// Bilinear between two values of this lane's column and those of the next.
  template <class T>
  __device__ static T between(T upper, T lower, vec2f fraction) {
    const T own = bilinear_sampler::between(upper, lower, fraction.y);
    return bilinear_sampler::between(own, from_lane(1, own), fraction.x);
  }

  array<vec2f, Window> slopes_;
  array<float, Window> own_;
};

}  // namespace saccade::detail::cuda
