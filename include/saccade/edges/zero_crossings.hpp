// Marr and Hildreth's edges: where a Laplacian changes its sign.
#pragma once

#include "saccade/edges/magnitude.hpp"

namespace saccade {

/// Takes signed numbers, such as a `laplacian_of_gaussian`, and gives the size of the step where they cross zero, as
/// float, and 0 elsewhere. Of two pixels side by side or one above the other with opposite signs, the one nearer to
/// zero has the crossing, and on a tie the negative one. A zero between opposite signs has half of their step.
/// Follow it with a `threshold` or a `double_threshold`, since noise crosses zero too.
struct zero_crossings {
  static constexpr int radius = 1;

  SACCADE_HOST_DEVICE float operator()(auto window) const {
    const auto at = [&](int dx, int dy) { return static_cast<float>(window(dx, dy)); };
    const float centre = at(0, 0);
    const auto toward = [&](float neighbour) {
      const float step = detail::size_of(neighbour - centre);
      const float rise = neighbour >= -centre ? step : 0;
      const float fall = -neighbour > centre ? step : 0;
      return centre < 0 ? rise : fall;
    };
    const auto along = [&](float before, float after) {
      const float slope = detail::size_of(after - before) / 2;
      const float through = min(before, after) < 0 ? slope : 0;
      const float across = max(before, after) > 0 ? through : 0;
      const float beside = max(toward(before), toward(after));
      return centre == 0 ? across : beside;
    };
    return max(along(at(-1, 0), at(1, 0)), along(at(0, -1), at(0, 1)));
  }
};

}  // namespace saccade
