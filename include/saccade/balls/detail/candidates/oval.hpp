// The ellipse that has a patch's moments, and sums over the points around it.
#pragma once

#include "saccade/core/team.hpp"

namespace saccade::detail {

struct oval {
  vec2f centre;
  vec2f axis;   ///< The direction of the first semi-axis.
  vec2f radii;  ///< Along the axis, and across it.

  SACCADE_HOST_DEVICE oval grown(float factor, float margin) const {
    return {centre, axis, factor * radii + vec2f{margin, margin}};
  }
  /// The point at these shares of the two semi-axes.
  SACCADE_HOST_DEVICE vec2f at(vec2f shares) const {
    return centre + shares.x * radii.x * axis + shares.y * radii.y * perpendicular(axis);
  }
  /// The square of the share of the way to the outline at which a point lies.
  SACCADE_HOST_DEVICE float depth_of(vec2f point) const {
    return square(dot(point - centre, axis) / radii.x) + square(cross(axis, point - centre) / radii.y);
  }
};

/// By a team: the sums of what add(point, sums) adds, over a grid on the box around an oval.
template <int Count, int Side = 24>
SACCADE_HOST_DEVICE array<float, Count> sum_over(const auto& team, const oval& window, const auto& add) {
  array<float, Count> sums{};
  for (const int k : team.share(Side * Side))
    add(window.at((1.0F / Side) * pixel_index{2 * (k % Side) + 1 - Side, 2 * (k / Side) + 1 - Side}.as<float>()), sums);
  return team.sum_each(sums);
}

/// By a team: the oval with the moments of weight_at(point) in the box around the window. It is not finite if there is
/// no weight.
SACCADE_HOST_DEVICE oval oval_in(const auto& team, const oval& window, const auto& weight_at) {
  const auto sums = sum_over<6>(team, window, [&](vec2f point, array<float, 6>& sum) {
    const float weight = weight_at(point);
    const vec2f away = point - window.centre;
    const array<float, 6> terms{{1, away.x, away.y, away.x * away.x, away.x * away.y, away.y * away.y}};
    SACCADE_UNROLL
    for (int k = 0; k < 6; ++k) sum[k] += weight * terms[k];
  });
  const vec2f mean = vec2f{sums[1], sums[2]} / sums[0];
  const float xx = sums[3] / sums[0] - mean.x * mean.x;
  const float xy = sums[4] / sums[0] - mean.x * mean.y;
  const float yy = sums[5] / sums[0] - mean.y * mean.y;
  const float middle = (xx + yy) / 2;
  const float excess = norm(vec2f{(xx - yy) / 2, xy});
  const float angle = std::atan2(2 * xy, xx - yy) / 2;
  // An even ellipse has a deviation of half its semi-axis.
  return {window.centre + mean,
          {std::cos(angle), std::sin(angle)},
          {2 * std::sqrt(max(middle + excess, 0.1F)), 2 * std::sqrt(max(middle - excess, 0.1F))}};
}

}  // namespace saccade::detail
