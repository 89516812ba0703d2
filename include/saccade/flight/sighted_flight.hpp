// A flight as cameras have seen it, and as it is reconstructed from that.
#pragma once

#include <algorithm>
#include <optional>

#include "saccade/core/matrix.hpp"
#include "saccade/flight/motion.hpp"
#include "saccade/flight/trajectory.hpp"

namespace saccade {

/// Where one camera saw the ball's centre, at a time in seconds by its own clock. NaN marks a sighting as missing.
struct pixel_sighting {
  int camera = 0;
  vec2 pixel{missing, missing};
  double time = missing;
  double radius = missing;  ///< Of the ball's image, in pixels. It counts if the ball's own radius is known.
};

struct reconstruction_options {
  /// The plane that the ball's centre reaches when it bounces, unless the model has a surface.
  std::optional<plane> bounce{};
  double ball_radius = missing;  ///< In metres.
  double topspin = 0;            ///< The usual one, on top of the model's spin. Backspin is negative.
  double pixel_error = missing;  ///< The standard error of a sighting along each axis. By default it is measured.
  /// The seconds to add to each camera's times. One that is NaN or not given is estimated, and the first is then 0.
  std::vector<double> offsets{};
};

enum class reconstruction_status : std::uint8_t {
  too_few_sightings,
  no_fit,            ///< No flight under the model passes near the rays.
  cameras_disagree,  ///< The rays of two cameras do not meet at any offset, although each track is smooth.
  depth_unknown,     ///< One camera saw too little of a fall to tell how far away it was.
  ok,
};

/// What a status means, in words that can follow "the flight is not reconstructed:".
constexpr const char* describe(reconstruction_status status) {
  constexpr const char* words[] = {
      "it has too few sightings",
      "no flight passes through its sightings: check gravity, the times, the ball's radius and the calibration",
      "the cameras' rays do not meet: check the calibration, and the cameras' numbers",
      "one camera saw too little of its fall to tell how far away it was", "it is reconstructed"};
  return words[static_cast<int>(status)];
}

/// The ball at the time of one sighting, by the first camera's clock. Its `error` is the root mean square of its three
/// standard errors.
struct reconstructed_point : observation {
  vec3 velocity = missing_position();
  matrix3 covariance{missing_position(), missing_position(), missing_position()};
  double miss = missing;  ///< How far the sighting lies from its projection, in pixels.
};

/// Where a flight's velocity jumps.
struct flight_jolt {
  double time;
  bool is_bounce;  ///< On the plane. Otherwise something has hit the ball.
  vec3 before;     ///< The velocity,
  vec3 after;      ///< and what it became.
};

/// Unless the status is `ok`, the points are NaN.
struct reconstructed_flight {
  reconstruction_status status = reconstruction_status::too_few_sightings;
  std::vector<reconstructed_point> points;  ///< One for each sighting, in their order.
  std::vector<flight_jolt> jolts;
  std::vector<double> offsets;  ///< Of each camera. NaN for one that saw nothing.
  double pixel_error = missing;
  double drag = missing;               ///< As in a `motion`.
  double topspin = missing;            ///< The part of its spin that bends the flight downward, before any jolt.
  matrix<double, 2> air_covariance{};  ///< Of those two.

  /// The points in the order of time, for a predictor or a database. Those that share a time are given once.
  trajectory observations() const {
    trajectory flight;
    std::ranges::copy_if(points, std::back_inserter(flight), &observation::present);
    std::ranges::sort(flight, {}, &observation::time);
    const auto repeats =
        std::ranges::unique(flight, [](const auto& a, const auto& b) { return b.time - a.time < 1e-4; });
    flight.erase(repeats.begin(), repeats.end());
    return flight;
  }
};

}  // namespace saccade
