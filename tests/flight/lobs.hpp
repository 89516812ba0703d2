// Flights with a closed form, for the tests of this folder.
#pragma once

#include "saccade/flight.hpp"
#include "support/backend.hpp"

namespace lobbing {

inline constexpr sc::vec3 gravity{0, 0, -9.81};
inline constexpr double time_step = 0.01;

inline sc::parabola lob(std::uint64_t seed) {
  sc::random_sequence random{seed, 0, 0};
  return {0,
          {random.uniform(), random.uniform(), 1},
          {random.uniform(3, 5), random.uniform(), random.uniform(2, 4)},
          gravity};
}

inline sc::trajectory sampled(const sc::parabola& path, int count, double first = 0) {
  sc::trajectory flight;
  for (int k = 0; k < count; ++k) flight.push_back({first + k * time_step, path.at(first + k * time_step).position});
  return flight;
}

/// Flights of different lengths.
inline std::vector<sc::trajectory> lobs(int count) {
  std::vector<sc::trajectory> flights;
  for (int k = 0; k < count; ++k) flights.push_back(sampled(lob(static_cast<unsigned>(k)), 60 + 7 * (k % 9)));
  return flights;
}

inline sc::trajectory with_noise(sc::trajectory flight, double sigma, std::uint64_t seed) {
  sc::random_sequence random{seed, 4, 0};
  for (sc::observation& sample : flight) {
    sample.position = sample.position + sigma * sc::vec3{random.normal(), random.normal(), random.normal()};
  }
  return flight;
}

/// A flight under drag and spin by many midpoint steps, with a bounce at z = 0 that only turns the fall.
inline sc::trajectory integrated(sc::motion body, int count, double restitution = 0) {
  constexpr int substeps = 200;
  constexpr double step = time_step / substeps;
  const auto push = [&](sc::vec3 speed) { return gravity - body.drag * norm(speed) * speed + cross(body.spin, speed); };
  sc::trajectory flight;
  for (int k = 0; k < count * substeps; ++k) {
    if (k % substeps == 0) flight.push_back({k * step, body.position});
    const sc::vec3 halfway = body.velocity + step / 2 * push(body.velocity);
    body.position = body.position + step * halfway;
    body.velocity = body.velocity + step * push(halfway);
    if (restitution > 0 && body.position.z < 0 && body.velocity.z < 0) body.velocity.z *= -restitution;
  }
  return flight;
}

}  // namespace lobbing
