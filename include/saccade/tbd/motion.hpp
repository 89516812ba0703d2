// Motion functors: the sparse Markov matrices of the filters that keep a grid of positions and velocities, and the
// random steps of the particle filter.
#pragma once

#include <concepts>

#include "saccade/core/detail/mistakes.hpp"
#include "saccade/core/errors.hpp"
#include "saccade/core/random.hpp"
#include "saccade/particles/particle_set.hpp"
#include "saccade/tbd/likelihood.hpp"

namespace saccade {

/// One entry of the matrix: a target that had the velocity with the index `from` moves by `displacement` pixels, with
/// this probability, and then has the velocity that was asked about.
struct transition {
  int from;
  vec2 displacement;
  float probability = 1;
};

/// The most ways into one velocity, and the most velocities, in a filter that takes a motion functor.
inline constexpr int max_transitions = 255;
inline constexpr int max_linked_velocities = 1 << 14;

/// What a motion functor is asked about.
struct motion_query {
  int to;                  ///< The index of the velocity whose transitions are wanted.
  double interval;         ///< The time since the previous frame.
  const vec2* velocities;  ///< The filter's,
  int count;               ///< and their number.
};

SACCADE_DETAIL_MISTAKE(not_a_motion,
                       "a motion must be trivially copyable, and have void operator()(motion_query, auto emit) const")

/// A motion functor is called as motion(query, emit), and calls emit(transition) for each way into `query.to`. A filter
/// checks its answers for an interval of 1, and makes room for that many: emit those with a probability of 0 too.
template <class Motion>
concept motion_functor =
    (std::is_trivially_copyable_v<Motion> && std::invocable<const Motion&, motion_query, void (*)(transition)>) ||
    detail::not_a_motion<Motion>::value;

/// Every target keeps its velocity.
struct constant_velocity {
  SACCADE_HOST_DEVICE void operator()(motion_query query, auto emit) const {
    emit(transition{query.to, query.interval * query.velocities[query.to]});
  }
};

/// At each frame a target may change to a neighbouring velocity, or stray by a pixel. The matrix is symmetric, so it
/// neither makes nor loses signal. All the ways out together must have a probability of at most 1.
struct wandering_motion {
  double reach = 0;  ///< Velocities that differ by at most this are neighbours.
  double turn = 0;   ///< The probability of a change to each neighbour.
  double stray = 0;  ///< The probability of a step to each of the eight pixels around the expected one.

  void validate() const {
    require_between("turn", turn, 0, 1);
    require_between("stray", stray, 0, 0.125);
    if (turn > 0) require_positive("reach", reach);
  }

  SACCADE_HOST_DEVICE void operator()(motion_query query, auto emit) const {
    const vec2 velocity = query.velocities[query.to];
    double rest = 1 + 1e-12;
    const auto change = [&](int from, vec2 step, double probability) {
      emit(transition{from, query.interval * query.velocities[from] + step, static_cast<float>(probability)});
      rest -= probability;
    };
    for (int first = 0; first < query.count && turn != 0; first += 32) {
      std::uint64_t neighbours = 0;  // Finding them first keeps a GPU's threads in step.
      SACCADE_UNROLL
      for (int k = 0; k < 32; ++k) {
        const int from = first + k < query.count ? first + k : query.to;
        const vec2 difference = query.velocities[from] - velocity;
        neighbours |= dot(difference, difference) <= square(reach) && from != query.to ? std::uint64_t{1} << k : 0;
      }
      for_each_bit(neighbours, [&](int k) { change(first + k, {}, turn); });
    }
    for (int k = 0; k < 9 && stray != 0; ++k) {
      if (k != 4) change(query.to, pixel_index{k % 3 - 1, k / 3 - 1}.as<double>(), stray);
    }
    change(query.to, {}, rest);
  }
};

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
    const auto [area, turns] = random.uniform_pair();
    return {position, static_cast<float>(max_speed) * quick_root(area) * quick_direction(turns - 0.5F)};
  }

  /// It has no branch and calls nothing of `cmath`, so that a CPU moves several particles at once.
  SACCADE_HOST_DEVICE state operator()(state before, float interval, random_sequence& random) const {
    const auto walk = [&](double deviation) {
      return static_cast<float>(deviation) * quick_root(interval) * random.normal_pair();
    };
    const vec2f wanted = before.velocity + walk(turn);
    const float excess = static_cast<float>(max_speed) * detail::inverse_root(dot(wanted, wanted) + 1e-30F);
    const vec2f velocity = quick_choice(excess < 1, excess, 1) * wanted;
    return {before.position + interval / 2 * (before.velocity + velocity) + walk(stray), velocity};
  }
};

}  // namespace saccade
