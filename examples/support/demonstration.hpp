// The ball tracker with no frames of the user's: a rendered throw, whose truth is known.
#pragma once

#include <cstdio>

#include "support/rendered_throw.hpp"
#include "support/statistics.hpp"

namespace examples {

struct demonstration {
  std::vector<saccade::ball_report> reports;
  saccade::vec3 true_catch;
};

inline void summarise(const char* input, const tracked_throw& run) {
  std::fprintf(stderr, "  %-20s ball in %zu of %zu pairs, mean error %.2f mm, median latency %.0f µs\n", input,
               run.errors.size(), run.reports.size(), 1e3 * mean(run.errors),
               1e6 * saccade::quantile(run.latencies, 0.5));
}

/// Tracks the throw in whole frames and in crops, and says how well on standard error.
demonstration demonstrate(const auto& backend, saccade::circle_method method) {
  const saccade::trajectory truth = simulate_throw(1);
  const saccade::observation true_catch = crossing_of(truth, catch_plane);
  std::fprintf(stderr, "Rendering a throw at 110 frames a second, and predicting it from 200 others...\n");
  paper_experiment experiment{backend, {method}};
  const tracked_throw run = experiment.track_frames(truth);
  summarise("two 2048² frames:", run);
  summarise("two 300² crops:", experiment.track_crops(truth));

  std::fprintf(stderr, "The predicted catch point misses by\n");
  for (const double share : {0.1, 0.25, 0.5, 0.75, 0.9}) {
    const saccade::ball_report& report =
        run.reports[static_cast<std::size_t>(share * static_cast<double>(truth.size()))];
    std::fprintf(stderr, "  %5.1f mm, %3.0f ms before the catch\n",
                 1e3 * norm(report.crossing.position - true_catch.position),
                 1e3 * (true_catch.time - report.measured.time));
  }
  return {run.reports, true_catch.position};
}

}  // namespace examples
