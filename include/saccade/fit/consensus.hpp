// RANSAC within a task of your own: the hypothesis that most data agree with. `ransac` runs it on lists.
#pragma once

#include "saccade/fit/detail/ransac_rounds.hpp"
#include "saccade/fit/normal_equations.hpp"

namespace saccade {

namespace detail {

/// Normal equations in floats are summed element by element, which takes a GPU's team far fewer steps.
template <class Sums>
SACCADE_HOST_DEVICE Sums sum_over(const auto& team, const Sums& own) {
  return team_sum(team, own);
}
template <int Terms>
  requires(Terms <= 8)
SACCADE_HOST_DEVICE normal_equations<float, Terms> sum_over(const auto& team,
                                                            const normal_equations<float, Terms>& own) {
  return {team.sum_each(own.sums)};
}

}  // namespace detail

/// What `find_consensus` needs of a team's scratch memory.
template <class Model>
using ransac_scratch = detail::ransac_rounds<Model>;

/// Refines a hypothesis on its inliers, by one team, and counts them.
template <ransac_model Model, class Start = typename Model::hypothesis>
SACCADE_HOST_DEVICE ransac_result<typename Model::hypothesis> refine_consensus(const auto& team, const Model& model,
                                                                               const typename Model::datum* data,
                                                                               int count, const ransac_options& options,
                                                                               const Start& start) {
  ransac_draft<Model> best(start);
  int steps = 0;
  auto ready = prepared_hypothesis(model, best);
  if constexpr (requires { model.sums(ready, *data); }) {
    for (bool goes_on = true; goes_on && steps < options.refinements; ++steps) {
      decltype(model.sums(ready, *data)) total{};
      for (const int k : team.share(count)) {
        if (model.is_inlier(ready, data[k])) total = total + model.sums(ready, data[k]);
      }
      goes_on = model.refine(detail::sum_over(team, total), best);
      ready = prepared_hypothesis(model, best);
    }
  }
  int inliers = 0;
  for (const int k : team.share(count)) inliers += model.is_inlier(ready, data[k]) ? 1 : 0;
  inliers = team_sum(team, inliers);
  if (inliers < options.min_inliers) return {ransac_status::no_consensus, {}, inliers, 0, steps};
  return {ransac_status::ok, static_cast<typename Model::hypothesis>(best), inliers, 0, steps};
}

/// RANSAC by one team, for use within a team's task. All threads get the result. The same seed gives the same winner on
/// any team.
template <ransac_model Model>
SACCADE_HOST_DEVICE ransac_result<typename Model::hypothesis> find_consensus(const auto& team, const Model& model,
                                                                             const typename Model::datum* data,
                                                                             int count, const ransac_options& options,
                                                                             ransac_scratch<Model>& rounds) {
#ifdef __CUDA_ARCH__
  if constexpr (std::remove_cvref_t<decltype(team)>::size > 1) {
    if (false) detail::probe_model(model, {}, {});  // NOLINT(readability-simplify-boolean-expr)
  }
#endif
  if (count < max(int{Model::sample_size}, options.min_inliers)) return {};
  rounds.load_preview(team, data, count);

  // n samples that are clean with a chance of p each are all spoilt with a chance of less than exp(-n p).
  const float enough = -std::log(static_cast<float>(1 - options.confidence));
  typename ransac_scratch<Model>::scored_hypothesis winner{};
  winner.score = -1;
  int proposed = 0;
  std::int64_t drawn = 0;
  for (int first = 0; first < options.hypotheses; first += rounds.size) {
    const auto round = rounds.score_round(team, model, data, count, options, first);
    proposed += round.proposed;
    drawn += round.drawn;
    if (round.best.score > winner.score) winner = round.best;
    const float share = static_cast<float>(winner.inliers) / static_cast<float>(min(count, int{ransac_preview_size}));
    auto clean_samples = static_cast<float>(drawn);
    for (int k = 0; k < Model::sample_size; ++k) clean_samples *= share;
    if (clean_samples > enough) break;
  }
  if (winner.score < 0) return {ransac_status::no_consensus};

  auto result = refine_consensus(team, model, data, count, options, winner.guess);
  result.proposed = proposed;
  return result;
}

}  // namespace saccade
