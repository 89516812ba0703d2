// What the Bayesian filters share: likelihood functors, and the candidates that they give.
#pragma once

#include "saccade/core/detail/call.hpp"
#include "saccade/tbd/evidence.hpp"
#include "saccade/tbd/mover.hpp"

namespace saccade {

SACCADE_DETAIL_MISTAKE(not_a_likelihood,
                       "a likelihood must be trivially copyable, and have float operator()(evidence_sample) const")

namespace detail {
template <class Likelihood>
concept weighs_samples =
    std::is_trivially_copyable_v<Likelihood> && requires(const Likelihood& likelihood, evidence_sample sample) {
      { likelihood(sample) } -> std::convertible_to<float>;
    };

struct rounded_point_likelihood {
  float expected;
  float limit;

  SACCADE_HOST_DEVICE float operator()(evidence_sample sample) const {
    float seen = sample.snr();
    // A bright source must still have its peak in the right place.
    if (std::fabs(seen) > limit) seen = std::copysign(limit + std::log(std::fabs(seen) / limit) / 4, seen);
    return sample.weight > 0 ? expected * (seen - expected / 2) : 0;
  }
};

}  // namespace detail

/// Is called as likelihood(sample), and returns the natural logarithm of how much more likely that sample is with a
/// target on its pixel than without. An absent sample has the weight 0, and should give 0. NaN counts as 0.
template <class Likelihood>
concept pixel_likelihood = detail::weighs_samples<Likelihood> || detail::not_a_likelihood<Likelihood>::value;

/// A point source in Gaussian noise. Brighter ones are found too, and fainter ones down to about 0.7 of `snr`.
struct point_likelihood {
  double snr = 3;  ///< In one frame, after the matched filter.
  /// Past this SNR, and past `snr` + 1, a sample counts for little more. With an `snr` below 5, a spike then makes no
  /// target alone.
  double clip = outlier_snr;

  void validate() const {
    require_between("the likelihood's snr", snr, 1e-3, 1e3);
    detail::clip_limit(clip);
  }

  /// A filter keeps this form of it.
  SACCADE_HOST_DEVICE detail::rounded_point_likelihood in_floats() const {
    return {static_cast<float>(snr), static_cast<float>(min(max(clip, snr + 1), 1e30))};
  }
  SACCADE_HOST_DEVICE float operator()(evidence_sample sample) const { return in_floats()(sample); }
};

/// Where a filter believes a target to be at its latest frame.
struct target_candidate {
  vec2 position{};  ///< In pixels.
  vec2 velocity{};  ///< In pixels per unit of time.
  double time = 0;
  float log_odds = 0;  ///< The natural logarithm of the odds that it exists.
};

/// What the particle filter believes after its latest frame.
struct target_estimate {
  double existence = 0;            ///< The probability that there is a target.
  target_candidate target{};       ///< The mean of the particles around it, which means little without one.
  double effective_particles = 0;  ///< How many of equal weight would be as good.
};

namespace detail {

/// The most that one frame changes log odds by, which keeps odds within the range of a float.
inline constexpr float most_log_ratio = 30;

SACCADE_HOST_DEVICE float log_ratio(const auto& likelihood, const auto&... arguments) {
  const auto value = static_cast<float>(detail::call(likelihood, arguments...));
  return std::isnan(value) ? 0 : clipped(value, most_log_ratio);
}

inline void require_prior(double birth_rate, double survival) {
  require_between("birth_rate", birth_rate, 1e-15, 1);
  if (!(survival > 0 && survival < 1)) reject("survival", describe(survival), "above 0 and below 1");
}

}  // namespace detail
}  // namespace saccade
