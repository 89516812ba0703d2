// From the peaks of a filtered image to spots. A warp takes a peak, and its lanes the columns around it.
#pragma once

#include "saccade/core/bit_mask.hpp"
#include "saccade/core/list.hpp"
#include "saccade/core/team.hpp"
#include "saccade/regions/detail/spot_threshold.hpp"
#include "saccade/regions/spot.hpp"

namespace saccade::detail {

/// A stage. Of equal neighbours the first in raster order is the peak.
struct peak_above {
  static constexpr int radius = 1;
  const least_heights* heights;  ///< For each image, or null if the least is given.
  float least;

  SACCADE_HOST_DEVICE peak_above for_image(int image) const {
    return {heights, heights != nullptr ? heights[image].combined() : least};
  }
  SACCADE_HOST_DEVICE bool operator()(auto window) const {
    const float earlier = max(max(max(least, window(-1, 0)), window(-1, -1)), max(window(0, -1), window(1, -1)));
    const float later = max(max(window(1, 0), window(-1, 1)), max(window(0, 1), window(1, 1)));
    const float own = window(0, 0);
    return ((own > earlier ? 1 : 0) & (own >= later ? 1 : 0)) != 0;
  }
};

template <class Space>
struct peaks_as_spots {
  const_mask_view<Space> peaks;

  SACCADE_HOST_DEVICE std::uint64_t word(int column, int y, int image) const { return peaks.word(column, y, image); }
  SACCADE_HOST_DEVICE static spot entry(pixel_index pixel, int /*image*/, int /*slot*/) { return {pixel.as<float>()}; }
};

struct has_mass {
  float least;
  SACCADE_HOST_DEVICE bool operator()(const spot& found) const { return found.mass > least; }
};

/// A peak that is no spot keeps a mass of 0. Reads may pass the end of a row by up to 16 pixels.
template <class Pixel, class Space>
struct fit_spots {
  static constexpr int team_size = 32;
  static constexpr bool vectorised = true;

  image_view<const float, Space> band;
  raw_check<Pixel, Space> check;
  list_view<spot, Space> peaks;
  int radius;
  float sigma;  ///< Of the filter's Gaussian.
  float separation;
  int turns;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const int image = index / turns;
    for (int slot = index % turns; slot < peaks.size(image); slot += turns) {
      spot& found = peaks.data(image)[slot];
      const pixel_index peak = found.position.template as<int>();
      const image_view<const float, Space> pixels = band[image];
      const bool is_inside =
          min(min(peak.x, band.width() - 1 - peak.x), min(peak.y, band.height() - 1 - peak.y)) >= radius;
      if (!is_inside || team.any(is_outshone(team, pixels, peak))) continue;
      if (!check(team, peak, image, radius, pixels(peak.x, peak.y))) continue;
      const spot fitted = measured(team, pixels, peak, centre_of(team, pixels, peak));
      if (team.leads() && is_finite(fitted.position) && fitted.mass > 0) found = fitted;
    }
  }

 private:
  /// Sums `Count` numbers over the columns of a square around a pixel. in_row(dy) gives a function that adds a pixel to
  /// its column's `Depth` sums, given its dx and its value. in_column(dx, sums) gives the column's terms.
  template <int Depth, int Count>
  SACCADE_HOST_DEVICE static array<float, Count> own_sums(const auto& team, image_view<const float, Space> pixels,
                                                          pixel_index centre, int reach, const auto& in_row,
                                                          const auto& in_column) {
    constexpr int lanes = lanes_of<decltype(team), 16>;
    const int left = max(centre.x - reach, 0);
    const int width = min(centre.x + reach + 1, pixels.width()) - left;
    array<array<float, lanes>, Count> totals;
    SACCADE_UNROLL
    for (int k = 0; k < Count; ++k) totals[k] = {};
    for (const int run : team.share(divide_up(width, lanes))) {
      const auto first = static_cast<float>(left + run * lanes - centre.x);
      array<array<float, lanes>, Depth> sums;
      SACCADE_UNROLL
      for (int k = 0; k < Depth; ++k) sums[k] = {};
      for (int y = max(centre.y - reach, 0); y <= min(centre.y + reach, pixels.height() - 1); ++y) {
        for_each_lane<lanes>(
            [&, row = pixels.row(y) + left + run * lanes, terms_of = in_row(static_cast<float>(y - centre.y))](int i) {
              const array<float, Depth> terms =
                  terms_of(first + static_cast<float>(i),
                           bit_cast<float>(bit_cast<int>(row[i]) & -static_cast<int>(run * lanes + i < width)));
              SACCADE_UNROLL
              for (int k = 0; k < Depth; ++k) sums[k][i] += terms[k];
            });
      }
      for_each_lane<lanes>([&](int i) {
        const array<float, Count> terms =
            in_column(first + static_cast<float>(i), make_array<Depth>([&](int k) { return sums[k][i]; }));
        SACCADE_UNROLL
        for (int k = 0; k < Count; ++k) totals[k][i] += terms[k];
      });
    }
    return make_array<Count>([&](int k) { return added<lanes>(totals[k]); });
  }

  /// Without a branch.
  SACCADE_HOST_DEVICE static float positive_part(float value) { return (value + std::fabs(value)) / 2; }

  /// By halves, which vectorises.
  template <int Lanes>
  SACCADE_HOST_DEVICE static float added(const array<float, Lanes>& values) {
    if constexpr (Lanes == 1) {
      return values[0];
    } else {
      array<float, Lanes / 2> half;
      for_each_lane<Lanes / 2>([&](int i) { half[i] = values[i] + values[i + Lanes / 2]; });
      return added<Lanes / 2>(half);
    }
  }

  /// Whether this thread sees a higher pixel within the separation, or an equal one that comes earlier.
  SACCADE_HOST_DEVICE bool is_outshone(const auto& team, image_view<const float, Space> pixels,
                                       pixel_index peak) const {
    const float height = pixels(peak.x, peak.y);
    const auto in_row = [&](float dy) {
      return [height, dy, room = square(separation) - dy * dy](float dx, float value) {
        const int bar = bit_cast<int>(height) - static_cast<int>(dy * 1024 + dx < 0);  // Positive floats order as ints.
        return array<float, 1>{
            {static_cast<float>(static_cast<int>(dx * dx <= room) & static_cast<int>(bit_cast<int>(value) > bar))}};
      };
    };
    return own_sums<1, 1>(team, pixels, peak, static_cast<int>(separation), in_row,
                          [](float /*dx*/, array<float, 1> sums) { return sums; })[0] > 0;
  }

  /// The offset from the peak at which the image is highest under a smooth window, by Newton's method. A plain centroid
  /// takes in the noise of its whole disc. The window and the filter together are a third wider than the spot, which is
  /// nearly the best for the noise of the background and for that of the spot's own light alike. A peak that is 15
  /// times as curved one way as the other lies on an edge, and gets an offset far beyond any radius.
  SACCADE_HOST_DEVICE vec2f centre_of(const auto& team, image_view<const float, Space> pixels, pixel_index peak) const {
    const auto at = [&](int dx, int dy) { return pixels(peak.x + dx, peak.y + dy); };
    const vec2f bend = vec2f{2 * at(0, 0) - at(-1, 0) - at(1, 0), 2 * at(0, 0) - at(0, -1) - at(0, 1)};
    const float own_variance = 2 * at(0, 0) / (bend.x + bend.y) - square(sigma);
    const float reach = clamp(3 * std::sqrt(max(1.8F * own_variance - square(sigma), 0.0F)), 2.5F,
                              max(min(static_cast<float>(radius + 1), separation), 2.5F));
    const auto window =
        [scale = 1 / reach](float distance) {  // Its value, and its first two derivatives in units of the reach.
          const float u = scale * distance;
          const float v = positive_part(1 - u * u);
          return vec3f{v * v * v, 6 * u * v * v, v * (30 * u * u - 6)};
        };
    vec2f offset{(at(1, 0) - at(-1, 0)) / (2 * bend.x), (at(0, 1) - at(0, -1)) / (2 * max(bend.y, 1e-30F))};
    for (int step = 0; is_finite(offset); ++step) {
      const auto in_row = [&](float dy) {
        return [down = window(dy - offset.y)](float /*dx*/, float value) {
          return array<float, 3>{{down.x * value, down.y * value, down.z * value}};
        };
      };
      const auto in_column = [&](float dx, array<float, 3> sums) {
        const vec3f along = window(dx - offset.x);
        return array<float, 5>{
            {along.y * sums[0], along.x * sums[1], along.z * sums[0], along.y * sums[1], along.x * sums[2]}};
      };
      const auto sums = team.sum_each(
          own_sums<3, 5>(team, pixels, peak, static_cast<int>(reach + max(std::fabs(offset.x), std::fabs(offset.y))),
                         in_row, in_column));
      const vec2f slope{sums[0], sums[1]};
      // On a ridge or a shoulder the curvature says little, so it is held to a share of the whole.
      const float least = 0.1F * max(std::fabs(sums[2]) + std::fabs(sums[4]), norm(slope));
      const vec2f curve{max(-sums[2], least), max(-sums[4], least)};
      const float twist = clamp(-sums[3], -0.8F * std::sqrt(curve.x * curve.y), 0.8F * std::sqrt(curve.x * curve.y));
      vec2f move = reach / (curve.x * curve.y - square(twist)) *
                   vec2f{curve.y * slope.x - twist * slope.y, curve.x * slope.y - twist * slope.x};
      move = min(1.0F, reach / 4 / norm(move)) * move;
      offset = offset + move;
      if (dot(move, move) > square(0.02F * reach) && step < 5) continue;
      const bool is_edge = sums[2] * sums[4] - square(sums[3]) < 0.06F * square(sums[2] + sums[4]);
      return is_edge ? vec2f{1e9F, 0} : offset;
    }
    return offset;
  }

  SACCADE_HOST_DEVICE spot measured(const auto& team, image_view<const float, Space> pixels, pixel_index peak,
                                    vec2f offset) const {
    if (!(dot(offset, offset) <= static_cast<float>(square(radius)))) return {};
    const pixel_index nearest = vec2f{std::rint(offset.x), std::rint(offset.y)}.as<int>();
    const vec2f rest = offset - nearest.as<float>();
    const auto in_row = [&](float dy) {
      return [y = dy - rest.y, room = static_cast<float>(square(radius)) - dy * dy](float dx, float value) {
        const float light = static_cast<float>(dx * dx <= room) * positive_part(value);
        return array<float, 3>{{light, light * y, light * y * y}};
      };
    };
    const auto in_column = [&](float dx, array<float, 3> sums) {
      return array<float, 4>{{sums[0], square(dx - rest.x) * sums[0], (dx - rest.x) * sums[1], sums[2]}};
    };
    const auto sums = team.sum_each(own_sums<3, 4>(team, pixels, peak + nearest, radius, in_row, in_column));
    const float spread = sums[1] + sums[3];
    return {peak.as<float>() + offset, sums[0], std::sqrt(spread / sums[0]),
            norm(vec2f{sums[1] - sums[3], 2 * sums[2]} / max(spread, 1e-37F)), pixels(peak.x, peak.y)};
  }
};

}  // namespace saccade::detail
