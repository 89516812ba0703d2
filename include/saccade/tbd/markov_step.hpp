// The general recursion's update with one frame. What sets the filters apart is a rule, with these members:
//
//   value, reading             the type of a cell, and the sampling between pixels
//   weight(probability, k)     what a velocity's k-th link carries
//   nothing                    what lies outside the field
//   start                      what a cell holds before any link
//   combine(sum, old, weight)  takes in the cell at a link's other end
//   input(x, y)                what the frame says about a pixel
//   finish(sum, input)         the cell's new value
//   record(slot, place, sum)   optional: keeps something of each cell's sum
#pragma once

#include "saccade/tbd/cell_run.hpp"
#include "saccade/tbd/fused_output.hpp"
#include "saccade/tbd/markov_links.hpp"

namespace saccade::detail {

/// A team takes a segment of a row, and one part of the groups of planes. On a GPU it fetches a group's segments all at
/// once, each from where its own velocity has brought it, and its warps then take turns at the velocities.
template <class Rule, class Fusion, class Space>
struct markov_step {
  static constexpr bool on_cpu = std::same_as<Space, host_space>;
  static constexpr int team_size = 256;
  static constexpr int resident_teams = 4;
  static constexpr bool vectorised = true;
  static constexpr int lanes = on_cpu ? 1 : 32;
  static constexpr int warps = on_cpu ? 1 : team_size / lanes;
  static constexpr int length = on_cpu ? 512 : row_multiple;
  using value = typename Rule::value;
  using run_type = cell_run<length / lanes, lanes, 0>;
  struct alignas(16) cells : array<value, run_type::size> {};
  using fused_cells = planar_array<typename Fusion::value_type, run_type::size>;
  using fetched_planes = array<array<cells, lanes>, on_cpu ? 1 : group_size>;
  using warp_results = array<array<fused_cells, lanes>, warps>;
  /// First the one, and then the other.
  struct alignas(16) scratch : array<std::byte, static_cast<int>(max(sizeof(fetched_planes), sizeof(warp_results)))> {};

  markov_state<value> state;
  Rule rule;
  fused_output<Fusion, Space> output;

  int teams() const { return divide_up(state.size.width, length) * state.size.height * output.parts; }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& shared) const {
    if (state.clock->gains[0] == 0) return;
    const int across = divide_up(state.size.width, int{length});
    const int part = index / across / state.size.height;
    const pixel_index start{index % across * length + team.rank() % lanes, index / across % state.size.height};
    const run_type run{start, min(divide_up(state.size.width - start.x, int{lanes}), int{run_type::size})};
    auto& fetched = reinterpret_cast<fetched_planes&>(shared);

    const Rule own = rule;  // A CPU's compiler then knows that stores to cells leave it unchanged.
    const Fusion fusion = output.rule;
    const value* const before = state.planes(1) + state.place(0, start.x, start.y);
    value* const now = state.planes();
    const int slot = state.slot();
    cells inputs{};
    run.for_each([&](int i) { inputs[i] = own.input(run.x(i), run.y(i)); });
    fused_cells fused;
    run.for_all([&](int i) { fused.store(i, fusion.none()); });

    const int groups = divide_up(state.velocities, group_size);
    for (int group = output.first_of(part, groups); group < output.first_of(part + 1, groups); ++group) {
      const int end = min((group + 1) * group_size, state.velocities);
      if constexpr (!on_cpu) fetch_group(team, before, group, run, fetched);
      for (int velocity = group * group_size + team.rank() / lanes; velocity < end; velocity += warps) {
        const std::int64_t place = state.place(velocity, start.x, start.y);
        cells sums;
        run.for_all([&](int i) { sums[i] = own.start; });
        follow_links(state.links_into(velocity, slot), state.shortcuts[velocity], before, fetched, run, sums);
        if constexpr (requires { &Rule::record; })
          run.for_all([&](int i) { own.record(slot, place + i * lanes, sums[i]); });
        run.for_all([&](int i) {
          const value cell = now[place + i * lanes] = own.finish(sums[i], inputs[i]);
          fused.store(i, fusion.merge(fused.load(i), fusion.single(cell, velocity)));
        });
      }
    }
    if constexpr (fused_output<Fusion, Space>::fuses)
      write(team, run, part, fused, reinterpret_cast<warp_results&>(shared));
  }

 private:
  SACCADE_HOST_DEVICE void follow_links(const plane_link<value>* links, link_shortcuts<value> ways, const value* before,
                                        const fetched_planes& fetched, run_type run, cells& sums) const {
    const auto take = [&](const cells& old, value weight) {
      run.for_all([&](int i) { sums[i] = Rule::combine(sums[i], old[i], weight); });
    };
    if constexpr (on_cpu) {
      for (int k = 0; k < ways.near + ways.far; ++k) {
        const plane_link<value> link = links[k < ways.near ? k : state.most_links - 1 - (k - ways.near)];
        read(before, link.from, link.shift, run,
             [&](int i, value old) { sums[i] = Rule::combine(sums[i], old, link.weight); });
      }
    } else {
      SACCADE_UNROLL
      for (int k = 0; k < most_near_links; ++k) {
        if (k < ways.near)
          take(cells{fetched[ways.near_links[k].plane][run.first.x & (lanes - 1)]}, ways.near_links[k].weight);
      }
      for (int k = 1; k <= ways.far; ++k) {
        const plane_link<value> link = links[state.most_links - k];
        take(fetch(before, link.from, link.shift, run), link.weight);
      }
    }
  }

  /// Calls visit(i, cell) for those of a run's cells whose sources lie in the field. `before` is the run's first cell
  /// in the first plane.
  SACCADE_HOST_DEVICE void read(const value* before, int plane, pixel_index shift, run_type run,
                                const auto& visit) const {
    const pixel_index from = run.first - shift;
    const bool has_row =
        static_cast<unsigned>(from.y) < static_cast<unsigned>(state.size.height) && plane < state.velocities;
    const int width = has_row ? state.size.width : 0;
    const std::int64_t offset = state.place(plane, -shift.x, -shift.y);
    if constexpr (on_cpu) {
      for_each_index<run_type::size>(max(-from.x, 0), min(width - from.x, run.count),
                                     [&](int i) { visit(i, before[offset + i]); });
    } else {
      run.for_all([&, source = before + offset](int i) {
        if (static_cast<unsigned>(from.x + i * lanes) < static_cast<unsigned>(width)) visit(i, source[i * lanes]);
      });
    }
  }

  SACCADE_HOST_DEVICE cells fetch(const value* before, int plane, pixel_index shift, run_type run) const {
    cells found;
    run.for_all([&](int i) { found[i] = Rule::nothing; });
    read(before, plane, shift, run, [&](int i, value cell) { found[i] = cell; });
    return found;
  }

  SACCADE_HOST_DEVICE void fetch_group(const auto& team, const value* before, int group, run_type run,
                                       fetched_planes& fetched) const {
    constexpr int turns = group_size / warps;
    const int own = team.rank() / lanes * turns;
    const int first = group * group_size + own;
    const auto shifts = make_array<turns>([&](int k) { return state.own_shifts[first + k]; });
    const auto found = make_array<turns>([&](int k) { return fetch(before, first + k, shifts[k], run); });
    team.sync();
    SACCADE_UNROLL
    for (int k = 0; k < turns; ++k) fetched[own + k][team.rank() % lanes] = found[k];
    team.sync();
  }

  /// Merges what the warps have fused.
  SACCADE_HOST_DEVICE void write(const auto& team, run_type run, int part, const fused_cells& own,
                                 warp_results& results) const {
    if constexpr (on_cpu) {
      run.for_each([&](int i) { output.store(run.x(i), run.y(i), part, own.load(i)); });
    } else {
      const int lane = team.rank() % lanes;
      const int i = team.rank() / lanes;
      team.sync();
      results[i][lane] = own;
      team.sync();
      if (i >= run.count) return;
      auto merged = output.rule.none();
      SACCADE_UNROLL
      for (int warp = 0; warp < warps; ++warp) merged = output.rule.merge(merged, results[warp][lane].load(i));
      output.store(run.x(i), run.y(i), part, merged);
    }
  }
};

}  // namespace saccade::detail
