// Crocker and Grier's filter: a Gaussian that takes out the noise, less a box that takes out the background. It is one
// pass, in which both share their reads, and so several times as fast as two `separable_filter`s.
#pragma once

#include "saccade/core/detail/row_pieces.hpp"
#include "saccade/primitives/quantiles.hpp"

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

/// Two teams take an image, and each gives a least height for its spots. One is from the noise between neighbouring
/// pixels. Compression hides that, so the other is from the filtered image's own spread.
template <class Pixel, class Space>
struct measure_least_heights {
  static constexpr int team_size = 1024;
  static constexpr int shift = 20;  ///< A float's leading bits are its bin: eight to an octave.
  static constexpr float noise_sigmas = 5.5F;
  static constexpr float spread_sigmas = 2.5F;
  using scratch = array<int, 2048>;

  image_view<const Pixel, Space> source;
  image_view<const float, Space> band;
  float noise_left;
  float* heights;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& counts) const {
    const int image = index / 2;
    const auto bin_at = [&](int x, int y) {
      const float size = index % 2 == 0 ? roughness(x, y, image) : std::fabs(band(x, y, image));
      return size < 1e30F ? bit_cast<int>(size) >> shift : -1;
    };
    const int bin = sampled_median(team, source.extent(), bin_at, counts.size(), 0, counts);
    const float deviation = 1.4826F * bit_cast<float>((2 * bin + 1) << (shift - 1));
    if (team.leads()) heights[index] = (index % 2 == 0 ? noise_sigmas * noise_left : spread_sigmas) * deviation;
  }

  /// The size of a normal number with the noise's deviation. It is at least what rounding leaves.
  SACCADE_HOST_DEVICE float roughness(int x, int y, int image) const {
    const auto at = [&](int dx, int dy) {
      return static_cast<float>(
          source(clamp(x + dx, 0, source.width() - 1), clamp(y + dy, 0, source.height() - 1), image));
    };
    const auto bend = [&](int dy) { return at(-1, dy) - 2 * at(0, dy) + at(1, dy); };
    return max(std::fabs(bend(-1) - 2 * bend(0) + bend(1)) / 6,
               std::integral<Pixel> ? 0.3F : 1e-5F * std::fabs(at(0, 0)));
  }
};

}  // namespace saccade::detail
