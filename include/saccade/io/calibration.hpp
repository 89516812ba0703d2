// Stereo calibrations of OpenCV, ROS, Kalibr and Bouguet's toolbox. Link with saccade::calibration.
#pragma once

#include "saccade/io/calibration/camera.hpp"
#include "saccade/io/calibration/files.hpp"
#include "saccade/io/calibration/pose.hpp"
#include "saccade/stereo/rig.hpp"

namespace saccade::io {
namespace detail {

/// In the files' unit. Adds the names of any parts that are missing to `lacking`.
inline stereo_rig rig_in(const calibration_set& set, std::vector<std::string>& lacking) {
  using enum camera_label;
  const stereo_rig rig{camera_in(set, left, lacking), camera_in(set, right, lacking), pose_in(set, lacking)};
  // Kalibr numbers the cameras in the order in which it was given their topics.
  const auto topic_says = [&](camera_label side, camera_label label) {
    const std::vector names = set.all(calibration_role::camera_name, side);
    return !names.empty() && names[0]->label >= zero && label_within(names[0]->text) == label;
  };
  if (topic_says(left, right) && topic_says(right, left)) return {rig.right, rig.left, rig.right_from_left.inverse()};
  return rig;
}

/// Throws unless the rig is valid. `names` are its files.
inline stereo_rig in_metres(stereo_rig rig, double metres_per_unit, const std::string& names) {
  rig.right_from_left.translation = metres_per_unit * rig.right_from_left.translation;
  try {
    rig.validate();
  } catch (const std::invalid_argument& error) {
    const std::string cause = error.what();
    throw file_error(names, cause.substr(cause.find(' ') + 1));  // Without "saccade:".
  }
  return rig;
}

/// ROS and Kalibr write metres, unless they were given the size of the target in another unit.
inline void require_plausible_unit(const stereo_rig& rig, double metres_per_unit, const std::string& names) {
  const double baseline = norm(rig.right_from_left.translation);
  if (metres_per_unit == 1 || baseline * metres_per_unit >= 0.01) return;
  throw file_error(names, "ROS and Kalibr write metres, and a unit of " + format_number(metres_per_unit) +
                              " m would put the cameras less than 1 cm apart");
}

}  // namespace detail

/// The rig, in metres, that the files describe together: OpenCV's YAML or XML, ROS's camera_info, a Kalibr camchain, or
/// the MAT-file of Bouguet's toolbox. Files that hold no calibration are passed over, and of several whole calibrations
/// Kalibr's is taken first, then ROS's, OpenCV's and Bouguet's. Throws file_error if a part is missing, invalid or
/// contradicted, or the camera's model is not supported.
inline stereo_rig read_calibration(const std::vector<std::filesystem::path>& files, double metres_per_unit = 1) {
  using enum detail::calibration_kind;
  saccade::detail::require_at_least("the number of calibration files", files.size(), 1);
  saccade::detail::require_positive("metres_per_unit", metres_per_unit);
  const std::vector<detail::calibration_file> found = detail::read_calibration_files(files);
  for (const detail::calibration_kind kind : {kalibr, ros, opencv, bouguet}) {
    std::vector<detail::calibration_file> of_kind = found;
    std::erase_if(of_kind, [&](const auto& file) { return file.kind() != kind; });
    const detail::calibration_set set{std::move(of_kind)};
    std::vector<std::string> lacking;
    const stereo_rig rig = detail::rig_in(set, lacking);
    if (!lacking.empty()) continue;
    if (kind == kalibr || kind == ros) detail::require_plausible_unit(rig, metres_per_unit, set.names());
    return detail::in_metres(rig, metres_per_unit, set.names());
  }

  // No kind is whole, but they may be together, as ROS's single cameras are with OpenCV's R and T.
  const detail::calibration_set set{found};
  std::vector<std::string> lacking;
  const stereo_rig rig = detail::rig_in(set, lacking);
  if (lacking.empty()) return detail::in_metres(rig, metres_per_unit, set.names());
  std::string list;
  for (const std::string& part : lacking) list += (list.empty() ? "no " : ", no ") + part;
  throw file_error(set.names(), "the calibration has " + list);
}

inline stereo_rig read_calibration(const std::filesystem::path& file, double metres_per_unit = 1) {
  return read_calibration(std::vector{file}, metres_per_unit);
}

/// Without this, two string literals in braces could also be taken as the two ends of one path.
inline stereo_rig read_calibration(std::initializer_list<std::filesystem::path> files, double metres_per_unit = 1) {
  return read_calibration(std::vector(files), metres_per_unit);
}

}  // namespace saccade::io
