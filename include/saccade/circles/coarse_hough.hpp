// A Hough transform whose cells grow with the radius. It is quick, and only proposes circles to a `rim_search`.
#pragma once

#include "saccade/circles/detail/coarse_votes.hpp"
#include "saccade/shapes/rim_search.hpp"

namespace saccade {

template <backend Backend>
class coarse_hough {
  using space = space_of<Backend>;

 public:
  /// For a search of the same extent, batch and limits.
  coarse_hough(const Backend& backend, extent largest, int batch, const rim_limits& limits)
      : coarse_hough(backend, batch, detail::vote_levels(largest, limits.least.value, limits.most.value)) {}

  /// Enqueues voting by the edges that the search has found, and gives it the peaks as proposals.
  void operator()(rim_search<Backend>& search) {
    const Backend& backend = votes_.backend();
    const edge_teams<space> pixels{search.edges()};
    const int batch = pixels.edges.mask.batch();
    require_between("the search's batch", batch, 0, votes_.batch());
    const detail::vote_grids<space> grids{
        .levels = levels_, .cells = votes_.data(), .cells_per_image = static_cast<int>(votes_.extent().area())};
    const int teams = detail::concurrent_teams(backend);
    const int level_groups = clamp<int>(teams / max(pixels.teams(), 1), 1, static_cast<int>(levels_.size()));
    const detail::find_vote_peaks<space> find_peaks{
        .grids = grids, .proposals = search.proposals(), .limits = search.limits()};
    saccade::fill(backend, votes_.view().images(0, batch), 0);
    backend.for_each_team(pixels.teams() * level_groups,
                          detail::cast_votes<space>{
                              .pixels = pixels, .grids = grids, .level_groups = level_groups, .update = {teams == 1}});
    backend.for_each_team(find_peaks.per_image() * batch, find_peaks);
  }

 private:
  coarse_hough(const Backend& backend, int batch, const std::vector<detail::vote_level>& levels)
      : levels_(saccade::upload(backend, levels)),
        votes_(backend, {{detail::vote_stretch, levels.back().end() / detail::vote_stretch}, batch}) {}

  buffer<detail::vote_level, Backend> levels_;
  image<detail::vote_cell, Backend> votes_;
};

}  // namespace saccade
