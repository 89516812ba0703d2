// What a search of a trajectory database finds, and its options.
#pragma once

#include "saccade/core/shape.hpp"

namespace saccade {

/// A stored flight at its best shift.
struct flight_match {
  int flight = -1;            ///< Its index in the database.
  double shift = missing;     ///< The time in that flight of the first observation, in seconds. It may be negative.
  double distance = missing;  ///< By the metric, over the observations that fall within that flight.
};

inline constexpr int max_neighbours = 256;

struct matcher_options {
  int neighbours = 1;           ///< How many of the best flights to find, up to `max_neighbours`.
  double overhang = 0.25;       ///< The share of the observations that may fall outside a stored flight, up to 0.45.
  int max_observations = 4096;  ///< In a query.
  int batch = 1;                ///< How many queries there are at most.

  void validate() const {
    require_between("neighbours", neighbours, 1, max_neighbours);
    require_between("overhang", overhang, 0, 0.45);
    require_between("max_observations", max_observations, 4, 1 << 24);
    require_between("batch", batch, 1, max_batch);
  }
};

}  // namespace saccade
