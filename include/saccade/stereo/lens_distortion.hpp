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

  SACCADE_HOST_DEVICE vec2 operator()(vec2 p) const {
    const double r2 = dot(p, p);
    return radial(r2).gain * p +
           vec2{2 * p1 * p.x * p.y + p2 * (r2 + 2 * p.x * p.x), p1 * (r2 + 2 * p.y * p.y) + 2 * p2 * p.x * p.y};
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
  struct radial_terms {
    double gain, slope;
  };

  SACCADE_HOST_DEVICE radial_terms radial(double r2) const {
    if (model == lens_model::fisheye) {
      if (r2 < 1e-12) return {1, 0};
      const double r = std::sqrt(r2);
      const double angle = std::atan(r);
      const double a2 = angle * angle;
      const double gain = angle * (1 + a2 * (k1 + a2 * (k2 + a2 * (k3 + a2 * k4)))) / r;
      const double growth = (1 + a2 * (3 * k1 + a2 * (5 * k2 + a2 * (7 * k3 + a2 * 9 * k4)))) / (1 + r2);
      return {gain, (growth - gain) / r2};
    }
    const double above = 1 + r2 * (k1 + r2 * (k2 + r2 * k3));
    const double above_slope = 2 * (k1 + r2 * (2 * k2 + r2 * 3 * k3));
    if (k4 == 0 && k5 == 0 && k6 == 0) return {above, above_slope};
    const double scale = 1 / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)));
    return {above * scale, (above_slope - above * scale * 2 * (k4 + r2 * (2 * k5 + r2 * 3 * k6))) * scale};
  }
};

}  // namespace saccade
