// Tells a part of a rim from the bend of something else, which a rim can be laid against too, and an edge from a line.
#pragma once

#include "saccade/shapes/detail/rims/rim_fit.hpp"

namespace saccade::detail {

struct rim_scores {
  strict share;   ///< Of the rim that edges support.
  strict needed;  ///< It is above 1 for a polygon.
};

/// Judges a fitted rim by its samples.
struct rim_verdict {
  const ray_fan& fan;
  const rim_matches& matches;
  int count;
  rim_tolerance tolerance;

  /// A hidden rim's edges lie on it or are absent. Those of a bend wind about it and then leave it gradually, so that
  /// neighbours stray alike, which noise does not. A polygon's sides touch a rim too, but from one ray to the next
  /// their tilt falls by the whole angle between the rim's normals.
  SACCADE_HOST_DEVICE rim_scores scores(const auto& team, strict radius, const rim_limits& limits) const {
    constexpr float most_lag = 0.7F;  // The share of that angle by which the tilt may fall, on average.
    constexpr int apart = 2;          // Rays, whose edges then share little noise.
    constexpr float farthest = 20;
    team.sync();
    int weights = 0;
    int lags = 0;
    int links = 0;
    int strays = 0;
    int blurs = 0;
    pixel_index side{};
    for (const int k : team.share(count - apart)) {
      rim_match first = matches.load(k);
      rim_match second = matches.load(k + apart);
      const strict lag = most_lag * cross(first.normal(), second.normal()) + second.tilt - first.tilt;
      const float gap = max(std::fabs(first.distance) / farthest, std::fabs(first.distance - second.distance));
      const strict link = gap < 1 ? one : 0;
      weights += static_cast<int>(one * first.weight(tolerance));
      lags += static_cast<int>(one * first.weight(tolerance) * second.weight(tolerance) * lag);
      side.x += static_cast<int>(one * first.weight(tolerance) * first.normal_x);
      side.y += static_cast<int>(one * first.weight(tolerance) * first.normal_y);
      links += static_cast<int>(link);
      strays += static_cast<int>(link * first.distance * second.distance);
      blurs += static_cast<int>(link * fan.samples.load(k).blur);
    }
    const auto total = team.sum_each(array<int, 7>{{weights, lags, links, strays, blurs, side.x, side.y}});
    const strict share = strict{total[0]} / (one * strict{count - apart});
    if (total[1] < 0) return {share, 2};
    // A real rim is out of round in proportion to its size, and a blurred one is placed less surely.
    const strict usual = 0.08F + 0.01F * radius + 0.03F * square(strict{total[4]} / (total[2] + 1));
    const strict misfit = root(strict{total[3]} / (total[2] + 1)) / usual;
    // Support on all sides is no bend, however rough. But an ellipse can be fitted to too many such things.
    const strict one_sidedness = root(square(strict{total[5]}) + square(strict{total[6]})) / (total[0] + 1);
    const auto most_doubt = limits.are_circles ? clamp<strict>(4 * one_sidedness - 1, 0.35F, 1) : 1;
    return {share, limits.score_needed(radius, clamp<strict>((misfit - 0.15F) / 0.8F, 0, most_doubt))};
  }

  /// How far outside the rim the middle of a thin line lies, if the rim is one side of it; or else 0. The two sides
  /// are about equally steep, and face opposite ways.
  SACCADE_HOST_DEVICE strict line_offset(const auto& team, const image_edges& edges) const {
    constexpr float widest = 3;  // In pixels. The kernel makes any thinner line look more than 2 wide.
    int met = 0;
    int paired = 0;
    int widths = 0;
    for (const int k : team.share(count)) {
      const auto [hits, chosen] = fan.met[k];
      const bool exists = fan.samples.load(k).exists();
      met += exists ? 1 : 0;
      if (!exists || (hits & (hits - 1)) == 0) continue;
      edge_ray rest = fan.ray(k);
      rest.edges ^= 1U << chosen;
      const strict2 own = fan.readings.load(k).slope();
      const edge_reading other = edges.read(rest.pixel(rest.nearest_bit()));
      const strict ratio = -dot(own, other.slope()) / dot(own, own);
      if (!(ratio > 0.6F && ratio < 1 / 0.6F)) continue;
      ++paired;
      widths += static_cast<int>(
          one * dot(other.locate().position - fan.samples.load(k).position(), matches.load(k).normal()));
    }
    if (!team.any(paired > 0)) return 0;
    const auto total = team.sum_each(array<int, 3>{{met, paired, widths}});
    const strict width = strict{total[2]} / (one * strict{max(total[1], 1)});
    return 2 * total[1] > total[0] && modulus(width) < widest ? 0.5F * width : 0;
  }

 private:
  static constexpr float one = 1 << 12;  ///< Sums are in fixed point, so that their order does not matter.
};

}  // namespace saccade::detail
