// The general recursion's update with one frame. What sets the filters apart is a rule, with these members:
//
//   value, reading             the type of a cell, and the sampling between pixels
//   weight(probability, k)     what a velocity's k-th link carries
//   nothing                    what lies outside the field
//   start                      what a cell holds before any link
//   combine(sum, old, weight)  takes in the cell at a link's other end
//   input(x, y)                what the frame says about a pixel
//   finish(sum, input)         the cell's new value
//   record(slot, place, ...)   optional: keeps something of a run's sums
#pragma once

#include "saccade/tbd/detail/cell_run.hpp"
#include "saccade/tbd/detail/fused_output.hpp"
#include "saccade/tbd/detail/markov/links.hpp"

namespace saccade::detail {

/// What a thread keeps for a run of cells while it goes through their velocities.
template <class Rule, class Fusion, class Run>
class markov_run {
  using value = typename Rule::value;

 public:
  struct alignas(16) cells : array<value, Run::size> {};
  using fused_cells = planar_array<typename Fusion::value_type, Run::size>;

  SACCADE_HOST_DEVICE markov_run(const markov_state<value>& state, const Rule& rule, const Fusion& fusion, Run run)
      : rule_(rule), fusion_(fusion), run_(run), now_(state.planes()), slot_(state.slot()) {
    run.for_each([&](int i) { inputs_[i] = rule.input(run.x(i), run.y(i)); });
    run.for_all([&](int i) { fused_.store(i, fusion.none()); });
  }

  /// Makes one velocity's cells. follow_links(sums) combines the old cells into the sums.
  SACCADE_HOST_DEVICE void update(int velocity, std::int64_t place, const auto& follow_links) {
    cells sums;
    run_.for_all([&](int i) { sums[i] = rule_.start; });
    follow_links(sums);
    if constexpr (requires { rule_.record(slot_, place, run_, sums); }) rule_.record(slot_, place, run_, sums);
    run_.for_all([&, target = now_ + place](int i) {
      const value cell = target[i * Run::step_x] = Rule::finish(sums[i], inputs_[i]);
      fused_.store(i, fusion_.merge(fused_.load(i), fusion_.single(cell, velocity)));
    });
  }

  SACCADE_HOST_DEVICE const fused_cells& fused() const { return fused_; }

 private:
  Rule rule_;
  Fusion fusion_;
  Run run_;
  value* now_;
  int slot_;
  cells inputs_{};
  fused_cells fused_;
};

/// A task for teams, with the members `state`, `rule`, `output` and `teams()`. The output's parts divide the groups of
/// planes.
template <class Rule, class Fusion, class Space>
struct markov_step;

}  // namespace saccade::detail
