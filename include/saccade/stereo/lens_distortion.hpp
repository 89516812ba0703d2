// How a lens bends points on the plane z = 1, in OpenCV's models.
#pragma once

#include "saccade/core/vector.hpp"

namespace saccade {

enum class lens_model : std::uint8_t {
  /// The radius r grows by (1 + k1 r² + k2 r⁴ + k3 r⁶) / (1 + k4 r² + k5 r⁴ + k6 r⁶). Without k4 to k6 this is ROS's
  /// "plumb_bob" and Kalibr's "radtan".
  rational,
  /// A ray at the angle θ lands at the radius θ (1 + k1 θ² + k2 θ⁴ + k3 θ⁶ + k4 θ⁸): Kalibr's "equidistant". θ must be
  /// less than a right angle.
  fisheye,
};

/// Radial (k) and tangential (p) distortion, with the coefficients in OpenCV's order.
struct lens_distortion {
  double k1 = 0;
  double k2 = 0;
  double p1 = 0;
  double p2 = 0;
  double k3 = 0;
  double k4 = 0;
  double k5 = 0;
  double k6 = 0;
  lens_model model = lens_model::rational;

  SACCADE_HOST_DEVICE static constexpr lens_distortion fisheye(double k1, double k2, double k3, double k4) {
    return {.k1 = k1, .k2 = k2, .k3 = k3, .k4 = k4, .model = lens_model::fisheye};
  }

  /// In the point's precision.
  template <class Real = double>
  SACCADE_HOST_DEVICE vector2<Real> operator()(vector2<Real> p) const {
    const Real r2 = dot(p, p);
    const vector2<Real> tilt = vec2{p2, p1}.as<Real>();
    return (radial(r2).gain + 2 * dot(tilt, p)) * p + r2 * tilt;
  }

  /// The derivative of the distorted point, which is symmetric.
  struct stretch {
    double xx, xy, yy;

    /// The small step that moves the distorted point by `change`. NaN where the model folds back on itself.
    SACCADE_HOST_DEVICE vec2 step_for(vec2 change) const {
      const double area = xx * yy - xy * xy;
      if (!(area > 0 && xx > 0)) return {missing, missing};
      return (1 / area) * vec2{yy * change.x - xy * change.y, xx * change.y - xy * change.x};
    }
  };

  SACCADE_HOST_DEVICE stretch derivative(vec2 p) const {
    const auto [gain, slope] = radial(dot(p, p));
    return {gain + slope * p.x * p.x + 2 * p1 * p.y + 6 * p2 * p.x, slope * p.x * p.y + 2 * p1 * p.x + 2 * p2 * p.y,
            gain + slope * p.y * p.y + 6 * p1 * p.y + 2 * p2 * p.x};
  }

  /// The point that distorts to `distorted`, by Newton's method. NaN if the lens images no point there.
  SACCADE_HOST_DEVICE vec2 undo(vec2 distorted) const {
    vec2 point = distorted;
    vec2 last_valid{};
    for (int iteration = 0; iteration < 50; ++iteration) {
      const vec2 error = distorted - (*this)(point);
      const vec2 step = derivative(point).step_for(error);
      if (!(dot(step, step) >= 0) || folds_within(dot(point, point))) {
        point = 0.5 * (point + last_valid);
        continue;
      }
      if (dot(error, error) < 1e-16) return point + step;
      last_valid = point;
      point = point + step;
    }
    return {missing, missing};
  }

  /// Whether the image's radius stops growing on the way out to the radius √r2. Beyond such a fold the model means
  /// nothing.
  SACCADE_HOST_DEVICE bool folds_within(double r2) const {
    for (int step = 1; step < 8; ++step) {
      const auto [gain, slope] = radial(r2 * step / 8);
      if (gain + r2 * step / 8 * slope <= 0) return true;
    }
    return false;
  }

 private:
  /// The factor on the radius r, and its derivative by r over r.
  template <class Real>
  struct radial_terms {
    Real gain, slope;
  };

  template <class Real>
  SACCADE_HOST_DEVICE radial_terms<Real> radial(Real r2) const {
    const auto [a1, a2, a3] = vec3{k1, k2, k3}.as<Real>();
    const auto [b1, b2, b3] = vec3{k4, k5, k6}.as<Real>();
    if (model == lens_model::fisheye) {
      if (r2 < 1e-12F) return {1, 0};
      const Real r = std::sqrt(r2);
      const Real angle = std::atan(r);
      const Real t2 = angle * angle;
      const Real gain = angle * (1 + t2 * (a1 + t2 * (a2 + t2 * (a3 + t2 * b1)))) / r;
      const Real growth = (1 + t2 * (3 * a1 + t2 * (5 * a2 + t2 * (7 * a3 + t2 * 9 * b1)))) / (1 + r2);
      return {gain, (growth - gain) / r2};
    }
    const Real above = 1 + r2 * (a1 + r2 * (a2 + r2 * a3));
    const Real above_slope = 2 * (a1 + r2 * (2 * a2 + r2 * 3 * a3));
    if (b1 == 0 && b2 == 0 && b3 == 0) return {above, above_slope};
    const Real scale = 1 / (1 + r2 * (b1 + r2 * (b2 + r2 * b3)));
    return {above * scale, (above_slope - above * scale * 2 * (b1 + r2 * (2 * b2 + r2 * 3 * b3))) * scale};
  }
};

}  // namespace saccade
