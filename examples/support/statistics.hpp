// Summaries of errors and times.
#pragma once

#include <numeric>
#include <vector>

#include "saccade/primitives/quantiles.hpp"

namespace examples {

inline double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

}  // namespace examples
