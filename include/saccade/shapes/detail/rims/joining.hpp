// Joins an arc to the others of its rim. One arc says little about where the far side lies, so the edges there are
// gathered on smaller and larger rims too, and RANSAC tries which of them completes the arc best.
#pragma once

#include "saccade/fit/consensus.hpp"
#include "saccade/primitives/compact.hpp"
#include "saccade/shapes/conic.hpp"
#include "saccade/shapes/detail/rims/ray_fan.hpp"
#include "saccade/shapes/rim_proposals.hpp"

namespace saccade::detail {

/// A hypothesis is the rim through a known arc and one more edge.
struct arc_completion {
  using datum = rim_sample;
  using hypothesis = strict_rim;
  static constexpr int sample_size = 1;
  static constexpr int most_support = 64;

  conic_fit<strict> arc;
  rim_limits limits;
  strict tolerance;

  SACCADE_HOST_DEVICE bool propose(const array<rim_sample, 1>& sample, strict_rim& guess) const {
    constexpr float lever = 2;  // A normal is measured over about so many pixels.
    if (!sample[0].exists()) return false;
    conic_fit<strict> whole = arc;
    whole.add(sample[0].position(), sample[0].normal(), lever);
    guess = whole.solution();
    return limits.may_hold(guess) && is_inlier(guess, sample[0]);
  }

  /// It is less the more the edge's place and normal stray. It takes no root.
  SACCADE_HOST_DEVICE int support(const strict_rim& guess, const rim_sample& edge) const {
    constexpr float most_tilt = 0.3F;
    strict2 phase = guess.shrunk(edge.position() - guess.centre);
    strict2 uphill = guess.shrunk(phase);
    const strict error =
        square((dot(phase, phase) - 1) * (0.5F / tolerance)) + square(cross(uphill, edge.normal()) * (1 / most_tilt));
    return static_cast<int>(max((most_support - most_support * error / (dot(uphill, uphill) + 1e-24F)).value, 0.0F));
  }
  SACCADE_HOST_DEVICE bool is_inlier(const strict_rim& guess, const rim_sample& edge) const {
    return support(guess, edge) > 0;
  }
};

/// A team's scratch.
class arc_joiner {
 public:
  /// The rim through the proposal's arc that meets the most edges. Its radius is 0 if it meets too few.
  SACCADE_HOST_DEVICE strict_rim join(const auto& team, const image_edges& edges, ray_fan& fan,
                                      const rim_proposal& guess, const rim_limits& limits, strict tolerance) {
    constexpr int least_elsewhere = 3;
    constexpr int lanes = 16;
    const strict_rim& rim = guess.rim;
    const strict2 from = unit(rim.shrunk(guess.arc[0] - rim.centre));
    const strict2 to = unit(rim.shrunk(guess.arc[1] - rim.centre));
    const strict2 middle = perpendicular(unit(from - to));
    arc_completion model{{rim.centre, rim.radius}, limits, tolerance};
    const array<strict2, 5> phases{{from, unit(from + middle), middle, unit(middle + to), to}};
    for (const strict2& phase : phases) model.arc.add(rim.point_at(phase));
    model.arc.prefer_circles(limits.are_circles ? 0.5F : 1e-4F);

    // All these rims touch the arc in its middle.
    const strict2 touch = rim.point_at(middle);
    const strict2 chord = guess.arc[1] - guess.arc[0];
    const strict margin = 0.2F * rim.radius * root(dot(chord, chord));
    const auto is_beyond_arc = [&](const rim_sample& edge) {
      return edge.exists() && cross(chord, edge.position() - guess.arc[0]) > margin;
    };
    int found = 0;
    for (int k = 0; k < (limits.are_circles ? 2 : most_rims); ++k) {
      constexpr array<float, most_rims> scales{0.88F, 1.14F, 0.6F, 1.6F};
      const strict scale = scales[k];
      const strict_rim wider{touch + scale * (rim.centre - touch), scale * rim.radius, scale * rim.slant};
      team.sync();
      fan.gather(team, edges, rim_raster{wider}, {0, rays, rays}, 1 + 0.3F * wider.radius, 0);
      team.sync();
      found += team_compact(
          team, rays, [&](int ray) { return fan.samples.load(ray); }, is_beyond_arc, edges_.begin() + found, rays);
    }
    team.sync();
    if (found < least_elsewhere) return {};
    // Whole vectors are counted much faster than the rest of one.
    for (const int k : team.share(round_up(found, lanes) - found))
      edges_[found + k] = {rim_sample::far_away, 0, 1, 0, 0};
    team.sync();
    const ransac_options options{
        .hypotheses = min(found + 4, 32), .attempts = 2, .min_inliers = least_elsewhere, .seed = guess.tag};
    const strict_rim best = find_consensus(team, model, edges_.begin(), round_up(found, lanes), options, rounds_).best;
    team.sync();
    return best;
  }

 private:
  static constexpr int rays = 32;
  static constexpr int most_rims = 4;

  array<rim_sample, most_rims * rays> edges_;
  ransac_scratch<arc_completion> rounds_;
};

}  // namespace saccade::detail
