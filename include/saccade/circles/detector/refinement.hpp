// Fits each candidate to the edges, and lets it claim them. An edge pixel counts only for the best circle that claims
// it, which does away with repeats, with the second side of a thin line, and with circles pieced together from others'
// arcs.
#pragma once

#include "saccade/circles/detector/candidates.hpp"
#include "saccade/circles/detector/pixel_teams.hpp"
#include "saccade/circles/detector/rim_fit.hpp"

namespace saccade::detail {

/// The weight of a pixel's length of rim that fits perfectly.
inline constexpr int unit_support = 88;

/// A team takes a candidate, and a thread a ray across its rim. The teams of an image take turns through its
/// candidates.
template <class Space>
struct refine_candidates {
  static constexpr int team_size = 128;
  static constexpr bool vectorised = true;
  static constexpr int coarse_rays = 32;
  static constexpr int most_rays = 256;
  static constexpr float most_tilt = 0.5F;    ///< The sine by which a normal may stray.
  static constexpr float most_slant = 0.16F;  ///< The share by which the radius may vary: axes of 1 to 0.72.

  struct aim {
    int x, y;
    float toward_x, toward_y;
    using planes = saccade::planes<&aim::x, &aim::y, &aim::toward_x, &aim::toward_y>;
  };

  /// Each step of a ray is a loop of its own, so that the arithmetic vectorises on the CPU.
  struct scratch {
    planar_array<aim, most_rays> aims;
    planar_array<edge_reading, most_rays> readings;
    array<int, most_rays> weights;
    planar_array<rim_sample, most_rays> samples;
    array<ray, most_rays> rays;
    array<int, most_rays> chosen;  ///< The bit of each ray's sample, or -1.
  };

  edge_map<Space> edges;
  candidate_table candidates;
  rim* fitted;  ///< For each candidate. Its radius is 0 if it has failed.
  image_view<std::uint64_t, Space> claims;
  radius_limits radii;
  int per_image;
  updater update;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& shared) const {
    const int image = index / per_image;
    const candidate_table table = candidates.of_image(image);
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
  SACCADE_HOST_DEVICE rim refine(const auto& team, const candidate_table& table, int slot, int image,
                                 scratch& shared) const {
    const candidate guess = table.entries[slot];
    if (team.leads()) atomic_add(table.statistics->refined, 1);

    // A few long rays, and only edges of the candidate's polarity, bring the rim near.
    rim_fit fit{rim{guess.centre, guess.radius, {0, 0}}};
    const strict reach = min<strict>(1.5F + 0.12F * guess.radius, ray::longest_reach);
    int count = min(rays_for(guess.radius), int{coarse_rays});
    gather(team, fit, {0, count, count}, nearest(reach), guess.polarity, image, shared);
    strict share = 0;
    for (strict tolerance = reach + 1;; tolerance = max(0.6F * tolerance, tolerance_for(guess.radius))) {
      share = fit.improve(team, shared.samples, count, tolerance, 0.6F);
      if (!(share > 0.5F * radii.score_needed(guess.radius)) || !is_sane(fit.result())) return {};
      if (!(tolerance > tolerance_for(guess.radius))) break;
    }

    // Then a short ray for each pixel of the rim. All edges on those are claimed, so that none beside it makes another.
    const rim near = fit.result();
    fit = rim_fit{near};
    const int all_rays = rays_for(near.radius);
    const int shadow = nearest(2.5F + 0.04F * near.radius);
    const strict tolerance = tolerance_for(near.radius);
    count = min(all_rays, int{most_rays});
    gather(team, fit, {0, count, count}, shadow, 0, image, shared);
    for (int step = 0; step < 2; ++step) share = fit.improve(team, shared.samples, count, tolerance, most_tilt);
    const rim result = fit.result();
    if (!(share > 0.9F * radii.score_needed(result.radius)) || !is_sane(result)) return {};

    if (share < 0.75F && is_straight(team, fit, count, tolerance, shared)) return {};

    if (team.leads()) atomic_add(table.statistics->plausible, 1);
    const std::uint64_t key = claim::key(share, guess.tag, slot);
    for (int first = 0; first < all_rays; first += most_rays) {
      count = min(all_rays - first, int{most_rays});
      if (all_rays > most_rays) gather(team, fit, {first, count, all_rays}, shadow, 0, image, shared);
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

  SACCADE_HOST_DEVICE static strict tolerance_for(strict radius) { return 1.5F + 0.02F * radius; }
  /// Enough for one in each row or column that the rim crosses.
  SACCADE_HOST_DEVICE static int rays_for(strict radius) {
    return 16 * (1 + static_cast<int>(0.0625F * pixels_per_radius * radius));
  }

  SACCADE_HOST_DEVICE bool is_sane(const rim& outline) const {
    return outline.radius > 0.7F * radii.least && outline.radius < 1.3F * radii.most &&
           dot(outline.slant, outline.slant) < square(most_slant * outline.radius) &&
           modulus(outline.centre.x) + modulus(outline.centre.y) < 8 * max_side;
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

  struct ray_range {
    int first;
    int count;
    int all;
  };

  /// Takes the nearest edge on each ray whose gradient is about radial: outward or inward by `polarity`, or either if
  /// 0. Rays take turns among the four sides.
  SACCADE_HOST_DEVICE void gather(const auto& team, const rim_fit& fit, ray_range range, int reach, int polarity,
                                  int image, scratch& shared) const {
    const rim outline = fit.result();
    const int per_side = range.all / 4;
    const strict spacing = strict{1.41421356F} / per_side;
    for (const int k : team.share(range.count)) {
      const int index = range.first + k;
      const strict across = spacing * (strict{index >> 2} - 0.5F * strict{per_side - 1});
      const strict sign = 1 - (index & 2);
      const float ahead = (sign * (1 - square(across)) * inverse_root(1 - square(across))).value;
      const float aside = (sign * across).value;
      strict2 direction{(index & 1) == 0 ? ahead : -aside, (index & 1) == 0 ? aside : ahead};
      strict2 place = outline.point_toward(direction);
      shared.aims.store(k, {nearest(place.x), nearest(place.y), direction.x.value, direction.y.value});
    }
    for (const int k : team.share(range.count)) {
      const aim target = shared.aims.load(k);
      const strict2 direction{target.toward_x, target.toward_y};
      const ray line = edges.cast({target.x, target.y}, direction, reach, image);
      const int bit = edges.nearest_edge(line, image, [&](strict2 slope) {
        return polarity == 0 ? is_parallel(slope, direction, 0.7F) : is_along(slope, polarity * direction, 0.7F);
      });
      constexpr edge_reading far_away{-16 * max_side, 0, 1, 0, 1, 1};
      shared.readings.store(k, bit >= 0 ? edges.read(line.pixel(bit), image) : far_away);
      shared.rays[k] = line;
      shared.chosen[k] = bit;
    }
    for (const int k : team.share(range.count)) {
      rim_point edge = shared.readings.load(k).locate();
      shared.samples.store(k, fit.sample(edge.position, edge.normal));
    }
  }
};

/// Gives each claimed pixel's weight to the candidate that has won it, and clears the claim.
template <class Space>
struct settle_claims : pixel_teams<Space> {
  candidate_table candidates;
  image_view<std::uint64_t, Space> claims;
  updater update;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, typename pixel_teams<Space>::scratch& list) const {
    const int image = index / this->per_image();
    for (const int k : team.share(this->list_edges(team, index, list))) {
      const auto [x, y] = list.pixels[k];
      const std::uint64_t key = claims(x, y, image);
      if (key == 0) continue;
      claims(x, y, image) = 0;
      update.add(candidates.of_image(image).entries[claim::slot(key)].support, claim::weight(key));
    }
  }
};

}  // namespace saccade::detail
