// Lucas-Kanade for one point, by one team.
//
// A step needs the sum over the window of the slope times the difference between the two images. The second image is
// read bilinearly, so that sum is itself bilinear in the point's position. It is therefore taken at the four pixels
// around the point, and further steps touch no pixel until the point leaves that square.
#pragma once

#include "saccade/warp/detail/flow/flat_window.hpp"
#include "saccade/warp/pyramid.hpp"
#ifdef __CUDACC__
#include "saccade/warp/detail/flow/column_window.cuh"
#endif

namespace saccade::detail {

struct followed_window {
  vec2f position;  ///< NaN if the finest level has no slope in some direction there, or if the window leaves the image.
  float level;     ///< What was taken from the finest level's pixels.
};

template <int Window>
struct window_follower {
  int most_steps;
  float least_step;

  /// Where the window around `start` in one pyramid lies in another.
  template <class Pyramid>
  SACCADE_HOST_DEVICE followed_window follow(const auto& team, auto& window, const Pyramid& from, const Pyramid& to,
                                             int image, vec2f start) const {
    int top = from.count - 1;
    while (top > 0 && min(from.levels[top].width(), from.levels[top].height()) <= Window) --top;
    float scale = 1 / static_cast<float>(1 << top);
    vec2f place = scale * start;
    for (int k = top;; --k, scale *= 2, place = 2 * place) {
      const auto pixels = from.levels[k][image];
      const pixel_index centre = (scale * start).as<int>();
      const auto level = static_cast<float>(pixels(centre.x, centre.y));
      const window_sums sums = window.take(team, pixels, corner_of(scale * start), level);
      const bool has_slopes = sums.slopes.roundness() > 1e-4F;
      const vec2f found = has_slopes ? descend(team, window, sums, to.levels[k][image], level, place) : nowhere();
      if (k == 0) return {found, level};
      if (is_finite(found)) place = found;
    }
  }

  /// Of the window that `follow` has left, and the one that it has found.
  SACCADE_HOST_DEVICE static float correlation(const auto& team, auto& window, const auto& pixels,
                                               followed_window found) {
    const array<float, 5> sums =
        window.moments(team, pixels, tap_place::of<bilinear_sampler>(corner_of(found.position)), found.level);
    const auto moment = [&](int product, int a, int b) { return sums[product] - sums[a] * sums[b] / square(Window); };
    return moment(4, 0, 1) / (std::sqrt(moment(2, 0, 0)) * std::sqrt(moment(3, 1, 1)));
  }

  SACCADE_HOST_DEVICE static vec2f corner_of(vec2f centre) { return centre - 0.5F * vec2f{Window - 1, Window - 1}; }

  SACCADE_HOST_DEVICE vec2f descend(const auto& team, auto& window, const window_sums& sums, const auto& pixels,
                                    float level, vec2f place) const {
    const float scale = 1 / sums.slopes.trace();  // Or the determinant, a fourth power, might not fit a float.
    const symmetric2 inverse = scale * (scale * sums.slopes).inverse();
    array<float, 8> at_corners{};
    pixel_index summed{};
    vec2f last_step{};
    for (int count = 0; count < most_steps; ++count) {
      const tap_place taps = tap_place::of<bilinear_sampler>(corner_of(place));
      if (min(taps.first.x, taps.first.y) < -Window || taps.first.x >= pixels.width() ||
          taps.first.y >= pixels.height())
        return nowhere();
      if (count == 0 || !(taps.first == summed)) at_corners = window.against(team, pixels, taps.first, level);
      summed = taps.first;
      constexpr bilinear_sampler weights;
      const vec2f sum = blend(weights(taps.fraction.x), weights(taps.fraction.y), [&](int dx, int dy) {
        return vec2f{at_corners[4 * dy + 2 * dx], at_corners[4 * dy + 2 * dx + 1]};
      });
      const vec2f step = inverse * (sums.own - sum);
      place = place + step;
      if (dot(step, step) <= square(least_step)) break;
      const vec2f swing = step + last_step;
      if (count > 0 && max(abs(swing.x), abs(swing.y)) < least_step) return place - 0.5F * step;
      last_step = step;
    }
    return place;
  }
};

}  // namespace saccade::detail
