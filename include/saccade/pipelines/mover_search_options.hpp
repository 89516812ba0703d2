// The options of `mover_search`.
#pragma once

#include <functional>

#include "saccade/core/shard.hpp"
#include "saccade/tbd/preparation_options.hpp"

namespace saccade {

/// The last three follow targets that manoeuvre, if they show in a few frames.
enum class search_method : std::uint8_t {
  stack,       ///< Sums all frames along each straight track. The most sensitive.
  recursive,   ///< Runs the recursive filter, and examines its peaks as it goes. It holds a plane for each velocity.
  likelihood,  ///< `likelihood_ratio_tbd`.
  viterbi,     ///< `viterbi_tbd`.
  particles,   ///< `particle_tbd`, for up to eight targets, each with those found so far hidden.
};

/// What the methods that follow manoeuvres expect. Deviations are along each axis, and from one frame to the next.
struct manoeuvre_options {
  double snr = 2;      ///< As in `point_likelihood`.
  double turn = 0.1;   ///< The deviation of a target's velocity, in pixels a frame.
  double stray = 0.3;  ///< That of its position besides, in pixels.

  void validate() const {
    require_between("turn", turn, 0, 100);
    require_between("stray", stray, 0, 0.75);
  }
};

/// `Method` is `search_method`, which chooses at run time and so compiles all five, or a type that names one, such as
/// `by_stack`.
template <class Method>
struct basic_mover_search_options {
  preparation_options preparation{};
  double max_speed = 0;  ///< In pixels per unit of time.
  double loss_db = 0.5;  ///< What a straight source between the grid's velocities may lose before it is detected.
  Method method{};
  manoeuvre_options manoeuvres{};
  /// For each cell. With 0, it is chosen so that noise passes in one search out of twenty.
  double false_alarm_rate = 0;
  /// If the prepared frames, at 8 bytes a pixel, would take more than this of the backend's memory, they stay in pinned
  /// host memory and the stack works in pieces. With 0 there is no limit.
  std::int64_t memory_budget = 0;
  /// As in `stack_options`.
  std::function<void(double)> progress{};
  /// The part of the velocities that this search takes, by the stack or the recursive filter. See `search`.
  saccade::shard shard{};
  /// Makes the stack sum every track, even where a `tree_search` would be faster.
  bool exhaustive = false;
  /// Aligns the frames, unless their shifts or exposures are given, or their scene is kept.
  bool align = true;

  /// The same options with another method.
  template <class Other>
  basic_mover_search_options<Other> with(const Other& other) const {
    return {.preparation = preparation,
            .max_speed = max_speed,
            .loss_db = loss_db,
            .method = other,
            .manoeuvres = manoeuvres,
            .false_alarm_rate = false_alarm_rate,
            .memory_budget = memory_budget,
            .progress = progress,
            .shard = shard,
            .exhaustive = exhaustive,
            .align = align};
  }
};

using mover_search_options = basic_mover_search_options<search_method>;

}  // namespace saccade
