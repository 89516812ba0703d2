// Tells a mover from what else makes a track's sum high. A team shares the frames.
#pragma once

#include "saccade/core/detail/call.hpp"
#include "saccade/tbd/preparation_options.hpp"
#include "saccade/tbd/thresholds.hpp"
#include "saccade/tbd/track_samples.hpp"

namespace saccade {

struct detection_options {
  double psf_sigma = 1;            ///< Of the matched filter that the frames have been through.
  double false_alarm_rate = 1e-9;  ///< The share of cells in which noise passes the threshold.
  int min_observations = 3;
  /// The pixels that a track must cover while it is observed. Where the scene is taken away, less is a flickering star.
  double min_travel = 0;
  /// The fainter half of a track must have this share of its mean flux, or pass the threshold alone. With 0,
  /// spikes and flashes can pass.
  double steadiness = 0.35;
  /// No two opposite points four sigmas from a track may both have this share of its flux. With 1, blurs can pass.
  double max_extent = 0.3;
  /// If this is below the threshold, the peaks above it are fitted too, and pass if the fitted track does. Noise then
  /// passes more often, for which `thresholds_for` allows.
  double candidate_snr = infinity;
  /// A source whose sigma is plainly below this share of the PSF's, and below half a pixel, is a hot pixel.
  double min_width = 0.42;

  void validate() const {
    detail::require_psf(psf_sigma);
    require_at_least("min_observations", min_observations, 1);
    require_at_least("min_travel", min_travel, 0);
    require_between("steadiness", steadiness, 0, 1);
    require_between("max_extent", max_extent, 0, 1);
    require_at_least("candidate_snr", candidate_snr, 0);
    require_between("min_width", min_width, 0, 1);
  }

  /// For a detector that gives its tracks to a `track_refiner`. It passes whatever that might make a mover of.
  detection_options for_seeds() const {
    constexpr double allowance = 1;  // What a slow or trailed source may gain in SNR there.
    const double least_snr = max(snr_threshold(false_alarm_rate) - allowance, 0.0);
    return {.psf_sigma = psf_sigma,
            .false_alarm_rate = std::erfc(least_snr / std::numbers::sqrt2) / 2,
            .min_observations = min_observations,
            .steadiness = 0,
            .max_extent = 1,
            .candidate_snr = min(candidate_snr, least_snr + allowance),
            .min_width = 0};
  }
};

/// The rules for so many frames that were prepared in this way.
inline detection_options detection_after(const preparation_options& preparation, int frames, double false_alarm_rate) {
  constexpr int frames_per_observation = 8;  // A mover may be in the field for only a part of the time.
  constexpr int least_observations = 3;      // Any two points fit a line.
  constexpr int travel_in_sigmas = 2;        // Errors of alignment and of seeing move a star by less.
  return {.psf_sigma = preparation.psf_sigma,
          .false_alarm_rate = false_alarm_rate,
          .min_observations = max(frames / frames_per_observation, least_observations),
          .min_travel = preparation.remove_scene ? travel_in_sigmas * preparation.psf_sigma : 0};
}

/// The same with the thresholds of a search whose peaks are fitted before they are judged.
inline detection_options detection_after(const preparation_options& preparation, int frames,
                                         const refinement_thresholds& thresholds) {
  detection_options options = detection_after(preparation, frames, thresholds.false_alarm_rate);
  options.candidate_snr = thresholds.candidate_snr;
  return options;
}

/// A track whose sum has passed the threshold.
template <class Space>
struct mover_candidate {
  track_samples<Space> samples;  ///< With a `path`, if the track is not straight.
  mover track;                   ///< As it was fitted. It has a flux, but no SNR yet.
  track_total total;
  float threshold;  ///< The SNR that noise rarely passes.
  /// The share of its light that the samples hold. The scene has taken the rest, as a ridge along the track.
  float kept = 1;
};

namespace detail {

template <int Count>
struct evidence_bins : array<evidence_sample, Count> {
  SACCADE_HOST_DEVICE friend evidence_bins operator+(evidence_bins a, const evidence_bins& b) {
    for (int k = 0; k < Count; ++k) a[k] = a[k] + b[k];
    return a;
  }
};

/// The flux in the fainter half of the track, from eight spans of time. It is about 0 for a track that only crosses a
/// spike, a flickering star or another mover.
template <class Space>
SACCADE_HOST_DEVICE float flux_of_fainter_half(const auto& team, const track_samples<Space>& samples,
                                               const mover& track, const track_total& total) {
  evidence_bins<8> spans{};
  for (const int frame : team.share(samples.frames.batch())) {
    const double time = samples.times[frame];
    const evidence_sample sample = plausible(samples.at(samples.position_of(track, frame), frame), track.flux);
    if (sample.weight == 0) continue;
    const int span = time < total.last
                         ? static_cast<int>(spans.size() * (time - total.first) / (total.last - total.first))
                         : spans.size() - 1;
    evidence_sample& sum = spans[min(span, spans.size() - 1)];
    sum = sum + sample;
  }
  spans = team_sum(team, spans);

  // Takes the spans from the faintest up, until they hold half of the weight. The last one counts in part.
  const float half = total.sum.weight / 2;
  float signal = 0;
  for (int k = 0; k < spans.size(); ++k) {
    if (spans[k].weight == 0) continue;
    const float flux = spans[k].signal / spans[k].weight;
    float fainter = 0;
    for (int other = 0; other < spans.size(); ++other) {
      const float other_flux = spans[other].signal / spans[other].weight;
      if (other_flux < flux || (other_flux == flux && other < k)) fainter += spans[other].weight;
    }
    signal += flux * clamp(half - fainter, 0.0F, spans[k].weight);
  }
  return signal / half;
}

/// Stacks the frames at a point beside the track, and at the opposite one.
template <class Space>
SACCADE_HOST_DEVICE evidence_bins<2> sums_beside(const auto& team, const track_samples<Space>& samples,
                                                 const mover& track, vec2 side, const auto& read) {
  evidence_bins<2> sides{};
  for (const int frame : team.share(samples.frames.batch())) {
    const vec2 point = samples.position_of(track, frame);
    for (const int k : {0, 1})
      sides[k] = sides[k] + plausible(read(k == 0 ? point + side : point - side, frame), track.flux);
  }
  return team_sum(team, sides);
}

/// The unit vector that is turned from the track's velocity by this angle.
SACCADE_HOST_DEVICE inline vec2 turned_from(const mover& track, double angle) {
  const vec2 along = norm(track.velocity) > 0 ? normalised(track.velocity) : vec2{1, 0};
  return std::cos(angle) * along + std::sin(angle) * perpendicular(along);
}

/// The most flux that two opposite points around the track both have. That is about 0 for a compact source, and about
/// the track's own flux for a ridge or a blur that moves.
template <class Space>
SACCADE_HOST_DEVICE float flux_on_both_sides(const auto& team, const track_samples<Space>& samples,
                                             const mover& track) {
  constexpr int directions = 8;
  constexpr double radius_in_sigmas = 4.0;  // There a filtered point source has 2% of its peak.
  constexpr double least_radius = 3.0;      // In pixels, since samples are taken at the nearest one.
  const double radius =
      max(radius_in_sigmas * std::sqrt(square(samples.psf_sigma) + square(track.blur) / 2), least_radius);
  float most = 0;
  for (int direction = 0; direction < directions; ++direction) {
    const double angle = pi * direction / directions;
    const vec2 side = (radius + track.trail / 2 * std::fabs(std::cos(angle))) * turned_from(track, angle);
    const evidence_bins<2> sides =
        sums_beside(team, samples, track, side, [&](vec2 point, int frame) { return samples.nearest(point, frame); });
    // A side with few samples is noisy, so each is taken a deviation lower.
    const auto least_flux = [](evidence_sample sum) { return (sum.snr() - 1) * noise_scale(sum.weight); };
    most = max(most, min(least_flux(sides[0]), least_flux(sides[1])));
  }
  return most;
}

/// Whether a ring just around the track has plainly too little light for a source even somewhat sharper than the PSF,
/// and as little as a source of `least_sigma` would give it. If the scene has taken a ridge, only the two points across
/// the track tell.
template <class Space>
SACCADE_HOST_DEVICE bool is_too_sharp(const auto& team, const mover_candidate<Space>& candidate, float least_sigma) {
  const track_samples<Space>& samples = candidate.samples;
  const float radius = max(1.5F * samples.psf_sigma, 1.2F);
  const int directions = candidate.kept > 0.8F ? 4 : 1;
  evidence_sample ring{};
  for (int direction = 0; direction < directions; ++direction) {
    const vec2 side = radius * turned_from(candidate.track, pi / 2 + pi / 4 * direction);
    const evidence_bins<2> sides = sums_beside(team, samples, candidate.track, side,
                                               [&](vec2 point, int frame) { return samples.at(point, frame); });
    ring = ring + sides[0] + sides[1];
  }
  const auto share_for = [&](float sigma) {
    const float whole = std::exp(-square(radius) / 2 / (square(sigma) + square(samples.psf_sigma) + 1.0F / 3));
    const float ridge = directions > 1 ? (1 - candidate.kept) * std::sqrt(whole) : 0;
    return (whole - ridge) / (directions > 1 ? candidate.kept : 1);
  };
  const evidence_sample centre = candidate.total.sum;
  const float error = (directions > 1 ? 0.28F : 0.42F) / centre.snr();
  const float limit = min(share_for(least_sigma) + error, share_for(0.7F * samples.psf_sigma) - 2 * error);
  return ring.signal / ring.weight < limit * centre.signal / centre.weight;
}

}  // namespace detail

/// The usual vetting: a mover is seen often enough, travels, is steady, and is compact but no hot pixel.
///
/// A vetting is a functor that all threads of a team call with a `mover_candidate`, and that gives them all the same
/// bool. Yours may hold this one and call it too.
struct point_source_vetting {
  detection_options options;

  template <class Space>
  SACCADE_HOST_DEVICE bool operator()(const auto& team, const mover_candidate<Space>& candidate) const {
    const auto& [samples, track, total, threshold, kept] = candidate;
    if (total.observations < options.min_observations) return false;
    // A curve has no one speed, so whoever found it has judged its travel.
    if (samples.path == nullptr && norm(track.velocity) * (total.last - total.first) < options.min_travel) return false;
    const float flux = total.sum.signal / total.sum.weight;
    if (const auto steadiness = static_cast<float>(options.steadiness); steadiness > 0) {
      if (!(total.without_spikes.snr() > threshold)) return false;
      const float enough = min(steadiness * kept * flux, threshold * detail::noise_scale(total.sum.weight / 2));
      if (detail::flux_of_fainter_half(team, samples, track, total) < enough) return false;
    }
    const auto least_sigma = static_cast<float>(min(options.min_width * options.psf_sigma, 0.5));
    if (least_sigma > 0 && detail::is_too_sharp(team, candidate, least_sigma)) return false;
    return options.max_extent == 1 ||
           !(detail::flux_on_both_sides(team, samples, track) > static_cast<float>(options.max_extent) * flux);
  }
};

/// By a team: the track with its SNR, flux and observations, or with an SNR of 0 if it fails the threshold or the
/// vetting.
template <class Space>
SACCADE_HOST_DEVICE mover vetted(const auto& team, const track_samples<Space>& samples, const mover& track,
                                 const auto& vetting, float threshold) {
  if (track.flux == 0) return {};
  const track_total total = total_along(team, samples, track);
  if (!(total.sum.snr() > threshold)) return {};
  if (!detail::call(vetting, team, mover_candidate<Space>{samples, track, total, threshold})) return {};
  return {track.position,    track.velocity, track.time, total.sum.snr(), total.sum.signal / total.sum.weight,
          total.observations};
}

}  // namespace saccade
