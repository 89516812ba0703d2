// What smoothing makes of an observation.
#pragma once

#include "saccade/flight/motion.hpp"

namespace saccade {

/// The motion at an observation's time. It is NaN if that time is, or if the flight has no two usable observations.
struct smoothed_sample {
  double time = missing;
  motion state{missing_position(), missing_position(), missing_position(), missing};
  double position_error = missing;  ///< Standard errors along an axis.
  double velocity_error = missing;
  bool is_used = false;  ///< False for an observation that is missing, a placeholder, repeated or an outlier.
};

}  // namespace saccade
