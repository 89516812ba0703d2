// Binary search, for host and device code alike.
#pragma once

#include "saccade/core/config.hpp"

namespace saccade {

/// How many of the rising values are at most `limit`.
template <class T>
SACCADE_HOST_DEVICE int count_at_most(const T* values, int count, T limit) {
  int found = 0;
  while (count > 0) {
    const int half = count / 2;
    found += values[found + half] <= limit ? count - half : 0;
    count = half;
  }
  return found;
}

}  // namespace saccade
