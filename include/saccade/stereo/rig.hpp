// Two cameras that are fixed to each other.
#pragma once

#include "saccade/stereo/camera.hpp"
#include "saccade/stereo/rigid_transform.hpp"

namespace saccade {

/// A camera, and where it stands.
struct placed_camera {
  pinhole_camera camera;
  rigid_transform from_world{};  ///< Into the camera's frame.

  SACCADE_HOST_DEVICE vec2 project(vec3 point) const { return camera.project(from_world(point)); }

  void validate() const {
    camera.validate();
    from_world.validate();
  }
};

/// Two cameras. Positions are in the left camera's frame, and in the unit of the translation.
struct stereo_rig {
  pinhole_camera left;
  pinhole_camera right;
  rigid_transform right_from_left;  ///< OpenCV's R and T.

  /// Camera 0 is the left one, and camera 1 the right one.
  SACCADE_HOST_DEVICE constexpr const pinhole_camera& camera(int index) const { return index == 0 ? left : right; }
  /// `point` in that camera's own frame.
  SACCADE_HOST_DEVICE constexpr vec3 seen_from(int index, vec3 point) const {
    return index == 0 ? point : right_from_left(point);
  }
  SACCADE_HOST_DEVICE vec2 project(int index, vec3 point) const {
    return camera(index).project(seen_from(index, point));
  }

  /// Throws if a part is invalid, or the cameras are in one place.
  void validate() const {
    left.validate();
    right.validate();
    right_from_left.validate();
    require_positive("the baseline", norm(right_from_left.translation));
  }
};

}  // namespace saccade
