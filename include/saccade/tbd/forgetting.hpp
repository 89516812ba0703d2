// How a filter forgets as time passes.
#pragma once

#include "saccade/core/errors.hpp"

namespace saccade {

/// How a recursive filter forgets: P ← α P + (1 - α) X.
struct forgetting {
  double alpha = 0.95;  ///< From 0 up to, but not including, 1.
  /// If positive, the state decays by α in this much time, however many frames come. If 0, it does so at each frame.
  double interval = 0;

  void validate() const {
    if (!(alpha >= 0 && alpha < 1)) reject("alpha", describe(alpha), "at least 0 and below 1");
    require_between("interval", interval, 0, 1e100);
  }
};

}  // namespace saccade
