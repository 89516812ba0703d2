// The first step and the last two of the circle detector.
#pragma once

#include "saccade/circles/detector/pyramid.hpp"
#include "saccade/circles/detector/refinement.hpp"
#include "saccade/circles/ranking.hpp"
#include "saccade/core/sampled_median.hpp"

namespace saccade::detail {

/// An image's first team measures its noise, which sets the threshold for edges. Its others clear the tables.
template <class Space>
struct begin_search {
  static constexpr int team_size = 1024;
  static constexpr bool vectorised = true;
  static constexpr int stretch = 8 * team_size;
  using scratch = array<int, 512>;
  image_view<const std::uint8_t, Space> source;
  candidate_table candidates;
  vote_pyramid<Space> pyramid;
  std::int16_t* thresholds;
  strict min_slope;

  SACCADE_HOST_DEVICE int per_image() const {
    return 1 + divide_up(max(candidates.capacity, pyramid.cells_per_image), int{stretch});
  }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& counts) const {
    const int image = index / per_image();
    if (index % per_image() == 0) return choose_threshold(team, image, counts);
    const int first = (index % per_image() - 1) * stretch;
    const auto clear = [&](auto* entries, int size) {
      for (const int k : team.share(min(size - first, int{stretch}))) entries[first + k] = 0;
    };
    clear(candidates.of_image(image).best, candidates.capacity);
    clear(pyramid.of_image(image), pyramid.cells_per_image);
  }

  SACCADE_HOST_DEVICE void choose_threshold(const auto& team, int image, scratch& counts) const {
    // The second difference along both axes is blind to shading. On noise its median size is 4 sigmas.
    const auto roughness = [&](int x, int y) {
      if (x < 1 || y < 1 || x > source.width() - 2 || y > source.height() - 2) return -1;
      const auto bend = [&](int row) {
        return source(x - 1, row, image) - 2 * source(x, row, image) + source(x + 1, row, image);
      };
      return abs(bend(y - 1) - 2 * bend(y) + bend(y + 1));
    };
    const strict noise = 0.25F * strict{sampled_median(team, source.extent(), roughness, scratch::size(), 0, counts)};
    constexpr float slope_of_noise = 0.207F;  // Through `rim_gradients`. One pixel in a hundred exceeds three of those.
    const strict slope = max(min_slope, 3 * slope_of_noise * noise);
    if (!team.leads()) return;
    thresholds[image] = static_cast<std::int16_t>(nearest(unit_slope * slope));
    candidates.statistics[image] = {static_cast<double>(slope)};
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
    const int count = this->list_edges(team, index, list);
    for (const int k : team.share(count)) prefetch(claims(list.pixels[k].x, list.pixels[k].y, image));
    for (const int k : team.share(count)) {
      const auto [x, y] = list.pixels[k];
      const std::uint64_t key = claims(x, y, image);
      if (key == 0) continue;
      claims(x, y, image) = 0;
      update.add(candidates.of_image(image).entries[claim::slot(key)].support, claim::weight(key));
    }
  }
};

/// A team takes an image.
template <class Space>
struct list_circles {
  static constexpr int team_size = ranking_team_size;
  static constexpr bool vectorised = true;
  struct scratch {
    circle_ranking ranking;
    int count;
  };
  candidate_table candidates;
  const rim* fitted;
  ranked_circle* accepted;
  radius_limits radii;
  list_view<circle, Space> circles;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int image, scratch& shared) const {
    const candidate_table table = candidates.of_image(image);
    const std::int64_t first = std::int64_t{image} * table.capacity;
    if (team.leads()) {
      shared.count = 0;
      table.statistics->overflowed = table.statistics->proposed > table.capacity;
    }
    team.sync();
    for (const int slot : team.share(table.size())) {
      const rim outline = fitted[first + slot];
      if (!(outline.radius > 0)) continue;
      const strict score = min<strict>(table.entries[slot].support / (unit_support * 2 * pi * outline.radius), 1);
      const strict radius = outline.radius + 0.5F * rim_blur / outline.radius;  // Blur shrinks a circle.
      const strict allowed = clamp(radius, radii.least, radii.most);
      if (score < radii.score_needed(radius) || modulus(radius - allowed) > 0.25F) continue;
      accepted[first + atomic_add(shared.count, 1)] = {score.value, outline.centre.y.value, outline.centre.x.value,
                                                       allowed.value};
    }
    team.sync();
    list_best(team, accepted + first, shared.count, shared.ranking, circles, image);
  }
};

}  // namespace saccade::detail
