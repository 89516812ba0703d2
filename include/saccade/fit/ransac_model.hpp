// What RANSAC asks of a model, its options, and what it gives.
#pragma once

#include "saccade/core/detail/mistakes.hpp"
#include "saccade/core/errors.hpp"
#include "saccade/core/vector.hpp"

namespace saccade {

namespace detail {

template <class Model>
struct draft_for {
  using type = typename Model::hypothesis;
};
template <class Model>
  requires requires { typename Model::draft; }
struct draft_for<Model> {
  using type = typename Model::draft;
};

}  // namespace detail

/// What the search works with: the model's `draft`, or else its hypothesis.
template <class Model>
using ransac_draft = typename detail::draft_for<Model>::type;

SACCADE_DETAIL_MISTAKE(not_a_ransac_model,
                       "a RANSAC model must be trivially copyable, and have datum, hypothesis, sample_size, bool "
                       "propose(sample, hypothesis&) const and bool is_inlier(hypothesis, datum) const")

/// A model proposes a hypothesis from a minimal sample, or declines, and tells its inliers. It may also have
///   support(hypothesis, datum)   an int that is not negative, to add up instead of 1 for each inlier,
///   score(hypothesis, support)   a float that is not negative, to rank by instead of that sum, and
///   sums(hypothesis, inlier)     something that adds with +, together with
///   refine(total, hypothesis&)   which improves the hypothesis, and returns whether to go on, and
///   prepared(hypothesis)         another form of it, which `is_inlier`, `support` and `sums` then get for each datum.
/// With a type `draft` that converts to and from the hypothesis, such as one in floats, all these take that in its
/// place.
template <class Model>
concept ransac_model = (std::is_trivially_copyable_v<Model> &&
                        requires(const Model& model, const array<typename Model::datum, Model::sample_size>& sample,
                                 ransac_draft<Model>& guess) {
                          { model.propose(sample, guess) } -> std::same_as<bool>;
                          { model.is_inlier(guess, sample[0]) } -> std::same_as<bool>;
                        }) ||
                       detail::not_a_ransac_model<Model>::value;

/// The model's `prepared` form of a hypothesis, or else the hypothesis.
template <class Model>
SACCADE_HOST_DEVICE auto prepared_hypothesis(const Model& model, const ransac_draft<Model>& guess) {
  if constexpr (requires { model.prepared(guess); }) {
    return model.prepared(guess);
  } else {
    return guess;
  }
}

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
    require_between("hypotheses", hypotheses, 1, 1 << 24);
    require_between("attempts", attempts, 1, 1 << 16);
    require_between("refinements", refinements, 0, 1 << 16);
    require_at_least("min_inliers", min_inliers, 0);
    require_between("confidence", confidence, 0, 1);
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

}  // namespace saccade
