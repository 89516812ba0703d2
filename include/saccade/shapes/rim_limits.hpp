// What a search for rims looks for, and what it reports of itself.
#pragma once

#include "saccade/core/errors.hpp"
#include "saccade/core/shape.hpp"
#include "saccade/shapes/rim.hpp"

namespace saccade {

/// The greatest radius that the detectors take, in pixels.
inline constexpr int max_rim_radius = 4096;

/// What the search of one image came across.
struct rim_statistics {
  double threshold = 0;     ///< The least slope of an edge, in grey levels a pixel.
  int proposed = 0;         ///< Hypotheses, or peaks of the accumulator.
  int refined = 0;          ///< Those that were no repeats, and were fitted.
  int plausible = 0;        ///< Those whose fit had enough support, before they had to share their edges.
  bool overflowed = false;  ///< Some proposals found no room, so rims may be missing, and differ from run to run.
};

struct rim_limits {
  /// Circles may be seen at a small slant, and the range holds their mean radius. It holds both semi-axes of ellipses.
  bool are_circles;
  strict least;
  strict most;
  strict min_score;

  void validate() const {
    require_between("min_radius", least.value, 2, max_rim_radius);
    require_between("max_radius", most.value, least.value, max_rim_radius);
    require_between("min_score", min_score.value, 0, 1);
  }

  /// A part of a small rim may be chance, or the corner of something else. So the smaller a rim, the more must show. So
  /// too with the `doubt`, which is 0 where edges follow a rim exactly, and 1 where they wind about it. The default is
  /// for a first guess.
  SACCADE_HOST_DEVICE strict score_needed(strict radius, strict doubt = 0.7F) const {
    constexpr float of_tiny_rims = 0.65F;  // Whole ones of a few pixels score little more.
    // An ellipse can be bent to fit more than a circle.
    const strict of_large_rims = are_circles ? 0.19F + 0.24F * doubt : 0.25F + 0.25F * doubt;
    return max<strict>(min_score, min<strict>(of_large_rims + (2.5F - 0.5F * doubt) / radius, of_tiny_rims));
  }

  /// How far the sizes that the range holds lie from the mean radius.
  SACCADE_HOST_DEVICE strict spread_of(const strict_rim& rim) const {
    return are_circles ? 0 : root(dot(rim.slant, rim.slant));
  }

  /// Whether a rim is near the range. A fit may stray beyond it on its way to a rim within it.
  SACCADE_HOST_DEVICE bool may_hold(const strict_rim& rim) const {
    constexpr float most_slant = 0.18F;  // The share by which a circle's radius may vary.
    constexpr float below_least = 0.65F;
    constexpr float above_most = 1.3F;
    const strict spread = spread_of(rim);
    return rim.radius - spread > below_least * least && rim.radius + spread < above_most * most &&
           !(are_circles && dot(rim.slant, rim.slant) > square(most_slant * rim.radius)) &&
           modulus(rim.centre.x) + modulus(rim.centre.y) < 3 * max_side;
  }
};

}  // namespace saccade
