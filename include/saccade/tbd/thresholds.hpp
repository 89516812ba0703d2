// The SNRs at which the stages of a search decide. Each early stage sums along a path that only comes near a source's
// track, so it must pass less than the threshold that the fitted track is held to.
#pragma once

#include "saccade/tbd/mover.hpp"
#include "saccade/tbd/search_paths.hpp"

namespace saccade {

/// The SNR that a rough sum must pass, if only `miss_share` of the sources may be lost that have an SNR of `threshold`
/// and that noise has lifted above it. The rough sum has this `correlation` with the exact one.
///
/// Those sources lie above the threshold by a half-normal amount. Where the exact sum is z, the rough one is normal,
/// with the mean ρ z and the variance 1 - ρ². A source has several rough sums, of which one must pass. In simulations
/// that acts as a correlation that falls short of 1 by only `shortfall` times as much.
inline double screening_threshold(double threshold, double correlation, double miss_share) {
  constexpr double shortfall = 0.78;
  constexpr double mean_excess = 0.8;
  constexpr double variance_of_excess = 0.36;
  const double kept = 1 - shortfall * (1 - correlation);
  const double deviation = std::sqrt(1 - square(kept) * (1 - variance_of_excess));
  return min(kept * (threshold + mean_excess) - snr_threshold(miss_share) * deviation, correlation * threshold);
}

/// The rules of a search whose peaks are fitted before they are judged.
struct refinement_thresholds {
  double candidate_snr;     ///< For a peak on the grid.
  double false_alarm_rate;  ///< Its `snr_threshold` is that for a fitted track.
};

/// Those that let noise pass at `false_alarm_rate` in each cell of a search with this many of the grid's velocities.
/// The grid's `duration` is that of the frames which the tracks are fitted to.
SACCADE_DETAIL_SET_UP inline refinement_thresholds thresholds_for(const velocity_grid_options& grid,
                                                                  std::size_t velocities, double false_alarm_rate) {
  // A fit can reach any track, so noise has more chances than there are cells. A smooth Gaussian field in four
  // dimensions has about z⁴ / (2π)² times as many peaks above z as independent values would have, in each volume that
  // is one correlation length along every axis. The fit's spline widens that length.
  const double length_squared = 2 * square(grid.psf_sigma) + 2.0 / 3;
  const double hexagon = 1.5 * std::numbers::sqrt3 * square(validated(grid).tolerance());
  const double cell_volume = hexagon * square(grid.duration) / 12 / square(length_squared);
  double rate = false_alarm_rate;
  for (int round = 0; round < 3; ++round)
    rate = max(false_alarm_rate / max(cell_volume * square(square(snr_threshold(rate)) / (2 * pi)), 1.0), 1e-300);

  // A cell's path misses a source by its place in the pixel and by rounding, each 1 / 6 in the mean square, and by its
  // velocity, which on average costs 5 / 12 of the grid's greatest loss.
  const double correlation = std::exp(-1.0 / 3 / square(2 * grid.psf_sigma)) * std::pow(10, -grid.loss_db / 48);
  constexpr double miss_share = 0.002;
  constexpr double most_fitted = 0.002;  // The share of pixels in which noise may make a candidate.
  const double affordable = snr_threshold(most_fitted / static_cast<double>(max<std::size_t>(velocities, 1)));
  const double candidate = max(screening_threshold(snr_threshold(rate), correlation, miss_share), affordable);
  return {min(candidate, snr_threshold(false_alarm_rate)), rate};
}

}  // namespace saccade
