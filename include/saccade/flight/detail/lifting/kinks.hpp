// What the sightings show without any model of the flight: their noise, and where their paths have kinks.
#pragma once

#include "saccade/fit/normal_equations.hpp"
#include "saccade/flight/sighted_flight.hpp"
#include "saccade/stereo/synchrony.hpp"

namespace saccade::detail {

inline std::vector<pixel_track> tracks_by_camera(const std::vector<pixel_sighting>& sightings, std::size_t cameras) {
  std::vector<pixel_track> tracks(cameras);
  for (const pixel_sighting& seen : sightings) {
    pixel_track& track = tracks[static_cast<std::size_t>(seen.camera)];
    if (track.empty() || seen.time > track.back().time) track.push_back({seen.time, seen.pixel});
  }
  return tracks;
}

/// That of the roughest track.
inline double roughness(const std::vector<pixel_track>& tracks) {
  double most = missing;
  for (const pixel_track& track : tracks) most = std::fmax(most, track.roughness());
  return most;
}

/// By how much a kink at `time` lowers the squared misses of a parabola through the pixels around it.
inline double kink_gain(const pixel_track& track, double time) {
  constexpr std::ptrdiff_t reach = 4;
  const auto middle = std::ranges::lower_bound(track, time, {}, &timed_pixel::time);
  const std::ranges::subrange window{middle - min(middle - track.begin(), reach),
                                     middle + min(track.end() - middle, reach)};
  if (middle == track.begin() || middle == track.end() || window.size() < 5) return 0;
  double gain = 0;
  for (int axis = 0; axis < 2; ++axis) {
    normal_equations<double, 4> sums{};
    for (const auto& [when, pixel] : window) {
      const double t = (when - time) / (window.back().time - window.front().time);
      sums = sums + sums.of(array<double, 4>{{1, t, t * t, std::fabs(t)}}, pixel[axis] - middle->pixel[axis]);
    }
    const double variance = solve_positive_definite(sums.left_side<double>(), matrix<double, 4>::identity()[3])[3];
    gain += square(sums.solution()[3]) / variance;
  }
  return std::fmax(gain, 0.0);
}

/// The times of the kinks that stand out from the noise, the plainest first.
inline std::vector<double> find_kinks(const std::vector<pixel_track>& tracks, double noise, std::size_t most) {
  const pixel_track& longest = *std::ranges::max_element(tracks, {}, &pixel_track::size);
  std::vector<vec2> gains;  // With their times.
  for (std::size_t k = 2; k < 2 * longest.size(); ++k) {
    const double time = (longest[(k - 1) / 2].time + longest[k / 2].time) / 2;
    double gain = 0;
    for (const pixel_track& track : tracks) gain += kink_gain(track, time);
    if (gain > 20 * square(noise)) gains.push_back({gain, time});
  }
  std::ranges::sort(gains, std::greater{}, &vec2::x);
  const double least_gap = 3.2 * longest.interval();
  std::vector<double> times;
  for (const vec2 kink : gains) {
    if (times.size() < most &&
        std::ranges::none_of(times, [&](double time) { return std::fabs(time - kink.y) < least_gap; }))
      times.push_back(kink.y);
  }
  return times;
}

}  // namespace saccade::detail
