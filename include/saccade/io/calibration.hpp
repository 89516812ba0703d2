// Camera calibrations of OpenCV, ROS, Kalibr, anipose and MATLAB. Link with saccade::calibration.
#pragma once

#include "saccade/io/detail/calibration/camera.hpp"
#include "saccade/io/detail/calibration/files.hpp"
#include "saccade/io/detail/calibration/pose.hpp"
#include "saccade/stereo/rig.hpp"

namespace saccade::io {

struct calibrated_camera : placed_camera {
  std::string name;
  extent size;  ///< Of the frames that it is for, after binning and region; 0x0 if the files do not say.
};

namespace detail {

/// The places of the left camera and the right one. Throws if there are others that could as well be meant.
inline std::vector<int> pair_in(const calibration_set& set) {
  using enum camera_label;
  const auto has_sides = [](const auto& labels) { return contains(labels, left) && contains(labels, right); };
  if (set.places.size() < 2 || has_sides(set.in_keys) || has_sides(set.in_files)) return {0, 1};
  std::map<camera_label, std::vector<int>> named;
  std::string names;
  for (const int place : set.places) {
    named[label_within(set.name_of(place))].push_back(place);
    names += excerpt(set.name_of(place)) + ", ";
  }
  // Kalibr and anipose number their cameras in the order in which they were given them.
  const bool names_count = set.places.size() > 2 || !set.in_keys.empty();
  if (names_count && named[left].size() == 1 && named[right].size() == 1) return {named[left][0], named[right][0]};
  if (set.places.size() == 2) return {set.places.begin(), set.places.end()};
  if (!set.in_keys.empty() && pose_of_pair(set)) return {0, 1};
  throw incomplete_calibration(
      set.paths, "there are more than two cameras: " + names + "so name one left and one right, or use read_cameras");
}

/// The pair in the left camera's frame, or every camera in the world's. `unit` is that of the files, in metres.
inline std::vector<calibrated_camera> cameras_in(const calibration_set& set, double unit, bool only_pair) try {
  std::vector places(set.places.begin(), set.places.end());
  if (only_pair || places.size() == 2) places = pair_in(set);
  stated_pose first = only_pair ? std::nullopt : from_world(set, places[0]);
  if (!first && places.size() == 1) first = pose_of_pair(set);
  std::vector<calibrated_camera> cameras;
  for (const int place : places) {
    pinhole_camera camera = ideal_camera_in(set, place);
    camera.distortion = distortion_in(set, place);
    const extent size = fit_to_frames(set, place, camera);
    rigid_transform pose = pose_between(set, places[0], place);
    if (place != places[0]) require_baseline(set, norm(pose.translation), unit);
    if (first) pose = pose * *first;
    pose.translation = unit * pose.translation;
    camera.validate();
    pose.validate();
    cameras.push_back({{camera, pose}, set.name_of(place), size});
  }
  return cameras;
} catch (const std::invalid_argument& error) {
  throw file_error(set.paths, std::string(error.what()).substr(std::size("saccade:")));
}

inline std::vector<calibrated_camera> cameras_in(const std::vector<std::filesystem::path>& paths, double unit,
                                                 bool only_pair) {
  using enum calibration_kind;
  saccade::require_at_least("the number of calibration files", paths.size(), 1);
  saccade::require_positive("metres_per_unit", unit);
  std::vector<calibration_file> files;
  std::ranges::transform(paths, std::back_inserter(files), read_calibration_file);
  // If no kind is whole, they may be together, as ROS's single cameras are with OpenCV's R and T.
  for (const calibration_kind kind : {kalibr, ros, opencv, bouguet, any}) {
    const calibration_set set{files, kind};
    try {
      if (set.places.size() >= (kind == any ? 1 : 2)) return cameras_in(set, unit, only_pair);
    } catch (const incomplete_calibration&) {
      if (kind == any) throw;
    }
  }
  const std::string forms =
      "OpenCV's YAML, XML or JSON, NumPy's .npz, ROS's camera_info, a Kalibr camchain, anipose's TOML, or a MAT-file "
      "from Bouguet's toolbox or from MATLAB's stereoParametersToOpenCV";
  throw file_error(paths[0], "holds no camera in a form that is read: " + forms + opencv_advice);
}

}  // namespace detail

/// Every camera that the files describe together, in metres; a pair is left, then right. They stand in the files' world
/// frame if there is one, and otherwise in the first camera's. Files that hold no calibration are passed over. Throws
/// file_error if a part is missing, invalid, ambiguous or contradicted, or a camera's model is not supported.
inline std::vector<calibrated_camera> read_cameras(const std::vector<std::filesystem::path>& files,
                                                   double metres_per_unit = 1) {
  return detail::cameras_in(files, metres_per_unit, false);
}

/// Throws file_error if a camera's calibration states another size than that of the frames, or its principal point
/// shows one. `file` is for the message.
inline void require_fit(const std::filesystem::path& file, const calibrated_camera& camera, extent frames) {
  detail::require_fit(file, camera.camera, camera.size, frames);
}

/// The rig that the files describe, read likewise. Of more than two cameras, it has those named left and right. Given
/// the size of the `frames`, it also throws if the calibration states another, or its principal point shows one.
inline stereo_rig read_calibration(const std::vector<std::filesystem::path>& files, double metres_per_unit = 1,
                                   extent frames = {}) {
  const std::vector pair = detail::cameras_in(files, metres_per_unit, true);
  for (const calibrated_camera& one : pair) require_fit(files[0], one, frames);
  return {pair[0].camera, pair[1].camera, pair[1].from_world};
}

inline stereo_rig read_calibration(const std::filesystem::path& file, double metres_per_unit = 1) {
  return read_calibration(std::vector{file}, metres_per_unit);
}

/// Without this, two string literals in braces could also be taken as the two ends of one path.
inline stereo_rig read_calibration(std::initializer_list<std::filesystem::path> files, double metres_per_unit = 1) {
  return read_calibration(std::vector(files), metres_per_unit);
}

}  // namespace saccade::io
