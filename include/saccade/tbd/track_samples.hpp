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
  float correlation;                  ///< Of the noise in neighbouring pixels.
  const vec2* path = nullptr;         ///< If there is one, a track is at these positions, and not on its line.
  const float* psf_sigmas = nullptr;  ///< Each frame's, if they are known.
  /// A flux for each pixel, which is added to every frame, times the gain.
  image_view<const float, Space> backdrop{};
  float backdrop_gain = 0;

  /// Of frames that have been through the matched filter for this PSF. Throws unless there is a time for each.
  static track_samples of(const timed_evidence<Space>& input, double psf_sigma) {
    require_equal("the number of times", input.times.size(), input.frames.batch());
    detail::require_psf(psf_sigma);
    if (input.psf_sigmas.size() > 0) require_equal("the number of PSFs", input.psf_sigmas.size(), input.frames.batch());
    return {.frames = input.frames,
            .times = input.times.data(),
            .origin = input.origin.template as<double>(),
            .psf_sigma = static_cast<float>(psf_sigma),
            .correlation = detail::noise_correlation(psf_sigma),
            .psf_sigmas = input.psf_sigmas.data()};
  }

  /// The same along a row of `paths`, if that has one.
  SACCADE_HOST_DEVICE track_samples along(image_view<const vec2, Space> paths, int row) const {
    return along(row < paths.height() ? paths.row(row) : nullptr);
  }
  SACCADE_HOST_DEVICE track_samples along(const vec2* positions) const {
    track_samples other = *this;
    other.path = positions;
    return other;
  }
  /// The same with a backdrop.
  SACCADE_HOST_DEVICE track_samples with(image_view<const float, Space> fluxes, float gain) const {
    track_samples other = *this;
    other.backdrop = fluxes;
    other.backdrop_gain = gain;
    return other;
  }

  SACCADE_HOST_DEVICE float psf_of(int frame) const { return psf_sigmas != nullptr ? psf_sigmas[frame] : psf_sigma; }
  SACCADE_HOST_DEVICE vec2 position_of(const mover& track, int frame) const {
    return path != nullptr ? path[frame] : track.position_at(times[frame]);
  }

  /// The sample of the pixel that `point` lies in.
  SACCADE_DETAIL_OUT_OF_LINE SACCADE_HOST_DEVICE evidence_sample nearest(vec2 point, int frame) const {
    point = point - origin;
    if (!(dot(point, point) < square(2.0 * max_side))) return {};
    return stored(static_cast<int>(std::rint(point.x)), static_cast<int>(std::rint(point.y)), frame).admitted();
  }

  /// Only for a point whose nearest sample is there.
  SACCADE_DETAIL_OUT_OF_LINE SACCADE_HOST_DEVICE detail::spline_patch patch(vec2 point, int frame) const {
    point = point - origin;
    const vec2 corner{std::floor(point.x), std::floor(point.y)};
    return {[&](int x, int y) { return stored(x, y, frame); }, corner.as<int>(), (point - corner).as<float>()};
  }

  /// The evidence for a source at the point. It is absent if the nearest sample is.
  SACCADE_HOST_DEVICE evidence_sample at(vec2 point, int frame) const {
    if (nearest(point, frame).weight == 0) return {};
    const float sigma = psf_of(frame);
    const float alike = sigma == psf_sigma ? correlation : std::exp(-0.25F / square(sigma));
    detail::spline_patch around = patch(point, frame);
    const evidence_sample sample = around.for_source(sigma, alike);
    if (!around.is_bright()) return sample;
    around.even_out();
    const evidence_sample even = around.for_source(sigma, alike);
    return {even.signal / even.weight * sample.weight, sample.weight};
  }

  /// A pixel of the frames, with the backdrop.
  SACCADE_HOST_DEVICE evidence_sample stored(int x, int y, int frame) const {
    evidence_sample sample = frames.stored(x, y, frame);
    if (backdrop.extent().contains(x, y)) sample.signal += sample.weight * backdrop_gain * backdrop(x, y);
    return sample;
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
  return source.trail / 2 +
         std::hypot(max(psf_sigma, least_sigma), double{source.blur}) *
             (core_sigmas + std::log(1 + max(min(snr_in_a_frame, 2 * source.flux / other_flux), 0.0)));
}

}  // namespace saccade
