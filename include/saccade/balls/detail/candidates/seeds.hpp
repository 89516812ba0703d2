// The places of a frame that are worth a closer look.
#pragma once

#include "saccade/balls/detail/candidates/disc_probes.hpp"
#include "saccade/primitives/best_k.hpp"
#include "saccade/regions/components.hpp"

namespace saccade::detail {

/// Each kind has the same number of seeds.
enum class seed_kind : std::uint8_t { solid_blob, blob_with_shadows, own_disc, known_disc };
inline constexpr int seed_kinds = 4;
inline constexpr int seeds_per_kind = 32;

struct ball_seed {
  vec2f centre{};
  vec2f half_size{};  ///< 0 if there is no seed.
  int colour = probe_key::own_colour;
};

/// In the steady frame's pixels.
struct radius_range {
  float least;
  float most;
};

/// A team takes a kind.
template <class Space>
struct choose_seeds {
  static constexpr int team_size = 512;
  using scratch = best_keys<seeds_per_kind>;
  moving_scene<Space> scene;
  list_view<const region, Space> regions;
  image_view<const std::uint64_t, Space> probes;
  probe_plan plan;
  radius_range radii;
  ball_seed* seeds;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int kind, scratch& best) const {
    const bool are_blobs = kind < 2;
    const int layer = kind % 2;
    const auto key_at = [&](int k) {
      const float promise = are_blobs ? promise_of(regions.data(layer)[k]) : peak_at(k, layer);
      return promise > 0 ? sort_key::of_score(promise, k) : sort_key::none;
    };
    const int count = are_blobs ? regions.size(layer) : static_cast<int>(probes.extent().area());
    const int chosen = best.choose(team, count, key_at, seeds_per_kind);
    for (const int slot : team.share(seeds_per_kind)) {
      ball_seed seed;
      if (slot < chosen) {
        const int k = sort_key::index(best[slot]);
        seed = are_blobs ? seed_of(regions.data(layer)[k]) : seed_of(probe_at(k, layer));
      }
      seeds[kind * seeds_per_kind + slot] = seed;
    }
  }

  /// A region promises more the thicker it is, up to a small ball, and the more its middle stands out.
  SACCADE_HOST_DEVICE float promise_of(const region& blob) const {
    const rectangle box = blob.box();
    const auto area = static_cast<float>(blob.area);
    const float thickness = area / norm(pixel_index{box.width, box.height}.as<float>());
    if (thickness > 3.2F * radii.most) return 0;
    const auto contrast = static_cast<float>(abs(scene.contrast_at(blob.centroid().as<float>())));
    return min(thickness / radii.least, 1.2F) * min(area / square(radii.least), 8.0F) * (min(contrast, 40.0F) + 2);
  }

  SACCADE_HOST_DEVICE probe_key probe_at(int cell, int layer) const {
    return probe_key::of(probes(cell % probes.width(), cell / probes.width(), layer));
  }

  /// The score of a cell's probe, unless a better one nearby has found the same disc.
  SACCADE_HOST_DEVICE float peak_at(int cell, int layer) const {
    const pixel_index place{cell % probes.width(), cell / probes.width()};
    const std::uint64_t key = probes(place.x, place.y, layer);
    if (key == 0) return 0;
    const probe_key own = probe_key::of(key);
    for (int k = 0; k < 9; ++k) {
      const pixel_index beside = place + pixel_index{k % 3 - 1, k / 3 - 1};
      if (!probes.extent().contains(beside.x, beside.y) || probes(beside.x, beside.y, layer) <= key) continue;
      const probe_key other = probe_key::of(probes(beside.x, beside.y, layer));
      if (norm((other.at - own.at).as<float>()) < plan.radius(other.size)) return 0;
    }
    return own.score;
  }

  SACCADE_HOST_DEVICE static ball_seed seed_of(const region& blob) {
    const rectangle box = blob.box();
    return {box.centre().as<float>(), 0.5F * pixel_index{box.width, box.height}.as<float>()};
  }
  SACCADE_HOST_DEVICE ball_seed seed_of(const probe_key& probe) const {
    return {probe.at.as<float>(), plan.radius(probe.size) * vec2f{1, 1}, probe.colour};
  }
};

}  // namespace saccade::detail
