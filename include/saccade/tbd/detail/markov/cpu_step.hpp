// The general recursion on the CPU. A team takes a segment of a row, and each link is a loop along it.
#pragma once

#include "saccade/tbd/detail/markov/step.hpp"

namespace saccade::detail {

template <class Rule, class Fusion>
struct markov_step<Rule, Fusion, host_space> {
  static constexpr bool vectorised = true;
  static constexpr int length = 512;
  using value = typename Rule::value;
  using run_type = cell_run<length, 1, 0>;

  markov_state<value> state;
  Rule rule;
  fused_output<Fusion, host_space> output;

  SACCADE_HOST_DEVICE int across() const { return divide_up(state.size.width, int{length}); }
  int teams() const { return across() * state.size.height * output.parts; }

  SACCADE_HOST_DEVICE void operator()(solo_team /*team*/, int index) const {
    if (state.clock->has_skipped_frame()) return;
    const pixel_index start{index % across() * length, index / across() % state.size.height};
    const run_type run{start, min(state.size.width - start.x, int{length})};
    const int part = index / across() / state.size.height;
    const int groups = divide_up(state.velocities, planes_per_group);
    const int end = min(planes_per_group * output.first_of(part + 1, groups), state.velocities);
    const int slot = state.slot();

    markov_run<Rule, Fusion, run_type> own{state, rule, output.rule, run};
    for (int velocity = planes_per_group * output.first_of(part, groups); velocity < end; ++velocity) {
      own.update(velocity, state.place(velocity, start.x, start.y), [&](auto& sums) {
        const plane_link<value>* const links = state.links_into(velocity, slot);
        for (int k = 0; k < state.shortcuts[velocity].near; ++k) follow(links[k], run, sums);
        for (int k = 1; k <= state.shortcuts[velocity].far; ++k) follow(links[state.most_links - k], run, sums);
      });
    }
    run.for_each([&](int i) { output.store(run.x(i), run.y(i), part, own.fused().load(i)); });
  }

  SACCADE_HOST_DEVICE void follow(plane_link<value> link, run_type run, auto& sums) const {
    const pixel_index from = run.first - link.shift;
    if (from.y < 0 || from.y >= state.size.height) return;
    const value* const row = state.planes(1) + state.place(link.from, 0, from.y);
    for_each_index<length>(max(-from.x, 0), min(state.size.width - from.x, run.count),
                           [&](int i) { sums[i] = Rule::combine(sums[i], row[from.x + i], link.weight); });
  }
};

}  // namespace saccade::detail
