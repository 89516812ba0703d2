// The usual models for a `kalman` filter, in `D` dimensions. Lengths and times are in any units. An estimate's
// mean[0] is the position, mean[1] the velocity and mean[2] the acceleration, as far as the model has them.
#pragma once

#include "saccade/tracking/bounding_box.hpp"
#include "saccade/tracking/kalman.hpp"

namespace saccade {

/// The motion of a value and its first derivatives, of which the last takes a random walk. That has this `variance`
/// after a unit of time.
template <class Value, int Size, class Real = real_of<Value>>
SACCADE_HOST_DEVICE linearised<array<Value, Size>, Real, Size> polynomial_motion(const array<Value, Size>& mean,
                                                                                 Real interval, Real variance) {
  array<Real, Size> terms{{1}};  // Of Taylor's series.
  SACCADE_UNROLL
  for (int k = 1; k < Size; ++k) terms[k] = terms[k - 1] * interval / static_cast<Real>(k);
  using table = matrix<Real, Size>;
  const auto jacobian = table::from([&](int row, int column) { return column >= row ? terms[column - row] : 0; });
  const auto noise = table::from([&](int row, int column) {
    return variance * std::fabs(interval) * terms[Size - 1 - row] * terms[Size - 1 - column] *
           (1 / static_cast<Real>(2 * Size - 1 - row - column));
  });
  return {mixed(jacobian, mean), jacobian, noise};
}

namespace detail {

/// Sees the first of a state's values.
template <class Value, int Size, class Real = real_of<Value>>
SACCADE_HOST_DEVICE linearised<Value, Real, 1, Size> first_value(const array<Value, Size>& mean, Real deviation) {
  linearised<Value, Real, 1, Size> view{mean[0], {}, {}};
  view.jacobian[0][0] = 1;
  view.noise[0][0] = square(deviation);
  return view;
}

/// At rest, with these deviations.
template <int Size, class Value, class Real = real_of<Value>>
SACCADE_HOST_DEVICE state_estimate<Value, Size> first_sight(const Value& seen, const array<Real, Size>& deviations) {
  return {{{seen}},
          matrix<Real, Size>::from([&](int row, int column) { return row == column ? square(deviations[row]) : 0; })};
}

inline void require_deviation(const char* name, double value) { require_between(name, value, 1e-15, 1e15); }

}  // namespace detail

/// A random walk, as of a particle that diffuses.
template <int D, class Real = float>
struct brownian {
  using measurement = vector_of<Real, D>;
  using estimate = state_estimate<measurement, 1>;

  Real step = 1;           ///< The deviation along an axis after a unit of time: √(2 × the diffusion constant).
  Real noise = step / 10;  ///< The deviation of a measurement along an axis.

  void validate() const {
    detail::require_deviation("step", step);
    detail::require_deviation("noise", noise);
  }
  SACCADE_HOST_DEVICE estimate start(const measurement& seen) const { return detail::first_sight<1>(seen, {{noise}}); }
  SACCADE_HOST_DEVICE auto move(const array<measurement, 1>& mean, Real interval) const {
    return polynomial_motion(mean, interval, square(step));
  }
  SACCADE_HOST_DEVICE auto measure(const array<measurement, 1>& mean) const { return detail::first_value(mean, noise); }
};

/// Straight on, with a velocity that takes a random walk.
template <int D, class Real = float>
struct nearly_constant_velocity {
  using measurement = vector_of<Real, D>;
  using estimate = state_estimate<measurement, 2>;

  Real speed = 3;           ///< The deviation of a new object's velocity along an axis.
  Real turn = speed / 6;    ///< That of the velocity's change in a unit of time.
  Real noise = Real{0.3F};  ///< That of a measurement.

  void validate() const {
    detail::require_deviation("speed", speed);
    require_between("turn", turn, 0, Real{1e15F});
    detail::require_deviation("noise", noise);
  }
  SACCADE_HOST_DEVICE estimate start(const measurement& seen) const {
    return detail::first_sight<2>(seen, {{noise, speed}});
  }
  SACCADE_HOST_DEVICE auto move(const array<measurement, 2>& mean, Real interval) const {
    return polynomial_motion(mean, interval, square(turn));
  }
  SACCADE_HOST_DEVICE auto measure(const array<measurement, 2>& mean) const { return detail::first_value(mean, noise); }
};

/// On a parabola, with an acceleration that takes a random walk.
template <int D, class Real = float>
struct nearly_constant_acceleration {
  using measurement = vector_of<Real, D>;
  using estimate = state_estimate<measurement, 3>;

  Real speed = 3;                 ///< The deviation of a new object's velocity along an axis,
  Real acceleration = speed / 3;  ///< and that of its acceleration.
  Real jerk = acceleration / 5;   ///< That of the acceleration's change in a unit of time.
  Real noise = Real{0.3F};        ///< That of a measurement.

  void validate() const {
    detail::require_deviation("speed", speed);
    detail::require_deviation("acceleration", acceleration);
    require_between("jerk", jerk, 0, Real{1e15F});
    detail::require_deviation("noise", noise);
  }
  SACCADE_HOST_DEVICE estimate start(const measurement& seen) const {
    return detail::first_sight<3>(seen, {{noise, speed, acceleration}});
  }
  SACCADE_HOST_DEVICE auto move(const array<measurement, 3>& mean, Real interval) const {
    return polynomial_motion(mean, interval, square(jerk));
  }
  SACCADE_HOST_DEVICE auto measure(const array<measurement, 3>& mean) const { return detail::first_value(mean, noise); }
};

/// A box whose centre and size change at steady rates. The deviations are those of `nearly_constant_velocity`, as
/// shares of the box's longest side. The defaults suit people in video, with times in frames.
template <int D = 2>
struct box_motion {
  using measurement = bounding_box<D>;
  using estimate = state_estimate<measurement, 2>;

  float speed = 0.05F;
  float turn = 0.004F;
  float noise = 0.05F;

  void validate() const { nearly_constant_velocity<D>{speed, turn, noise}.validate(); }
  SACCADE_HOST_DEVICE estimate start(const measurement& seen) const {
    return detail::first_sight<2>(seen, {{noise * side_of(seen), speed * side_of(seen)}});
  }
  SACCADE_HOST_DEVICE auto move(const array<measurement, 2>& mean, float interval) const {
    return polynomial_motion(mean, interval, square(turn * side_of(mean[0])));
  }
  SACCADE_HOST_DEVICE auto measure(const array<measurement, 2>& mean) const {
    return detail::first_value(mean, noise * side_of(mean[0]));
  }

 private:
  SACCADE_HOST_DEVICE static float side_of(const measurement& box) {
    float side = 1e-15F;
    for (int axis = 0; axis < D; ++axis) side = max(side, box.size[axis]);
    return side;
  }
};

}  // namespace saccade
