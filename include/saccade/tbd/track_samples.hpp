// Prepared frames as a track sees them: the evidence at any point, and its sum along the track.
#pragma once

#include "saccade/core/team.hpp"
#include "saccade/tbd/detail/detection/spline_patch.hpp"
#include "saccade/tbd/mover.hpp"

namespace saccade {

/// Prepared frames and their times, for a task to read. Positions are those of movers, and so include the origin.
template <class Space>
struct track_samples {
  const_evidence_view<Space> frames;
  const double* times;
  vec2 origin;
  float psf_sigma;
  float correlation;           ///< Of the noise in neighbouring pixels.
  const vec2* path = nullptr;  ///< If there is one, a track is at these positions, and not on its line.

  /// Of frames that have been through the matched filter for this PSF. Throws unless there is a time for each.
  static track_samples of(const timed_evidence<Space>& input, double psf_sigma) {
    require_equal("the number of times", input.times.size(), input.frames.batch());
    detail::require_psf(psf_sigma);
    return {.frames = input.frames,
            .times = input.times.data(),
            .origin = input.origin.template as<double>(),
            .psf_sigma = static_cast<float>(psf_sigma),
            .correlation = detail::noise_correlation(psf_sigma)};
  }

  /// The same along a row of `paths`, if that has one.
  SACCADE_HOST_DEVICE track_samples along(image_view<const vec2, Space> paths, int row) const {
    return {frames, times, origin, psf_sigma, correlation, row < paths.height() ? paths.row(row) : nullptr};
  }
  SACCADE_HOST_DEVICE vec2 position_of(const mover& track, int frame) const {
    return path != nullptr ? path[frame] : track.position_at(times[frame]);
  }

  /// The sample of the pixel that `point` lies in.
  SACCADE_DETAIL_OUT_OF_LINE SACCADE_HOST_DEVICE evidence_sample nearest(vec2 point, int frame) const {
    point = point - origin;
    if (!(dot(point, point) < square(2.0 * max_side))) return {};
    return frames(static_cast<int>(std::rint(point.x)), static_cast<int>(std::rint(point.y)), frame);
  }

  /// Only for a point whose nearest sample is there.
  SACCADE_DETAIL_OUT_OF_LINE SACCADE_HOST_DEVICE detail::spline_patch patch(vec2 point, int frame) const {
    point = point - origin;
    const vec2 corner{std::floor(point.x), std::floor(point.y)};
    return {frames, corner.as<int>(), (point - corner).as<float>(), frame};
  }

  /// The evidence for a source at the point. It is absent if the nearest sample is.
  SACCADE_HOST_DEVICE evidence_sample at(vec2 point, int frame) const {
    return nearest(point, frame).weight > 0 ? patch(point, frame).for_source(psf_sigma, correlation)
                                            : evidence_sample{};
  }
};

/// The most SNR that a frame may add to a source of this flux: four deviations above twice its own. That leaves any
/// source's light whole, and takes a cosmic ray's away.
SACCADE_HOST_DEVICE inline float plausible_snr(float flux, float weight) {
  constexpr int noise_sigmas = 4;
  constexpr int most_brightening = 2;
  return noise_sigmas + most_brightening * max(flux, 0.0F) * std::sqrt(weight);
}

/// The sample, clipped to that.
SACCADE_HOST_DEVICE inline evidence_sample plausible(evidence_sample sample, float flux) {
  return sample.admitted(plausible_snr(flux, sample.weight));
}

struct track_total {
  evidence_sample sum{};
  evidence_sample without_spikes{};  ///< Leaves out the frames that are implausibly bright.
  int observations = 0;
  double first = infinity;  ///< The time of the first observation.
  double last = -infinity;

  SACCADE_HOST_DEVICE friend track_total operator+(const track_total& a, const track_total& b) {
    return {a.sum + b.sum, a.without_spikes + b.without_spikes, a.observations + b.observations, min(a.first, b.first),
            max(a.last, b.last)};
  }
};

/// By a team: sums the frames for which counts(point, frame) holds.
template <class Space>
SACCADE_HOST_DEVICE track_total total_along(const auto& team, const track_samples<Space>& samples, const mover& track,
                                            const auto& counts) {
  track_total total;
  for (const int frame : team.share(samples.frames.batch())) {
    const double time = samples.times[frame];
    if (!counts(samples.position_of(track, frame), frame)) continue;
    const evidence_sample whole = samples.at(samples.position_of(track, frame), frame);
    const evidence_sample sample = plausible(whole, track.flux);
    if (sample.weight > 0)
      total = total + track_total{sample, sample.signal < whole.signal ? evidence_sample{} : sample, 1, time, time};
  }
  return team_sum(team, total);
}

template <class Space>
SACCADE_HOST_DEVICE track_total total_along(const auto& team, const track_samples<Space>& samples, const mover& track) {
  return total_along(team, samples, track, [](vec2 /*point*/, int /*frame*/) { return true; });
}

/// How far from a mover its light matters: against the noise, or against another source of this flux. A real PSF has
/// wider wings than a Gaussian. They are taken as exponential, so the reach grows with the logarithm of the contrast.
SACCADE_HOST_DEVICE inline double reach_of(const mover& source, double psf_sigma, double other_flux = 0) {
  constexpr double least_sigma = 0.7;  // A sharper source is still spread by the pixels and by interpolation.
  constexpr int core_sigmas = 3;       // The reach of the faintest source.
  const double snr_in_a_frame = source.snr / std::sqrt(max<double>(source.observations, 1));
  return max(psf_sigma, least_sigma) *
         (core_sigmas + std::log(1 + max(min(snr_in_a_frame, 2 * source.flux / other_flux), 0.0)));
}

}  // namespace saccade
