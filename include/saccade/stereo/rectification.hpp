// Maps that take a lens's distortion out of an image, and that bring a rig's two images row to row. `warp` applies
// them.
#pragma once

#include "saccade/core/image.hpp"
#include "saccade/stereo/rig.hpp"

namespace saccade {

/// For each pixel of the image that the camera `ideal` would take, where `camera` saw it. `rotation` takes a point from
/// the real camera's frame into the ideal one's. A point that the lens does not image is NaN. It is computed once, on
/// the host, and uploaded. Throws if a camera or the rotation is invalid.
template <backend Backend>
image<vec2f, Backend> camera_map(const Backend& backend, const pinhole_camera& camera, const pinhole_camera& ideal,
                                 const matrix3& rotation, extent size) {
  camera.validate();
  ideal.validate();
  const matrix3 back = transposed(validated(rigid_transform{rotation}).rotation);
  auto points = make_image<vec2f>(cpu_backend{}, size);
  cpu_backend{}.for_each({size.width, size.height}, [&](int x, int y, int /*image*/) {
    const vec3 ray = back * ideal.ray(pixel_index{x, y}.as<double>());
    const bool is_imaged = !camera.distortion.folds_within((square(ray.x) + square(ray.y)) / square(ray.z));
    points(x, y) = (is_imaged ? camera.project(ray) : vec2{missing, missing}).as<float>();
  });
  return upload(backend, points);
}

/// The map to the same camera without its distortion, as cv::undistort has it.
template <backend Backend>
image<vec2f, Backend> undistortion_map(const Backend& backend, const pinhole_camera& camera, extent size) {
  return camera_map(backend, camera, {camera.focal_length, camera.principal_point, {}, camera.skew},
                    matrix3::identity(), size);
}

/// A rig's cameras, turned to look the same way and made alike. A point then lies in the same row of both images, or in
/// the same column if the cameras are one above the other.
class rectification {
 public:
  /// For images of this size. Throws if the rig is invalid, or if its cameras are more behind each other than beside.
  rectification(const stereo_rig& rig, extent size) : original_(validated(rig)), size_(not_empty(size)) {
    const rigid_transform left_from_right = rig.right_from_left.inverse();
    const vec3 baseline = left_from_right.translation;
    const vec3 ahead = vec3{0, 0, 1} + left_from_right.rotation * vec3{0, 0, 1};
    require_between("the baseline's share along the cameras' view", abs(dot(normalised(baseline), normalised(ahead))),
                    0, 0.7);
    const bool is_upright = abs(baseline.y) > abs(baseline.x);
    const vec3 along = ((is_upright ? baseline.y : baseline.x) < 0 ? -1.0 : 1.0) * normalised(baseline);
    const vec3 z = normalised(ahead - dot(ahead, along) * along);
    rotations_[0] = is_upright ? matrix3{cross(along, z), along, z} : matrix3{along, cross(z, along), z};
    rotations_[1] = rotations_[0] * left_from_right.rotation;

    const double focal_length = (rig.left.mean_focal_length() + rig.right.mean_focal_length()) / 2;
    const vec2 centre = rectangle{0, 0, size.width, size.height}.centre();
    pinhole_camera ideal{{focal_length, focal_length}};
    const auto middle = [&](int index) { return ideal.project(rotations_[index] * rig.camera(index).ray(centre)); };
    ideal.principal_point = centre - 0.5 * (middle(0) + middle(1));
    rectified_ = validated(stereo_rig{ideal, ideal, {matrix3::identity(), -(rotations_[0] * baseline)}});
  }

  /// The rig that the warped images belong to. It measures in the turned left camera's frame.
  const stereo_rig& rig() const { return rectified_; }
  /// From the frame of camera 0 or 1 into its turned one.
  const matrix3& rotation(int camera) const {
    require_between("the camera", camera, 0, 1);
    return rotations_[camera];
  }

  /// The map for that camera's images.
  template <backend Backend>
  image<vec2f, Backend> map(const Backend& backend, int camera) const {
    return camera_map(backend, original_.camera(camera), rectified_.camera(camera), rotation(camera), size_);
  }

 private:
  stereo_rig original_;
  extent size_;
  array<matrix3, 2> rotations_{};
  stereo_rig rectified_;
};

}  // namespace saccade
