// RANSAC for any model: the hypothesis that most data agree with.
#pragma once

#include "saccade/core/list.hpp"
#include "saccade/core/random.hpp"

namespace saccade {

/// A model proposes a hypothesis from a minimal sample, or declines, and tells its inliers. It may also have
///   support(hypothesis, datum)   an int that is not negative, to add up instead of 1 for each inlier,
///   score(hypothesis, support)   a float that is not negative, to rank by instead of that sum, and
///   sums(hypothesis, inlier)     something that adds with +, together with
///   refine(total, hypothesis&)   which improves the hypothesis, and returns whether to go on.
template <class Model>
concept ransac_model = std::is_trivially_copyable_v<Model> &&
                       requires(const Model& model, const array<typename Model::datum, Model::sample_size>& sample,
                                typename Model::hypothesis& guess) {
                         { model.propose(sample, guess) } -> std::same_as<bool>;
                         { model.is_inlier(guess, sample[0]) } -> std::same_as<bool>;
                       };

struct ransac_options {
  int hypotheses = 256;  ///< How many are scored.
  int attempts = 16;     ///< How many samples each may draw until the model accepts one.
  int refinements = 8;   ///< The most steps that refine the winner.
  int min_inliers = 8;   ///< With fewer there is no consensus.
  std::uint64_t seed = 0;

  void validate() const {
    detail::require_between("hypotheses", hypotheses, 1, 1 << 24);
    detail::require_between("attempts", attempts, 1, 1 << 16);
    detail::require_between("refinements", refinements, 0, 1 << 16);
    detail::require_at_least("min_inliers", min_inliers, 0);
  }
};

enum class ransac_status : std::uint8_t { too_few_data, no_consensus, ok };

template <class Hypothesis>
struct ransac_result {
  ransac_status status = ransac_status::too_few_data;
  Hypothesis best{};
  int inliers = 0;
  int proposed = 0;     ///< The hypotheses that the model accepted, and that were scored.
  int refinements = 0;  ///< The steps that refined the winner.
};

/// Hypotheses are ranked on so many data, evenly spread over the list, and the winner is refined on all of them.
inline constexpr int ransac_preview_size = 256;
template <class Model>
using ransac_preview = detail::planar_array<typename Model::datum, ransac_preview_size>;

namespace detail {

template <class Hypothesis>
struct contender {
  float score = -1;
  int index = 0;
  Hypothesis guess{};

  /// The better one comes first.
  SACCADE_HOST_DEVICE bool operator<(const contender& other) const {
    return score > other.score || (score == other.score && index < other.index);
  }
};

/// Draws samples until the model accepts one. Every other sample comes from a short stretch of the list: in raster
/// order, that finds a small object among many points.
template <class Model>
SACCADE_HOST_DEVICE bool draw_hypothesis(const Model& model, const typename Model::datum* data, int count,
                                         random_sequence random, int attempts, typename Model::hypothesis& guess) {
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const int length = attempt % 2 == 0 ? count : min(max(count >> (1 + random.below(4)), 32), count);
    const int first = clamp(random.below(count) - length / 2, 0, count - length);
    array<typename Model::datum, Model::sample_size> sample;
    for (auto& datum : sample) datum = data[first + random.below(length)];
    if (model.propose(sample, guess)) return true;
  }
  return false;
}

template <class Model>
SACCADE_HOST_DEVICE int support_of(const Model& model, const typename Model::hypothesis& guess, const auto& datum) {
  if constexpr (requires { model.support(guess, datum); }) {
    return model.support(guess, datum);
  } else {
    return static_cast<int>(model.is_inlier(guess, datum));
  }
}

template <class Model>
SACCADE_HOST_DEVICE float score_of(const Model& model, const typename Model::hypothesis& guess, int inliers) {
  if constexpr (requires { model.score(guess, inliers); }) {
    return model.score(guess, inliers);
  } else {
    return static_cast<float>(inliers);
  }
}

#ifdef __CUDACC__
// An error in here: mark the model's member SACCADE_HOST_DEVICE.
template <class Model>
__device__ void probe_model(const Model& model, typename Model::hypothesis guess,
                            const array<typename Model::datum, Model::sample_size>& sample) {
  model.propose(sample, guess);
  model.is_inlier(guess, sample[0]);
  if constexpr (requires { model.support(guess, sample[0]); }) model.support(guess, sample[0]);
  if constexpr (requires { model.score(guess, 0); }) model.score(guess, 0);
  if constexpr (requires { model.sums(guess, sample[0]); }) {
    model.refine(model.sums(guess, sample[0]) + model.sums(guess, sample[0]), guess);
  }
}
#endif

}  // namespace detail

/// Refines a hypothesis on its inliers, by one team, and counts them.
template <ransac_model Model>
SACCADE_HOST_DEVICE ransac_result<typename Model::hypothesis> refine_consensus(const auto& team, const Model& model,
                                                                               const typename Model::datum* data,
                                                                               int count, const ransac_options& options,
                                                                               typename Model::hypothesis best) {
  int steps = 0;
  if constexpr (requires { model.sums(best, *data); }) {
    for (bool goes_on = true; goes_on && steps < options.refinements; ++steps) {
      decltype(model.sums(best, *data)) total{};
      for (const int k : team.share(count)) {
        if (model.is_inlier(best, data[k])) total = total + model.sums(best, data[k]);
      }
      goes_on = model.refine(team_sum(team, total), best);
    }
  }
  int inliers = 0;
  for (const int k : team.share(count)) inliers += model.is_inlier(best, data[k]) ? 1 : 0;
  inliers = team_sum(team, inliers);
  if (inliers < options.min_inliers) return {ransac_status::no_consensus, {}, inliers, 0, steps};
  return {ransac_status::ok, best, inliers, 0, steps};
}

/// RANSAC by one team, for use within a team's task; `preview` is part of its scratch. Each thread draws and scores its
/// own hypotheses, and all get the result. The same seed gives the same winner on any team.
template <ransac_model Model>
SACCADE_HOST_DEVICE ransac_result<typename Model::hypothesis> find_consensus(const auto& team, const Model& model,
                                                                             const typename Model::datum* data,
                                                                             int count, const ransac_options& options,
                                                                             ransac_preview<Model>& preview) {
#ifdef __CUDA_ARCH__
  if constexpr (std::remove_cvref_t<decltype(team)>::size > 1) {
    if (false) detail::probe_model(model, {}, {});  // NOLINT(readability-simplify-boolean-expr)
  }
#endif
  if (count < max(int{Model::sample_size}, options.min_inliers)) return {};
  const int shown = min(count, int{ransac_preview_size});
  for (const int k : team.share(shown))
    preview.store(k, data[shown == count ? k : std::int64_t{k} * count / ransac_preview_size]);
  team.sync();

  detail::contender<typename Model::hypothesis> winner;
  int proposed = 0;
  for (const int index : team.share(options.hypotheses)) {
    decltype(winner) next{.index = index};
    const random_sequence random{options.seed, 0, static_cast<std::uint64_t>(index)};
    if (!detail::draw_hypothesis(model, data, count, random, options.attempts, next.guess)) continue;
    ++proposed;
    int inliers = 0;
    for (int k = 0; k < shown; ++k) inliers += detail::support_of(model, next.guess, preview.load(k));
    next.score = detail::score_of(model, next.guess, inliers);
    if (next < winner) winner = next;
  }
  winner = team_min(team, winner);
  if (winner.score < 0) return {ransac_status::no_consensus};

  auto result = refine_consensus(team, model, data, count, options, winner.guess);
  result.proposed = team_sum(team, proposed);
  return result;
}

namespace detail {

template <class Model, class Space>
struct ransac_task {
  static constexpr int team_size = 256;
  static constexpr bool vectorised = true;
  using scratch = ransac_preview<Model>;
  Model model;
  ransac_options options;
  list_view<const typename Model::datum, Space> data;
  ransac_result<typename Model::hypothesis>* results;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int list, scratch& preview) const {
    const auto result = find_consensus(team, model, data.data(list), data.size(list), options, preview);
    if (team.leads()) results[list] = result;
  }
};

}  // namespace detail

/// Finds the best hypothesis in each list of a batch.
template <ransac_model Model, backend Backend>
class ransac {
  using space = space_of<Backend>;

 public:
  using result_type = ransac_result<typename Model::hypothesis>;

  /// Throws if an option is invalid.
  ransac(const Backend& backend, const Model& model, const ransac_options& options = {})
      : backend_(backend), model_(model), options_(detail::validated(options)) {}

  /// Enqueues the search. Throws unless there is one result for each list.
  void operator()(list_view<const typename Model::datum, space> data, span<result_type, space> results) const {
    detail::require_equal("the number of results", results.size(), data.batch());
    backend_.for_each_team(data.batch(), detail::ransac_task<Model, space>{model_, options_, data, results.data()});
  }

 private:
  Backend backend_;
  Model model_;
  ransac_options options_;
};

}  // namespace saccade
