// The files of one calibration, and which camera each of their parts belongs to. Internal.
#pragma once

#include "saccade/io/calibration/parts.hpp"

namespace saccade::io::detail {

inline camera_label label_in_file_name(const calibration_file& file) { return label_within(file.path.stem().string()); }

inline camera_label label_in_camera_name(const calibration_file& file) {
  const calibration_part* name = file.find(calibration_role::camera_name);
  return name == nullptr ? camera_label::none : label_within(name->text);
}

inline camera_label label_in_folder_name(const calibration_file& file) {
  return label_within(file.path.parent_path().filename().string());
}

/// In ROS, only the right camera's projection has an offset.
inline camera_label label_in_projection(const calibration_file& file) {
  const calibration_part* projection = file.find(calibration_role::projection);
  if (projection == nullptr) return camera_label::none;
  const std::vector<double> p = projection->numbers({12});
  return p[3] == 0 && p[7] == 0 ? camera_label::left : camera_label::right;
}

class calibration_set {
 public:
  explicit calibration_set(std::vector<calibration_file> files) : files_(std::move(files)) {
    std::vector<calibration_file*> single;
    for (calibration_file& file : files_) {
      from_zero_ = from_zero_ || file.find(calibration_role::camera_matrix, camera_label::zero) != nullptr;
      if (file.is_of_one_camera()) single.push_back(&file);
    }
    for (const auto clue : {label_in_file_name, label_in_camera_name, label_in_folder_name, label_in_projection}) {
      if (tell_apart(single, clue)) return;
    }
    assign_in_order();
  }

  /// The parts in a role that hold for one camera, or for the pair if `side` is none. Keys that name the camera hide
  /// the files of single cameras, whose values a stereo calibration refines.
  std::vector<const calibration_part*> all(calibration_role role, camera_label side) const {
    std::vector<const calibration_part*> by_key;
    std::vector<const calibration_part*> by_file;
    for (const calibration_file& file : files_) {
      const bool applies = is_of_pair(role) || !file.is_of_one_camera() || file.side == side;
      for (const calibration_part& part : file.parts) {
        if (part.role != role) continue;
        const bool can_hide = file.is_of_one_camera() || role < calibration_role::model;
        if (part.label == camera_label::none && applies) (can_hide ? by_file : by_key).push_back(&part);
        if (part.label != camera_label::none && side_of(part.label, from_zero_) == side) by_key.push_back(&part);
      }
    }
    return by_key.empty() ? by_file : by_key;
  }

  /// The first of those, or null. Throws if they disagree.
  const calibration_part* find(calibration_role role, camera_label side = camera_label::none) const {
    const std::vector<const calibration_part*> parts = all(role, side);
    if (parts.empty()) return nullptr;
    for (const calibration_part* part : parts) {
      if (!part->agrees_with(*parts[0])) part->fail("contradicts " + parts[0]->key + " in " + parts[0]->path.string());
    }
    return parts[0];
  }

  bool has(calibration_role role, camera_label side = camera_label::none) const { return !all(role, side).empty(); }

  /// For messages.
  std::string names() const {
    std::string text;
    for (const calibration_file& file : files_) text += (text.empty() ? "" : ", ") + file.path.string();
    return text;
  }

 private:
  /// Gives each file the side that `clue` says, and returns whether both sides came up.
  static bool tell_apart(const std::vector<calibration_file*>& files, camera_label (*clue)(const calibration_file&)) {
    std::vector<camera_label> labels;
    for (const calibration_file* file : files) labels.push_back(clue(*file));
    const bool from_zero = contains(labels, camera_label::zero);
    for (std::size_t i = 0; i < files.size(); ++i) files[i]->side = labels[i] = side_of(labels[i], from_zero);
    return contains(labels, camera_label::left) && contains(labels, camera_label::right);
  }

  /// A file named left or right keeps that side, and the others take those that are free.
  void assign_in_order() {
    std::vector<calibration_file*> unnamed;
    for (calibration_file& file : files_) {
      file.side = label_in_file_name(file);
      if (file.side == camera_label::left || file.side == camera_label::right) continue;
      file.side = camera_label::none;
      if (file.is_of_one_camera()) unnamed.push_back(&file);
    }
    std::vector<camera_label> free;
    for (const camera_label side : {camera_label::left, camera_label::right}) {
      if (!has(calibration_role::camera_matrix, side) && !has(calibration_role::focal_length, side))
        free.push_back(side);
    }
    if (!free.empty() && unnamed.size() > free.size()) {
      throw file_error(names(), "there are more than two cameras: put left and right in the files' names");
    }
    for (std::size_t i = 0; i < std::min(unnamed.size(), free.size()); ++i) unnamed[i]->side = free[i];
  }

  std::vector<calibration_file> files_;
  bool from_zero_ = false;
};

}  // namespace saccade::io::detail
