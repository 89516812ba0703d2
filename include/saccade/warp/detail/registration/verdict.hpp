// Whether a fitted motion is more than chance, and which of several is the scene's.
#pragma once

#include "saccade/warp/detail/registration/features.hpp"
#include "saccade/warp/detail/registration/motion_fit.hpp"

namespace saccade::detail::registering {

/// What a match counts for, besides its place.
struct match_standing {
  float belief;    ///< In the reference's feature. 0 if it was not looked for.
  float weight;    ///< Its say.
  float seen;      ///< The belief in what was found.
  float solidity;  ///< Up to 1, for one that is plainly no flaw of the sensor.
  float rarity;    ///< The area that holds one feature as prominent as what was found, in centred coordinates.
  int rank;
};

/// The reference's features twice over: in the first round for each of the pairing's layers, and in the second for each
/// level.
struct match_sets {
  array<feature_match, 2 * most_features> matches;
  array<match_standing, 2 * most_features> standings;
};

struct judged_motion {
  fitted_motion fit;
  alignment_status status;
  float merit;     ///< Of those that are `ok`, the one with the most is the scene's.
  bool is_moving;  ///< Whether its fit left out what stays behind.

  SACCADE_HOST_DEVICE bool beats(const judged_motion& other) const {
    return status != other.status ? status > other.status : merit > other.merit;
  }
};

/// Sums for the root mean square distance of weighted points from their mean.
struct point_spread {
  float weight;
  vec2f sum;
  float squares;

  SACCADE_HOST_DEVICE static point_spread of(vec2f point, float weight) {
    return {weight, weight * point, weight * dot(point, point)};
  }
  SACCADE_HOST_DEVICE friend point_spread operator+(point_spread a, point_spread b) {
    return {a.weight + b.weight, a.sum + b.sum, a.squares + b.squares};
  }
  SACCADE_HOST_DEVICE float radius() const {
    return weight > 0 ? std::sqrt(max(squares / weight - dot(sum, sum) / square(weight), 0.0F)) : 0;
  }
};

/// The evidence for a motion is the logarithm of how much likelier the matches are under it than by chance. Faint
/// features may be clutter or may have faded, so it is summed over the first 4, 16, 64 and 256, and the best sum
/// counts.
struct match_tally {
  static constexpr int tiers = 4;

  vectorn<float, tiers> evidence;
  float best_evidence;     ///< Of one match.
  point_spread witnesses;  ///< Weighted by their evidence.
  point_spread agreeing;   ///< Weighted by their say.
  float still_weight;
  float sought_weight;
  float solidity;  ///< Of those that agree.

  SACCADE_HOST_DEVICE friend match_tally operator+(const match_tally& a, const match_tally& b) {
    return {a.evidence + b.evidence, max(a.best_evidence, b.best_evidence), a.witnesses + b.witnesses,
            a.agreeing + b.agreeing, a.still_weight + b.still_weight,       a.sought_weight + b.sought_weight,
            a.solidity + b.solidity};
  }

  /// Nothing is expected to match more closely than `tolerance`.
  SACCADE_HOST_DEVICE static match_tally of(const feature_match& match, const match_standing& standing,
                                            const fitted_motion& fit, float tolerance) {
    const vec2f predicted = fit.motion(match.from);
    const float slack = max(fit.slack, tolerance);
    const float density =
        std::exp(-match.misfit(predicted, slack) / 2) /
        (static_cast<float>(2 * pi) * std::sqrt(match.covariance.widened_by(square(slack)).determinant()));
    const float odds = density > 0 ? density * standing.rarity : 0;
    const auto evidence_if = [&](float chance) { return std::log(1 + chance * standing.belief * (odds - 1)); };
    const vectorn<float, tiers> evidence{
        {{standing.rank < 4 ? evidence_if(0.6F) : 0, standing.rank < 16 ? evidence_if(0.5F) : 0,
          standing.rank < 64 ? evidence_if(0.3F) : 0, evidence_if(0.15F)}}};
    const float sharpness = min(8 * square(tolerance) / match.covariance.trace(), 1.0F);
    const float agreement = standing.seen * sharpness * match.agreement(predicted, tolerance / 2);
    const float say = standing.weight * agreement;
    return {evidence,
            evidence_if(0.5F),
            point_spread::of(match.from, max(evidence_if(0.5F), 0.0F)),
            point_spread::of(match.from, say),
            match.stands_still() ? say : 0,
            standing.weight,
            standing.solidity * min(2 * match.agreement(predicted, slack) * standing.seen, 1.0F)};
  }

  SACCADE_HOST_DEVICE bool stands_still() const { return still_weight >= 0.7F * agreeing.weight; }

  /// A scene is wide and has many features. What stands still may be on the sensor, and so counts less.
  SACCADE_HOST_DEVICE float merit() const {
    return agreeing.weight * (agreeing.radius() + 0.1F) * (stands_still() ? 0.4F : 1);
  }
};

/// The logarithm of the number of motions as plain as this one that could have been found in its place. Small shifts,
/// turns and changes of scale are few, which lets two stars settle a drift, and three a rotation.
SACCADE_HOST_DEVICE inline float rivals_of(const fitted_motion& fit, float tolerance) {
  const float anywhere = -2 * std::log(tolerance);
  const float distance = std::hypot(fit.motion.terms[0], fit.motion.terms[1]) + 10 * tolerance;
  const float shifts = fit.motion.sign < 0 ? anywhere + 1 : anywhere + min(2 * std::log(distance) + 1.5F, 0.0F);
  if (fit.model == warp_model::shift) return shifts;
  const auto as_small = [&](float term) { return std::log1p(abs(term) / tolerance) + 2; };
  const float turn = std::atan2(fit.motion.terms[3], 1 + fit.motion.sign * fit.motion.terms[2]);
  const float growth = std::hypot(fit.motion.terms[3], fit.motion.sign + fit.motion.terms[2]) - 1;
  return shifts + as_small(turn) + as_small(growth) + (fit.model == warp_model::homography ? 2 * anywhere : 0);
}

SACCADE_HOST_DEVICE inline alignment_status status_of(const match_tally& tally, const fitted_motion& fit,
                                                      float tolerance) {
  constexpr float least_radius = 0.18F;  // A whole frame's is 0.58.
  if (tally.witnesses.radius() < least_radius)
    return tally.agreeing.weight > 0.5F * tally.sought_weight ? alignment_status::lone_source
                                                              : alignment_status::no_match;

  // Under cloud the sensor's flaws still match, but they are a small part of what the reference showed. Such a remnant
  // must have moved, and with evidence to spare.
  const bool is_remnant = tally.agreeing.weight < 0.2F * tally.sought_weight;
  const float evidence = max(max(tally.evidence[0], tally.evidence[1]), max(tally.evidence[2], tally.evidence[3]));
  const bool is_no_chance =
      evidence > rivals_of(fit, tolerance) + (is_remnant ? 12.0F : 5.0F) && evidence > tally.best_evidence + 1;
  // What stands still needs a second solid feature, and what has moved only one.
  const bool is_scene = tally.stands_still() ? tally.solidity >= 1.1F && !is_remnant : tally.solidity >= 0.9F;
  return is_no_chance && is_scene ? alignment_status::ok : alignment_status::no_match;
}

}  // namespace saccade::detail::registering
