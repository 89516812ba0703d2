// The files of one calibration, and which camera each of their parts belongs to. Internal.
#pragma once

#include <set>

#include "saccade/io/detail/calibration/parts.hpp"

namespace saccade::io::detail {

/// What a file of one camera says of its side, by each of five clues in turn.
inline camera_label label_by_clue(const calibration_file& file, int clue) {
  const camera_label in_name = label_within(file.path.stem().string());
  if (clue == 0 || (clue == 4 && is_side(in_name))) return in_name;  // In the end, a lone number does not count.
  if (clue == 1 && file.has_bare(role::camera_name)) return label_within(file.all(role::camera_name)[0].text);
  if (clue == 2) return label_within(file.path.parent_path().filename().string());
  if (clue != 3 || !file.has_bare(role::projection)) return camera_label::none;
  const std::vector<double> p = file.all(role::projection)[0].numbers({12});  // ROS gives the right one an offset.
  return p[3] == 0 && p[7] == 0 ? camera_label::left : camera_label::right;
}

/// Places the files by the first clue that tells two of them apart, and returns their labels.
inline std::vector<camera_label> place_by_clues(const std::vector<calibration_file*>& files) {
  std::vector<camera_label> labels(files.size());
  const auto is_taken = [&](int place) { return std::ranges::count(files, place, &calibration_file::place) > 0; };
  for (int clue = 0; clue < 5 && !(is_taken(0) && is_taken(1)); ++clue) {
    for (std::size_t i = 0; i < files.size(); ++i) labels[i] = label_by_clue(*files[i], clue);
    for (std::size_t i = 0; i < files.size(); ++i) files[i]->place = place_of(labels[i], labels);
  }
  return labels;
}

struct incomplete_calibration : file_error {
  using file_error::file_error;
};

struct calibration_set {
  std::vector<calibration_file> files;
  calibration_kind kind;
  std::string paths;                  ///< For messages.
  std::vector<camera_label> in_keys;  ///< The labels on the keys of camera matrices.
  std::vector<camera_label> in_files;
  std::set<int> places;

  calibration_set(std::vector<calibration_file> given, calibration_kind only) : files(std::move(given)), kind(only) {
    std::erase_if(files, [&](const auto& file) { return kind != calibration_kind::any && file.kind() != kind; });
    std::vector<calibration_file*> single;
    for (calibration_file& file : files) {
      if (!file.parts.empty()) paths += (paths.empty() ? "" : ", ") + file.path.string();
      if (file.is_of_one_camera) single.push_back(&file);
      for (const calibration_part& part : file.all(role::camera_matrix)) in_keys.push_back(part.label);
      for (const calibration_part& part : file.all(role::focal_length)) in_keys.push_back(part.label);
    }
    std::erase(in_keys, camera_label::none);
    for (const camera_label label : in_keys) places.insert(place_of(label, in_keys));
    const bool keys_suffice = places.size() > 1;
    in_files = place_by_clues(single);
    for (const calibration_file* file : single) places.insert(file->place);
    places.erase(no_place);
    for (calibration_file* file : single) {  // The others take the free places in order.
      if (file->place != no_place || keys_suffice) continue;
      for (file->place = 0; !places.insert(file->place).second;) ++file->place;
    }
  }

  /// The parts in a role that hold for the camera in a place, or without one for the pair. The files of single cameras
  /// count only where the others say nothing, since a stereo calibration refines their values.
  std::vector<calibration_part> all(const calibration_role& role, int place = no_place) const {
    std::vector<calibration_part> refined;
    std::vector<calibration_part> single;
    for (const calibration_file& file : files) {
      for (const calibration_part& part : file.all(role)) {
        const bool is_bare = part.label == camera_label::none;
        const bool is_single = is_bare && file.is_of_one_camera && place != no_place;
        if (is_single && file.place == place) single.push_back(part);
        if (is_bare ? !is_single : place_of(part.label, in_keys) == place) refined.push_back(part);
      }
    }
    return refined.empty() ? single : refined;
  }

  /// The first of those. Throws unless they have the same numbers, to the precision of a `float`.
  std::optional<calibration_part> find(const calibration_role& role, int place = no_place) const {
    const std::vector<calibration_part> parts = all(role, place);
    const auto agree = [](double a, double b) { return std::abs(a - b) <= 1e-6 * std::abs(a) + 1e-12; };
    for (const calibration_part& part : parts) {
      if (std::ranges::equal(part.numbers(), parts[0].numbers(), agree)) continue;
      part.fail("contradicts " + parts[0].key + " in " + parts[0].path.string());
    }
    return parts.empty() ? std::nullopt : std::optional{parts[0]};
  }

  /// The name that the files give a camera, or else that of its own file, or else its side or its number.
  std::string name_of(int place) const {
    if (const std::vector names = all(role::camera_name, place); !names.empty()) return names[0].text;
    const auto file = std::ranges::find(files, place, &calibration_file::place);
    if (file != files.end()) return file->path.stem().string();
    if (places.size() <= 2 && place <= 1) return place == 0 ? "left" : "right";
    return "cam" + std::to_string(contains(in_keys, camera_label{0}) ? place : place + 1);
  }

  [[noreturn]] void lack(const std::string& part, int place) const {
    throw incomplete_calibration(paths, "the camera " + excerpt(name_of(place)) + " has no " + part);
  }
};

}  // namespace saccade::io::detail
