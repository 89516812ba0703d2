// Filters that keep the odds of a target at each pixel and velocity. They differ only in the rule that combines the
// paths into a cell.
#pragma once

#include "saccade/primitives/peaks.hpp"
#include "saccade/tbd/detail/markov/odds_tasks.hpp"
#include "saccade/tbd/detail/markov/recursion.hpp"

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
    require_between("separation", separation, 1, 256);
    require_between("history", history, 1, max_batch);
  }
};

/// No cell gets past these log odds, even that of a target which outruns its neighbourhood.
inline constexpr float max_log_odds = 45;

SACCADE_DETAIL_MISTAKE(not_a_grid_rule,
                       "a grid filter's rule must be trivially copyable, and have a value of 4 bytes, nothing, and the "
                       "static members from_log, to_log, weight, combine, finish and merge")

/// A cell holds a `value` of 4 bytes, which stands for odds: from_log(log odds) makes one, and to_log(value) reads it.
/// At each frame a cell becomes
///
///   sum = from_log(log odds of a birth)
///   sum = combine(sum, old cell, weight(probability, k))    for the k-th transition into it
///   cell = finish(sum, from_log(the frame's log likelihood ratio))
///
/// Old cells outside the field are `nothing`, and merge(a, b) joins a pixel's cells over the velocities.
template <class Rule>
concept grid_rule =
    (std::is_trivially_copyable_v<Rule> && sizeof(typename Rule::value) == 4 && requires(typename Rule::value value) {
      value = Rule::nothing;
      value = Rule::from_log(0.0F);
      value = Rule::weight(1.0F, 0);
      value = Rule::combine(value, value, value);
      value = Rule::finish(value, value);
      value = Rule::merge(value, value);
      { Rule::to_log(value) } -> std::convertible_to<float>;
    }) || detail::not_a_grid_rule<Rule>::value;

/// The odds of all paths that lead to a cell: Λ ← L (survival Q Λ + birth), where Q is the motion functor and L the
/// frame's likelihood ratio.
struct sum_of_paths {
  using value = float;
  static constexpr float nothing = 0;

  SACCADE_HOST_DEVICE static float from_log(float log_odds) { return std::exp(log_odds); }
  SACCADE_HOST_DEVICE static float to_log(float odds) { return std::log(odds); }
  SACCADE_HOST_DEVICE static float weight(float probability, int /*transition*/) { return probability; }
  SACCADE_HOST_DEVICE static float combine(float sum, float old, float weight) { return sum + weight * old; }
  SACCADE_HOST_DEVICE static float finish(float sum, float ratio) { return min(sum * ratio, from_log(max_log_odds)); }
  SACCADE_HOST_DEVICE static float merge(float a, float b) { return a + b; }
};

/// Runs a rule over a stream of frames, and lists the targets that it believes in.
template <backend Backend, grid_rule Rule, motion_functor Motion, pixel_likelihood Likelihood = point_likelihood>
class grid_filter {
  using space = space_of<Backend>;
  using value = typename Rule::value;
  using step_rule = detail::odds_step<Rule, space>;

 public:
  /// Takes 8 bytes for each pixel and velocity. Throws if the motion gives an invalid transition, or too many.
  grid_filter(const Backend& backend, extent size, const std::vector<vec2>& velocities, const Rule& rule,
              const Motion& motion, const Likelihood& likelihood = {}, const grid_filter_options& options = {})
      : grid_filter(backend, size, velocities, rule, motion, likelihood, options, 1) {}

  span<const vec2, space> velocities() const { return recursion_.velocities(); }

  /// Enqueues the update with one frame. The time is as for `recursive_tbd`.
  void update(checked<const_evidence_view<space>> frame, const time_list<space>& time) {
    const detail::filter_clock* const clock = recursion_.state().clock;
    const detail::bridge_gap<space> bridge{
        .odds = images(), .clock = clock, .reach = reach_, .certain_log_odds = certain_, .top_speed = top_speed_};
    recursion_.begin(frame, time, bridge, fused_.height());
    for_each_pixel(
        detail::weigh_pixels<Rule, detail::floats_of<Likelihood>, space>{.odds = images(),
                                                                         .frame = frame,
                                                                         .likelihood = detail::in_floats(likelihood_),
                                                                         .inputs = inputs_,
                                                                         .saturated = saturated_});
    recursion_.step(rule_, detail::fused_output<detail::merge_by<Rule>, space>{{}, fused_});
    for_each_pixel(detail::report_odds<Rule, space>{
        .odds = images(), .fused = fused_, .clock = clock, .reach = reach_, .certain_log_odds = certain_});
  }

  /// Enqueues listing the pixels, in raster order, whose log odds exceed `least_log_odds` and all others within the
  /// separation. Each 2.3 more make false candidates ten times rarer, but a target's log odds level off: see
  /// `survival`.
  void detect(checked<list_view<target_candidate, space>> candidates, double least_log_odds = 0) {
    require_equal("the number of lists", candidates.batch(), 1);
    require_between("least_log_odds", least_log_odds, -100, 100);
    find_peaks_(log_odds(), static_cast<float>(least_log_odds), candidates,
                detail::describe_peak<Rule, space>{
                    .state = recursion_.state(), .log_odds = log_odds_, .saturated = saturated_});
  }

  /// Each pixel's log odds of holding a target, after the latest frame.
  image_view<const float, space> log_odds() const { return log_odds_; }
  /// Enqueues a copy of the same for one velocity.
  void plane(int velocity, checked<image_view<float, space>> target) { recursion_.plane(velocity, target); }

  /// Enqueues the start of a new stream.
  void reset() {
    recursion_.reset();
    for_each_pixel(detail::forget_odds<space>{images()});
  }

 protected:
  /// Keeps the transitions of `depth` frames.
  grid_filter(const Backend& backend, extent size, const std::vector<vec2>& velocities, const Rule& rule,
              const Motion& motion, const Likelihood& likelihood, const grid_filter_options& options, int depth)
      : likelihood_(detail::checked_functor(likelihood)),
        reach_(validated(options).separation),
        certain_(static_cast<float>(std::log(max(options.survival / (1 - options.survival), 1.0)))),
        recursion_(backend, size, velocities, motion, {options.survival}, depth),
        inputs_(backend, {size}),
        saturated_(backend, {size}),
        fused_(backend, {size}),
        log_odds_(backend, {size}),
        excess_(backend, {size}),
        find_peaks_(backend, size, reach_),
        rule_{rule,
              Rule::from_log(static_cast<float>(std::log(options.birth_rate / static_cast<double>(velocities.size())))),
              inputs_} {
    for (const vec2 velocity : velocities)
      top_speed_ = max(top_speed_, max(std::fabs(velocity.x), std::fabs(velocity.y)));
    reset();
  }

  detail::markov_recursion<Backend, step_rule, Motion>& recursion() { return recursion_; }
  Rule& rule() { return rule_; }

 private:
  detail::odds_images<space> images() { return {log_odds_, excess_}; }
  void for_each_pixel(const auto& task) const {
    recursion_.backend().for_each({fused_.width(), fused_.height()}, task);
  }

  Likelihood likelihood_;
  int reach_;
  float certain_;
  double top_speed_ = 0;
  detail::markov_recursion<Backend, step_rule, Motion> recursion_;
  image<value, Backend> inputs_;
  image<float, Backend> saturated_;
  image<value, Backend> fused_;
  image<float, Backend> log_odds_;
  image<int, Backend> excess_;
  peak_finder<Backend> find_peaks_;
  step_rule rule_;
};

/// The Bayesian likelihood-ratio filter of Stone, Barlow and Corwin, "Bayesian Multiple Target Tracking" (1999).
template <backend Backend, motion_functor Motion, pixel_likelihood Likelihood = point_likelihood>
class likelihood_ratio_tbd : public grid_filter<Backend, sum_of_paths, Motion, Likelihood> {
 public:
  likelihood_ratio_tbd(const Backend& backend, extent size, const std::vector<vec2>& velocities, const Motion& motion,
                       const Likelihood& likelihood = {}, const grid_filter_options& options = {})
      : likelihood_ratio_tbd::grid_filter(backend, size, velocities, {}, motion, likelihood, options) {}
};

}  // namespace saccade
