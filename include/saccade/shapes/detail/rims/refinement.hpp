// Fits each proposal to the edges, judges it, and lets it claim them.
#pragma once

#include "saccade/shapes/detail/rims/claims.hpp"
#include "saccade/shapes/detail/rims/fitting.hpp"
#include "saccade/shapes/detail/rims/verdict.hpp"

namespace saccade::detail {

/// A team takes a proposal, and a thread a ray across its rim. The teams of an image take turns through its proposals.
template <class Space>
struct refine_rims {
  static constexpr int team_size = 256;
  static constexpr int resident_teams = 3;
  static constexpr bool vectorised = true;

  struct scratch : fitting_scratch {
    array<int, most_rays> weights;
  };

  rim_edges<Space> all_edges;
  rim_proposals proposals;
  fitted_rim* fitted;
  edge_claims claims;
  rim_limits limits;
  int per_image;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& shared) const {
    const int image = index / per_image;
    const rim_proposals table = proposals.of_image(image);
    const image_edges edges = all_edges.of_image(image);
    for (int slot = index % per_image; slot < table.size(); slot += per_image) {
      bool repeats = false;
      for (const int corner : team.share(table.cells_to_ask)) repeats = repeats || table.is_repeat(slot, corner);
      fitted_rim result{};
      if (!team.any(repeats)) result = refine(team, edges, table, slot, image, shared);
      if (team.leads()) fitted[std::int64_t{image} * table.capacity + slot] = result;
    }
  }

 private:
  SACCADE_HOST_DEVICE fitted_rim refine(const auto& team, const image_edges& edges, const rim_proposals& table,
                                        int slot, int image, scratch& shared) const {
    constexpr float gate = 0.9F;  // Of the needed score, which is counted a little differently.
    const rim_proposal guess = table.entries[slot];
    if (team.leads()) atomic_add(table.statistics->refined, 1);
    const proposal_fitter fitter{edges, limits, shared};
    strict_rim start = guess.rim;
    const bool is_trusted = guess.quality.share > ample_support;  // It needs no coarse fit.
    if (!is_trusted && !fitter.fit_coarsely(team, guess, start)) return {};
    const fine_fit fit = fitter.fit_finely(team, start, is_trusted);
    if (!(fit.share > 0)) return {};

    const strict_rim& rim = fit.rim;
    const rim_verdict verdict{shared, shared.matches, fit.count, tolerance_for(rim)};
    const auto [share, needed] = fit.share > ample_support ? rim_scores{fit.share, limits.score_needed(rim.radius)}
                                                           : verdict.scores(team, rim.radius, limits);
    if (!(share > gate * needed)) return {};
    if (team.leads()) atomic_add(table.statistics->plausible, 1);
    const strict line_offset = verdict.line_offset(team, edges);

    // A rim that only just passes must not take the edges of one that passes easily, nor an oval those of two circles.
    const strict flatness = limits.are_circles ? root(dot(rim.slant, rim.slant)) / rim.radius : 0;
    const std::uint64_t key = rim_claim::key(0.3F + share - needed - 2.5F * flatness, guess.tag, slot);
    for (int first = 0, all = fit.raster.rays(); first < all; first += scratch::most_rays) {
      const int count = min(all - first, int{scratch::most_rays});
      if (all > fit.count) {
        shared.gather(team, edges, fit.raster, {first, count, all}, fit.reach, 0);
        rim_fit{rim, shared, shared.matches, count}.match(team);
      }
      claim(team, edges, image, key, count, verdict.tolerance, shared);
    }
    return {{rim.centre, rim.radius + line_offset, rim.slant}, rim.perimeter(), needed, 0};
  }

  /// Every edge on the rays is claimed, so that those just beside the rim cannot support a second one.
  SACCADE_HOST_DEVICE void claim(const auto& team, const image_edges& edges, int image, std::uint64_t key, int count,
                                 rim_tolerance tolerance, scratch& shared) const {
    for (const int k : team.share(count)) {
      // A rim has one pixel in each row or column, which stands for a length from 1 on an axis to √2 on a diagonal.
      rim_match edge = shared.matches.load(k);
      shared.weights[k] = nearest(unit_support * edge.weight(tolerance) /
                                  max(max(std::fabs(edge.normal_x), std::fabs(edge.normal_y)), 0.7F));
    }
    for (const int k : team.share(count)) {
      const ray_fan::aim target = shared.aims.load(k);
      const edge_ray ray = shared.ray(k);
      const bool faces_back = (ray.is_horizontal ? target.toward_x : target.toward_y) < 0;
      for_each_bit(ray.edges, [&](int bit) {
        claims.make(edges, image, ray.pixel(bit), faces_back,
                    key | static_cast<unsigned>(bit == shared.met[k].chosen ? shared.weights[k] : 0));
      });
    }
  }
};

}  // namespace saccade::detail
