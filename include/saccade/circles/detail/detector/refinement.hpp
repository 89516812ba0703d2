// Fits each candidate to the edges, and lets it claim them. An edge pixel counts only for the best circle that claims
// it, which does away with repeats, with the second side of a thin line, and with circles pieced together from others'
// arcs.
#pragma once

#include "saccade/circles/detail/detector/pixel_teams.hpp"
#include "saccade/circles/detail/detector/proposals.hpp"
#include "saccade/circles/detail/detector/ray_fan.hpp"

namespace saccade::detail {

/// The weight of a pixel's length of rim that fits perfectly. A diagonal's √2 times this still fits a claim's 7 bits.
inline constexpr int unit_support = 88;

/// A team takes a candidate, and a thread a ray across its rim. The teams of an image take turns through its
/// candidates.
template <class Space>
struct refine_candidates {
  static constexpr int team_size = 256;
  static constexpr bool vectorised = true;
  static constexpr int coarse_rays = 32;
  static constexpr int most_rays = ray_fan::most_rays;
  static constexpr float ample_support = 0.8F;  ///< Beyond this a rim is taken as it is.
  static constexpr float most_tilt = 0.5F;      ///< The sine by which a normal may stray.
  static constexpr float most_slant = 0.18F;    ///< The share by which the radius may vary.

  /// The shares of the needed score that a rim must have at each stage. A rough fit scores less than the final one
  /// will. Higher shares drop false candidates sooner, and lose more true ones.
  static constexpr float gate_while_coarse = 0.5F;
  static constexpr float gate_after_coarse = 0.7F;
  static constexpr float gate_after_fine = 0.9F;

  struct scratch : ray_fan {
    array<int, most_rays> weights;
  };

  edge_map<Space> edges;
  proposal_table candidates;
  rim* fitted;  ///< For each candidate. Its radius is 0 if it has failed.
  image_view<std::uint64_t, Space> claims;
  radius_limits radii;
  int per_image;
  updater update;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& shared) const {
    const int image = index / per_image;
    const proposal_table table = candidates.of_image(image);
    for (int slot = index % per_image; slot < table.size(); slot += per_image) {
      int repeats = 0;
      for (const int corner : team.share(8)) {
        if (repeats == 0 && table.is_repeat(slot, corner)) repeats = 1;
      }
      rim result{};
      if (team_sum(team, repeats) == 0) result = refine(team, table, slot, image, shared);
      if (team.leads()) fitted[std::int64_t{image} * table.capacity + slot] = result;
    }
  }

 private:
  SACCADE_HOST_DEVICE rim refine(const auto& team, const proposal_table& table, int slot, int image,
                                 scratch& shared) const {
    const proposal guess = table.entries[slot];
    if (team.leads()) atomic_add(table.statistics->refined, 1);

    rim near{guess.centre, guess.radius, {0, 0}};
    const strict support = fit_coarsely(team, near, guess.polarity, image, shared);
    if (!(support > gate_after_coarse * radii.score_needed(near.radius))) return {};

    // The fine fit casts a short ray for each pixel of the rim. Every edge on these rays is claimed, so that the edges
    // just beside the rim cannot support a second circle.
    rim_fit fit{near};
    const int all_rays = rays_for(near.radius);
    const int reach = claim_reach_for(near.radius);
    const strict tolerance = tolerance_for(near.radius);
    int count = min(all_rays, int{most_rays});
    shared.gather(team, edges, fit, {0, count, count}, reach, 0, image);
    for (const int k : team.share(count)) {
      if (shared.chosen[k] < 0) continue;
      const auto [x, y] = shared.rays[k].pixel(shared.chosen[k]);
      prefetch(claims(x, y, image));
    }
    strict share = 0;
    for (int step = 0; step < 2; ++step) share = fit.improve(team, shared.samples, count, tolerance, most_tilt);
    const rim result = fit.result();
    if (!(share > gate_after_fine * radii.score_needed(result.radius)) || !is_in_range(result)) return {};

    if (share < ample_support && is_straight(team, fit, count, tolerance, shared)) return {};

    if (team.leads()) atomic_add(table.statistics->plausible, 1);
    const std::uint64_t key = claim::key(share, guess.tag, slot);
    for (int first = 0; first < all_rays; first += most_rays) {
      count = min(all_rays - first, int{most_rays});
      if (all_rays > most_rays) shared.gather(team, edges, fit, {first, count, all_rays}, reach, 0, image);
      for (const int k : team.share(count)) {
        rim_sample point = shared.samples.load(k);
        // A rim has one pixel in each row or column, which stands for a length from 1 on an axis to √2 on a diagonal.
        const strict arc_length = 1 / strict{max(max(std::fabs(point.x), std::fabs(point.y)), 0.7F)};
        shared.weights[k] = nearest(unit_support * arc_length * fit.weight(point, tolerance, most_tilt));
      }
      for (const int k : team.share(count)) {
        for_each_bit(shared.rays[k].edges, [&](int bit) {
          const pixel_index pixel = shared.rays[k].pixel(bit);
          update.raise(claims(pixel.x, pixel.y, image),
                       key | static_cast<unsigned>(bit == shared.chosen[k] ? shared.weights[k] : 0));
        });
      }
    }
    return result;
  }

  /// An ellipse is proposed as the circle that fits one of its ends, so the coarse fit is repeated while it spreads
  /// toward the other end. Returns the support.
  SACCADE_HOST_DEVICE strict fit_coarsely(const auto& team, rim& outline, int polarity, int image,
                                          scratch& shared) const {
    constexpr int most_rounds = 8;
    constexpr float gain_to_continue = 0.02F;  // In support. A fit that gains less in a round has converged.
    constexpr float gain_to_accept = 0.2F;     // Clutter lets any fit gain a little, so a later one must gain much.
    constexpr float negligible_slant = 0.03F;  // Of the radius, up to a pixel. Such a rim has no other end to reach.
    rim moving = outline;
    strict kept = 0;
    strict last = 0;
    for (int round = 0; round < most_rounds; ++round) {
      const strict share = coarse_round(team, moving, polarity, image, shared);
      if (round == 0 || share > min<strict>(kept + gain_to_accept, ample_support)) {
        outline = moving;
        kept = share;
      }
      const bool is_round = dot(moving.slant, moving.slant) < square(min<strict>(negligible_slant * moving.radius, 1));
      if (share > ample_support || is_round ||
          share < max(last + gain_to_continue, gate_after_coarse * radii.score_needed(moving.radius)))
        break;
      last = share;
    }
    return kept;
  }

  /// Fits a rim to the edges of one polarity on a few long rays, with a tolerance that shrinks from step to step.
  /// Returns its support, from 0 to 1.
  SACCADE_HOST_DEVICE strict coarse_round(const auto& team, rim& outline, int polarity, int image,
                                          scratch& shared) const {
    constexpr float shrinkage = 0.45F;   // Of the tolerance. A smaller factor saves steps, but may lose the rim.
    constexpr float coarse_tilt = 0.6F;  // More than `most_tilt`, since the centre is still rough.
    rim_fit fit{outline};
    const auto reach = min<strict>(coarse_reach_for(outline.radius), ray::longest_reach);
    const strict tightest = tolerance_for(outline.radius);
    const int count = min(rays_for(outline.radius), int{coarse_rays});
    shared.gather(team, edges, fit, {0, count, count}, nearest(reach), polarity, image);
    for (strict tolerance = reach + 1;; tolerance = max(shrinkage * tolerance, tightest)) {
      const strict share = fit.improve(team, shared.samples, count, tolerance, coarse_tilt);
      outline = fit.result();
      if (!is_in_range(outline) || !(share > gate_while_coarse * radii.score_needed(outline.radius))) return 0;
      if (!(tolerance > tightest)) return share;
    }
  }

  /// How far from a rim its edges are sought at first, are claimed, and count as support. Each is some pixels for
  /// noise and a share of the radius for errors of shape. Larger ones forgive more of both, and admit more clutter.
  SACCADE_HOST_DEVICE static strict coarse_reach_for(strict radius) { return 1.5F + 0.12F * radius; }
  SACCADE_HOST_DEVICE static int claim_reach_for(strict radius) { return nearest(2.5F + 0.04F * radius); }
  SACCADE_HOST_DEVICE static strict tolerance_for(strict radius) { return 1.5F + 0.02F * radius; }

  /// A multiple of 16 that gives a ray to each row or column that the rim crosses.
  SACCADE_HOST_DEVICE static int rays_for(strict radius) {
    return 16 * (1 + static_cast<int>(0.0625F * pixels_per_radius * radius));
  }

  SACCADE_HOST_DEVICE bool is_in_range(const rim& outline) const {
    // A fit may stray beyond the limits of the radius on its way to a circle within them.
    constexpr float below_least = 0.7F;
    constexpr float above_most = 1.3F;
    return outline.radius > below_least * radii.least && outline.radius < above_most * radii.most &&
           dot(outline.slant, outline.slant) < square(most_slant * outline.radius) &&
           modulus(outline.centre.x) + modulus(outline.centre.y) < 3 * max_side;
  }

  /// Whether the edges are a polygon's sides, which touch a circle too. From one ray to its neighbour, four places on,
  /// a circle's normal keeps its tilt, whereas a straight side's tilt falls by the whole angle between the rays.
  SACCADE_HOST_DEVICE static bool is_straight(const auto& team, const rim_fit& fit, int count, strict tolerance,
                                              const scratch& shared) {
    constexpr float most_lag = 0.7F;  // The share of that angle by which the tilt may fall, on average.
    team.sync();
    int excess = 0;
    for (const int k : team.share(count - 4)) {
      rim_sample own = shared.samples.load(k);
      rim_sample next = shared.samples.load(k + 4);
      const strict weight = fit.weight(own, tolerance, most_tilt) * fit.weight(next, tolerance, most_tilt);
      const strict angle = cross(strict2{own.x, own.y}, strict2{next.x, next.y});
      excess += static_cast<int>(rim_fit::one * weight * (most_lag * angle + next.tilt - own.tilt));
    }
    return team_sum(team, excess) < 0;
  }
};

}  // namespace saccade::detail
