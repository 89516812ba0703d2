// Sorting by a team.
#pragma once

#include "saccade/core/team.hpp"

namespace saccade::detail {

/// Sorts by `<` with a bitonic network, for lists whose length only the backend knows. Every comparison puts the lesser
/// first, so the places past the end need not exist.
template <class T>
SACCADE_HOST_DEVICE void team_sort(const auto& team, T* entries, int count) {
  for (int block = 2; block / 2 < count; block *= 2) {
    for (int gap = block / 2; gap > 0; gap /= 2) {
      team.sync();
      for (const int pair : team.share(count)) {
        const int first = 2 * pair - (pair & (gap - 1));
        if (first >= count) break;
        const int second = first ^ (2 * gap == block ? block - 1 : gap);
        if (second >= count || !(entries[second] < entries[first])) continue;
        const T lesser = entries[second];
        entries[second] = entries[first];
        entries[first] = lesser;
      }
    }
  }
  team.sync();
}

}  // namespace saccade::detail
