// A robust fit of a rim to the edges around it, by reweighted least squares.
#pragma once

#include "saccade/fit/normal_equations.hpp"
#include "saccade/shapes/detail/rims/ray_fan.hpp"
#include "saccade/shapes/rim_limits.hpp"

namespace saccade::detail {

/// How far an edge may be from a rim, in pixels, and the sine by which its normal may stray.
struct rim_tolerance {
  strict distance;
  strict tilt;
};

/// How a sample lies beside a rim.
struct rim_match {
  float normal_x, normal_y, phase_x, phase_y;  ///< The rim's own.
  float distance;
  float tilt;  ///< The sine of the angle from the rim's normal to the edge's.
  using planes = saccade::planes<&rim_match::normal_x, &rim_match::normal_y, &rim_match::phase_x, &rim_match::phase_y,
                                 &rim_match::distance, &rim_match::tilt>;

  SACCADE_HOST_DEVICE static rim_match of(const strict_rim& rim, rim_sample edge) {
    constexpr float far = 1000;
    rim_offset<strict> offset = rim.offset_of(edge.position());
    // A blur of variance σ² pulls an edge toward the inside of a gentle bend by σ² / 2 times the curvature. The divisor
    // levels that off for a tip as sharp as the blur, as measured on rendered ellipses.
    const strict curvature = clamp(offset.curvature.value, 1e-6F, far);
    const strict blur = min(edge.blur, (1.8F + 0.2F * rim.radius).value);  // A small rim's far side seems to add to it.
    const strict pull = 0.5F * blur * curvature / (1 + blur * square(curvature));
    const float sine = cross(offset.normal, edge.normal()).value;
    const auto [normal_x, normal_y] = offset.normal.as<float>();
    return {normal_x,
            normal_y,
            clamp(offset.phase.x.value, -2.0F, 2.0F),
            clamp(offset.phase.y.value, -2.0F, 2.0F),
            (clamp(offset.distance.value, -far, far) + pull).value,
            dot(offset.normal, edge.normal()) < 0 ? -sine : sine};
  }

  SACCADE_HOST_DEVICE strict2 normal() const { return {normal_x, normal_y}; }
  SACCADE_HOST_DEVICE vectorn<strict, rim_terms> basis() const {
    return {rim_offset<strict>{distance, normal(), {phase_x, phase_y}, 0}.basis()};
  }

  /// From 1 on the rim, to 0 at the tolerance. This is `tukey_loss`, in floats that round alike on both backends.
  SACCADE_HOST_DEVICE strict weight(rim_tolerance tolerance) const {
    const auto fade = [](strict error) { return strict{max((1 - square(error)).value, 0.0F)}; };
    return square(fade(distance * (1 / tolerance.distance)) * fade(tilt * (1 / tolerance.tilt)));
  }
};

/// A team's scratch. Each thread keeps to its own share.
using rim_matches = planar_array<rim_match, ray_fan::most_rays>;

/// What the samples said before a step, and how far it went.
struct rim_step {
  strict share;    ///< Their mean weight.
  strict scatter;  ///< Their weighted mean distance from the rim.
  strict length;
};

/// Moves a rim step by step. The matches follow it to first order, and are made anew only once it has gone far.
class rim_fit {
 public:
  SACCADE_HOST_DEVICE rim_fit(const strict_rim& rim, const ray_fan& fan, rim_matches& matches, int count)
      : rim_(rim), fan_(fan), matches_(matches), count_(count) {}

  SACCADE_HOST_DEVICE const strict_rim& rim() const { return rim_; }

  /// Makes the matches those of the rim as it is now.
  SACCADE_HOST_DEVICE void match(const auto& team) {
    constexpr float most_drift =
        0.3F;  // In pixels. The error of first order is about its square over twice the radius.
    if (drift_ < most_drift) return;
    const strict_rim rim = rim_;
    SACCADE_INDEPENDENT_ITERATIONS
    for (const int k : team.share(count_)) matches_.store(k, rim_match::of(rim, fan_.samples.load(k)));
    drift_ = 0;
  }

  SACCADE_HOST_DEVICE rim_step step(const auto& team, rim_tolerance tolerance, const rim_limits& limits) {
    match(team);
    sums own{};
    int weights = 0;
    int distances = 0;
    for (const int k : team.share(count_)) {
      rim_match edge = matches_.load(k);
      const strict weight = one * edge.weight(tolerance);
      own = own + sums::of(edge.basis(), edge.distance, weight);
      weights += static_cast<int>(weight);
      distances += static_cast<int>(weight * std::fabs(edge.distance));
    }
    constexpr int size = sums::size;
    const auto total = team.sum_each(make_array<size + 2>([&](int k) {
      if (k < size) return own.sums[k];
      return k == size ? weights : distances;
    }));
    const auto change = solve({make_array<size>([&](int k) { return strict{total[k]}; })}, limits);
    for (const int k : team.share(count_)) {
      rim_match edge = matches_.load(k);
      edge.distance = (edge.distance - dot(edge.basis(), change)).value;
      matches_.store(k, edge);
    }
    rim_ = rim_.moved(change);
    const strict length = root(dot(change, change));
    drift_ = drift_ + length;
    return {strict{total[size]} / (one * count_), strict{total[size + 1]} / (total[size] + 1), length};
  }

 private:
  using sums = normal_equations<int, rim_terms>;
  static constexpr int one = 1 << 16;  ///< Sums are in fixed point, so that their order does not matter.

  /// A part of a rim cannot tell a slant from a shift, so a prior holds a circle's slant near 0. A far weaker one on
  /// the steps keeps the system solvable with no points at all. Both are in units of one point's weight.
  SACCADE_HOST_DEVICE vectorn<strict, rim_terms> solve(normal_equations<strict, rim_terms> equations,
                                                       const rim_limits& limits) const {
    constexpr float damping = 0.0005F;
    const strict slant_prior = limits.are_circles ? 0.02F * strict{count_} : 0.0002F;
    SACCADE_UNROLL
    for (int k = 0; k < rim_terms; ++k) equations.add_prior(k, 0, damping * one);
    equations.add_prior(3, -rim_.slant.x, slant_prior * one);
    equations.add_prior(4, -rim_.slant.y, slant_prior * one);
    return equations.solution<strict>();
  }

  strict_rim rim_;
  const ray_fan& fan_;
  rim_matches& matches_;
  int count_;
  strict drift_ = max_side;
};

}  // namespace saccade::detail
