// Simulated throws of a tennis ball, in metres in the left camera's frame: x to the right, y down and z ahead.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "saccade/core/errors.hpp"
#include "saccade/core/random.hpp"
#include "saccade/flight/trajectory.hpp"

namespace examples {

inline constexpr double ball_radius = 0.0335;
inline constexpr saccade::plane catch_plane{{0, 0, 1}, 0.7};

namespace parts {

struct flying_ball {
  saccade::vec3 position;
  saccade::vec3 velocity;

  /// Gravity and quadratic drag.
  static saccade::vec3 acceleration(saccade::vec3 speed) {
    constexpr double air_density = 1.2;
    constexpr double drag_coefficient = 0.55;
    constexpr double mass = 0.057;
    constexpr double drag = air_density * drag_coefficient * saccade::pi * ball_radius * ball_radius / (2 * mass);
    return saccade::vec3{0, 9.81, 0} - drag * norm(speed) * speed;
  }

  /// One step of the classical Runge-Kutta method.
  void advance(double step) {
    const saccade::vec3 first = acceleration(velocity);
    const saccade::vec3 second = acceleration(velocity + step / 2 * first);
    const saccade::vec3 third = acceleration(velocity + step / 2 * second);
    const saccade::vec3 fourth = acceleration(velocity + step * third);
    position = position + step * (velocity + step / 6 * (first + second + third));
    velocity = velocity + step / 6 * (first + 2 * (second + third) + fourth);
  }
};

/// The ball as it leaves the throwing device. The scatter is bounded, so that no seed takes it out of view.
inline flying_ball launch(std::uint64_t seed) {
  constexpr double degree = saccade::pi / 180;
  saccade::random_sequence random{seed, 0, 0};
  const auto scatter = [&](double most) { return most * (random.uniform() + random.uniform(-1, 0)); };
  const double speed = random.uniform(4.6, 5.4);
  const double elevation = (30 + scatter(2)) * degree;
  const double azimuth = scatter(1.5) * degree;
  const double level_speed = speed * std::cos(elevation);
  return {{0.46 + scatter(0.015), -0.38 + scatter(0.015), 3.2 + scatter(0.015)},
          {level_speed * std::sin(azimuth), -speed * std::sin(elevation), -level_speed * std::cos(azimuth)}};
}

}  // namespace parts

/// A throw toward the cameras at 4.6 to 5.4 m/s, from z = 3.2 m at time 0 to the last frame before z = 0.6 m.
/// The positions are exact. Throws unless the frame rate is positive.
inline saccade::trajectory simulate_throw(std::uint64_t seed, double frame_rate = 110) {
  saccade::require_positive("the frame rate", frame_rate);
  saccade::trajectory flight;
  for (parts::flying_ball ball = parts::launch(seed); ball.position.z >= 0.6; ball.advance(1 / frame_rate)) {
    flight.push_back({static_cast<double>(flight.size()) / frame_rate, ball.position});
  }
  return flight;
}

/// The throws of `count` consecutive seeds.
inline std::vector<saccade::trajectory> simulate_throws(int count, std::uint64_t first_seed) {
  saccade::require_at_least("the number of throws", count, 0);
  std::vector<saccade::trajectory> flights(static_cast<std::size_t>(count));
  for (saccade::trajectory& flight : flights) flight = simulate_throw(first_seed++);
  return flights;
}

/// Where a densely sampled flight first crosses a plane, by linear interpolation. Missing if it does not.
inline saccade::observation crossing_of(const saccade::trajectory& flight, const saccade::plane& target) {
  for (std::size_t k = 1; k < flight.size(); ++k) {
    const saccade::observation& before = flight[k - 1];
    const saccade::observation& after = flight[k];
    const double height = target.height_of(before.position);
    const double share = height / (height - target.height_of(after.position));
    if (!(share >= 0 && share <= 1)) continue;
    return {before.time + share * (after.time - before.time),
            before.position + share * (after.position - before.position)};
  }
  return {};
}

}  // namespace examples
