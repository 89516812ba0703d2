// How RANSAC draws and scores hypotheses.
#pragma once

#include "saccade/core/atomics.hpp"
#include "saccade/core/list.hpp"
#include "saccade/core/random.hpp"
#include "saccade/core/team.hpp"
#include "saccade/fit/ransac_model.hpp"
#include "saccade/primitives/sort_key.hpp"

namespace saccade::detail {

/// Every other attempt draws from a short stretch of the list: in raster order, that finds a small object among many
/// points.
template <class Model>
SACCADE_HOST_DEVICE bool draw_hypothesis(const Model& model, const typename Model::datum* data, int count,
                                         std::uint64_t seed, int index, int attempt, ransac_draft<Model>& guess) {
  random_sequence random{seed, 0, std::uint64_t{static_cast<unsigned>(index)} << 32 | static_cast<unsigned>(attempt)};
  const int length = attempt % 2 == 0 ? count : min(max(count >> (1 + random.below(4)), 32), count);
  const int first = clamp(random.below(count) - length / 2, 0, count - length);
  array<typename Model::datum, Model::sample_size> sample;
  for (auto& datum : sample) datum = data[first + random.below(length)];
  return model.propose(sample, guess);
}

template <class Model>
SACCADE_HOST_DEVICE int support_of(const Model& model, const auto& guess, const auto& datum) {
  if constexpr (requires { model.support(guess, datum); }) {
    return model.support(guess, datum);
  } else {
    return static_cast<int>(model.is_inlier(guess, datum));
  }
}

template <class Model>
SACCADE_HOST_DEVICE float score_of(const Model& model, const ransac_draft<Model>& guess, int inliers) {
  if constexpr (requires { model.score(guess, inliers); }) {
    return model.score(guess, inliers);
  } else {
    return static_cast<float>(inliers);
  }
}

#ifdef __CUDACC__
// An error in here: mark the model's member SACCADE_HOST_DEVICE.
template <class Model>
__device__ void probe_model(const Model& model, ransac_draft<Model> guess,
                            const array<typename Model::datum, Model::sample_size>& sample) {
  model.propose(sample, guess);
  if constexpr (requires { model.prepared(guess); }) model.prepared(guess);
  const auto ready = prepared_hypothesis(model, guess);
  model.is_inlier(ready, sample[0]);
  if constexpr (requires { model.support(ready, sample[0]); }) model.support(ready, sample[0]);
  if constexpr (requires { model.score(guess, 0); }) model.score(guess, 0);
  if constexpr (requires { model.sums(ready, sample[0]); }) {
    model.refine(model.sums(ready, sample[0]) + model.sums(ready, sample[0]), guess);
  }
}
#endif

/// Draws and scores hypotheses in rounds. On the GPU several threads share each one's attempts, and then its data.
template <class Model>
class ransac_rounds {
 public:
  static constexpr int size = 32;

  struct scored_hypothesis {
    ransac_draft<Model> guess;
    float score;  ///< Negative if the model accepted no sample.
    int inliers;  ///< In the preview.
    int support;
    int attempt;
  };

  struct outcome {
    scored_hypothesis best;  ///< The first of equals.
    int proposed;
    int drawn;  ///< The samples that those took.
  };

  SACCADE_HOST_DEVICE void load_preview(const auto& team, const typename Model::datum* data, int count) {
    for (const int k : team.share(min(count, int{ransac_preview_size}))) {
      preview_.store(k, data[count <= ransac_preview_size ? k : std::int64_t{k} * count / ransac_preview_size]);
    }
  }

  /// Scores the round that begins with the hypothesis `first`.
  template <class Team>
  SACCADE_HOST_DEVICE outcome score_round(const Team& team, const Model& model, const typename Model::datum* data,
                                          int count, const ransac_options& options, int first) {
    constexpr int threads_each = Team::size > size ? Team::size / size : 1;
    const int previewed = min(count, int{ransac_preview_size});
    team.sync();
    for (const int k : team.share(size)) hypotheses_[k] = {{}, -1, 0, 0, options.attempts};
    team.sync();
    // A GPU thread has exactly one cell, so it may wait for the others within this loop.
    for (const int cell : team.share(threads_each * size)) {
      scored_hypothesis& own = hypotheses_[cell % size];
      const int index = first + cell % size;
      ransac_draft<Model> guess{};
      int attempt = index < options.hypotheses ? cell / size : options.attempts;
      while (attempt < options.attempts && !draw_hypothesis(model, data, count, options.seed, index, attempt, guess))
        attempt += threads_each;
      atomic_min(own.attempt, attempt);
      team.sync();
      const bool is_accepted = own.attempt < options.attempts;
      if (is_accepted && own.attempt == attempt) own.guess = guess;
      team.sync();
      const auto ready = prepared_hypothesis(model, own.guess);
      int support = 0;
      int inliers = 0;
      for (int k = cell / size; k < (is_accepted ? previewed : 0); k += threads_each) {
        const int part = support_of(model, ready, preview_.load(k));
        support += part;
        inliers += part > 0 ? 1 : 0;
      }
      team.add(own.support, support);
      team.add(own.inliers, inliers);
      team.sync();
      if (is_accepted && cell < size) own.score = score_of(model, own.guess, own.support);
    }
    team.sync();
    return best_of_round(team);
  }

 private:
  SACCADE_HOST_DEVICE outcome best_of_round(const auto& team) const {
    std::uint64_t best = sort_key::none;
    int tally = 0;  // One sum counts both, in 28 bits at most.
    for (const int k : team.share(size)) {
      const scored_hypothesis& own = hypotheses_[k];
      if (!(own.score >= 0)) continue;
      best = min(best, sort_key::of_score(own.score, k));
      tally += (own.attempt + 1) * 2 * size + 1;
    }
    best = team_min(team, best);
    tally = team_sum(team, tally);
    return {hypotheses_[best != sort_key::none ? sort_key::index(best) : 0], tally % (2 * size), tally / (2 * size)};
  }

  planar_array<typename Model::datum, ransac_preview_size> preview_;
  array<scored_hypothesis, size> hypotheses_;
};

}  // namespace saccade::detail
