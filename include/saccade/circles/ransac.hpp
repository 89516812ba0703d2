// RANSAC for any model: the hypothesis that most data agree with.
#pragma once

#include "saccade/fit/consensus.hpp"

namespace saccade {
namespace detail {

template <class Model, class Space>
struct ransac_task {
  static constexpr int team_size = 256;
  static constexpr bool vectorised = true;
  using scratch = ransac_scratch<Model>;
  Model model;
  ransac_options options;
  list_view<const typename Model::datum, Space> data;
  ransac_result<typename Model::hypothesis>* results;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int list, scratch& memory) const {
    const auto result = find_consensus(team, model, data.data(list), data.size(list), options, memory);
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
      : backend_(backend), model_(model), options_(validated(options)) {}

  /// Enqueues the search. Throws unless there is one result for each list.
  void operator()(checked<list_view<const typename Model::datum, space>> data, span<result_type, space> results) const {
    require_equal("the number of results", results.size(), data.batch());
    backend_.for_each_team(data.batch(),
                           detail::ransac_task<Model, space>{
                               .model = model_, .options = options_, .data = data, .results = results.data()});
  }

 private:
  Backend backend_;
  Model model_;
  ransac_options options_;
};

}  // namespace saccade
