// RANSAC's hypotheses, guided by normals. Three points drawn from a whole image would hardly ever share a circle, so
// only the first is drawn freely. The others are sought to its sides, ever further along the circle through the last
// three.
#pragma once

#include "saccade/circles/detail/detector/pixel_teams.hpp"
#include "saccade/circles/detail/detector/proposals.hpp"

namespace saccade::detail {

/// A circle given by a point on it, the normal there and the curvature, a form that also holds for a straight line.
/// Its centre lies at `normal` / `curvature` from the point.
struct arc : rim_point {
  strict curvature;

  /// The point whose chord from this one is about |span| long, to the left or the right by its sign.
  SACCADE_HOST_DEVICE rim_point along(strict span) const {
    const strict turn = 0.5F * curvature * span;  // The tangent of half the angle.
    const strict scale = 1 / (1 + square(turn));
    const strict2 tangent = perpendicular(normal);
    return {position + (scale * span) * (tangent + turn * normal),
            scale * ((1 - square(turn)) * normal - (2 * turn) * tangent)};
  }

  /// Makes this the circle through `position` and two more points. Inversion about `position` maps that circle to the
  /// line through the two inverted points. The line has the circle's normal, and lies half the curvature away.
  SACCADE_HOST_DEVICE void pass_through(strict2 left, strict2 right) {
    const auto inverted = [&](strict2 point) {
      return (1 / dot(point - position, point - position)) * (point - position);
    };
    normal = perpendicular(unit(inverted(right) - inverted(left)));
    curvature = 2 * dot(normal, inverted(left));
  }
};

/// A thread takes a seed.
template <class Space>
struct grow_hypotheses {
  static constexpr int team_size = pixel_teams<Space>::team_size;
  static constexpr bool vectorised = true;
  using scratch = typename pixel_teams<Space>::scratch;

  pixel_teams<Space> pixels;
  proposal_table candidates;
  radius_limits radii;
  const std::int16_t* thresholds;
  std::uint64_t seed;
  int seed_spacing_bits;  ///< One edge pixel in 2 to this power is a seed.

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& list) const {
    const int image = index / pixels.per_image();
    const auto seeds_in = [&](int column, int y) {
      // One at a random place in each stretch, so that seeds are spread evenly.
      const int stretch = 1 << seed_spacing_bits;
      std::uint64_t chance =
          random_sequence{seed, static_cast<std::uint64_t>(column), static_cast<std::uint64_t>(y)}.bits();
      std::uint64_t seeds = 0;
      for (int first = 0; first < 64; first += stretch, chance >>= seed_spacing_bits)
        seeds |= std::uint64_t{1} << (first + static_cast<int>(chance & low_bits(seed_spacing_bits)));
      // The top of a contour is a seed too, so that every whole circle gets at least one.
      const auto from = [&](int dx, int dy) { return pixels.edges.mask.bits_from(64 * column + dx, y + dy, image); };
      return seeds | ((from(1, 0) | (from(-1, 1) & from(1, 1))) &
                      ~(from(-1, 0) | from(-1, -1) | from(0, -1) | from(1, -1) | from(2, -1)));
    };
    for (const int k : team.share(pixels.list_edges(team, index, list, seeds_in))) propose(list.pixels[k], image);
  }

 private:
  SACCADE_HOST_DEVICE void propose(pixel_index pixel, int image) const {
    // The first span must fit on the smallest circle, yet reach beyond the seed's own pixel. It is lengthened at
    // random, so that the seeds of one rim do not all fail alike.
    constexpr float span_in_radii = 0.42F;
    constexpr float least_span = 1.3F;
    constexpr int most_span = 6;
    constexpr int jitter = 300;  // In thousandths.
    // Three points give only a rough circle, so its radius and its score are judged leniently.
    constexpr float below_least = 0.8F;
    constexpr float above_most = 1.2F;
    constexpr float share_of_score = 0.6F;
    random_sequence random{seed + 1, static_cast<std::uint64_t>(pixel.x), static_cast<std::uint64_t>(pixel.y)};
    arc curve{pixels.edges.read(pixel, image).locate(), 0};
    if (!grow(curve, pixel,
              clamp<strict>(span_in_radii * radii.least, least_span, most_span) *
                  (1 + 0.001F * strict{random.below(jitter)}),
              image))
      return;
    const strict radius = 1 / modulus(curve.curvature);
    if (!(radius > below_least * radii.least && radius < above_most * radii.most)) return;
    const proposal guess{curve.position + (1 / curve.curvature) * curve.normal, radius, curve.curvature < 0 ? 1 : -1,
                         static_cast<std::uint32_t>(random.bits()), 0};
    const strict share = sampled_support(guess, image);
    if (share > share_of_score * radii.score_needed(radius)) candidates.of_image(image).add(guess, share);
  }

  /// Widens the span until it reaches a seventh of a turn to each side, or loses the contour on both.
  SACCADE_HOST_DEVICE bool grow(arc& curve, pixel_index seed_pixel, strict span, int image) const {
    constexpr float reach_per_span = 0.1F;  // The further an arc is extrapolated, the further off its edge may be.
    // Tangents of the angle by which a normal may stray: 50° while the curvature is unknown, and then 27°.
    constexpr float first_tangent = 1.2F;
    constexpr float later_tangent = 0.5F;
    constexpr float least_bend = 0.6F;   // An arc that ends before this span, in radii, says too little of its circle.
    constexpr float slight_bend = 0.3F;  // Below this the span can triple and still be less than a radius.
    array<strict2, 2> ends{};
    for (int step = 0;; ++step) {
      // Both sides go through each step together, and wait for memory together.
      const auto expected = make_array<2>([&](int side) { return curve.along(side == 0 ? span : -span); });
      const auto rays = make_array<2>([&](int side) {
        const auto [place, normal] = expected[side];
        return pixels.edges.cast({nearest(place.x), nearest(place.y)}, normal,
                                 2 + static_cast<int>(reach_per_span * span), image);
      });
      const auto met = make_array<2>([&](int side) {
        return pixels.edges.read(rays[side].edges != 0 ? rays[side].pixel(rays[side].nearest_bit()) : seed_pixel,
                                 image);
      });
      int found = 0;
      SACCADE_UNROLL
      for (int side = 0; side < 2; ++side) {
        const bool fits =
            rays[side].edges != 0 && is_along({met[side].slope_x, met[side].slope_y}, expected[side].normal,
                                              step == 0 ? first_tangent : later_tangent);
        ends[side] = fits ? met[side].locate().position : ends[side];
        found += fits ? 1 : 0;
      }
      if (found < (step == 0 ? 2 : 1)) return modulus(curve.curvature) * span > least_bend;
      curve.pass_through(ends[0], ends[1]);
      // The span in radii. An error of one pixel across the arc changes it by 2 / span.
      const strict bend = modulus(curve.curvature) * span;
      if (!(bend < 1)) return true;
      if (bend + 2 / span < span / radii.most || span > 2 * radii.most) return false;  // Too straight.
      span = (bend < slight_bend ? 3 : 2) * span;
    }
  }

  /// The share of 16 places on the rim where the gradient is strong and radial.
  SACCADE_HOST_DEVICE strict sampled_support(const proposal& guess, int image) const {
    constexpr int places = 16;
    constexpr float a = 0.9238795F, b = 0.7071068F, c = 0.3826834F;  // NOLINT(readability-isolate-declaration)
    constexpr array<float, places + 4> sines{0, c, b, a, 1, a, b, c, 0, -c, -b, -a, -1, -a, -b, -c, 0, c, b, a};
    const extent size = pixels.edges.mask.extent();
    array<int, places> xs;
    array<int, places> ys;
    for (int k = 0; k < places; ++k) {
      xs[k] = nearest(guess.centre.x + guess.radius * sines[k + 4]);
      ys[k] = nearest(guess.centre.y + guess.radius * sines[k]);
    }
    SACCADE_UNROLL
    for (int k = 0; k < places; ++k) {
      const int shows = size.contains(xs[k], ys[k]) ? 1 : 0;
      const auto slope = pixels.edges.gradients(shows * xs[k], shows * ys[k], image);
      xs[k] = shows * slope.x;
      ys[k] = shows * slope.y;
    }
    const float threshold = thresholds[image];
    int sum = 0;
    for (int k = 0; k < places; ++k) {
      const strict outward = modulus(dot(strict2{xs[k], ys[k]}, {sines[k + 4], sines[k]}));
      const strict aside = cross(strict2{xs[k], ys[k]}, {sines[k + 4], sines[k]});
      // In 256ths, 1 − 4 tan² of the gradient's angle from the radius, which falls to 0 at 27°.
      const int fit = static_cast<int>(max((256 - 1024 * square(aside) / (square(outward) + 1)).value, 0.0F));
      sum += outward > threshold ? fit : 0;
    }
    return strict{sum} / (256 * places);
  }
};

}  // namespace saccade::detail
