// What the tracks parallel to a candidate's say: how wide it is.
#pragma once

#include "saccade/primitives/quantiles.hpp"
#include "saccade/tbd/vetting.hpp"

namespace saccade::detail {

/// By one thread: the sum along the track that is parallel to this one, at the nearest pixels.
template <class Space>
SACCADE_HOST_DEVICE evidence_sample sum_beside(const track_samples<Space>& samples, const mover& track, vec2 offset) {
  evidence_sample sum{};
  for (int frame = 0; frame < samples.frames.batch(); ++frame)
    sum = sum + plausible(samples.nearest(samples.position_of(track, frame) + offset, frame), track.flux);
  return sum;
}

/// A shape, and what the matched filter for it gives. Lengths are in PSF sigmas.
struct source_shape {
  float blur, trail;
  int ahead;  ///< Of the track, which may have settled anywhere on a trail.
  float snr, flux;
  float level;  ///< Of the sky around it, as a point's flux. The SNR and the flux are above that.
};

/// Sums of parallel tracks, one PSF sigma apart. Rows run along the velocity.
struct track_stamp {
  static constexpr int radius = 9;
  static constexpr int side = 2 * radius + 1;
  array<evidence_sample, side * side> sums;

  /// With the scene put back, what is left of the sky's level would pass for a wide source. It is that of the rim,
  /// and is returned.
  SACCADE_HOST_DEVICE float remove_level(const auto& team) {
    const auto on_rim = [&](int k) {
      const int across = k / side % 2 * (side - 1);
      const evidence_sample sum = sums[k < 2 * side ? across * side + k % side : k % side * side + across];
      return sum.signal / sum.weight;
    };
    const float level = team_quantile(team, 4 * side, on_rim, 0.5);
    if (std::isnan(level)) return 0;
    for (const int k : team.share(sums.size())) sums[k].signal -= level * sums[k].weight;
    team.sync();
    return level;
  }

  /// The frames have been filtered by the PSF, so the filter that is left is the shape alone. Their noise correlates as
  /// exp(-k² / 4) at k sigmas, which is also a point's image. `rounding` is the share of a sharp image that the nearest
  /// pixel loses along one axis.
  SACCADE_HOST_DEVICE source_shape measure(source_shape shape, float rounding) const {
    const auto profile = [&](float trail, int centre) {
      return make_array<side>([&](int k) {
        const auto distance = static_cast<float>(abs(k - radius - centre));
        return shape.blur > 0 ? std::exp(-square(distance / shape.blur) / 2)
                              : clamp(max(trail, 1.0F) / 2 + 0.5F - distance, 0.0F, 1.0F);
      });
    };
    const array<array<float, side>, 2> taps{{profile(shape.trail, shape.ahead), profile(0, 0)}};
    float signal = 0;
    float total = 0;
    float weight = 0;
    for (int k = 0; k < sums.size(); ++k) {
      const float tap = taps[0][k % side] * taps[1][k / side];
      signal += tap * sums[k].signal;
      weight += tap * sums[k].weight;
      total += tap;
    }
    float overlap = 1 / square(total);
    for (const auto& axis : taps) {
      float sum = 0;
      for (int gap = 0; gap < 7; ++gap) {
        const float correlation = (gap > 0 ? 2.0F : 1.0F) * std::exp(-static_cast<float>(gap * gap) / 4);
        for (int k = gap; k < side; ++k) sum += correlation * axis[k] * axis[k - gap];
      }
      overlap *= sum;
    }
    signal *= 1 + rounding / (shape.blur > 0 ? (1 + square(shape.blur)) / 2 : 1);
    shape.snr = signal * noise_scale(weight * total * overlap);
    shape.flux = signal / weight / overlap;
    return shape;
  }
};

/// By a team: the blur, or the trail of at most `longest` pixels, that gives the highest SNR.
template <class Space>
SACCADE_HOST_DEVICE source_shape best_shape(const auto& team, const track_samples<Space>& samples, const mover& track,
                                            double longest, track_stamp& stamp) {
  const vec2 along = double{samples.psf_sigma} * turned_from(track, 0);
  team.sync();
  for (const int k : team.share(stamp.sums.size())) {
    const vec2 place =
        (pixel_index{k % stamp.side, k / stamp.side} - pixel_index{stamp.radius, stamp.radius}).as<double>();
    stamp.sums[k] = sum_beside(samples, track, place.x * along + place.y * perpendicular(along));
  }
  team.sync();
  const float level = samples.backdrop.empty() ? 0 : stamp.remove_level(team);
  constexpr int blurs = 5;
  constexpr int trails = 6;
  constexpr int places = 5;
  const float rounding = 1 / (48 * square(samples.psf_sigma));
  const auto numbered = [&](int k) {
    if (k < blurs) return stamp.measure({.blur = 0.8F * std::pow(1.35F, static_cast<float>(k))}, rounding);
    const int step = (k - blurs) / places;
    const auto trail = static_cast<float>(min(3.0 + 2 * step, longest / samples.psf_sigma));
    return stamp.measure({.trail = trail, .ahead = (k - blurs) % places - places / 2}, rounding);
  };
  std::uint64_t best = sort_key::none;
  for (const int k : team.share(longest > 2 * samples.psf_sigma ? blurs + trails * places : blurs))
    best = min(best, sort_key::of_score(numbered(k).snr, k));
  best = team_min(team, best);
  source_shape shape = best != sort_key::none ? numbered(sort_key::index(best)) : source_shape{};
  shape.level = level;
  return shape;
}

}  // namespace saccade::detail
