// The functors of the particle filter.
#pragma once

#include "saccade/core/random.hpp"
#include "saccade/particles/particle_set.hpp"
#include "saccade/tbd/likelihood.hpp"

namespace saccade {

SACCADE_DETAIL_MISTAKE(
    not_a_particle_motion,
    "a particle's motion must be trivially copyable, and have a state with a position and a velocity, state "
    "operator()(vec2f, random_sequence&) const and state operator()(state, float, random_sequence&) const")

/// Names its `state`, a particle with the `vec2f` members `position` and `velocity` and any others. It is called as
/// motion(position, random) for a target that appears there, and as motion(state, interval, random) for the same target
/// so much later.
template <class Motion>
concept particle_motion = (std::is_trivially_copyable_v<Motion> && particle<typename Motion::state> &&
                           requires(const Motion& motion, typename Motion::state state, random_sequence& random) {
                             { state.position } -> std::convertible_to<vec2f>;
                             { state.velocity } -> std::convertible_to<vec2f>;
                             { motion(vec2f{}, random) } -> std::same_as<typename Motion::state>;
                             { motion(state, 1.0F, random) } -> std::same_as<typename Motion::state>;
                           }) ||
                          detail::not_a_particle_motion<Motion>::value;

/// A `pixel_likelihood`, or a functor that is called as likelihood(frame, state) and gives the same logarithm for a
/// whole state. The frame is a `const_evidence_view`.
template <class Likelihood, class State, class Space>
concept particle_likelihood =
    (std::is_trivially_copyable_v<Likelihood> &&
     requires(const Likelihood& likelihood, const const_evidence_view<Space>& frame, const State& state) {
       { likelihood(frame, state) } -> std::convertible_to<float>;
     }) ||
    pixel_likelihood<Likelihood>;

/// A target whose velocity and position each take a random walk.
struct diffusing_motion {
  struct state {
    vec2f position;
    vec2f velocity;
  };

  double max_speed = 0;  ///< In pixels per unit of time. New targets' velocities are spread evenly up to it.
  double turn = 0;       ///< The deviation of each component of the velocity after one unit of time,
  double stray = 0;      ///< and that of the position besides, in pixels.

  void validate() const {
    require_between("max_speed", max_speed, 0, 1e15);
    require_between("turn", turn, 0, 1e15);
    require_between("stray", stray, 0, 1e15);
  }

  SACCADE_HOST_DEVICE state operator()(vec2f position, random_sequence& random) const {
    const double speed = max_speed * std::sqrt(random.uniform());
    const auto angle = static_cast<float>(random.uniform(-pi, pi));
    return {position, static_cast<float>(speed) * vec2f{std::cos(angle), std::sin(angle)}};
  }

  SACCADE_HOST_DEVICE state operator()(state before, float interval, random_sequence& random) const {
    const auto walk = [&](double deviation) {
      return deviation > 0 ? static_cast<float>(deviation) * std::sqrt(interval) * random.normal_pair() : vec2f{};
    };
    vec2f velocity = before.velocity + walk(turn);
    const auto most = static_cast<float>(max_speed);
    if (dot(velocity, velocity) > square(most)) velocity = most / norm(velocity) * velocity;
    return {before.position + interval / 2 * (before.velocity + velocity) + walk(stray), velocity};
  }
};

}  // namespace saccade
