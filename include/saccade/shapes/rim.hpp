// The form in which ellipses are fitted. It has no angle, so it holds for circles too, and needs no sines.
#pragma once

#include "saccade/core/strict.hpp"
#include "saccade/core/vector.hpp"
#include "saccade/shapes/ellipse.hpp"

namespace saccade {

/// The unknowns of a rim: its radius, its centre's x and y, and its slant's x and y.
inline constexpr int rim_terms = 5;

/// Where a point lies beside a rim. It is exact on the rim, and good to first order in the distance.
template <class Real>
struct rim_offset {
  Real distance;         ///< Positive outside.
  vector2<Real> normal;  ///< Outward.
  vector2<Real> phase;
  Real curvature;

  /// How far the rim moves outward there, for a change of 1 in each of its unknowns.
  SACCADE_HOST_DEVICE array<Real, rim_terms> basis() const {
    return {{dot(normal, phase), normal.x, normal.y, normal.x * phase.x - normal.y * phase.y,
             normal.x * phase.y + normal.y * phase.x}};
  }
};

/// An ellipse as the image of the unit circle, whose points are called phases, under a symmetric matrix. Its semi-axes
/// are `radius` ± the length of `slant`, which points at twice the longer one's angle.
template <class Real>
struct basic_rim {
  vector2<Real> centre;
  Real radius;
  vector2<Real> slant;

  SACCADE_HOST_DEVICE static basic_rim of(const ellipse& shape) {
    const vec2 twice{std::cos(2 * shape.angle), std::sin(2 * shape.angle)};
    return {shape.centre.as<Real>(), static_cast<Real>((shape.a + shape.b) / 2),
            ((shape.a - shape.b) / 2 * twice).as<Real>()};
  }

  SACCADE_HOST_DEVICE ellipse as_ellipse() const {
    const vec2 twice = slant.template as<double>();
    const auto mean = static_cast<double>(radius);
    return {centre.template as<double>(), mean + norm(twice), mean - norm(twice), std::atan2(twice.y, twice.x) / 2};
  }

  SACCADE_HOST_DEVICE vector2<Real> stretched(vector2<Real> v) const {
    return {(radius + slant.x) * v.x + slant.y * v.y, slant.y * v.x + (radius - slant.x) * v.y};
  }
  /// The inverse of that.
  SACCADE_HOST_DEVICE vector2<Real> shrunk(vector2<Real> v) const {
    const Real scale = 1 / axis_product();
    return basic_rim{{}, scale * radius, -scale * slant}.stretched(v);
  }

  SACCADE_HOST_DEVICE Real axis_product() const { return square(radius) - dot(slant, slant); }
  SACCADE_HOST_DEVICE vector2<Real> point_at(vector2<Real> phase) const { return centre + stretched(phase); }
  SACCADE_HOST_DEVICE vector2<Real> normal_at(vector2<Real> phase) const { return detail::unit(shrunk(phase)); }

  /// To a part in a thousand, however flat it is.
  SACCADE_HOST_DEVICE Real perimeter() const {
    const Real h = dot(slant, slant) / square(radius);
    return static_cast<Real>(2 * pi) * radius * (1 + h * (0.25F + h * (0.015625F + h * 0.0065F)));
  }

  /// Free of branches, so that a loop over points vectorises.
  SACCADE_HOST_DEVICE rim_offset<Real> offset_of(vector2<Real> point) const {
    const vector2<Real> phase = shrunk(point - centre);
    const vector2<Real> uphill = shrunk(phase);
    const Real depth = detail::normal_scale(dot(uphill, uphill) + 1e-24F);
    return {0.5F * (dot(phase, phase) - 1) * depth, depth * uphill, phase,
            depth * square(depth * (1 / axis_product()))};
  }

  /// The rim after a step in its unknowns.
  SACCADE_HOST_DEVICE basic_rim moved(const vectorn<Real, rim_terms>& step) const {
    return {centre + vector2<Real>{step[1], step[2]}, radius + step[0], slant + vector2<Real>{step[3], step[4]}};
  }
};

/// The rims of the detectors, which are the same on both backends.
using strict_rim = basic_rim<strict>;

}  // namespace saccade
