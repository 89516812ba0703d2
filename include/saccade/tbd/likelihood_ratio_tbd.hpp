// The Bayesian likelihood-ratio filter of Stone, Barlow and Corwin, "Bayesian Multiple Target Tracking" (1999).
#pragma once

#include "saccade/tbd/odds_filter.hpp"

namespace saccade {
namespace detail {

template <class Space>
struct sum_of_paths {
  using value = float;
  using fusion = sum_fusion;
  static constexpr sampling reading = sampling::nearest;
  static constexpr float nothing = 0;
  float start;
  image_view<const float, Space> ratios;

  SACCADE_HOST_DEVICE static float weight(float probability, int /*link*/) { return probability; }
  SACCADE_HOST_DEVICE static float combine(float sum, float old, float weight) { return sum + weight * old; }
  SACCADE_HOST_DEVICE float input(int x, int y) const { return ratios(x, y); }
  SACCADE_HOST_DEVICE static float finish(float sum, float ratio) { return min(sum * ratio, from_log(most_log_odds)); }
  SACCADE_HOST_DEVICE static float from_log(float log_odds) { return std::exp(log_odds); }
  SACCADE_HOST_DEVICE static float reported(float odds) { return std::log(odds); }
};

}  // namespace detail

/// Keeps the odds of a target at each pixel and velocity, summed over all paths that lead there:
/// Λ ← L (survival Q Λ + birth), where Q is the motion functor and L the frame's likelihood ratio.
template <backend Backend, motion_functor Motion, pixel_likelihood Likelihood = point_likelihood>
class likelihood_ratio_tbd
    : public detail::odds_filter<Backend, detail::sum_of_paths<space_of<Backend>>, Motion, Likelihood> {
 public:
  /// Takes 8 bytes for each pixel and velocity. Throws if the functor gives an invalid transition, or too many.
  likelihood_ratio_tbd(const Backend& backend, extent size, const std::vector<vec2>& velocities, const Motion& motion,
                       const Likelihood& likelihood = {}, const grid_filter_options& options = {})
      : likelihood_ratio_tbd::odds_filter(backend, size, velocities, motion, options, likelihood, 1) {}
};

}  // namespace saccade
