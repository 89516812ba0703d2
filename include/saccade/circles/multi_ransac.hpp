// RANSAC for many instances of any model.
#pragma once

#include "saccade/circles/ransac.hpp"
#include "saccade/primitives/compact.hpp"

namespace saccade {
namespace detail {

/// A team takes a list. It finds the best hypothesis, takes its inliers away, and begins again with the rest.
template <class Model, class Space>
struct multi_ransac_task {
  using datum = typename Model::datum;
  static constexpr int team_size = 256;
  static constexpr bool vectorised = true;
  static constexpr int patience = 3;  ///< It ends after so many rounds in a row without a consensus.
  using scratch = ransac_scratch<Model>;
  Model model;
  ransac_options options;
  list_view<const datum, Space> data;
  datum* remaining;
  list_view<ransac_result<typename Model::hypothesis>, Space> results;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int list, scratch& memory) const {
    datum* const rest = remaining + std::int64_t{list} * data.capacity();
    int count = data.size(list);
    for (const int k : team.share(count)) rest[k] = data.data(list)[k];
    random_sequence seeds{options.seed, 1, 0};
    ransac_options round = options;
    int found = 0;
    for (int failures = 0; failures < patience;) {
      team.sync();
      round.seed = seeds.bits();
      const auto result = find_consensus(team, model, rest, count, round, memory);
      failures = result.status == ransac_status::ok ? 0 : failures + 1;
      if (failures > 0) continue;
      if (team.leads() && found < results.capacity()) results.data(list)[found] = result;
      ++found;
      const auto ready = prepared_hypothesis(model, ransac_draft<Model>(result.best));
      const auto is_outlier = [&](const datum& own) { return !model.is_inlier(ready, own); };
      count = team_compact(team, count, [&](int k) { return rest[k]; }, is_outlier, rest, count);
    }
    if (team.leads()) results.found(list) = found;
  }
};

}  // namespace detail

/// Finds every hypothesis with `min_inliers` of its own, in each list of a batch. A datum counts for one of them only.
template <ransac_model Model, backend Backend>
class multi_ransac {
  using space = space_of<Backend>;
  using datum = typename Model::datum;

 public:
  using result_type = ransac_result<typename Model::hypothesis>;

  /// For up to `batch` lists of this capacity. Throws if an option is invalid, or `min_inliers` is 0.
  multi_ransac(const Backend& backend, const Model& model, int capacity, int batch = 1,
               const ransac_options& options = {})
      : backend_(backend), model_(model), options_(validated(options)), remaining_(backend, capacity, batch) {
    require_at_least("min_inliers", options.min_inliers, 1);
  }

  /// Enqueues the search. Results come in the order in which they are found, which is about that of their scores.
  /// Throws if the lists are too many or too large, or unless there is a list of results for each.
  void operator()(checked<list_view<const datum, space>> data, checked<list_view<result_type, space>> results) {
    require_between("the lists' capacity", data.capacity(), 0, remaining_.capacity());
    require_between("the number of lists", data.batch(), 0, remaining_.batch());
    require_equal("the number of lists of results", results.batch(), data.batch());
    backend_.for_each_team(data.batch(), detail::multi_ransac_task<Model, space>{.model = model_,
                                                                                 .options = options_,
                                                                                 .data = data,
                                                                                 .remaining = remaining_.view().data(),
                                                                                 .results = results});
  }

 private:
  Backend backend_;
  Model model_;
  ransac_options options_;
  list<datum, Backend> remaining_;
};

}  // namespace saccade
