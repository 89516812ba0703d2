// Motion under a constant acceleration.
#pragma once

#include "saccade/core/vector.hpp"

namespace saccade {

namespace detail {

struct rough_plane {
  vec3f normal;
  float offset;

  SACCADE_HOST_DEVICE float height_of(vec3f point) const { return dot(normal, point) - offset; }
};

}  // namespace detail

/// A `plane`, or the same in floats.
template <class Real>
using basic_plane = std::conditional_t<std::is_same_v<Real, double>, plane, detail::rough_plane>;

/// A plane for points that count from `origin`.
template <class Real>
SACCADE_HOST_DEVICE basic_plane<Real> plane_about(const plane& level, vec3 origin) {
  return {level.normal.as<Real>(), static_cast<Real>(-level.height_of(origin))};
}

/// As it is at `time`.
template <class Real>
struct basic_parabola {
  Real time = 0;
  vector3<Real> position{};
  vector3<Real> velocity{};
  vector3<Real> acceleration{};

  SACCADE_HOST_DEVICE constexpr basic_parabola at(Real when) const {
    const Real step = when - time;
    return {when, position + step * (velocity + step / 2 * acceleration), velocity + step * acceleration, acceleration};
  }

  /// The first time from `time` on at which it is in the plane, or NaN.
  SACCADE_HOST_DEVICE Real crossing_time(const basic_plane<Real>& target) const {
    constexpr auto never = static_cast<Real>(missing);
    const Real height = target.height_of(position);
    const Real climb = dot(target.normal, velocity);
    const Real bend = dot(target.normal, acceleration) / 2;
    if (height == 0) return time;
    // This form of the roots keeps its digits as the bend goes to 0.
    const Real q = -(climb + std::copysign(std::sqrt(square(climb) - 4 * bend * height), climb)) / 2;
    const auto if_ahead = [](Real root) { return root >= 0 && std::isfinite(root) ? root : never; };
    // A GPU takes long to divide by 0.
    return time + std::fmin(if_ahead(height / q), bend != 0 ? if_ahead(q / bend) : never);
  }
};

using parabola = basic_parabola<double>;

namespace detail {

/// One that counts its time and its positions from somewhere near, so that floats hold them.
using local_parabola = basic_parabola<float>;

}  // namespace detail
}  // namespace saccade
