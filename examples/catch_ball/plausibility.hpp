// Whether what was tracked can be a ball, given the calibration's unit, the frame rate and gravity.
#pragma once

#include <cstdio>
#include <map>
#include <sstream>

#include "saccade/balls/many_views.hpp"
#include "saccade/flight/fall.hpp"

namespace examples {

/// Of the frames with a position.
inline double median_of(const std::vector<saccade::ball_report>& reports, double saccade::ball_report::* member) {
  std::vector<double> values(reports.size());
  std::ranges::transform(reports, values.begin(), [&](const saccade::ball_report& report) { return report.*member; });
  return saccade::quantile(values, 0.5);
}

inline saccade::measured_fall fall_of(const std::vector<saccade::ball_report>& reports) {
  std::map<int, saccade::trajectory> by_flight;
  for (const saccade::ball_report& report : reports) {
    if (report.measured.present()) by_flight[report.flight].push_back(report.measured);
  }
  std::vector<saccade::trajectory> flights;
  for (const auto& entry : by_flight) flights.push_back(entry.second);
  return saccade::measure_fall(flights);
}

/// Throws unless the ball falls at about g, or does not fall at all. `rate_is_overridden` means that --fps is
/// not what the video states, as is right for slow motion.
inline void require_plausible(const std::vector<saccade::ball_report>& reports, saccade::vec3 gravity,
                              bool rate_is_overridden) {
  const saccade::measured_fall fall = fall_of(reports);
  const double diameter = 2 * median_of(reports, &saccade::ball_report::radius);

  // In much too small a unit it seems tiny, and to sink slowly along a clear curve. It sinks so at too low a rate too.
  const double sinking = dot(fall.across, gravity) / norm(gravity);
  const bool is_shrunk = (diameter < 0.035 || rate_is_overridden) &&
                         sinking > std::max((rate_is_overridden ? 2 : 5) * fall.error, 0.7 * norm(fall.across)) &&
                         norm(fall.acceleration) < 0.35 * norm(gravity);
  if (!is_shrunk && !fall.contradicts(gravity)) return;
  std::ostringstream message;
  message.precision(3);
  message << "the ball does not fall at about g: it is " << diameter << " m across, and accelerates by ("
          << fall.acceleration.x << ", " << fall.acceleration.y << ", " << fall.acceleration.z
          << ") m/s². Check --unit, --fps and --gravity";
  throw std::runtime_error(message.str());
}

/// Says on standard error what was found of the ball and of each camera, and what looks wrong.
inline void summarise(const saccade::viewed_ball& ball, saccade::vec3 gravity) {
  const auto count = [&](saccade::ball_status status) {
    return std::ranges::count(ball.reports, status, &saccade::ball_report::status);
  };
  const auto found = count(saccade::ball_status::measured);
  std::fprintf(stderr, "ball in %td of %zu pairs; %d lost frames put back\n", found, ball.reports.size(),
               ball.cameras[0].lost_frames);
  for (std::size_t index = 0; const auto& [offset, balls_seen, period, lost, repeated] : ball.cameras) {
    if (index > 0 && lost != ball.cameras[0].lost_frames)
      std::fprintf(stderr, "camera %zu lost %d frames\n", index, lost);
    if (balls_seen == 0) std::fprintf(stderr, "camera %zu shows no ball: check --radius\n", index);
    if (found > 0 && offset.error > 0.25 * period)
      std::fprintf(stderr,
                   "warning: the ball's path does not show whether camera %zu is in step. If it is not, the depth is "
                   "wrong: give --offset\n",
                   index);
    if (repeated > 0) std::fprintf(stderr, "camera %zu repeated %d frames, which were left out\n", index, repeated);
    if (offset.offset != 0 && offset.error > 0)
      std::fprintf(stderr, "camera %zu has an offset of %.4f s, to within %.2g s\n", index, offset.offset,
                   2 * offset.error);
    if (offset.miss > 2)
      std::fprintf(
          stderr,
          "warning: the rays of camera %zu miss the first one's by %.1f px: check the cameras' order, --offset and "
          "--calibration\n",
          index, offset.miss);
    ++index;
  }
  if (found == 0) {
    if (std::ranges::count(ball.cameras, 0, &saccade::camera_timing::balls_seen) == 0)
      std::fprintf(stderr,
                   "something round moves, but the views never agree: check --left, --right and --calibration\n");
    return;
  }
  // A wrong unit shows in the ball's size, and a wrong calibration in the reprojection error.
  std::fprintf(stderr, "it is %.0f mm across, and the cameras agree to %.2f px (over 1: check the calibration)\n",
               2e3 * median_of(ball.reports, &saccade::ball_report::radius),
               median_of(ball.reports, &saccade::ball_report::reprojection_error));
  // Spin alone hardly takes half of the fall away, or adds as much.
  const saccade::measured_fall fall = fall_of(ball.reports);
  const double down = dot(fall.acceleration, gravity) / norm(gravity);
  const bool is_off =
      down + 2 * fall.error < 0.5 * norm(gravity) || down - 2 * fall.error > 1.35 * norm(gravity) ||
      norm(cross(fall.across, gravity)) / norm(gravity) - 3 * fall.error > std::max(down, 0.3 * norm(gravity));
  if (!is_off && std::isfinite(fall.error)) std::fprintf(stderr, "it falls at %.1f m/s²\n", down);
  if (is_off)
    std::fprintf(stderr,
                 "warning: it falls at %.1f m/s², and not at about g. Unless it rolls or spins hard, check --fps, "
                 "--gravity and --unit\n",
                 down);
}

}  // namespace examples
