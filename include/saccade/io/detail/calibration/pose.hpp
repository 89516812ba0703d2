// Where the cameras of a calibration stand, in the files' unit. Internal.
#pragma once

#include "saccade/io/detail/calibration/sides.hpp"
#include "saccade/stereo/rigid_transform.hpp"

namespace saccade::io::detail {

using stated_pose = std::optional<rigid_transform>;

/// The first three columns of the first three rows.
inline matrix3 leading_block(const std::vector<double>& m, std::size_t columns) {
  const auto row = [&](std::size_t r) { return vec3{m[r * columns], m[r * columns + 1], m[r * columns + 2]}; };
  return {row(0), row(1), row(2)};
}

inline matrix3 rotation_from(const calibration_part& part) {
  if (part.key.ends_with("RotationOfCamera2")) part.fail("is MATLAB's own, transposed: use stereoParametersToOpenCV");
  const std::vector<double> r = part.numbers({9, 3});
  return r.size() == 3 ? rotation_about({r[0], r[1], r[2]}) : leading_block(r, 3);
}

inline stated_pose pose_from(std::optional<calibration_part> turn, std::optional<calibration_part> shift) {
  if (!turn || !shift) return std::nullopt;
  const std::vector<double> t = shift->numbers({3});
  return rigid_transform{rotation_from(*turn), {t[0], t[1], t[2]}};
}

inline stated_pose pose_from(const std::optional<calibration_part>& matrix) {
  if (!matrix) return std::nullopt;
  const std::vector<double> m = matrix->numbers({16, 12});
  if (m.size() == 16 && (vec3{m[12], m[13], m[14]} != vec3{} || m[15] != 1)) matrix->fail("must end with [0, 0, 0, 1]");
  return rigid_transform{leading_block(m, 4), {m[3], m[7], m[11]}};
}

/// OpenCV's R and T.
inline stated_pose pose_of_pair(const calibration_set& set) {
  const auto matrix = set.find(role::rotation);
  return pose_from(matrix ? matrix : set.find(role::rotation_vector), set.find(role::translation));
}

inline stated_pose from_world(const calibration_set& set, int place) {
  return pose_from(set.find(role::world_rotation, place), set.find(role::world_translation, place));
}

/// Into a camera's frame from that of the IMU.
inline stated_pose from_body(const calibration_set& set, int place) {
  if (const stated_pose pose = pose_from(set.find(role::from_body, place))) return pose;
  const stated_pose back = pose_from(set.find(role::to_body, place));
  return back ? back->inverse() : back;
}

/// Into a camera's frame from the rectified one. The projection is K [I | t], and the rectification turns the camera's
/// frame to lie parallel with the rectified one. Drivers whose frames are rectified already may leave it zero.
inline stated_pose from_rectified(const calibration_set& set, int place) {
  const auto rectification = set.find(role::rectification, place);
  const auto projection = set.find(role::projection, place);
  if (!rectification || !projection) return std::nullopt;
  const std::vector<double> p = projection->numbers({12});
  const bool is_zero = rectification->numbers() == std::vector<double>(9);
  const matrix3 back = is_zero ? matrix3::identity() : transposed(rotation_from(*rectification));
  return rigid_transform{back, back * solve(leading_block(p, 4), {p[3], p[7], p[11]})};
}

/// Into the frame of the camera in the place `to` from that of the one in `from`.
inline rigid_transform pose_between(const calibration_set& set, int from, int to) {
  if (from > to) return pose_between(set, to, from).inverse();
  if (const stated_pose pose = from == 0 && to == 1 ? pose_of_pair(set) : std::nullopt) return *pose;
  stated_pose chain = rigid_transform{};
  for (int place = from + 1; chain && place <= to; ++place) {
    const stated_pose link = pose_from(set.find(role::from_previous, place));
    chain = link ? *link * *chain : link;
  }
  if (chain) return *chain;
  for (const auto from_common_frame : {from_body, from_rectified, from_world}) {
    const stated_pose first = from_common_frame(set, from);
    const stated_pose second = from_common_frame(set, to);
    // Cameras that were calibrated one by one have projections too, but no baseline.
    if (!first || !second || first->inverse().translation == second->inverse().translation) continue;
    return *second * first->inverse();
  }
  set.lack("pose (R and T, T_cn_cnm1, rvec and tvec, or a rectification and a projection with a baseline)", to);
}

/// ROS and Kalibr write metres, unless they were given the size of the target in another unit.
inline void require_baseline(const calibration_set& set, double baseline, double metres_per_unit) {
  saccade::require_positive("the baseline", baseline);
  if (set.kind > calibration_kind::ros || metres_per_unit == 1 || baseline * metres_per_unit >= 0.01) return;
  throw file_error(set.paths, "ROS and Kalibr write metres, and this unit would put the cameras less than 1 cm apart");
}

}  // namespace saccade::io::detail
