// Summaries of errors and times.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "saccade/core/math.hpp"

namespace examples {

/// The value that `share` of the values lie below, interpolated between neighbours. NaN if there are none.
inline double quantile(std::vector<double> values, double share) {
  if (values.empty()) return saccade::missing;
  std::ranges::sort(values);
  const double place = share * static_cast<double>(values.size() - 1);
  const double below = values[static_cast<std::size_t>(place)];
  const double above = values[static_cast<std::size_t>(std::ceil(place))];
  return below == above ? below : below + (place - std::floor(place)) * (above - below);
}

inline double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

}  // namespace examples
