// A ball's rim in the camera's own frame, from the edges along rays.
#pragma once

#include "saccade/balls/detail/candidates/disc_probes.hpp"
#include "saccade/fit/losses.hpp"
#include "saccade/fit/normal_equations.hpp"

namespace saccade::detail {

struct found_rim {
  vec2f centre;
  float radius;
  float share;  ///< Of the rays whose edge lies on it.
};

/// Fits the rim's distance from the centre, as five terms of a Fourier series: the radius, a shift, and the slight
/// ellipse that a wide lens or a blur makes of a ball.
template <class Space>
struct rim_fitter {
  static constexpr int rays = 32;
  static constexpr int outward = 5;  ///< The steps along a ray to either side of its middle.
  static constexpr int steps = 2 * outward + 1;
  using terms = vectorn<float, 5>;
  using ray_edges = array<float, rays>;
  using edge_store = array<ray_edges, 2>;
  image_view<const colour<std::uint8_t>, Space> frame;

  /// By a team, which shares `edges`. A second search looks only near the first one's rim. In clutter that always finds
  /// something, so an edge counts in full only if it was also the strongest of the first.
  SACCADE_HOST_DEVICE found_rim operator()(const auto& team, vec2f centre, float radius, edge_store& edges) const {
    terms rim{{{radius, 0, 0, 0, 0}}};
    const float tolerance = 0.5F + 0.1F * radius;
    for (int search = 0; search < 2; ++search) {
      const float reach = search == 0 ? 1 + 0.35F * radius : max(1.6F * tolerance, 2.0F);
      for (const int ray : team.share(rays))
        edges[search][ray] = edge_along(centre, basis(ray), dot(basis(ray), rim), reach);
      for (const float scale : array<float, 3>{{2 * reach, reach, 0}})
        rim = refit(team, rim, edges[search], tukey_loss{max(scale, tolerance)});
    }
    float share = 0;
    for (const int ray : team.share(rays)) {
      const auto fit_of = [&](float edge) {
        return tukey_loss{0.8F * tolerance}.fade(std::fmin(abs(edge - dot(basis(ray), rim)), 1e9F));
      };
      share += (0.6F * fit_of(edges[0][ray]) + 0.4F * fit_of(edges[1][ray])) / rays;
    }
    const float slant = norm(vec2f{rim[3], rim[4]}) / rim[0];
    return {centre + vec2f{rim[1], rim[2]}, rim[0] - 0.5F * rim[0] * slant,
            team_sum(team, share) * clamp(2 - 8 * slant, 0.0F, 1.0F)};
  }

  SACCADE_HOST_DEVICE static terms basis(int ray) {
    const vec2f way = direction_at(static_cast<float>(ray) / rays);
    return {{{1, way.x, way.y, square(way.x) - square(way.y), 2 * way.x * way.y}}};
  }

  /// One step of reweighted least squares. Weak priors hold what the rays leave open.
  SACCADE_HOST_DEVICE static terms refit(const auto& team, const terms& rim, const ray_edges& edges, tukey_loss loss) {
    normal_equations<float, 5> sums{};
    for (const int ray : team.share(rays)) {
      const float miss = edges[ray] - dot(basis(ray), rim);
      if (abs(miss) < loss.scale) sums = sums + sums.of(basis(ray), miss, loss.weight(miss));
    }
    sums.sums = team.sum_each(sums.sums);
    for (int term = 0; term < 5; ++term) sums.add_prior(term, term < 3 ? 0 : -rim[term], term < 3 ? 0.05F : 2);
    return rim + sums.template solution<float>();
  }

  /// How far from the centre the colour changes most, within `reach` of `middle`. NaN if it does so at neither end.
  SACCADE_HOST_DEVICE float edge_along(vec2f centre, const terms& ray, float middle, float reach) const {
    constexpr float least_change = 5;  // In levels, over two steps.
    const float step = reach / (outward - 1);
    const auto colours = make_array<steps>([&](int k) {
      return colour_at(centre + (middle + step * static_cast<float>(k - outward)) * vec2f{ray[1], ray[2]});
    });
    const auto changes = make_array<steps - 2>([&](int k) { return norm(colours[k + 2] - colours[k]); });
    float best = least_change;
    auto edge = static_cast<float>(missing);
    SACCADE_UNROLL
    for (int k = 1; k < steps - 3; ++k) {
      const float bend = 2 * changes[k] - changes[k - 1] - changes[k + 1];
      if (changes[k] <= best || changes[k] < max(changes[k - 1], changes[k + 1]) || bend <= 0) continue;
      best = changes[k];
      edge = middle + step * (static_cast<float>(k + 1 - outward) + (changes[k + 1] - changes[k - 1]) / (2 * bend));
    }
    return edge;
  }

  SACCADE_HOST_DEVICE vec3f colour_at(vec2f point) const {
    const vec2f inside{clamp(point.x, 0.0F, static_cast<float>(frame.width() - 1)),
                       clamp(point.y, 0.0F, static_cast<float>(frame.height() - 1))};
    const pixel_index first = inside.as<int>();
    const vec2f share = inside - first.as<float>();
    const auto row = [&](int y) {
      const vec3f left = levels_of(frame(first.x, y));
      return left + share.x * (levels_of(frame(min(first.x + 1, frame.width() - 1), y)) - left);
    };
    const vec3f top = row(first.y);
    return top + share.y * (row(min(first.y + 1, frame.height() - 1)) - top);
  }
};

}  // namespace saccade::detail
