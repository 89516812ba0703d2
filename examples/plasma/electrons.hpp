// Electrons in two dimensions of space and three of velocity. Time counts in 1 / the plasma frequency, and length in
// Debye lengths; an electron has the mass 1 and the charge -1.
#pragma once

#include "saccade/particles.hpp"

namespace examples {

namespace sc = saccade;

struct electron {
  sc::vec2f position;  ///< In nodes.
  sc::vec3f velocity;
};

using plasma_mesh = sc::mesh<2, sc::linear_shape>;

/// Boris's scheme: half the electric kick, a rotation about the magnetic field, the other half, and then the move.
template <class Space>
struct boris_push {
  plasma_mesh mesh;
  sc::image_view<const sc::vec2f, Space> electric;
  sc::vec3f magnetic;
  float time_step;
  float nodes_per_length;

  SACCADE_HOST_DEVICE electron operator()(electron each, int /*index*/) const {
    const sc::vec2f field = mesh.gather(electric, each.position);
    const sc::vec3f kick = -time_step / 2 * sc::vec3f{field.x, field.y, 0};
    const sc::vec3f turn = -time_step / 2 * magnetic;
    const sc::vec3f before = each.velocity + kick;
    const sc::vec3f after = before + 2 / (1 + dot(turn, turn)) * cross(before + cross(before, turn), turn) + kick;
    return {mesh.wrapped(each.position + time_step * nodes_per_length * sc::vec2f{after.x, after.y}), after};
  }
};

/// Two opposite beams along x, each Maxwellian, whose density has one period of a cosine along x.
struct beams {
  double drift = 0;
  double thermal_speed = 1;
  double ripple = 0;  ///< The cosine's height.
};

/// A quiet start: x and the velocity along it lie on a lattice, which has far less noise than random draws.
struct load_electrons {
  beams plasma;
  sc::grid nodes;
  int count;

  SACCADE_HOST_DEVICE electron operator()(electron /*empty*/, int index) const {
    const int pair = index / 2;
    const auto lattice = [&](double step) { return std::fmod(0.5 + pair * step, 1.0); };
    const double phase = 2 * sc::pi * (index + 0.5) / count;
    const double x = (phase - plasma.ripple * std::sin(phase)) / (2 * sc::pi);
    const double along = plasma.drift + plasma.thermal_speed * normal_quantile(lattice(std::numbers::phi - 1));
    sc::random_sequence random{1, 0, static_cast<std::uint64_t>(index)};
    const sc::vec2f across = static_cast<float>(plasma.thermal_speed) * random.normal_pair();
    return {sc::vec2{nodes.x * x, nodes.y * lattice(std::numbers::sqrt2 - 1)}.as<float>(),
            {static_cast<float>(index % 2 == 0 ? along : -along), across.x, across.y}};
  }

  /// Newton's steps from 0 never overshoot.
  SACCADE_HOST_DEVICE static double normal_quantile(double share) {
    double value = 0;
    for (int steps = 0; steps < 30; ++steps) {
      const double excess = std::erfc(-value / std::numbers::sqrt2) / 2 - share;
      const double step = excess * std::sqrt(2 * sc::pi) * std::exp(value * value / 2);
      value -= step;
      if (std::fabs(step) < 1e-4) break;
    }
    return value;
  }
};

}  // namespace examples
