// Fits each candidate to the edges, and lets it claim them. An edge pixel counts only for the best circle that claims
// it, which does away with repeats, with the second side of a thin line, and with circles pieced together from others'
// arcs.
#pragma once

#include "saccade/circles/detail/detector/pixel_teams.hpp"
#include "saccade/circles/detail/detector/proposals.hpp"
#include "saccade/circles/detail/detector/ray_fan.hpp"

namespace saccade::detail {

/// The weight of a pixel's length of rim that fits perfectly.
inline constexpr int unit_support = 88;

/// A team takes a candidate, and a thread a ray across its rim. The teams of an image take turns through its
/// candidates.
template <class Space>
struct refine_candidates {
  static constexpr int team_size = 256;
  static constexpr bool vectorised = true;
  static constexpr int coarse_rays = 32;
  static constexpr int most_rays = ray_fan::most_rays;
  static constexpr float mostly = 0.8F;       ///< The support beyond which a rim is taken as it is.
  static constexpr float most_tilt = 0.5F;    ///< The sine by which a normal may stray.
  static constexpr float most_slant = 0.18F;  ///< The share by which the radius may vary.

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
    const strict support = creep(team, near, guess.polarity, image, shared);
    if (!(support > 0.7F * radii.score_needed(near.radius))) return {};

    // Then a short ray for each pixel of the rim. All edges on those are claimed, so that none beside it makes another.
    rim_fit fit{near};
    const int all_rays = rays_for(near.radius);
    const int shadow = nearest(2.5F + 0.04F * near.radius);
    const strict tolerance = tolerance_for(near.radius);
    int count = min(all_rays, int{most_rays});
    shared.gather(team, edges, fit, {0, count, count}, shadow, 0, image);
    for (const int k : team.share(count)) {
      if (shared.chosen[k] < 0) continue;
      const auto [x, y] = shared.rays[k].pixel(shared.chosen[k]);
      prefetch(claims(x, y, image));
    }
    strict share = 0;
    for (int step = 0; step < 2; ++step) share = fit.improve(team, shared.samples, count, tolerance, most_tilt);
    const rim result = fit.result();
    if (!(share > 0.9F * radii.score_needed(result.radius)) || !is_sane(result)) return {};

    if (share < mostly && is_straight(team, fit, count, tolerance, shared)) return {};

    if (team.leads()) atomic_add(table.statistics->plausible, 1);
    const std::uint64_t key = claim::key(share, guess.tag, slot);
    for (int first = 0; first < all_rays; first += most_rays) {
      count = min(all_rays - first, int{most_rays});
      if (all_rays > most_rays) shared.gather(team, edges, fit, {first, count, all_rays}, shadow, 0, image);
      for (const int k : team.share(count)) {
        rim_sample point = shared.samples.load(k);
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

  /// An ellipse is proposed as one of its ends, and its fit must creep to the other. Clutter lets any fit gain a
  /// little, so the way counts only if it gains much. Returns the support.
  SACCADE_HOST_DEVICE strict creep(const auto& team, rim& outline, int polarity, int image, scratch& shared) const {
    constexpr int most_rounds = 8;
    constexpr float little = 0.02F;
    constexpr float much = 0.2F;
    rim moving = outline;
    strict kept = 0;
    strict last = 0;
    for (int round = 0; round < most_rounds; ++round) {
      const strict share = approach(team, moving, polarity, image, shared);
      if (round == 0 || share > min<strict>(kept + much, mostly)) {
        outline = moving;
        kept = share;
      }
      const bool is_round = dot(moving.slant, moving.slant) < square(min<strict>(0.03F * moving.radius, 1));
      if (share > mostly || is_round || share < max(last + little, 0.7F * radii.score_needed(moving.radius))) break;
      last = share;
    }
    return kept;
  }

  /// Brings a rim near, by a few long rays and only the edges of one polarity. Returns its support, from 0 to 1.
  SACCADE_HOST_DEVICE strict approach(const auto& team, rim& outline, int polarity, int image, scratch& shared) const {
    rim_fit fit{outline};
    const auto reach = min<strict>(1.5F + 0.12F * outline.radius, ray::longest_reach);
    const strict tightest = tolerance_for(outline.radius);
    const int count = min(rays_for(outline.radius), int{coarse_rays});
    shared.gather(team, edges, fit, {0, count, count}, nearest(reach), polarity, image);
    for (strict tolerance = reach + 1;; tolerance = max(0.45F * tolerance, tightest)) {
      const strict share = fit.improve(team, shared.samples, count, tolerance, 0.6F);
      outline = fit.result();
      if (!is_sane(outline) || !(share > 0.5F * radii.score_needed(outline.radius))) return 0;
      if (!(tolerance > tightest)) return share;
    }
  }

  SACCADE_HOST_DEVICE static strict tolerance_for(strict radius) { return 1.5F + 0.02F * radius; }
  /// Enough for one in each row or column that the rim crosses.
  SACCADE_HOST_DEVICE static int rays_for(strict radius) {
    return 16 * (1 + static_cast<int>(0.0625F * pixels_per_radius * radius));
  }

  SACCADE_HOST_DEVICE bool is_sane(const rim& outline) const {
    return outline.radius > 0.7F * radii.least && outline.radius < 1.3F * radii.most &&
           dot(outline.slant, outline.slant) < square(most_slant * outline.radius) &&
           modulus(outline.centre.x) + modulus(outline.centre.y) < 3 * max_side;
  }

  /// Whether the normals turn much more slowly than the rim, from ray to ray: a polygon's sides touch a circle too.
  SACCADE_HOST_DEVICE static bool is_straight(const auto& team, const rim_fit& fit, int count, strict tolerance,
                                              const scratch& shared) {
    team.sync();
    int excess = 0;
    for (const int k : team.share(count - 4)) {
      rim_sample own = shared.samples.load(k);
      rim_sample next = shared.samples.load(k + 4);
      const strict weight = fit.weight(own, tolerance, most_tilt) * fit.weight(next, tolerance, most_tilt);
      const strict angle = cross(strict2{own.x, own.y}, strict2{next.x, next.y});
      excess += static_cast<int>(rim_fit::one * weight * (0.7F * angle + next.tilt - own.tilt));
    }
    return team_sum(team, excess) < 0;
  }
};

}  // namespace saccade::detail
