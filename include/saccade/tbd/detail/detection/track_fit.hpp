// Refines a track below the grid: Gauss-Newton steps up the likelihood of a point source. A team shares the frames.
#pragma once

#include "saccade/core/team.hpp"
#include "saccade/tbd/track_samples.hpp"

namespace saccade::detail {

/// Sums over frames. Times count from the track's own.
struct track_sums {
  double signal, weight, weight_time, weight_time_squared;
  double height;  ///< Of the peak whose slopes follow, over the square of its width.
  vec2 slope, slope_time;

  SACCADE_HOST_DEVICE friend track_sums operator+(const track_sums& a, const track_sums& b) {
    return {a.signal + b.signal,           a.weight + b.weight,
            a.weight_time + b.weight_time, a.weight_time_squared + b.weight_time_squared,
            a.height + b.height,           a.slope + b.slope,
            a.slope_time + b.slope_time};
  }
};

/// Of a source's image as a track reads it. The variances of the PSF, of its matched filter and of the cubic B-spline
/// add up.
SACCADE_HOST_DEVICE inline float filtered_variance(float psf_sigma) { return 2 * square(psf_sigma) + 1.0F / 3; }

/// A frame at the edge of the field or of a mask is left out: the gap would pull the track.
template <class Space>
SACCADE_HOST_DEVICE track_sums frame_terms(const track_samples<Space>& samples, const mover& track, int frame) {
  const vec2 point = track.position_at(samples.times[frame]);
  if (samples.nearest(point, frame).weight == 0) return {};
  spline_patch patch = samples.patch(point, frame);
  if (!patch.complete()) return {};
  // A bright or slow source has lowered the weights along its own track, and they would push it away.
  if (!samples.backdrop.empty() || patch.is_bright()) patch.even_out();
  const value_and_slope signal = patch.smoothed(&evidence_sample::signal);
  const value_and_slope weight = patch.smoothed(&evidence_sample::weight);
  const float most = plausible_snr(track.flux, weight.value);
  // The brighter a cosmic ray beside the track is, the less it pulls.
  const auto trust = square<double>(min(1.0F, most / patch.largest_snr()));
  // The gradient of the SNR, signal / √weight, times √weight.
  const vec2 slope = trust * (signal.slope - signal.value / (2 * weight.value) * weight.slope).as<double>();
  const double time = samples.times[frame] - track.time;
  return {evidence_sample{signal.value, weight.value}.admitted(most).signal,
          weight.value,
          weight.value * time,
          weight.value * time * time,
          trust * signal.value / filtered_variance(samples.psf_of(frame)),
          slope,
          time * slope};
}

/// A filtered source is a Gaussian peak, so its slope at a small offset d is -height d / width². The offset is a line
/// in time, with a mean `shift` and a rate `drift`. The sums of the slopes and of time × slope determine it.
///
/// The flux starts at 0, so that outliers are held back from the first step on, and can double with each. It stays
/// 0 for a track that is never clear of edges and masks.
template <class Space>
SACCADE_HOST_DEVICE mover fit_track(const auto& team, const track_samples<Space>& samples, mover track) {
  constexpr int most_steps = 32;
  // The fit ends at a step far below any position's error, in pixels, once the flux has stopped rising.
  constexpr double least_step = 1e-3;
  constexpr float least_flux_ratio = 1.01F;
  constexpr double least_spread = 1e-9;  // Relative. Below it the times differ only by rounding, and give no velocity.
  for (int step = 0; step < most_steps; ++step) {
    track_sums sums{};
    for (const int frame : team.share(samples.frames.batch())) sums = sums + frame_terms(samples, track, frame);
    sums = team_sum(team, sums);
    if (!(sums.signal > 0 && sums.height > 0)) break;

    const double mean_time = sums.weight_time / sums.weight;
    const double variance = sums.weight_time_squared / sums.weight - square(mean_time);
    const bool has_spread = variance > least_spread * sums.weight_time_squared / sums.weight;
    const vec2 shift = sums.slope / sums.height;
    const vec2 drift = has_spread ? (sums.slope_time / sums.height - mean_time * shift) / variance : vec2{};
    // The slope is linear only near the peak, so the step's root mean square over the frames is kept within a sigma.
    const double distance = std::sqrt(dot(shift, shift) + max(variance, 0.0) * dot(drift, drift));
    const double stride = min(1.0, samples.psf_sigma / distance);
    track.position = track.position + stride * (shift - mean_time * drift);
    track.velocity = track.velocity + stride * drift;

    const auto flux = static_cast<float>(sums.signal / sums.weight);
    const bool settled = distance < least_step && flux < least_flux_ratio * track.flux;
    track.flux = flux;
    if (settled) break;
  }
  return track;
}

/// The line that fits a path's points best, by weights that fall off as a Gaussian over `width` frames from `centre`.
SACCADE_HOST_DEVICE inline mover line_through(const vec2* path, const double* times, int count, int centre,
                                              double width) {
  constexpr int reach_in_widths = 8;     // Further out a weight is about 1e-14 or less.
  constexpr double least_spread = 1e-9;  // Relative. Below it the times differ only by rounding, and give no velocity.
  double weight = 0;
  vec2 moments{};
  vec2 sum{};
  vec2 sum_in_time{};
  const auto reach = static_cast<int>(min(reach_in_widths * width, 1.0 * count));
  for (int frame = max(centre - reach, 0); frame <= min(centre + reach, count - 1); ++frame) {
    if (std::isnan(path[frame].x)) continue;
    const double share = std::exp(-square((frame - centre) / width) / 2);
    const double time = times[frame] - times[centre];
    weight += share;
    moments = moments + share * vec2{time, time * time};
    sum = sum + share * path[frame];
    sum_in_time = sum_in_time + share * time * path[frame];
  }
  const double mean_time = moments.x / weight;
  const double spread = moments.y - mean_time * moments.x;
  const vec2 velocity = spread > least_spread * moments.y ? (sum_in_time - mean_time * sum) / spread : vec2{};
  return {sum / weight, velocity, times[centre] + mean_time};
}

/// By a team: the mean flux along a track. As in `fit_track`, it starts at 0, and clipping lets it about double in each
/// pass.
template <class Space>
SACCADE_HOST_DEVICE float flux_along(const auto& team, const track_samples<Space>& samples, mover track) {
  constexpr int most_passes = 16;
  for (int pass = 0; pass < most_passes; ++pass) {
    const evidence_sample sum = total_along(team, samples, track).sum;
    const float earlier = track.flux;
    track.flux = sum.signal > 0 ? sum.signal / sum.weight : 0;
    if (std::fabs(track.flux - earlier) <= 0.01F * earlier) break;
  }
  return track.flux;
}

}  // namespace saccade::detail
