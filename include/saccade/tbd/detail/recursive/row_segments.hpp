// The layout of work that goes through all velocities for one frame, and is bound by the traffic of their states.
#pragma once

#include "saccade/tbd/detail/cell_run.hpp"
#include "saccade/tbd/detail/fused_output.hpp"
#include "saccade/tbd/detail/time/filter_clock.hpp"

namespace saccade::detail {

/// A team takes a segment of a row, and one part of the velocities. A GPU's team is one warp, because a line of state
/// that two warps share is written at two times, which costs a third of the memory's speed.
template <class Fusion, class Space, class State = float>
struct row_segments {
  static constexpr int team_size = 32;
  static constexpr int resident_teams = 16;
  /// A lane needs 64 bytes of loads in flight, but has no registers to fuse more than 16 cells.
  static constexpr int lane_cells = fused_output<Fusion, Space>::fuses ? 16 : 64 / static_cast<int>(sizeof(State));
  static constexpr int length = std::same_as<Space, host_space> ? 1024 : lane_cells * team_size;

  extent size;
  int velocities;
  const filter_clock* clock;
  fused_output<Fusion, Space> output;

  /// Without fusion, teams that take few velocities each go through memory in order, which is faster.
  static int most_parts(int velocities) {
    return divide_up(velocities, std::same_as<Space, host_space> ? 16 : 8 / int{sizeof(State)});
  }

  int teams() const { return divide_up(size.width, length) * size.height * output.parts; }

  /// The first pixel of a team's segment.
  SACCADE_HOST_DEVICE pixel_index corner(int index) const {
    const int across = divide_up(size.width, int{length});
    return {index % across * length, index / across % size.height};
  }

  template <class Team>
  SACCADE_HOST_DEVICE auto cells(const Team& team, int index) const {
    const pixel_index first = corner(index) + pixel_index{team.rank(), 0};
    const int count = min(divide_up(size.width - first.x, int{Team::size}), length / Team::size);
    return cell_run<length / Team::size, Team::size, 0>{first, count};
  }

  /// Calls update(velocity, the next one, values) for the team's velocities, and fuses the values that it gives for the
  /// cells.
  template <class Values, class Run>
  SACCADE_HOST_DEVICE void merge_over_velocities(Run run, int index, const auto& update) const {
    const int part = index / (divide_up(size.width, int{length}) * size.height);
    const Fusion rule = output.rule;
    planar_array<typename Fusion::value_type, Run::size> fused;
    run.for_all([&](int i) { fused.store(i, rule.none()); });
    Values values{};
    const int first = output.first_of(part, velocities);
    const int last = output.first_of(part + 1, velocities) - 1;
    // Going back and forth, each frame begins with the states that the last one left in the cache.
    const bool backwards = clock->frames % 2 == 0;
    for (int k = first; k <= last; ++k) {
      const int velocity = backwards ? first + last - k : k;
      update(velocity, backwards ? max(velocity - 1, first) : min(velocity + 1, last), values);
      run.for_all([&](int i) { fused.store(i, rule.merge(fused.load(i), rule.single(values.signal[i], velocity))); });
    }
    run.for_each([&](int i) { output.store(run.x(i), run.y(i), part, fused.load(i)); });
  }
};

}  // namespace saccade::detail
