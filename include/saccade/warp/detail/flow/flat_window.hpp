// The sums of Lucas-Kanade over a window that lies in a team's scratch memory.
#pragma once

#include "saccade/warp/detail/patches.hpp"

namespace saccade::detail {

/// Of a window in the first image, whose slopes are Scharr's.
struct window_sums {
  symmetric2 slopes;  ///< Their products with each other.
  vec2f own;          ///< Their products with the window's pixels.

  /// The five terms of one pixel.
  SACCADE_HOST_DEVICE static vectorn<float, 5> terms(vec2f slope, float pixel) {
    return {{{slope.x * slope.x, slope.x * slope.y, slope.y * slope.y, slope.x * pixel, slope.y * pixel}}};
  }
  SACCADE_HOST_DEVICE static window_sums of(const array<float, 5>& sums) {
    return {{sums[0], sums[1], sums[2]}, {sums[3], sums[4]}};
  }
};

/// The sums of a, b, a², b² and a b over two windows.
SACCADE_HOST_DEVICE inline vectorn<float, 5> moment_terms(float a, float b) { return {{{a, b, a * a, b * b, a * b}}}; }

/// 1 or 0. As in OpenCV, a pixel outside the image has no slope.
SACCADE_HOST_DEVICE inline float is_within(int index, int size) {
  const int mask = (index - size) >> 31 & ~(index >> 31);  // A comparison would become a branch.
  return __builtin_bit_cast(float, mask& __builtin_bit_cast(int, 1.0F));
}

/// Each call is by the whole team. `level` is taken from every pixel, so that a bright sky costs no digits.
template <int Window>
class flat_window {
 public:
  /// Takes the window whose top-left point is `corner`.
  SACCADE_HOST_DEVICE window_sums take(const auto& team, const auto& pixels, vec2f corner, float level) {
    const tap_place taps = tap_place::of<bilinear_sampler>(corner);
    for (const int k : team.share(spare)) raw_[side * stride + k] = smooth_[(side - 1) * stride + k] = 0;
    load_patch<side, side, true, stride>(team, pixels, taps.first - pixel_index{1, 1}, level, raw_.begin());
    share_unrolled<(side - 1) * stride>(team, [&](int k) { smooth_[k] = between<stride>(raw_, k, taps.fraction); });
    team.sync();
    const auto keep = [&](int k, vec2f slope) {
      slope_x_[k] = is_in_window(k) * slope.x;
      slope_y_[k] = is_in_window(k) * slope.y;
    };
    const extent size = pixels.extent();
    if (size.contains(taps.first.x, taps.first.y) && size.contains(taps.first.x + Window, taps.first.y + Window)) {
      share_unrolled<cells>(team, [&](int k) { keep(k, scharr_at(smooth_, k)); });  // The two filters commute.
    } else {
      constexpr bilinear_sampler weights;
      share_unrolled<cells>(team, [&](int k) {
        keep(k, blend(weights(taps.fraction.x), weights(taps.fraction.y), [&](int dx, int dy) {
               return is_within(taps.first.x + k % stride + dx, size.width) *
                      is_within(taps.first.y + k / stride + dy, size.height) * scharr_at(raw_, k + dy * stride + dx);
             }));
      });
    }
    return window_sums::of(
        sum_terms<cells>(team, [&](int k) { return window_sums::terms({slope_x_[k], slope_y_[k]}, own(k)); }));
  }

  /// The sums of the slopes, x and y, times the pixels from `corner` on, and likewise from the other three pixels of
  /// its square, in raster order.
  SACCADE_HOST_DEVICE array<float, 8> against(const auto& team, const auto& pixels, pixel_index corner, float level) {
    load_patch<Window + 1, Window + 1, true, stride>(team, pixels, corner, level, raw_.begin());
    return sum_terms<cells>(team, [&](int k) {
      return vectorn<float, 8>::from([&](int term) {
        return (term % 2 == 0 ? slope_x_[k] : slope_y_[k]) * raw_[k + term / 4 * stride + term / 2 % 2];
      });
    });
  }

  /// The `moment_terms` of the window and of another.
  SACCADE_HOST_DEVICE array<float, 5> moments(const auto& team, const auto& pixels, tap_place taps, float level) {
    load_patch<Window + 1, Window + 1, true, stride>(team, pixels, taps.first, level, raw_.begin());
    return sum_terms<cells>(team, [&](int k) {
      return moment_terms(is_in_window(k) * own(k), is_in_window(k) * between<stride>(raw_, k, taps.fraction));
    });
  }

 private:
  // Scharr's kernel takes two more pixels than the window, and reading between pixels one more.
  static constexpr int side = Window + 3;
  static constexpr int stride = round_up(side, 8);
  static constexpr int cells = Window * stride;
  static constexpr int spare = 8;

  SACCADE_HOST_DEVICE float own(int k) const { return smooth_[k + stride + 1]; }
  SACCADE_HOST_DEVICE static float is_in_window(int k) { return is_within(k % stride, Window); }

  /// Of the 3×3 cells from k on.
  SACCADE_HOST_DEVICE static vec2f scharr_at(const auto& patch, int k) {
    const auto at = [&](int dx, int dy) { return patch[k + dy * stride + dx]; };
    const float falling = at(2, 2) - at(0, 0);
    const float rising = at(2, 0) - at(0, 2);
    return {3.0F / 32 * (falling + rising) + 10.0F / 32 * (at(2, 1) - at(0, 1)),
            3.0F / 32 * (falling - rising) + 10.0F / 32 * (at(1, 2) - at(1, 0))};
  }

  alignas(32) array<float, side * stride + spare> raw_;
  alignas(32) array<float, (side - 1) * stride + spare> smooth_;
  alignas(32) array<float, cells> slope_x_;
  alignas(32) array<float, cells> slope_y_;
};

}  // namespace saccade::detail
