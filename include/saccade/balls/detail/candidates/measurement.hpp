// From a seed to a candidate: its shape, its colour, and how much it looks like a ball.
#pragma once

#include "saccade/balls/detail/candidates/oval.hpp"
#include "saccade/balls/detail/candidates/rim.hpp"
#include "saccade/balls/detail/candidates/seeds.hpp"
#include "saccade/balls/shaken_scenery.hpp"

namespace saccade::detail {

/// From 0 at `none` to 1 at `all`.
SACCADE_HOST_DEVICE inline float ramp(float value, float none, float all) {
  return clamp((value - none) / (all - none), 0.0F, 1.0F);
}

/// A team takes a seed. A seed that comes to nothing gives a radius of 0.
template <class Space>
struct measure_seeds {
  static constexpr int team_size = 192;
  using scratch = typename rim_fitter<Space>::edge_store;
  moving_scene<Space> scene;
  list_view<const vec3f, Space> colours;
  radius_range radii;
  const ball_seed* seeds;
  ball_candidate* measured;

  /// A shape in the steady frame.
  struct patch {
    oval outline;
    vec3f colour;
    float peak;  ///< The contrast that counts as all foreground.
  };

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& edges) const {
    const ball_seed seed = seeds[index];
    const auto kind = static_cast<seed_kind>(index / seeds_per_kind);
    ball_candidate found;
    if (seed.half_size.x > 0) {
      const bool is_disc = kind >= seed_kind::own_disc;
      const patch shape = is_disc ? disc_at(team, seed) : blob_at(team, seed, kind == seed_kind::blob_with_shadows);
      if (fits(shape.outline.radii.y, 0.35F, 1.6F)) found = judge(team, shape, kind, edges);
    }
    if (team.leads()) measured[index] = found;
  }

  SACCADE_HOST_DEVICE bool fits(float radius, float least_share, float most_share) const {
    return radius >= least_share * radii.least && radius <= most_share * radii.most;
  }

  SACCADE_HOST_DEVICE float cover_at(vec2f point, float peak, bool with_shadows) const {
    const int contrast = scene.contrast_at(point);
    return min(static_cast<float>(with_shadows ? abs(contrast) : max(contrast, 0)) / peak, 1.0F);
  }

  /// The window follows the moments of the foreground in it, and so takes in the pieces of a broken streak.
  SACCADE_HOST_DEVICE patch blob_at(const auto& team, const ball_seed& seed, bool with_shadows) const {
    oval outline{seed.centre, {1, 0}, seed.half_size};
    const auto powers = sum_over<2>(team, outline, [&](vec2f point, array<float, 2>& sum) {
      const float contrast = 127 * cover_at(point, 127, with_shadows);
      sum = {{sum[0] + contrast, sum[1] + square(contrast)}};
    });
    const float peak = max(0.6F * powers[1] / (powers[0] + 1), 1.0F);
    const auto cover = [&](vec2f point) { return cover_at(point, peak, with_shadows); };
    outline = oval_in(team, outline.grown(1, 0.5F), cover);
    for (int pass = 0; pass < 2 && is_finite(outline.centre); ++pass) {
      oval window = outline.grown(1.15F, 1.5F);
      window.radii.x += outline.radii.x > 2 * outline.radii.y ? 0.3F * outline.radii.x : 0;
      outline = oval_in(team, window, cover);
    }
    if (!is_finite(outline.centre)) return {};
    return {outline, mean_colour(team, outline.grown(0.6F, 0), cover), peak};
  }

  /// The disc moves to the middle of what has its colour.
  SACCADE_HOST_DEVICE patch disc_at(const auto& team, const ball_seed& seed) const {
    oval outline{seed.centre, {1, 0}, seed.half_size};
    const vec3f own = seed.colour == probe_key::own_colour
                          ? mean_colour(team, outline.grown(0.6F, 0), [](vec2f /*point*/) { return 1.0F; })
                          : colours.data()[seed.colour];
    const colour_likeness likeness{own};
    const auto weight = [&](vec2f point) {
      return scene.contrast_at(point) != 0 ? likeness(scene.colour_at(point)) : 0;
    };
    for (int pass = 0; pass < 2; ++pass) {
      const oval window = outline.grown(1.3F, 0);
      const oval moments =
          oval_in(team, window, [&](vec2f point) { return window.depth_of(point) < 1 ? weight(point) : 0; });
      if (!is_finite(moments.centre)) return {};
      const float radius = min((moments.radii.x + moments.radii.y) / 2, 1.15F * seed.half_size.x);
      outline = {moments.centre, {1, 0}, {radius, radius}};
    }
    return {outline, mean_colour(team, outline, weight), 12};
  }

  SACCADE_HOST_DEVICE vec3f mean_colour(const auto& team, const oval& window, const auto& weight_at) const {
    const auto sums = sum_over<4, 8>(team, window, [&](vec2f point, array<float, 4>& sum) {
      const float weight = weight_at(point) + 1e-3F;
      const vec3f levels = weight * scene.colour_at(point);
      sum = {{sum[0] + levels.x, sum[1] + levels.y, sum[2] + levels.z, sum[3] + weight}};
    });
    return vec3f{sums[0], sums[1], sums[2]} / sums[3];
  }

  /// Means within an outline and in a ring around it.
  struct surroundings {
    float cover_within, cover_around, likeness_within, likeness_around, shadow;
  };

  SACCADE_HOST_DEVICE surroundings survey(const auto& team, const patch& shape, bool with_shadows) const {
    const oval gap = shape.outline.grown(1.1F, 1);
    const oval ring = gap.grown(1, max(0.7F * shape.outline.radii.y, 4.0F));
    const colour_likeness likeness{shape.colour};
    const auto sums = sum_over<8>(team, ring, [&](vec2f point, array<float, 8>& sum) {
      const float cover = cover_at(point, shape.peak, with_shadows);
      const float alike = likeness(scene.colour_at(point));
      const int contrast = scene.contrast_at(point);
      const float within = shape.outline.depth_of(point) < 1 ? 1 : 0;
      const float around = gap.depth_of(point) > 1 && ring.depth_of(point) < 1 ? 1 : 0;
      const array<float, 8> terms{{within, around, within * cover, around * cover, contrast != 0 ? within * alike : 0,
                                   around * alike, contrast < 0 ? within : 0, contrast != 0 ? within : 0}};
      SACCADE_UNROLL
      for (int k = 0; k < 8; ++k) sum[k] += terms[k];
    });
    const float within = max(sums[0], 1.0F);
    const float around = max(sums[1], 1.0F);
    return {sums[2] / within, sums[3] / around, sums[4] / within, sums[5] / around, sums[6] / max(sums[7], 1.0F)};
  }

  /// For what may be a shadow: how surely it is one, since it has the hue of a coloured ground, or shows the ground's
  /// texture.
  SACCADE_HOST_DEVICE float shade(const auto& team, const patch& shape) const {
    const auto sums = sum_over<5, 8>(team, shape.outline.grown(0.5F, 0), [&](vec2f point, array<float, 5>& sum) {
      const float now = scene.colour_at(point).y - shape.colour.y;
      const float known = scene.background_at(point).y - scene.background_at(shape.outline.centre).y;
      sum = {{sum[0] + now, sum[1] + known, sum[2] + now * now, sum[3] + now * known, sum[4] + known * known}};
    });
    constexpr float count = 64;
    const float texture = sums[4] - square(sums[1]) / count;
    const float correlation = (sums[3] - sums[0] * sums[1] / count) /
                              std::sqrt((sums[2] - square(sums[0]) / count + count) * (texture + count));
    const vec3f tint = colour_likeness::chroma(shape.colour);
    // A streak lets the texture through too.
    return max(ramp(norm(tint), 0.15F, 0.3F),
               shape.outline.radii.x < 1.2F * shape.outline.radii.y ? ramp(correlation, 0.75F, 0.9F) : 0);
  }

  /// By how little of a wide ring around it has changed.
  SACCADE_HOST_DEVICE float solitude(const auto& team, const oval& outline) const {
    constexpr int samples = 128;
    const oval ring =
        outline.grown(1, max(min(3 * outline.radii.y, outline.radii.y + radii.most), max(2.5F * radii.least, 10.0F)));
    int changed = 0;
    for (const int k : team.share(samples))
      changed += scene.contrast_at(ring.at(direction_at(static_cast<float>(k) / samples))) > 0 ? 1 : 0;
    return ramp(static_cast<float>(team_sum(team, changed)) / samples, 0.07F, 0.01F);
  }

  /// 0 for a ghost, whose outline is in the background, and for scenery that has shifted.
  SACCADE_HOST_DEVICE float presence(const auto& team, const oval& outline) const {
    constexpr int rays = 16;
    const auto gap = [](vec3f a, vec3f b) { return abs(a.x - b.x) + abs(a.y - b.y) + abs(a.z - b.z); };
    array<float, 2> steps{};
    for (const int ray : team.share(rays)) {
      const vec2f way = direction_at(static_cast<float>(ray) / rays);
      const vec2f inner = outline.at(0.5F * way);
      const vec2f outer = outline.grown(1.2F, 1.5F).at(way);
      steps[0] += gap(scene.colour_at(inner), scene.colour_at(outer));
      steps[1] += gap(scene.background_at(inner), scene.background_at(outer));
    }
    steps = team.sum_each(steps);
    const shifted_gaps gaps = compare_shifted(team, [&](vec2f offset, vec2f shift) {
      return gap(scene.colour_at(outline.at(offset)), scene.background_at(outline.at(offset) + shift));
    });
    return ramp(steps[0] / (steps[1] + 1), 0.55F, 0.95F) * ramp(gaps.least / gaps.unshifted, 0.4F, 0.7F);
  }

  SACCADE_HOST_DEVICE ball_candidate judge(const auto& team, const patch& shape, seed_kind kind, scratch& edges) const {
    const oval& outline = shape.outline;
    const surroundings around = survey(team, shape, kind == seed_kind::blob_with_shadows);
    const float standing = max(around.likeness_within - around.likeness_around, 0.0F);
    const float alone =
        kind >= seed_kind::own_disc
            ? 0
            : ramp(around.cover_within, 0.4F, 0.8F) * ramp(around.cover_around, 0.3F, 0.02F) * ramp(shape.peak, 0, 12);
    if (max(alone, standing) < 0.15F) return {};
    const float present = presence(team, outline) *
                          (around.shadow > 0.6F ? 1 - ramp(around.shadow, 0.6F, 0.85F) * shade(team, shape) : 1);
    if (present == 0) return {};

    const auto scale = static_cast<float>(scene.scale);
    const vec2f middle = (scale - 1) / 2 * vec2f{1, 1};
    // A disc that moves by a length L has a variance of L²/12 more along its way.
    const float length =
        std::sqrt(3 * max(outline.radii.x - outline.radii.y, 0.0F) * (outline.radii.x + outline.radii.y));
    ball_candidate found{.centre = scale * scene.view->in_floats()(outline.centre) + middle,
                         .radius = scale * outline.radii.y,
                         .streak = scale * length * outline.axis,
                         .colour = shape.colour,
                         .shadow = around.shadow,
                         .solitude = solitude(team, outline),
                         .place = scale * (outline.centre + scene.view->origin.template as<float>()) + middle};
    if (outline.radii.x < 1.6F * outline.radii.y && found.radius >= 3)
      fit_rim(team, scale * outline.radii.x, found, edges);
    // Only the middle of a faint streak shows.
    const float width = found.radius * clamp(norm(found.streak) / (4 * found.radius), 1.0F, 1.5F);
    const float size =
        ramp(width / (scale * radii.least), 0.5F, 0.8F) * ramp(found.radius / (scale * radii.most), 1.5F, 1.15F);
    const float roundness = ramp(found.rim, 0.4F, 0.8F) * ramp(found.radius, 2, 8);
    found.quality = size * present *
                    max(alone * (0.7F + 0.3F * max(roundness, found.solitude)),
                        ramp(standing, 0.2F, 0.7F) * (0.2F + 0.55F * roundness + 0.1F * found.solitude));
    found.standing = size * present * standing;
    return size > 0 || found.solitude > 0 ? found : ball_candidate{};
  }

  SACCADE_HOST_DEVICE void fit_rim(const auto& team, float long_radius, ball_candidate& found, scratch& edges) const {
    const float radius = (long_radius + found.radius) / 2;
    const found_rim rim = rim_fitter<Space>{scene.frame}(team, found.centre, radius, edges);
    const vec2f moved = rim.centre - found.centre;
    if (!(norm(moved) < 0.5F * radius && rim.radius > 0.7F * radius)) return;
    found.rim = rim.share;
    if (rim.share < plain_rim) return;
    found.centre = rim.centre;
    found.place = found.place + moved;
    found.radius = rim.radius;
    found.streak = {};
  }
};

/// One team. Of the candidates that are one thing it keeps the best, and it lists those from the best down.
template <class Space>
struct list_candidates {
  static constexpr int count = seed_kinds * seeds_per_kind;
  static constexpr int team_size = count;
  struct scratch {
    array<float, count> merits;
    array<vec3f, count> discs;
    array<bool, count> is_kept;
  };
  const ball_candidate* measured;
  list_view<ball_candidate, Space> candidates;

  SACCADE_HOST_DEVICE static bool has_known_colour(int k) {
    return static_cast<seed_kind>(k / seeds_per_kind) == seed_kind::known_disc;
  }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/, scratch& memory) const {
    for (const int k : team.share(count)) {
      const ball_candidate& one = measured[k];
      const float standing = has_known_colour(k) ? 0.3F + 0.5F * one.standing : 0.3F * one.standing;
      const float plainness = 0.1F * one.rim + 0.1F * one.solitude + 0.02F * (1 - one.shadow);
      memory.merits[k] = one.radius > 0 ? max(one.quality, standing) + plainness : 0;
      memory.discs[k] = {one.centre.x, one.centre.y, one.radius + 0.25F * norm(one.streak)};
    }
    team.sync();
    const auto beats = [&](int a, int b) {
      return memory.merits[a] > memory.merits[b] || (memory.merits[a] == memory.merits[b] && a < b);
    };
    for (const int k : team.share(count)) {
      bool is_kept = memory.merits[k] > 0;
      for (int other = 0; other < count && is_kept; ++other) {
        const vec3f apart = memory.discs[other] - memory.discs[k];
        if (!beats(other, k) || square(apart.x) + square(apart.y) > square(memory.discs[other].z)) continue;
        // A blob may be a hand with the ball in it.
        is_kept = has_known_colour(k) && !has_known_colour(other) &&
                  (measured[other].rim < plain_rim || measured[k].radius < 0.8F * measured[other].radius);
      }
      memory.is_kept[k] = is_kept;
    }
    team.sync();
    int kept = 0;
    for (const int k : team.share(count)) {
      if (!memory.is_kept[k]) continue;
      int rank = 0;
      for (int other = 0; other < count; ++other) rank += memory.is_kept[other] && beats(other, k) ? 1 : 0;
      if (rank < candidates.capacity()) candidates.data()[rank] = measured[k];
      ++kept;
    }
    kept = team_sum(team, kept);
    if (team.leads()) candidates.found() = kept;
  }
};

}  // namespace saccade::detail
