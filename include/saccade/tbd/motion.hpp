// Motion functors: the sparse Markov matrices of the filters that keep a grid of positions and velocities.
#pragma once

#include <concepts>

#include "saccade/core/detail/mistakes.hpp"
#include "saccade/core/errors.hpp"
#include "saccade/core/vector.hpp"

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

}  // namespace saccade
