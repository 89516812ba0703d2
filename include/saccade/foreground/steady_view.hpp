// How a steadied frame lies on the frame that the camera took.
#pragma once

#include "saccade/warp/mappings.hpp"

namespace saccade {

/// What a `frame_steadier` has done to a frame. It is also the mapping of that warp.
struct steady_view {
  homography to_frame{};  ///< From a pixel of the steady frame to the same place in the camera's.
  rectangle visible{};    ///< The part of the steady frame that the camera saw. The rest repeats its border.
  /// The steady frames cannot stay where they are if the camera has turned far. When they move, this takes a pixel to
  /// where it lay in the steady frame before.
  homography to_previous{};
  bool has_moved = false;
  vec2 origin{};  ///< How far they have moved in all. A thing that stands still has a constant pixel + origin.

  SACCADE_HOST_DEVICE auto in_floats() const { return to_frame.in_floats(); }
};

}  // namespace saccade
