// Work on each item of a list, in a time that follows the list's size and not its capacity.
#pragma once

#include "saccade/core/backend.hpp"

namespace saccade::detail {

/// How many teams of 256 threads a list of this capacity is worth.
int teams_for_items(const auto& backend, int capacity) {
  if constexpr (requires { backend.thread_count(); }) {
    return clamp(capacity / 2048, 1, backend.thread_count());
  } else {
    return clamp(divide_up(capacity, 256), 1, 2 * concurrent_teams(backend));
  }
}

/// By a team: calls visit(item) on one of the `parts` of so many items.
SACCADE_HOST_DEVICE void for_each_in_part(const auto& team, int part, int parts, int count, const auto& visit) {
  const int length = round_up(divide_up(count, parts), 32);
  for (const int k : team.share(min(length, count - part * length))) visit(part * length + k);
}

}  // namespace saccade::detail
