// The general recursion on the GPU. A block takes a segment of a row. It fetches the segment from a group of planes all
// at once, each from where its own velocity has brought it, so that the near links read shared memory. Its warps then
// take turns at the velocities. With too few planes to fill a group, it takes several rows.
#pragma once

#include <bit>

#include "saccade/tbd/detail/markov/step.hpp"

namespace saccade::detail {

template <class Rule, class Fusion>
struct markov_step<Rule, Fusion, device_space> {
  static constexpr int lanes = cuda::warp_size;
  static constexpr int warps = 8;
  static constexpr int planes_per_warp = planes_per_group / warps;
  static constexpr int team_size = warps * lanes;
  static constexpr int resident_teams = 4;
  using value = typename Rule::value;
  using run_type = cell_run<row_multiple / lanes, lanes, 0>;
  using work = markov_run<Rule, Fusion, run_type>;
  using cells = typename work::cells;
  union scratch {
    array<array<cells, lanes>, planes_per_group> fetched;
    array<array<typename work::fused_cells, lanes>, warps> fused;
  };

  markov_state<value> state;
  Rule rule;
  fused_output<Fusion, device_space> output;
  /// So many warps share a row: a power of two.
  int warps_per_row =
      static_cast<int>(std::bit_ceil(static_cast<unsigned>(min(divide_up(state.velocities, planes_per_warp), warps))));
  int rows = warps / warps_per_row;
  int across = state.pitch / row_multiple;
  int down = divide_up(state.size.height, rows);

  int teams() const { return across * down * output.parts; }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& shared) const {
    if (state.clock->has_skipped_frame()) return;
    const int lane = team.rank() % lanes;
    const int warp = team.rank() / lanes;
    const int member = warp & (warps_per_row - 1);
    const int part = index / across / down;
    const pixel_index start{index % across * row_multiple + lane, index / across % down * rows + warp * rows / warps};
    const bool has_row = start.y < state.size.height;
    const run_type run{start,
                       has_row ? min(divide_up(state.size.width - start.x, int{lanes}), int{run_type::size}) : 0};
    const value* const before = state.planes(1) + state.place(0, start.x, start.y);
    const cells* const fetched = &shared.fetched[(warp - member) * planes_per_warp][lane];
    const int slot = state.slot();

    work own{state, rule, output.rule, run};
    const int groups = divide_up(state.velocities, planes_per_group);
    for (int group = output.first_of(part, groups); group < output.first_of(part + 1, groups); ++group) {
      const int first = group * planes_per_group + member * planes_per_warp;
      const auto shifts = make_array<planes_per_warp>([&](int k) { return state.own_shifts[first + k]; });
      const auto found = make_array<planes_per_warp>([&](int k) { return fetch(before, first + k, shifts[k], run); });
      team.sync();
      SACCADE_UNROLL
      for (int k = 0; k < planes_per_warp; ++k) shared.fetched[warp * planes_per_warp + k][lane] = found[k];
      team.sync();

      const int end = has_row ? min((group + 1) * planes_per_group, state.velocities) : 0;
      for (int velocity = group * planes_per_group + member; velocity < end; velocity += warps_per_row) {
        own.update(velocity, state.place(velocity, start.x, start.y),
                   [&](cells& sums) { follow_links(velocity, slot, before, fetched, run, sums); });
      }
    }

    if constexpr (fused_output<Fusion, device_space>::fuses) {
      team.sync();
      shared.fused[warp][lane] = own.fused();
      team.sync();
      for (int i = member; i < run.count; i += warps_per_row) {
        auto merged = output.rule.none();
        for (int k = 0; k < warps_per_row; ++k)
          merged = output.rule.merge(merged, shared.fused[warp - member + k][lane].load(i));
        output.store(run.x(i), run.y(i), part, merged);
      }
    }
  }

  SACCADE_HOST_DEVICE void follow_links(int velocity, int slot, const value* before, const cells* fetched, run_type run,
                                        cells& sums) const {
    const auto take = [&](const cells old, value weight) {
      run.for_all([&](int i) { sums[i] = Rule::combine(sums[i], old[i], weight); });
    };
    const link_shortcuts<value> ways = state.shortcuts[velocity];
    SACCADE_UNROLL
    for (int k = 0; k < most_near_links; ++k) {
      if (k < ways.near) take(fetched[ways.near_links[k].plane * lanes], ways.near_links[k].weight);
    }
    for (int k = 1; k <= ways.far; ++k) {
      const plane_link<value> link = state.links_into(velocity, slot)[state.most_links - k];
      take(fetch(before, link.from, link.shift, run), link.weight);
    }
  }

  /// `before` is the run's first cell in the first plane.
  SACCADE_HOST_DEVICE cells fetch(const value* before, int plane, pixel_index shift, run_type run) const {
    const pixel_index from = run.first - shift;
    const bool exists =
        static_cast<unsigned>(from.y) < static_cast<unsigned>(state.size.height) && plane < state.velocities;
    const auto width = static_cast<unsigned>(exists ? state.size.width : 0);
    const value* const source = before + state.place(plane, -shift.x, -shift.y);
    cells found;
    run.for_all([&](int i) {
      found[i] = static_cast<unsigned>(from.x + i * lanes) < width ? source[i * lanes] : Rule::nothing;
    });
    return found;
  }
};

}  // namespace saccade::detail
