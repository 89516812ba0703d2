// The options of `mover_stream`, and the search that follows from them.
#pragma once

#include <optional>

#include "saccade/tbd/tree_search.hpp"
#include "saccade/tbd/vetting.hpp"

namespace saccade {

struct mover_stream_options {
  preparation_options preparation{};
  double alpha = 0.95;  ///< The stream is as sensitive as a stack of (1 + α) / (1 - α) frames, and so many are kept.
  double false_alarm_rate = 1e-9;  ///< For each cell, at each call of `detect`.
  /// The usual time between frames. With 0, it is the one that a `velocity_grid` with the default loss was made for.
  double interval = 0;
  bool recursive = false;  ///< Runs the recursive filter, even where a `tree_search` would be faster.
  bool align = true;       ///< Aligns the frames to the first, unless their scene is kept.
  /// Filters each frame by the PSF that is measured on its stars, up to `widest_psf()`.
  bool measure_psf = false;

  double widest_psf() const { return measure_psf ? min(2.5 * preparation.psf_sigma, max_psf_sigma) : 0; }

  int frames_kept() const {
    require_between("alpha", alpha, 0.5, 0.9999);
    return static_cast<int>(std::lround((1 + alpha) / (1 - alpha)));
  }
};

/// A `tree_search` of the kept frames, in place of the recursive filter.
struct sliding_window {
  std::vector<double> times;  ///< Those that the tree is planned for.
  tree_options tree;
  refinement_thresholds thresholds;

  /// There is none if the filter is asked for, if it is about as fast, or if the interval cannot be told.
  static std::optional<sliding_window> plan(const auto& backend, extent size, const std::vector<vec2>& velocities,
                                            const mover_stream_options& options) {
    constexpr double filter_cost = 18;  // Of a pixel and velocity in one frame, in samples of a stack.
    require_between("interval", options.interval, 0, 1e100);
    for (const vec2 velocity : velocities) require_finite("a velocity", norm(velocity));
    const int frames = options.frames_kept();
    const double tolerance = tolerance_of(velocities);
    velocity_grid_options grid{.psf_sigma = options.preparation.psf_sigma,
                               .duration = effective_duration(options.alpha)};
    const double interval = options.interval > 0 ? options.interval : grid.tolerance() / tolerance;
    if (options.recursive || !std::isfinite(interval)) return {};

    grid.duration = interval * frames;
    if (tolerance > 0) grid.loss_db = clamp(square(tolerance / grid.tolerance()), 1e-3, 6.0);
    double fastest = 0;
    for (const vec2 velocity : velocities) fastest = max(fastest, norm(velocity));
    sliding_window window{
        .times = {},
        .tree = {.psf_sigma = grid.psf_sigma, .margin = margin_for(size, fastest * grid.duration), .clip = outlier_snr},
        .thresholds = thresholds_for(grid, velocities.size(), options.false_alarm_rate)};
    window.tree.threshold = snr_threshold(window.thresholds.false_alarm_rate);
    // The window reaches as far back as the filter's velocities tell tracks apart. That is about 1.7 times the usual
    // span of the frames, which leaves room for pauses and lost frames.
    const double span = effective_duration(options.alpha, interval);
    for (int frame = 0; frame < frames; ++frame) window.times.push_back(span * frame / (frames - 1));
    // It must take half the filter's time, even if it is asked to detect at every frame.
    const double cost = frames / tree_speedup(backend, size, velocities, window.times, window.tree);
    return cost < filter_cost / 2 ? std::optional{window} : std::nullopt;
  }
};

}  // namespace saccade
