// A Hough transform whose cells grow with the radius. It is quick, and only proposes circles to a `rim_search`.
#pragma once

#include "saccade/circles/detail/coarse_votes.hpp"
#include "saccade/shapes/rim_search.hpp"

namespace saccade {

template <backend Backend>
class coarse_hough {
  using space = space_of<Backend>;

 public:
  /// For a search of the same extent and limits.
  coarse_hough(const Backend& backend, extent largest, const rim_limits& limits)
      : coarse_hough(backend, detail::vote_levels(largest, limits.least.value, limits.most.value)) {}

  /// The search must have so many `counters`, which are the accumulator's cells.
  int cells() const { return cells_; }

  /// Enqueues voting by the edges that the search has found, and gives it the peaks as proposals.
  void operator()(rim_search<Backend>& search) {
    const Backend& backend = levels_.backend();
    const edge_teams<space> pixels{search.edges()};
    const int batch = pixels.edges.mask.batch();
    require_equal("the number of the search's counters", search.counters_per_image(), cells_);
    const detail::vote_grids<space> grids{
        .levels = levels_, .cells = search.counters().data(), .cells_per_image = cells_};
    const int teams = detail::concurrent_teams(backend);
    const int level_groups = clamp<int>(teams / max(pixels.teams(), 1), 1, static_cast<int>(levels_.size()));
    const detail::find_vote_peaks<space> find_peaks{
        .grids = grids, .proposals = search.proposals(), .limits = search.limits()};
    backend.for_each_team(pixels.teams() * level_groups,
                          detail::cast_votes<space>{
                              .pixels = pixels, .grids = grids, .level_groups = level_groups, .update = {teams == 1}});
    backend.for_each_team(find_peaks.per_image() * batch, find_peaks);
  }

 private:
  coarse_hough(const Backend& backend, const std::vector<detail::vote_level>& levels)
      : levels_(saccade::upload(backend, levels)), cells_(levels.back().end()) {}

  buffer<detail::vote_level, Backend> levels_;
  int cells_;
};

}  // namespace saccade
