// Proposes a circle from one edge pixel. Three points drawn from a whole image would hardly ever share a circle, so
// only the first is drawn freely. The others are sought to its sides, ever further along the circle through the last
// three.
#pragma once

#include "saccade/shapes/rim_proposals.hpp"

namespace saccade {

/// A grower for `rim_search`.
class circle_grower {
 public:
  SACCADE_HOST_DEVICE bool operator()(const image_edges& edges, const rim_limits& limits, pixel_index seed,
                                      rim_proposal& guess) const {
    // The first span must fit on the smallest circle, yet reach beyond the seed's own pixel. It is lengthened by the
    // seed's tag, so that the seeds of one rim do not all fail alike.
    constexpr float span_in_radii = 0.42F;
    constexpr float least_span = 1.3F;
    constexpr int most_span = 6;
    constexpr float jitter = 0.7F / 256;
    // Three points give only a rough circle, so its radius and its score are judged leniently.
    constexpr float below_least = 0.8F;
    constexpr float above_most = 1.2F;
    constexpr float share_of_score = 0.7F;
    constexpr float least_bend = 0.6F;  // An arc that ends before this span, in radii, must be clean to count.
    const rim_point start = edges.read(seed).locate();
    arc curve{start, 0};
    const auto span = clamp<strict>(span_in_radii * limits.least, least_span, most_span);
    const strict bend = grow(edges, limits, curve, seed, span * (1 + jitter * strict{guess.tag % 256}));
    if (!(bend > least_bend / 2)) return false;
    const bool is_clean = curve.is_clean(start.normal);
    if (!(bend > least_bend || is_clean)) return false;
    const strict radius = 1 / modulus(curve.curvature);
    if (!(radius > below_least * limits.least && radius < above_most * limits.most)) return false;
    guess.rim = {curve.position + (1 / curve.curvature) * curve.normal, radius, {0, 0}};
    guess.polarity = curve.curvature < 0 ? 1 : -1;
    guess.quality = sampled_quality(edges, guess.rim);
    if (is_clean) guess.set_arc(curve.ends[0].position, curve.ends[1].position);
    return is_clean || guess.quality.share > share_of_score * limits.score_needed(radius);
  }

 private:
  /// A circle given by a point on it, the normal there and the curvature, a form that also holds for a straight line.
  struct arc : rim_point {
    strict curvature;
    array<rim_point, 2> ends{};

    /// Makes this the circle through `position` and the ends. Inversion about `position` maps that circle to
    /// the line through the two inverted points. The line has the circle's normal, and lies half the curvature away.
    SACCADE_HOST_DEVICE void pass_through_ends() {
      const strict2 left = ends[0].position;
      const strict2 right = ends[1].position;
      const auto inverted = [&](strict2 point) {
        return (1 / dot(point - position, point - position)) * (point - position);
      };
      normal = perpendicular(detail::unit(inverted(right) - inverted(left)));
      curvature = 2 * dot(normal, inverted(left));
    }

    /// Whether it is long, and the normals that were measured at its three points are its own.
    SACCADE_HOST_DEVICE bool is_clean(strict2 measured) const {
      constexpr float least_chord = 8;     // In pixels.
      constexpr float most_stray = 0.12F;  // In radians.
      const auto normal_at = [&](const rim_point& end) { return normal - curvature * (end.position - position); };
      const strict2 chord = ends[0].position - ends[1].position;
      const strict stray = square(cross(normal, measured)) + square(cross(normal_at(ends[0]), ends[0].normal)) +
                           square(cross(normal_at(ends[1]), ends[1].normal));
      return dot(chord, chord) > square(least_chord) && stray < square(most_stray);
    }
  };

  /// Widens the span until it reaches a seventh of a turn to each side, or loses the contour on both. Returns
  /// that span in radii, or 0.
  SACCADE_HOST_DEVICE static strict grow(const image_edges& edges, const rim_limits& limits, arc& curve,
                                         pixel_index seed, strict span) {
    constexpr float reach_per_span = 0.1F;  // The further an arc is extrapolated, the further off its edge may be.
    // Tangents of the angle by which a normal may stray: 50° while the curvature is unknown, and then 33°.
    constexpr float first_tangent = 1.2F;
    constexpr float later_tangent = 0.65F;
    constexpr float slight_bend = 0.3F;  // Below this the span can triple and still be less than a radius.
    for (int step = 0;; ++step) {
      // Both sides go through each step together, and wait for memory together.
      const auto expected = detail::make_array<2>(
          [&](int side) { return along_circle(curve, curve.curvature, side == 0 ? span : -span); });
      const auto rays = detail::make_array<2>([&](int side) {
        const auto [place, normal] = expected[side];
        return edges.cast({nearest(place.x), nearest(place.y)}, normal, 2 + static_cast<int>(reach_per_span * span));
      });
      const auto met = detail::make_array<2>([&](int side) {
        return edges.read(rays[side].edges != 0 ? rays[side].pixel(rays[side].nearest_bit()) : seed);
      });
      int found = 0;
      SACCADE_UNROLL
      for (int side = 0; side < 2; ++side) {
        const bool fits = rays[side].edges != 0 &&
                          is_along(met[side].slope(), expected[side].normal, step == 0 ? first_tangent : later_tangent);
        if (fits) curve.ends[side] = met[side].locate();
        found += fits ? 1 : 0;
      }
      if (found < (step == 0 ? 2 : 1)) return modulus(curve.curvature) * span;
      curve.pass_through_ends();
      // The span in radii. An error of one pixel across the arc changes it by 2 / span.
      const strict bend = modulus(curve.curvature) * span;
      if (!(bend < 1)) return 1;
      if (bend + 2 / span < span / limits.most || span > 2 * limits.most) return 0;  // Too straight.
      span = (bend < slight_bend ? 3 : 2) * span;
    }
  }
};

}  // namespace saccade
