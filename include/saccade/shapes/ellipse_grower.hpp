// Proposes an ellipse from one edge pixel. It walks along the contour to both sides, in steps that each turn by about
// the same angle, for as long as the contour bends one way. The ellipse is the conic that fits the steps.
#pragma once

#include "saccade/shapes/conic.hpp"
#include "saccade/shapes/rim_proposals.hpp"

namespace saccade {
namespace detail {

/// One end of a walk along a contour.
struct contour_walker {
  static constexpr float least_step = 1.5F;  ///< In pixels. A shorter one may stay on its own pixel.
  static constexpr float least_leap = 7;
  static constexpr int short_tries = 2;

  rim_point at;
  rim_point waiting;  ///< Blur bends the edges just before a corner, so a point counts only once the walk has left it.
  strict way;         ///< 1 or -1, along the perpendicular of the normal.
  strict step;
  strict2 counted;           ///< The last point that has counted.
  strict leap = least_leap;  ///< The length of the last try.
  strict bend = 0;           ///< The angle by which the last step turned, for each pixel.
  int failures = 0;
  bool is_at_corner = false;

  SACCADE_HOST_DEVICE bool goes_on() const { return failures <= short_tries && !is_at_corner; }

  /// A step that fails is tried shorter, in case the bend has tightened, and at last longer, to leap over a flaw.
  SACCADE_HOST_DEVICE void fail() {
    failures = step > least_step ? failures + 1 : max(failures + 1, int{short_tries});
    step = failures < short_tries ? max<strict>(0.45F * step, least_step) : leap;
  }

  /// Where the next step ends, if the contour keeps its bend.
  SACCADE_HOST_DEVICE rim_point expected() const { return along_circle(at, bend, way * step); }
};

}  // namespace detail

/// A grower for `rim_search`.
class ellipse_grower {
 public:
  SACCADE_HOST_DEVICE bool operator()(const image_edges& edges, const rim_limits& limits, pixel_index seed,
                                      rim_proposal& guess) const {
    constexpr float least_turn = 0.6F;      // In radians. A shorter arc says too little of its ellipse.
    constexpr float enough_share = 0.7F;    // With less, a corner may have been a sharp tip.
    constexpr float share_of_score = 0.7F;  // The fit may yet find more of the rim.
    constexpr float jitter = 0.7F / 256;    // By the seed's tag, so that the seeds of one rim do not all fail alike.
    const rim_point start = edges.read(seed).locate();
    const auto first_step = clamp<strict>(0.6F * limits.least, 2, 5) * (1 + jitter * strict{guess.tag % 256});
    walk arc{.ends = {{{start, start, 1, first_step, start.position}, {start, start, -1, first_step, start.position}}},
             .fit = {start.position, 16}};
    guess.quality = {0, 0};
    for (bool passes_corners = false;; passes_corners = true) {
      while (advance(edges, limits, seed, passes_corners, arc)) continue;
      if (arc.points < 3) return false;
      if (modulus(arc.turn) > least_turn) judge(edges, limits, arc, passes_corners, guess);
      if (guess.quality.share > enough_share || !(arc.ends[0].is_at_corner || arc.ends[1].is_at_corner)) break;
      arc.ends[0].is_at_corner = arc.ends[1].is_at_corner = false;
    }
    return guess.quality.share > 0 &&
           (guess.has_arc() || guess.quality.share > share_of_score * limits.score_needed(guess.rim.radius));
  }

 private:
  static constexpr float lever = 1;  ///< Places are surer than normals, which a corner or shading turns.

  struct walk {
    array<detail::contour_walker, 2> ends;
    conic_fit<strict> fit;
    strict turn = 0;  ///< In all, and positive if the normals point inward.
    strict length = 0;
    int points = 1;
    int tries = 0;
  };

  /// Takes the ellipse of a walk, if it is better than the guess so far.
  SACCADE_HOST_DEVICE static void judge(const image_edges& edges, const rim_limits& limits, const walk& arc,
                                        bool has_corners, rim_proposal& guess) {
    constexpr float prior = 2e-4F;        // It keeps a short arc from fitting a hyperbola.
    constexpr float with_corners = 0.8F;  // Only so much support shows that they were tips.
    constexpr float least_length = 14;    // In pixels, of an arc that others may join.
    conic_fit<strict> fit = arc.fit;
    for (const detail::contour_walker& end : arc.ends) {
      if (end.goes_on()) fit.add(end.at.position, end.at.normal, lever);
    }
    fit.prefer_circles(prior * square(arc.length / (arc.turn * fit.unit)));
    const strict_rim rim = fit.solution();
    if (!limits.may_hold(rim)) return;
    const rim_quality quality = sampled_quality(edges, rim);
    if (!(quality.share > max<strict>(guess.quality.share, has_corners ? with_corners : 0))) return;
    guess = {rim, arc.turn < 0 ? 1 : -1, quality, guess.tag};
    if (!has_corners && arc.length > least_length) guess.set_arc(arc.ends[0].counted, arc.ends[1].counted);
  }

  /// Tries a step at each end. Returns whether another is worth trying.
  SACCADE_HOST_DEVICE static bool advance(const image_edges& edges, const rim_limits& limits, pixel_index seed,
                                          bool passes_corners, walk& arc) {
    constexpr float enough_turn = 4;  // In radians. The rest of the rim then lies within a pixel of the fit.
    constexpr int most_tries = 15;
    // Both ends go through each step together, and wait for memory together.
    const auto expected = detail::make_array<2>([&](int end) { return arc.ends[end].expected(); });
    const auto rays = detail::make_array<2>([&](int end) {
      const auto [place, normal] = expected[end];
      return edges.cast({nearest(place.x), nearest(place.y)}, normal, 1 + nearest(0.25F * arc.ends[end].step));
    });
    const auto met = detail::make_array<2>([&](int end) {
      return edges.read(rays[end].edges != 0 ? rays[end].pixel(rays[end].nearest_bit()) : seed).locate();
    });
    SACCADE_UNROLL
    for (int end = 0; end < 2; ++end) {
      detail::contour_walker& walker = arc.ends[end];
      if (walker.goes_on()) take_step(walker, rays[end].edges != 0 ? met[end] : walker.at, passes_corners, arc);
    }
    const bool is_too_straight = arc.length > (2.5F + 1.3F * modulus(arc.turn)) * limits.most;
    if (is_too_straight) arc.points = 0;
    return (arc.ends[0].goes_on() || arc.ends[1].goes_on()) && modulus(arc.turn) < enough_turn && !is_too_straight &&
           ++arc.tries < most_tries;
  }

  SACCADE_HOST_DEVICE static void take_step(detail::contour_walker& walker, const rim_point& next, bool passes_corners,
                                            walk& arc) {
    constexpr float usual_turn = 0.45F;  // These are sines.
    constexpr float most_turn = 0.8F;
    constexpr float noise_of_turn = 0.15F;
    constexpr float corner_radius = 2.5F;  // In pixels. Blur rounds any corner to about this.
    constexpr float corner_reach = 1.8F;   // From so far, it bends the edges.
    const strict2 chord = next.position - walker.at.position;
    const strict ahead = walker.way * cross(walker.at.normal, chord);
    const strict turn = -walker.way * cross(walker.at.normal, next.normal);
    // On a smooth curve the chord is normal to the mean of the normals at its ends.
    const strict kink = 0.5F * dot(chord, walker.at.normal + next.normal);
    const bool is_smooth = ahead > 0.3F * walker.step && dot(walker.at.normal, next.normal) > 0.3F &&
                           modulus(kink) < 0.3F + (0.06F + 0.15F * modulus(turn)) * ahead;
    const bool turns_back = modulus(arc.turn) > 2 * noise_of_turn && (arc.turn < 0 ? turn : -turn) > noise_of_turn;
    const bool is_short = !(walker.step > walker.least_step);
    if (!is_smooth || turns_back || (modulus(turn) > most_turn && !is_short)) return walker.fail();
    if (!passes_corners && corner_radius * modulus(turn) > ahead) {
      walker.is_at_corner = true;
      return;
    }
    if (const strict2 left = next.position - walker.waiting.position; dot(left, left) > square(corner_reach)) {
      arc.fit.add(walker.waiting.position, walker.waiting.normal, lever);
      walker.counted = walker.waiting.position;
      walker.waiting = next;
    }
    arc.turn += turn;
    arc.length += ahead;
    ++arc.points;
    const auto growth = min<strict>(usual_turn / (modulus(turn) + 0.01F), walker.failures > 0 ? 1 : 2.2F);
    walker.at = next;
    walker.step = max<strict>(growth * walker.step, walker.least_step);
    walker.bend = turn / ahead;
    walker.leap = max<strict>(2 * ahead, walker.least_leap);
    walker.failures = 0;
  }
};

}  // namespace saccade
