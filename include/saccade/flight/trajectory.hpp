// Flights as they are measured.
#pragma once

#include <vector>

#include "saccade/core/vector.hpp"

namespace saccade {

/// Where something was, in metres, at a time in seconds. A NaN in either marks the sample as missing.
struct observation {
  double time = missing;
  vec3 position = missing_position();
  double error = 0;  ///< The position's standard error in metres, or 0 if it is not known.

  SACCADE_HOST_DEVICE bool present() const { return std::isfinite(time) && is_finite(position) && !std::isinf(error); }
};

/// One flight's observations in the order of time, evenly spaced or not.
using trajectory = std::vector<observation>;

}  // namespace saccade
