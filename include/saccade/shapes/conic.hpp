// An ellipse through points and tangents in one linear step, which needs no first guess.
#pragma once

#include "saccade/fit/normal_equations.hpp"
#include "saccade/shapes/rim.hpp"

namespace saccade {

/// Gathers equations for the conic x² + y² = p (x² − y²) + 2 q x y + d x + e y + f, where x and y count from an origin
/// and in a unit that should be about the ellipse's size. The result does not depend on how the image is turned.
template <class Real>
struct conic_fit {
  using equations = normal_equations<Real, 5>;

  vector2<Real> origin;
  Real unit;
  equations sums{};

  /// The equation that the conic passes through a point.
  SACCADE_HOST_DEVICE equations through(vector2<Real> point, Real weight = 1) const {
    const auto [x, y] = (1 / unit) * (point - origin);
    return equations::of(array<Real, 5>{{1, x, y, x * x - y * y, 2 * x * y}}, x * x + y * y, weight);
  }

  /// The equation that its normal there is this one, or the opposite. An error of an angle counts as that of a point
  /// which lies `lever` pixels along the tangent.
  SACCADE_HOST_DEVICE equations across(vector2<Real> point, vector2<Real> normal, Real lever) const {
    const auto [x, y] = (1 / unit) * (point - origin);
    const auto [u, v] = lever * (1 / unit) * perpendicular(normal);
    return equations::of(array<Real, 5>{{0, u, v, 2 * (x * u - y * v), 2 * (x * v + y * u)}}, 2 * (x * u + y * v));
  }

  SACCADE_HOST_DEVICE void add(vector2<Real> point) { sums = sums + through(point); }
  SACCADE_HOST_DEVICE void add(vector2<Real> point, vector2<Real> normal, Real lever) {
    sums = sums + through(point) + across(point, normal, lever);
  }

  /// Holds the ellipse near a circle. With a `weight` of 1, a slant of a pixel counts as one point's error of a pixel.
  SACCADE_HOST_DEVICE void prefer_circles(Real weight) {
    sums.add_prior(3, 0, weight);
    sums.add_prior(4, 0, weight);
  }

  /// Its radius is not above 0 if the conic is no ellipse.
  SACCADE_HOST_DEVICE basic_rim<Real> solution() const {
    const auto terms = sums.template solution<Real>();
    const vector2<Real> flatness{terms[3], terms[4]};
    const vector2<Real> linear = 0.5F * vector2<Real>{terms[1], terms[2]};
    // The quadratic part is Q, with this determinant. The centre is Q⁻¹ linear, and the rim's matrix √(level Q⁻¹).
    const Real determinant = 1 - dot(flatness, flatness);
    const vector2<Real> centre = (1 / determinant) * basic_rim<Real>{{}, 1, flatness}.stretched(linear);
    const Real level = terms[0] + dot(linear, centre);
    if (!(determinant > 1e-6F && level > 1e-12F && level < 1e12F)) return {origin, 0, {0, 0}};
    const Real sum = 1 + determinant * detail::normal_scale(determinant);
    const Real scale = unit * detail::normal_scale(2 * sum * determinant / level);
    return {origin + unit * centre, scale * sum, scale * flatness};
  }
};

}  // namespace saccade
