// What the likelihood-ratio filter and dynamic programming have in common: all but the rule that combines.
#pragma once

#include "saccade/tbd/markov_recursion.hpp"
#include "saccade/tbd/odds_tasks.hpp"
#include "saccade/tbd/peaks.hpp"

namespace saccade {

struct grid_filter_options {
  /// The probability that a target appears in one pixel at one frame. Noise raises candidates at most at this rate.
  double birth_rate = 1e-9;
  /// The probability that a target lasts from one frame to the next. It bounds how sure the filter gets: a target's
  /// odds stay near survival / (1 - survival) times the latest frame's likelihood ratio.
  double survival = 0.99;
  /// Targets within so many pixels along both axes compete, and count as one. It should exceed both six PSF sigmas and
  /// a target's travel between frames.
  int separation = 8;
  int history = 32;  ///< For `viterbi_tbd`: through so many frames a path can be traced back.

  void validate() const {
    detail::require_prior(birth_rate, survival);
    detail::require_between("separation", separation, 1, 256);
    detail::require_between("history", history, 1, max_batch);
  }
};

namespace detail {

/// Besides the members that `markov_step` needs, the rule has `from_log` and its inverse `reported`, and `fusion`.
template <class Backend, class Rule, class Motion, class Likelihood>
class odds_filter {
  using space = space_of<Backend>;
  using value = typename Rule::value;

 public:
  span<const vec2, space> velocities() const { return recursion_.velocities(); }

  /// Enqueues the update with one frame. The time is as for `recursive_tbd`.
  void update(const_evidence_view<space> frame, const time_list<space>& time) {
    recursion_.begin(frame, time);
    recursion_.backend().for_each_team(
        fused_.height(), bridge_gap<space>{images(), recursion_.state().clock, reach_, certain_, top_speed_});
    for_each_pixel(weigh_pixels<Rule, Likelihood, space>{images(), frame, likelihood_, inputs_, saturated_});
    recursion_.step(rule_, fused_output<typename Rule::fusion, space>{{}, fused_});
    for_each_pixel(report_odds<Rule, space>{images(), fused_, recursion_.state().clock, reach_, certain_});
  }

  /// Enqueues listing the pixels, in raster order, whose log odds exceed `least_log_odds` and all others within the
  /// separation. Each 2.3 more make false candidates ten times rarer, but a target's log odds level off: see
  /// `survival`.
  void detect(list_view<target_candidate, space> candidates, double least_log_odds = 0) {
    require_equal("the number of lists", candidates.batch(), 1);
    require_between("least_log_odds", least_log_odds, -100, 100);
    find_peaks_(log_odds(), static_cast<float>(least_log_odds),
                describe_peak<Rule, space>{recursion_.state(), log_odds_, saturated_}, candidates);
  }

  /// Each pixel's log odds of holding a target, after the latest frame.
  image_view<const float, space> log_odds() const { return log_odds_; }
  /// Enqueues a copy of the same for one velocity.
  void plane(int velocity, image_view<float, space> target) { recursion_.plane(velocity, target); }

  /// Enqueues the start of a new stream.
  void reset() {
    recursion_.reset();
    for_each_pixel(forget_odds<space>{images()});
  }

 protected:
  odds_filter(const Backend& backend, extent size, const std::vector<vec2>& velocities, const Motion& motion,
              const grid_filter_options& options, const Likelihood& likelihood, int depth)
      : likelihood_(checked_functor(likelihood)),
        reach_(validated(options).separation),
        certain_(static_cast<float>(std::log(max(options.survival / (1 - options.survival), 1.0)))),
        recursion_(backend, size, velocities, motion, {options.survival}, depth),
        inputs_(backend, {size}),
        saturated_(backend, {size}),
        fused_(backend, {size}),
        log_odds_(backend, {size}),
        excess_(backend, {size}),
        find_peaks_(backend, size, reach_),
        rule_{Rule::from_log(static_cast<float>(std::log(options.birth_rate / static_cast<double>(velocities.size())))),
              inputs_} {
    for (const vec2 velocity : velocities)
      top_speed_ = max(top_speed_, max(std::fabs(velocity.x), std::fabs(velocity.y)));
    reset();
  }

  markov_recursion<Backend, Rule, Motion>& recursion() { return recursion_; }
  Rule& rule() { return rule_; }

 private:
  odds_images<space> images() { return {log_odds_, excess_}; }
  void for_each_pixel(const auto& task) const {
    recursion_.backend().for_each({fused_.width(), fused_.height()}, task);
  }

  Likelihood likelihood_;
  int reach_;
  float certain_;
  double top_speed_ = 0;
  markov_recursion<Backend, Rule, Motion> recursion_;
  image<value, Backend> inputs_;
  image<float, Backend> saturated_;
  image<value, Backend> fused_;
  image<float, Backend> log_odds_;
  image<int, Backend> excess_;
  peak_finder<Backend> find_peaks_;
  Rule rule_;
};

}  // namespace detail
}  // namespace saccade
