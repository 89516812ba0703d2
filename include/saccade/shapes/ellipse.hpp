// Ellipses.
#pragma once

#include "saccade/core/vector.hpp"

namespace saccade {

struct ellipse {
  vec2 centre{missing, missing};
  double a = missing;      ///< The longer semi-axis.
  double b = missing;      ///< The shorter one.
  double angle = missing;  ///< Of the longer one, in radians from x toward y, between −π/2 and π/2.
  double score = missing;  ///< From a search: the share of the rim that edges support, from 0 to 1.

  /// The direction of the longer axis.
  SACCADE_HOST_DEVICE vec2 axis() const { return {std::cos(angle), std::sin(angle)}; }

  /// A `phase` from 0 to 2π goes once around, from the end of the longer axis.
  SACCADE_HOST_DEVICE vec2 point_at(double phase) const {
    return centre + a * std::cos(phase) * axis() + b * std::sin(phase) * perpendicular(axis());
  }

  /// The point of the rim that is nearest to `point`.
  SACCADE_HOST_DEVICE vec2 nearest_to(vec2 point) const {
    const vec2 along = axis();
    const vec2 own{dot(point - centre, along), cross(along, point - centre)};
    // With p = (a |x|, b |y|) and g = a² − b², the phase's cosine and sine are p.x / (t + g) and p.y / t, for the t at
    // which their squares add up to 1. That sum is convex and falls, so Newton's steps from below never overshoot.
    const vec2 p{a * std::fabs(own.x), b * max(std::fabs(own.y), 1e-12 * b)};
    const double gap = square(a) - square(b);
    double t = max(p.y, p.x - gap);
    vec2 phase{};
    for (int step = 0; step < 100; ++step) {
      phase = {p.x / (t + gap), p.y / t};
      const double excess = dot(phase, phase) - 1;
      if (!(excess > 1e-14)) break;
      t += excess / (2 * (square(phase.x) / (t + gap) + square(phase.y) / t));
    }
    return centre + std::copysign(a * phase.x, own.x) * along +
           std::copysign(b * phase.y, own.y) * perpendicular(along);
  }
};

}  // namespace saccade
