// Track-before-detect by dynamic programming, after Barniv (1985): Viterbi's algorithm over positions and velocities.
#pragma once

#include "saccade/tbd/grid_filter.hpp"

namespace saccade {
namespace detail {

/// Log odds are integers in 2⁻²⁴ths, whose low byte is kept clear. A link's weight has the link's number there, counted
/// from 1, so one addition and one maximum find both the best way into a cell and its name. 0 names a birth.
template <class Space>
struct best_of_paths {
  using value = int;
  static constexpr int nothing = -75 * (1 << 24);  ///< Below any birth, and with room below it for any weight.
  std::uint8_t* choices = nullptr;                 ///< A ring of frames, with a byte for each cell.
  std::int64_t volume = 0;

  SACCADE_HOST_DEVICE static int weight(float probability, int link) {
    return from_log(clamp(std::log(probability), -50.0F, 0.0F)) + link + 1;
  }
  SACCADE_HOST_DEVICE static int combine(int best, int old, int weight) { return max(best, old + weight); }
  SACCADE_HOST_DEVICE static int merge(int a, int b) { return max(a, b); }
  /// The step calls this with a run's sums, before it finishes them.
  SACCADE_HOST_DEVICE void record(int slot, std::int64_t place, auto run, const auto& best) const {
    std::uint8_t* const first = &choice(slot, place);
    if constexpr (std::same_as<Space, host_space>) {
      run.for_each([&](int i) { first[i] = static_cast<std::uint8_t>(best[i]); });
    } else {
      *reinterpret_cast<int*>(first) =
          (best[0] & 0xff) | (best[1] & 0xff) << 8 | (best[2] & 0xff) << 16 | best[3] << 24;
    }
  }
  /// On a GPU, a thread's four cells lie a warp apart, and their choices share a word.
  SACCADE_HOST_DEVICE std::uint8_t& choice(int slot, std::int64_t place) const {
    const auto x = static_cast<int>(place & (row_multiple - 1));
    return choices[slot * volume + (std::same_as<Space, host_space> ? place : place - x + x % 32 * 4 + x / 32)];
  }
  SACCADE_HOST_DEVICE static int finish(int best, int log_ratio) {
    return min((best & ~0xff) + log_ratio, static_cast<int>(0x1p24F * max_log_odds));
  }
  SACCADE_HOST_DEVICE static int from_log(float log_odds) { return 256 * nearest(strict{0x1p16F * log_odds}); }
  SACCADE_HOST_DEVICE static float to_log(int cell) { return 0x1p-24F * static_cast<float>(cell); }
};

/// A thread follows one candidate's choices back.
template <class Space>
struct trace_paths {
  markov_state<int> state;
  best_of_paths<Space> rule;
  list_view<const target_candidate, Space> candidates;
  image_view<vec2, Space> paths;

  SACCADE_HOST_DEVICE void operator()(int index, int /*y*/, int /*z*/) const {
    const int last = paths.width() - 1;
    for (int age = 0; age <= last; ++age) paths(age, index) = {missing, missing};
    if (index >= candidates.size() || state.clock->frames == 0) return;
    const vec2 end = candidates.data()[index].position;
    if (!(dot(end, end) < square(2.0 * max_side))) return;
    pixel_index pixel = vec2{std::rint(end.x), std::rint(end.y)}.as<int>();
    if (!state.size.contains(pixel.x, pixel.y)) return;

    const auto place = [&](int velocity) { return state.place(velocity, pixel.x, pixel.y); };
    const int* const cells = state.planes();
    int velocity = 0;
    for (int k = 1; k < state.velocities; ++k) velocity = cells[place(k)] > cells[place(velocity)] ? k : velocity;
    for (int age = 0; age <= last; ++age) {
      paths(last - age, index) = pixel.as<double>();
      const int slot = state.slot(age);
      const int choice = rule.choice(slot, place(velocity));
      if (choice == 0) return;
      const plane_link<int> link = state.links_into(velocity, slot)[choice - 1];
      pixel = pixel - link.shift;
      velocity = link.from;
    }
  }
};

}  // namespace detail

/// Keeps the log odds of the best single path into each pixel and velocity, and the choices that make up those paths.
/// It is `likelihood_ratio_tbd` with a maximum in place of the sum.
template <backend Backend, motion_functor Motion, pixel_likelihood Likelihood = point_likelihood>
class viterbi_tbd : public grid_filter<Backend, detail::best_of_paths<space_of<Backend>>, Motion, Likelihood> {
  using space = space_of<Backend>;

 public:
  /// Takes 8 + `history` bytes for each pixel and velocity. Throws if the functor gives an invalid transition, or too
  /// many.
  viterbi_tbd(const Backend& backend, extent size, const std::vector<vec2>& velocities, const Motion& motion,
              const Likelihood& likelihood = {}, const grid_filter_options& options = {})
      : viterbi_tbd::grid_filter(backend, size, velocities, {}, motion, likelihood, options, options.history),
        choices_(backend, options.history * this->recursion().state().volume()) {
    this->rule().choices = choices_.data();
    this->rule().volume = this->recursion().state().volume();
  }

  /// Enqueues the best path into the pixel of each of the first candidates: a row of pixels for each, whose last column
  /// is the latest frame. Before a target's birth it is NaN. Throws if `target` is wider than the history.
  void paths(checked<list_view<const target_candidate, space>> candidates, checked<image_view<vec2, space>> target) {
    const auto state = this->recursion().state();
    require_equal("the number of lists", candidates.batch(), 1);
    require_size("the target", target, target.extent());
    require_between("the paths' length", target.width(), 0, state.depth);
    choices_.backend().for_each(
        {target.height()},
        detail::trace_paths<space>{.state = state, .rule = this->rule(), .candidates = candidates, .paths = target});
  }

 private:
  buffer<std::uint8_t, Backend> choices_;
};

}  // namespace saccade
