// Crocker and Grier's filter: a Gaussian that takes out the noise, less a box that takes out the background. It is one
// pass, in which both share their reads, and so several times as fast as two `separable_filter`s.
#pragma once

#include "saccade/core/detail/row_pieces.hpp"

namespace saccade::detail {

inline constexpr int max_spot_radius = 63;

struct band_taps {
  int radius;
  int gaussian_radius;
  float sigma;
  float box;  ///< The weight of each of its pixels, along one axis.
  array<float, max_spot_radius + 1> gaussian{};

  band_taps(int box_radius, double gaussian_sigma)
      : radius(box_radius),
        gaussian_radius(min(static_cast<int>(std::ceil(3 * gaussian_sigma)), radius)),
        sigma(static_cast<float>(gaussian_sigma)),
        box(1 / static_cast<float>(2 * radius + 1)) {
    float sum = -1;
    for (int k = 0; k <= gaussian_radius; ++k)
      sum += 2 * (gaussian[k] = std::exp(-square(static_cast<float>(k) / sigma) / 2));
    for (float& tap : gaussian) tap /= sum;
  }

  /// What is left of one pixel of 1, at its own place.
  float point() const { return square(gaussian[0]) - square(box); }

  /// What is left of noise of 1.
  float noise() const {
    float squares = -square(gaussian[0]);
    for (const float tap : gaussian) squares += 2 * square(tap);
    return std::sqrt(square(squares) - square(box));
  }
};

/// The border is replicated.
template <class Pixel, class Space>
struct band_pass : row_pieces<Space> {
  struct scratch {
    array<float, row_pieces<Space>::longest + 2 * max_spot_radius> smooth, wide;
  };

  image_view<const Pixel, Space> source;
  image_view<float, Space> target;
  band_taps taps;
  float sign;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& memory) const {
    const row_piece own = this->piece(index);
    const int origin = own.left - taps.radius;
    const int end = own.right + taps.radius;
    for_each_lane_run<32>(team, max(origin, 0), min(end, source.width()), [&](int x, auto lanes) {
      down<lanes>(x, own, &memory.smooth[x - origin], &memory.wide[x - origin]);
    });
    team.sync();
    for (const int k : team.share(2 * taps.radius)) {
      const int x = k < taps.radius ? origin + k : end - 2 * taps.radius + k;
      const int inside = clamp(x, 0, source.width() - 1);
      if (inside == x) continue;
      memory.smooth[x - origin] = memory.smooth[inside - origin];
      memory.wide[x - origin] = memory.wide[inside - origin];
    }
    team.sync();
    for_each_lane_run<32>(team, own.left, own.right, [&](int x, auto lanes) {
      across<lanes>(&memory.smooth[x - origin], &memory.wide[x - origin], &target(x, own.y, own.image));
    });
  }

  template <int Lanes>
  SACCADE_HOST_DEVICE void down(int x, const row_piece& own, float* smooth, float* wide) const {
    const auto row = [&](int dy) { return source.row(clamp(own.y + dy, 0, source.height() - 1), own.image) + x; };
    // A column of 8 bits adds up in 16.
    using total = std::conditional_t<sizeof(Pixel) == 1 && (Lanes > 1), std::uint16_t, decltype(Pixel{} + Pixel{})>;
    array<float, Lanes> weighed;
    array<total, Lanes> sums;
    for_each_lane<Lanes>([&, middle = row(0)](int i) {
      sums[i] = middle[i];
      weighed[i] = taps.gaussian[0] * static_cast<float>(middle[i]);
    });
    for (int k = 1; k <= taps.gaussian_radius; ++k) {
      for_each_lane<Lanes>([&, above = row(-k), below = row(k), tap = taps.gaussian[k]](int i) {
        sums[i] = static_cast<total>(sums[i] + above[i] + below[i]);
        weighed[i] += tap * static_cast<float>(above[i] + below[i]);
      });
    }
    for (int k = taps.gaussian_radius + 1; k <= taps.radius; ++k)
      for_each_lane<Lanes>(
          [&, above = row(-k), below = row(k)](int i) { sums[i] = static_cast<total>(sums[i] + above[i] + below[i]); });
    for_each_lane<Lanes>([&](int i) {
      smooth[i] = weighed[i];
      wide[i] = static_cast<float>(sums[i]);
    });
  }

  template <int Lanes>
  SACCADE_HOST_DEVICE void across(const float* smooth, const float* wide, float* band) const {
    array<float, Lanes> weighed;
    array<float, Lanes> sums;
    for_each_lane<Lanes>([&](int i) {
      weighed[i] = taps.gaussian[0] * smooth[i];
      sums[i] = wide[i];
    });
    for (int k = 1; k <= taps.gaussian_radius; ++k)
      for_each_lane<Lanes>([&, tap = taps.gaussian[k]](int i) { weighed[i] += tap * (smooth[i - k] + smooth[i + k]); });
    for (int k = 1; k <= taps.radius; ++k) for_each_lane<Lanes>([&](int i) { sums[i] += wide[i - k] + wide[i + k]; });
    for_each_lane<Lanes>(
        [&, box = square(taps.box), own = sign](int i) { band[i] = own * (weighed[i] - box * sums[i]); });
  }
};

}  // namespace saccade::detail
