// Lucas-Kanade for one point, by one team.
//
// A step needs the sum over the window of the slope times the difference between the two images. The second image is
// read bilinearly, so that sum is itself bilinear in the point's position. It is therefore taken at the four pixels
// around the point, and further steps touch no pixel until the point leaves that square.
#pragma once

#include "saccade/warp/detail/patches.hpp"
#include "saccade/warp/pyramid.hpp"
#include "saccade/warp/samplers.hpp"

namespace saccade::detail {

template <int Window>
class window_follower {
 public:
  /// Where the window around `start` in one pyramid lies in another. NaN if the finest level has no
  /// slope in some direction there, or if the window leaves the image.
  template <class Pyramid>
  SACCADE_HOST_DEVICE vec2f follow(const auto& team, const Pyramid& from, const Pyramid& to, int image, vec2f start,
                                   int most_steps, float least_step) {
    for (const int k : team.share(spare)) raw_[side * stride + k] = smooth_[(side - 1) * stride + k] = 0;
    int top = from.count - 1;
    while (top > 0 && min(from.levels[top].width(), from.levels[top].height()) <= Window) --top;
    float scale = 1 / static_cast<float>(1 << top);
    vec2f place = scale * start;
    for (int level = top;; --level, scale *= 2, place = 2 * place) {
      const auto [slopes, level_of_window] = take_window(team, from.levels[level][image], scale * start);
      const bool has_slopes = slopes.determinant() > 1e-4F * square(slopes.trace());
      const vec2f found = has_slopes ? descend(team, to.levels[level][image], level_of_window, slopes.inverse(), place,
                                               most_steps, least_step)
                                     : nowhere();
      if (level == 0) return found;
      if (is_finite(found)) place = found;
    }
  }

  /// After `follow` has found `place`: the correlation of the two windows.
  SACCADE_HOST_DEVICE float likeness(const auto& team, vec2f place) {
    const tap_place taps = tap_place::of<bilinear_sampler>(place - half_window());
    const vec2f fraction = taps.fraction + (taps.first - loaded_of(team)).template as<float>();
    const auto sums = sum_terms<cells>(team, [&](int k) {
      const float counts = k % stride < Window ? 1 : 0;
      const float a = counts * smooth_[k + stride + 1];
      const float b = counts * between<stride>(raw_, k, fraction);
      return vectorn<float, 5>{{{a, b, a * a, b * b, a * b}}};
    });
    const auto moment = [&](int product, int a, int b) { return sums[product] - sums[a] * sums[b] / square(Window); };
    return moment(4, 0, 1) / (std::sqrt(moment(2, 0, 0)) * std::sqrt(moment(3, 1, 1)));
  }

 private:
  // Scharr's kernel takes two more pixels than the window, and reading between pixels one more.
  static constexpr int side = Window + 3;
  static constexpr int stride = round_up(side, 8);
  static constexpr int cells = Window * stride;
  static constexpr int spare = 8;

  struct window_summary {
    symmetric2 slopes;
    float level;  ///< Taken from every pixel, so that a bright sky costs no digits.
  };

  SACCADE_HOST_DEVICE static vec2f nowhere() { return vec2{missing, missing}.as<float>(); }
  SACCADE_HOST_DEVICE static vec2f half_window() { return {0.5F * (Window - 1), 0.5F * (Window - 1)}; }
  SACCADE_HOST_DEVICE pixel_index loaded_of(const auto& team) const {
    team.sync();
    return loaded_;
  }

  template <int Rows>
  SACCADE_HOST_DEVICE void load(const auto& team, const auto& pixels, pixel_index corner, float level) {
    const auto mirrored = [&](int x, int y) {
      return static_cast<float>(pixels(index_inside(border_rule::mirror, x, pixels.width()),
                                       index_inside(border_rule::mirror, y, pixels.height())));
    };
    load_patch<stride, Rows>(team, pixels, corner, level, mirrored, raw_.begin());
  }

  /// As in OpenCV, a part of the window that lies outside the image has no slope.
  SACCADE_HOST_DEVICE window_summary take_window(const auto& team, const auto& pixels, vec2f centre) {
    const vec2f corner = centre - half_window();
    const tap_place taps = tap_place::of<bilinear_sampler>(corner);
    const auto level = static_cast<float>(pixels(clamp(taps.first.x + Window / 2, 0, pixels.width() - 1),
                                                 clamp(taps.first.y + Window / 2, 0, pixels.height() - 1)));
    load<side>(team, pixels, taps.first - pixel_index{1, 1}, level);
    for (const int k : team.share((side - 1) * stride)) smooth_[k] = between<stride>(raw_, k, taps.fraction);
    team.sync();

    const vec2f size = pixel_index{pixels.width(), pixels.height()}.as<float>();
    const auto share_inside = [](float place, float end) { return clamp(min(place + 1, end - place), 0.0F, 1.0F); };
    for_each_cell<stride>(team, Window, [&](int row, int column) {
      const int k = row * stride + column;
      const auto at = [&](int dx, int dy) { return smooth_[k + dy * stride + dx]; };
      const float across = share_inside(corner.x + static_cast<float>(column), size.x);
      const float gain =
          (column < Window ? across : 0) * (share_inside(corner.y + static_cast<float>(row), size.y) / 32);
      const float falling = at(2, 2) - at(0, 0);
      const float rising = at(2, 0) - at(0, 2);
      slope_x_[k] = gain * (3 * (falling + rising) + 10 * (at(2, 1) - at(0, 1)));
      slope_y_[k] = gain * (3 * (falling - rising) + 10 * (at(1, 2) - at(1, 0)));
    });
    team.sync();
    const auto sums = sum_terms<cells>(team, [&](int k) {
      const float x = slope_x_[k];
      const float y = slope_y_[k];
      return vectorn<float, 5>{{{x * x, x * y, y * y, x * smooth_[k + stride + 1], y * smooth_[k + stride + 1]}}};
    });
    if (team.leads()) own_sum_ = {sums[3], sums[4]};
    return {{sums[0], sums[1], sums[2]}, level};
  }

  SACCADE_HOST_DEVICE vec2f descend(const auto& team, const auto& pixels, float level, symmetric2 inverse, vec2f place,
                                    int most_steps, float least_step) {
    vectorn<float, 8> at_corners{};
    pixel_index loaded{};
    vec2f last_step{};
    for (int count = 0; count < most_steps; ++count) {
      const vec2f corner = place - half_window();
      if (!(min(corner.x, corner.y) >= -Window && corner.x < static_cast<float>(pixels.width()) &&
            corner.y < static_cast<float>(pixels.height()))) {
        return nowhere();
      }
      const tap_place taps = tap_place::of<bilinear_sampler>(corner);
      if (count == 0 || !(taps.first == loaded)) {
        loaded = taps.first;
        load<Window + 1>(team, pixels, loaded, level);
        if (team.leads()) loaded_ = loaded;
        at_corners = sum_terms<cells>(team, [&](int k) {
          return vectorn<float, 8>::from([&](int term) {
            return (term % 2 == 0 ? slope_x_[k] : slope_y_[k]) * raw_[k + term / 4 * stride + term / 2 % 2];
          });
        });
      }
      constexpr bilinear_sampler weights;
      const vec2f sum = blend(weights(taps.fraction.x), weights(taps.fraction.y), [&](int dx, int dy) {
        return vec2f{at_corners[4 * dy + 2 * dx], at_corners[4 * dy + 2 * dx + 1]};
      });
      const vec2f step = inverse * (own_sum_ - sum);
      place = place + step;
      if (dot(step, step) <= square(least_step)) break;
      const vec2f swing = step + last_step;
      if (count > 0 && max(abs(swing.x), abs(swing.y)) < least_step) return place - 0.5F * step;
      last_step = step;
    }
    return place;
  }

  alignas(32) array<float, side * stride + spare> raw_;
  alignas(32) array<float, (side - 1) * stride + spare> smooth_;
  alignas(32) array<float, cells> slope_x_;
  alignas(32) array<float, cells> slope_y_;
  vec2f own_sum_;       ///< Of the slopes times the window itself.
  pixel_index loaded_;  ///< The corner of what `raw_` holds of the second image.
};

}  // namespace saccade::detail
