// One camera's part in a recording by several: what it saw, and what is found out about its clock.
#pragma once

#include "saccade/balls/ball_paths.hpp"
#include "saccade/stereo/synchrony.hpp"

namespace saccade {

/// What one camera has recorded.
struct camera_footage {
  placed_camera camera;
  std::vector<double> times;  ///< Of each frame, in seconds by its own clock. Frames that were lost need not show.
  ball_paths balls;
  double offset = missing;  ///< The seconds to add to those times. By default the first camera's is 0, and the others'
                            ///< are estimated.
};

struct view_options {
  vec3 gravity{0, 9.81, 0};           ///< In m/s², in the cameras' world.
  double max_reprojection_error = 3;  ///< In pixels, beyond a fifth of the ball's radius.
};

/// What has been found out about a camera's clock.
struct camera_timing {
  clock_offset offset{};  ///< Its `miss` tells how well the calibration fits.
  int balls_seen = 0;     ///< In all its frames.
  double period = missing;
  int lost_frames = 0;
  int repeated_frames = 0;
};

}  // namespace saccade
