// Whether what was tracked can be a ball, given the calibration's unit, the frame rate and gravity.
#pragma once

#include <map>
#include <sstream>

#include "saccade/balls/ball_follower.hpp"
#include "saccade/flight/fall.hpp"
#include "support/statistics.hpp"

namespace examples {

/// Throws unless the ball falls at about g, or does not fall at all. `rate_is_overridden` means that --fps is
/// not what the video states, as is right for slow motion.
inline void require_plausible(const std::vector<saccade::ball_report>& reports, saccade::vec3 gravity,
                              bool rate_is_overridden) {
  std::map<int, saccade::trajectory> by_flight;
  saccade::trajectory all;
  std::vector<double> radii;
  for (const saccade::ball_report& report : reports) {
    if (!report.measured.present()) continue;
    by_flight[report.flight].push_back(report.measured);
    all.push_back(report.measured);
    radii.push_back(report.radius);
  }
  std::vector<saccade::trajectory> flights;
  for (const auto& entry : by_flight) flights.push_back(entry.second);
  // In much too large a unit the ball is too fast to be followed, and begins a new flight in nearly every pair.
  if (3 * flights.size() > all.size()) flights = {all};
  const saccade::measured_fall fall = saccade::measure_fall(flights);
  const double diameter = 2 * saccade::quantile(radii, 0.5);

  // In much too small a unit it seems tiny, and to sink slowly along a clear curve. It sinks so at too low a rate too.
  const double sinking = dot(fall.across, gravity) / norm(gravity);
  const bool is_shrunk = (diameter < 0.035 || rate_is_overridden) &&
                         sinking > std::max(5 * fall.error, 0.8 * norm(fall.across)) &&
                         norm(fall.acceleration) < 0.35 * norm(gravity);
  if (!is_shrunk && !fall.contradicts(gravity)) return;
  std::ostringstream message;
  message.precision(3);
  message << "the ball does not fall at about g: it is " << diameter << " m across, and accelerates by ("
          << fall.acceleration.x << ", " << fall.acceleration.y << ", " << fall.acceleration.z
          << ") m/s². Check --unit, --fps and --gravity";
  throw std::runtime_error(message.str());
}

}  // namespace examples
