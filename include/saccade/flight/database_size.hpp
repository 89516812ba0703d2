// How much a trajectory database holds.
#pragma once

#include "saccade/core/config.hpp"

namespace saccade {

/// The most samples in a database.
inline constexpr int max_database_samples = 1 << 29;

struct database_size {
  int flights = 0;
  int samples = 0;
  int refused = 0;  ///< Flights that `add` did not store. Each has also caused a `capacity_error`.
};

}  // namespace saccade
