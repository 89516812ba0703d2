// What RANSAC asks of a model, and how it draws and scores hypotheses.
#pragma once

#include "saccade/core/atomics.hpp"
#include "saccade/core/list.hpp"
#include "saccade/core/random.hpp"

namespace saccade {

SACCADE_DETAIL_MISTAKE(not_a_ransac_model,
                       "a RANSAC model must be trivially copyable, and have datum, hypothesis, sample_size, bool "
                       "propose(sample, hypothesis&) const and bool is_inlier(hypothesis, datum) const")

/// A model proposes a hypothesis from a minimal sample, or declines, and tells its inliers. It may also have
///   support(hypothesis, datum)   an int that is not negative, to add up instead of 1 for each inlier,
///   score(hypothesis, support)   a float that is not negative, to rank by instead of that sum, and
///   sums(hypothesis, inlier)     something that adds with +, together with
///   refine(total, hypothesis&)   which improves the hypothesis, and returns whether to go on.
template <class Model>
concept ransac_model = (std::is_trivially_copyable_v<Model> &&
                        requires(const Model& model, const array<typename Model::datum, Model::sample_size>& sample,
                                 typename Model::hypothesis& guess) {
                          { model.propose(sample, guess) } -> std::same_as<bool>;
                          { model.is_inlier(guess, sample[0]) } -> std::same_as<bool>;
                        }) ||
                       detail::not_a_ransac_model<Model>::value;

struct ransac_options {
  int hypotheses = 256;  ///< The most that are scored.
  int attempts = 16;     ///< How many samples each may draw until the model accepts one.
  int refinements = 8;   ///< The most steps that refine the winner.
  int min_inliers = 8;   ///< With fewer there is no consensus.
  std::uint64_t seed = 0;
  /// It stops after a round of 32 hypotheses once a sample of the winner's inliers alone is this likely to have come
  /// up.
  double confidence = 0.999;

  void validate() const {
    detail::require_between("hypotheses", hypotheses, 1, 1 << 24);
    detail::require_between("attempts", attempts, 1, 1 << 16);
    detail::require_between("refinements", refinements, 0, 1 << 16);
    detail::require_at_least("min_inliers", min_inliers, 0);
    detail::require_between("confidence", confidence, 0, 1);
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

namespace detail {

/// Every other attempt draws from a short stretch of the list: in raster order, that finds a small object among many
/// points.
template <class Model>
SACCADE_HOST_DEVICE bool draw_hypothesis(const Model& model, const typename Model::datum* data, int count,
                                         std::uint64_t seed, int index, int attempt,
                                         typename Model::hypothesis& guess) {
  random_sequence random{seed, 0, std::uint64_t{static_cast<unsigned>(index)} << 32 | static_cast<unsigned>(attempt)};
  const int length = attempt % 2 == 0 ? count : min(max(count >> (1 + random.below(4)), 32), count);
  const int first = clamp(random.below(count) - length / 2, 0, count - length);
  array<typename Model::datum, Model::sample_size> sample;
  for (auto& datum : sample) datum = data[first + random.below(length)];
  return model.propose(sample, guess);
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

/// Draws and scores hypotheses in rounds. On the GPU a crew of threads shares each one's attempts, and then its data.
template <class Model>
class ransac_rounds {
 public:
  static constexpr int size = 32;

  struct contender {
    typename Model::hypothesis guess;
    float score;  ///< Negative if the model accepted no sample.
    int inliers;  ///< In the preview.
    int support;
    int attempt;
  };

  struct outcome {
    contender best;  ///< The first of equals.
    int proposed;
    int drawn;  ///< The samples that those took.
  };

  SACCADE_HOST_DEVICE void show(const auto& team, const typename Model::datum* data, int count) {
    for (const int k : team.share(min(count, int{ransac_preview_size}))) {
      preview_.store(k, data[count <= ransac_preview_size ? k : std::int64_t{k} * count / ransac_preview_size]);
    }
  }

  /// Plays the round that begins with the hypothesis `first`.
  template <class Team>
  SACCADE_HOST_DEVICE outcome play(const Team& team, const Model& model, const typename Model::datum* data, int count,
                                   const ransac_options& options, int first) {
    constexpr int crew = Team::size > size ? Team::size / size : 1;
    const int shown = min(count, int{ransac_preview_size});
    team.sync();
    for (const int k : team.share(size)) contenders_[k] = {{}, -1, 0, 0, options.attempts};
    team.sync();
    // A GPU thread has exactly one cell, so it may wait for the others within this loop.
    for (const int cell : team.share(crew * size)) {
      contender& own = contenders_[cell % size];
      const int index = first + cell % size;
      typename Model::hypothesis guess{};
      int attempt = index < options.hypotheses ? cell / size : options.attempts;
      while (attempt < options.attempts && !draw_hypothesis(model, data, count, options.seed, index, attempt, guess))
        attempt += crew;
      atomic_min(own.attempt, attempt);
      team.sync();
      const bool is_accepted = own.attempt < options.attempts;
      if (is_accepted && own.attempt == attempt) own.guess = guess;
      team.sync();
      guess = own.guess;
      int support = 0;
      int inliers = 0;
      for (int k = cell / size; k < (is_accepted ? shown : 0); k += crew) {
        const int part = support_of(model, guess, preview_.load(k));
        support += part;
        inliers += part > 0 ? 1 : 0;
      }
      team.add(own.support, support);
      team.add(own.inliers, inliers);
      team.sync();
      if (is_accepted && cell < size) own.score = score_of(model, guess, own.support);
    }
    team.sync();
    return judge(team);
  }

 private:
  SACCADE_HOST_DEVICE outcome judge(const auto& team) const {
    std::uint64_t best = ranked::none;
    int tally = 0;  // One sum counts both, in 28 bits at most.
    for (const int k : team.share(size)) {
      const contender& own = contenders_[k];
      if (!(own.score >= 0)) continue;
      // Inverting its bits makes the highest score the least key. A zero must lose its sign first.
      best = min(best, std::uint64_t{~bit_cast<unsigned>(std::fabs(own.score))} << 32 | static_cast<unsigned>(k));
      tally += (own.attempt + 1) * 2 * size + 1;
    }
    best = team_min(team, best);
    tally = team_sum(team, tally);
    return {contenders_[best != ranked::none ? ranked::index(best) : 0], tally % (2 * size), tally / (2 * size)};
  }

  planar_array<typename Model::datum, ransac_preview_size> preview_;
  array<contender, size> contenders_;
};

}  // namespace detail

}  // namespace saccade
