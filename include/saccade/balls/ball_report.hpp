// What is known of the ball after a pair of images.
#pragma once

#include "saccade/circles/circle.hpp"
#include "saccade/flight/prediction.hpp"

namespace saccade {

enum class ball_status : std::uint8_t {
  no_ball,
  one_camera,  ///< Something round moves, but the cameras do not both see the ball. There is no position.
  bad_time,    ///< The time is NaN, or not later than the last pair's. No ball was followed.
  measured,
  repeated,  ///< The frames are the last ones again. There is no position.
};

/// What the tracker makes of one pair of images. Lengths are in metres, in the left camera's frame.
struct ball_report {
  ball_status status = ball_status::no_ball;
  /// The time, with lost frames put back, and the position as triangulated from this pair alone; NaN if there is none.
  observation measured{};
  prediction crossing{};  ///< Of the catch plane. It goes on for a few pairs in which the ball is not seen.
  int flight = 0;         ///< Changes when another ball is followed; 0 while none is.
  bool flying = false;    ///< False for a ball that is slow and does not fall. It is followed only for want of another.
  bool crowded = false;   ///< More moved than could be examined or followed, so a ball may have been missed.
  int lost_frames = 0;    ///< How many the recorder is found to have dropped so far.
  double radius = missing;
  double reprojection_error = missing;  ///< In pixels.
  array<circle, 2> in_image{};          ///< In the left and the right frame, in pixels.
};

}  // namespace saccade
