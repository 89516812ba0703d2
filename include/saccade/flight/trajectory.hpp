// Flights as they are measured.
#pragma once

#include <vector>

#include "saccade/core/vector.hpp"

namespace saccade {

/// Where something was, in `D` dimensions, at a time in seconds. A NaN in either marks the sample as missing.
template <int D>
struct basic_observation {
  static_assert(D >= 1);

  double time = missing;
  vector_of<double, D> position = missing * vector_of<double, D>{};
  double error = 0;  ///< The position's standard error along each axis, or 0 if it is not known.

  SACCADE_HOST_DEVICE bool present() const { return std::isfinite(time) && is_finite(position) && !std::isinf(error); }
};

/// One flight's observations in the order of time, evenly spaced or not.
template <int D>
using basic_trajectory = std::vector<basic_observation<D>>;

/// In space, in metres.
using observation = basic_observation<3>;
using trajectory = basic_trajectory<3>;

/// What a filter did with an observation.
enum class observation_outcome : std::uint8_t {
  ignored,
  added,
  restarted,  ///< It was taken, and what came before it was dropped, wholly or in part.
};

namespace detail {

/// Times and positions are kept in double precision, and the work is done on their differences.
template <class Real>
struct flight_step {
  Real seconds;
  vector3<Real> offset;
};

template <class Real = float>
SACCADE_HOST_DEVICE flight_step<Real> step_between(const observation& from, const observation& to) {
  return {static_cast<Real>(to.time - from.time), (to.position - from.position).as<Real>()};
}

}  // namespace detail
}  // namespace saccade
