// Tells a mover from what else makes a track's sum high. A team shares the frames.
#pragma once

#include "saccade/core/team.hpp"
#include "saccade/tbd/track_samples.hpp"

namespace saccade::detail {

template <int Count>
struct evidence_bins : array<evidence_sample, Count> {
  SACCADE_HOST_DEVICE friend evidence_bins operator+(evidence_bins a, const evidence_bins& b) {
    for (int k = 0; k < Count; ++k) a[k] = a[k] + b[k];
    return a;
  }
};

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

/// Sums the frames for which counts(point, frame) holds.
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

/// The most flux that the stack has on both sides of the track, where a point has none. It is about the track's own for
/// a ridge or a blur that moves.
template <class Space>
SACCADE_HOST_DEVICE float flux_on_both_sides(const auto& team, const track_samples<Space>& samples,
                                             const mover& track) {
  constexpr int directions = 8;
  const double radius = max(4.0 * samples.psf_sigma, 3.0);
  float most = 0;
  for (int direction = 0; direction < directions; ++direction) {
    const vec2 side = radius * vec2{std::cos(pi * direction / directions), std::sin(pi * direction / directions)};
    evidence_bins<2> sides{};
    for (const int frame : team.share(samples.frames.batch())) {
      const vec2 point = samples.position_of(track, frame);
      sides[0] = sides[0] + plausible(samples.nearest(point + side, frame), track.flux);
      sides[1] = sides[1] + plausible(samples.nearest(point - side, frame), track.flux);
    }
    sides = team_sum(team, sides);
    // A side with few samples is noisy, so each is taken a deviation lower.
    const auto least_flux = [](evidence_sample sum) { return (sum.snr() - 1) * noise_scale(sum.weight); };
    most = max(most, min(least_flux(sides[0]), least_flux(sides[1])));
  }
  return most;
}

struct vetting_rules {
  int min_observations;
  double min_travel;
  float steadiness;
  float extent;
};

/// The track with its SNR, flux and observations, or with an SNR of 0 if it fails a test.
template <class Space>
SACCADE_HOST_DEVICE mover vetted(const auto& team, const track_samples<Space>& frames, const mover& track,
                                 const vetting_rules& rules, float threshold) {
  if (track.flux == 0) return {};
  const track_total total = total_along(team, frames, track);
  if (total.observations < rules.min_observations || !(total.sum.snr() > threshold)) return {};
  if (norm(track.velocity) * (total.last - total.first) < rules.min_travel) return {};
  const float flux = total.sum.signal / total.sum.weight;
  if (rules.steadiness > 0 && !(total.without_spikes.snr() > threshold)) return {};
  const float enough = min(rules.steadiness * flux, threshold * noise_scale(total.sum.weight / 2));
  if (rules.steadiness > 0 && flux_of_fainter_half(team, frames, track, total) < enough) return {};
  if (flux_on_both_sides(team, frames, track) > rules.extent * flux) return {};
  return {track.position, track.velocity, track.time, total.sum.snr(), flux, total.observations};
}

/// How far from a mover its light matters: against the noise, or against another source of this flux. A real PSF has
/// wider wings than a Gaussian.
SACCADE_HOST_DEVICE inline double reach_of(const mover& source, double psf_sigma, double other_flux = 0) {
  const double snr_in_a_frame = source.snr / std::sqrt(max<double>(source.observations, 1));
  return max(psf_sigma, 0.7) * (3 + std::log(1 + max(min(snr_in_a_frame, 2 * source.flux / other_flux), 0.0)));
}

}  // namespace saccade::detail
