// The transform from the left camera's frame to the right one's, from the parts of a calibration. Internal.
#pragma once

#include "saccade/io/calibration/sides.hpp"
#include "saccade/stereo/rigid_transform.hpp"

namespace saccade::io::detail {

/// The first three columns of the first three rows.
inline matrix3 leading_block(const std::vector<double>& m, std::size_t columns) {
  const auto row = [&](std::size_t r) { return vec3{m[r * columns], m[r * columns + 1], m[r * columns + 2]}; };
  return {row(0), row(1), row(2)};
}

/// From a matrix or a rotation vector.
inline matrix3 rotation_from(const calibration_part& part) {
  const std::vector<double> r = part.numbers({9, 3});
  return r.size() == 3 ? rotation_about({r[0], r[1], r[2]}) : leading_block(r, 3);
}

inline rigid_transform transform_from(const calibration_part& part) {
  const std::vector<double> m = part.numbers({16, 12});
  if (m.size() == 16 && (vec3{m[12], m[13], m[14]} != vec3{} || m[15] != 1)) part.fail("must end with [0, 0, 0, 1]");
  return {leading_block(m, 4), {m[3], m[7], m[11]}};
}

/// Into a camera's frame from that of the IMU.
inline std::optional<rigid_transform> from_body(const calibration_set& set, camera_label side) {
  if (const auto* part = set.find(calibration_role::camera_from_body, side)) return transform_from(*part);
  if (const auto* part = set.find(calibration_role::body_from_camera, side)) return transform_from(*part).inverse();
  return std::nullopt;
}

/// Into a camera's frame from the rectified one. The projection is K [I | t], and the rectification turns the camera's
/// frame to lie parallel with the rectified one.
inline std::optional<rigid_transform> from_rectified(const calibration_set& set, camera_label side) {
  const calibration_part* rectification = set.find(calibration_role::rectification, side);
  const calibration_part* projection = set.find(calibration_role::projection, side);
  if (rectification == nullptr || projection == nullptr) return std::nullopt;
  const std::vector<double> p = projection->numbers({12});
  const matrix3 back = transposed(rotation_from(*rectification));
  return rigid_transform{back, back * solve(leading_block(p, 4), {p[3], p[7], p[11]})};
}

/// In the files' unit. Adds the names of any parts that are missing to `lacking`.
inline rigid_transform pose_in(const calibration_set& set, std::vector<std::string>& lacking) {
  using enum calibration_role;
  const calibration_part* turn = set.find(set.has(rotation) ? rotation : rotation_vector);
  const calibration_part* shift = set.find(translation);
  if (turn != nullptr && shift != nullptr) {
    const std::vector<double> t = shift->numbers({3});
    return {rotation_from(*turn), {t[0], t[1], t[2]}};
  }
  if (const auto* part = set.find(camera_from_previous, camera_label::right)) return transform_from(*part);
  for (const auto from_common_frame : {from_body, from_rectified}) {
    const std::optional<rigid_transform> left = from_common_frame(set, camera_label::left);
    const std::optional<rigid_transform> right = from_common_frame(set, camera_label::right);
    // Cameras that were calibrated one by one have projections too, but no baseline.
    if (left && right && left->translation != right->translation) return *right * left->inverse();
  }
  if (turn == nullptr && shift == nullptr) {
    lacking.emplace_back(
        "pose between the cameras (R and T, T_cn_cnm1, or rectifications and projections with a baseline)");
  } else {
    lacking.emplace_back(turn == nullptr ? "rotation (R)" : "translation (T)");
  }
  return {};
}

}  // namespace saccade::io::detail
