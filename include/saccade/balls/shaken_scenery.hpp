// Tells a new thing from a piece of the background that has only shifted.
#pragma once

#include "saccade/core/team.hpp"

namespace saccade {

/// By a team: the share of a patch's difference from the background that remains at the best shift of up to 3 pixels.
/// It is near 1 for a ball, and small for scenery that shakes. gap_at(offset, shift) compares the frame with the
/// shifted background, at an offset from the patch's middle of up to 1 along each axis.
SACCADE_HOST_DEVICE float unexplained_share(const auto& team, const auto& gap_at) {
  constexpr int reach = 3;
  constexpr int shifts = 2 * reach + 1;
  constexpr int side = 7;
  float least = static_cast<float>(infinity);
  float unshifted = 0;
  for (const int k : team.share(shifts * shifts)) {
    const pixel_index shift{k % shifts - reach, k / shifts - reach};
    float sum = 0;
    for (int row = 0; row < side; ++row) {
      SACCADE_UNROLL
      for (int column = 0; column < side; ++column)
        sum += gap_at((2.0F / side) * pixel_index{column - side / 2, row - side / 2}.as<float>(), shift.as<float>());
    }
    least = min(least, sum);
    if (shift == pixel_index{}) unshifted = sum;
  }
  return (team_min(team, least) + 1) / (team_sum(team, unshifted) + 1);
}

}  // namespace saccade
