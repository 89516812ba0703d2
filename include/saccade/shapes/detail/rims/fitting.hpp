// From a proposed rim to one that fits its edges.
#pragma once

#include "saccade/shapes/detail/rims/joining.hpp"
#include "saccade/shapes/detail/rims/rim_fit.hpp"
#include "saccade/shapes/detail/rims/stretches.hpp"

namespace saccade::detail {

struct fitting_scratch : ray_fan {
  union {
    arc_joiner joiner;
    rim_matches matches;
  };
  stretch_search stretches;
};

/// Beyond this share a rim is taken as it is.
inline constexpr float ample_support = 0.8F;

/// How far from a rim edges count as its support: some pixels for noise, and a share of the radius for errors of shape.
SACCADE_HOST_DEVICE inline rim_tolerance tolerance_for(const strict_rim& rim) {
  return {1.5F + 0.02F * rim.radius, 0.5F};
}

/// A fit to the edges on a short ray for each pixel of a rim. The scratch holds those of `count` evenly spread rays.
struct fine_fit {
  strict_rim rim;
  strict share;  ///< It is 0 if the fit has failed.
  rim_raster raster;
  strict reach;
  int count;
};

/// Each member is called by a team, in which a thread takes a ray across the rim.
struct proposal_fitter {
  const image_edges& edges;
  const rim_limits& limits;
  fitting_scratch& shared;

  /// Joins a short arc to others, and fits the rim to the edges near it. A circle at a slant is proposed as the one
  /// that fits an end of it, so the fit may be repeated, to spread toward the other end. Returns whether the rim may
  /// have enough support.
  SACCADE_HOST_DEVICE bool fit_coarsely(const auto& team, const rim_proposal& guess, strict_rim& rim) const {
    constexpr float gain_to_join = 0.08F;      // In support.
    constexpr float gain_to_continue = 0.02F;  // A fit that gains less in a round has converged.
    constexpr float gain_to_accept = 0.2F;     // Clutter lets any fit gain a little, so a later one must gain much.
    constexpr float negligible_slant = 0.03F;  // Of the radius, up to a pixel. Such a rim has no other end to reach.
    const float determined = limits.are_circles ? 0.4F : 0.7F;  // So much of a rim says where the rest lies.
    int polarity = guess.polarity;
    if (guess.has_arc() && guess.quality.share < determined) {
      const strict_rim joined =
          shared.joiner.join(team, edges, shared, guess, limits, 1.2F * tolerance_for(rim).distance);
      const strict share = joined.radius > 0 ? sampled_quality(edges, joined).share : 0;
      if (share > guess.quality.share + gain_to_join) {
        rim = joined;
        polarity = 0;
      }
      if (share > ample_support) return true;
      if (max(share, guess.quality.share) < gate_while_coarse * limits.score_needed(rim.radius)) return false;
    }
    const int most_rounds = clamp(static_cast<int>(rim.radius * (1.0F / 14)), 2, 16);  // The rays' reach is bounded.
    strict_rim moving = rim;
    strict kept = 0;
    strict last = 0;
    for (int round = 0; round < most_rounds; ++round) {
      const strict share = coarse_round(team, moving, polarity);
      if (round == 0 || share > min<strict>(kept + gain_to_accept, ample_support)) {
        rim = moving;
        kept = share;
      }
      const bool is_round = dot(moving.slant, moving.slant) < square(min<strict>(negligible_slant * rim.radius, 1));
      if (share > ample_support || is_round ||
          share < max(last + gain_to_continue, gate_after_coarse * limits.score_needed(rim.radius)))
        break;
      last = share;
    }
    return kept > gate_after_coarse * limits.score_needed(rim.radius);
  }

  /// The rays are cast once more if a rim that `is_rough` moves off them, or if a part of an ellipse fits closer.
  SACCADE_HOST_DEVICE fine_fit fit_finely(const auto& team, const strict_rim& start, bool is_rough) const {
    constexpr float nearly_whole = 0.9F;
    // The edges on these rays count as one rim, so they reach further for circles, which are fitted less closely.
    const strict reach = limits.are_circles ? 2.3F + 0.035F * start.radius : 2.2F + 0.02F * start.radius;
    strict_rim rim = start;
    strict tolerance = tolerance_for(start).distance;
    for (int round = 0;; ++round) {
      const rim_raster raster{rim};
      const int count = min(raster.rays(), int{ray_fan::most_rays});
      shared.gather(team, edges, raster, {0, count, count}, reach, 0);
      rim_fit fit{rim, shared, shared.matches, count};
      const strict share = close_in(team, fit, tolerance);
      const strict2 shift = fit.rim().centre - rim.centre;
      rim = fit.rim();
      bool goes_on = round == 0 && share > 0 && is_rough && share < ample_support && dot(shift, shift) > 1;
      if (round == 0 && share > 0 && !limits.are_circles && share < nearly_whole) {
        if (const strict_rim closer = shared.stretches.closer_than(team, shared, count, rim, limits);
            closer.radius > 0) {
          rim = closer;
          tolerance = 1.5F * close_tolerance;
          goes_on = true;
        }
      }
      if (!goes_on) return {rim, share, raster, reach, count};
    }
  }

 private:
  /// The shares of the needed score that a rim must have at each stage. A rough fit scores less than the final one
  /// will. Higher shares drop false candidates sooner, and lose more true ones.
  static constexpr float gate_while_coarse = 0.5F;
  static constexpr float gate_after_coarse = 0.7F;

  /// Fits a rim to the edges of one polarity on a few long rays, with a tolerance that shrinks from step to step.
  /// Returns its support, from 0 to 1.
  SACCADE_HOST_DEVICE strict coarse_round(const auto& team, strict_rim& rim, int polarity) const {
    constexpr int coarse_rays = 32;
    constexpr float shrinkage = 0.45F;   // Of the tolerance. A smaller factor saves steps, but may lose the rim.
    constexpr float coarse_tilt = 0.6F;  // More than later, since the centre is still rough.
    const auto reach = min<strict>(1.5F + 0.11F * rim.radius, edge_ray::longest_reach);
    const strict tightest = tolerance_for(rim).distance;
    const rim_raster raster{rim};
    const int count = min(raster.rays(), int{coarse_rays});
    shared.gather(team, edges, raster, {0, count, count}, reach, polarity);
    rim_fit fit{rim, shared, shared.matches, count};
    for (strict tolerance = reach + 1;;) {
      const strict share = fit.step(team, {tolerance, coarse_tilt}, limits).share;
      rim = fit.rim();
      if (!limits.may_hold(rim) || !(share > gate_while_coarse * limits.score_needed(rim.radius))) return 0;
      if (!(tolerance > tightest) || share > ample_support) return share;
      tolerance = shrinkage * tolerance > 1.5F * tightest ? shrinkage * tolerance : tightest;
    }
  }

  /// Returns the support, or 0. The edges that bend away where a rim is hidden would pull a part of one far off, so its
  /// tolerance closes in on the scatter of the others.
  SACCADE_HOST_DEVICE strict close_in(const auto& team, rim_fit& fit, strict first_tolerance) const {
    constexpr int most_steps = 4;
    const rim_tolerance widest = tolerance_for(fit.rim());
    const auto within = [&](strict distance) {
      return rim_tolerance{distance, widest.tilt * (0.4F + 0.6F * distance / widest.distance)};
    };
    rim_tolerance tolerance = within(first_tolerance);
    strict share = 0;
    for (int count = 0; count < most_steps; ++count) {
      const rim_step step = fit.step(team, tolerance, limits);
      share = max(share, step.share);
      const bool is_whole = share > ample_support;
      if (!limits.may_hold(fit.rim()) || !(share > gate_after_coarse * limits.score_needed(fit.rim().radius, 0)))
        return 0;
      const strict tighter = is_whole ? first_tolerance : min(0.15F + 4 * step.scatter, tolerance.distance);
      if (step.length < (is_whole ? 0.3F : 0.1F) && tighter > 0.7F * tolerance.distance) break;
      tolerance = within(tighter);
    }
    fit.match(team);
    return share;
  }
};

}  // namespace saccade::detail
