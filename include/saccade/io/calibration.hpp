// Stereo calibrations in OpenCV's YAML, through yaml-cpp.
#pragma once

#include <yaml-cpp/yaml.h>

#include <initializer_list>
#include <vector>

#include "saccade/io/file.hpp"
#include "saccade/stereo/triangulation.hpp"

namespace saccade::io {
namespace detail {

/// A matrix of a calibration, and where it was found.
struct calibration_part {
  std::string description;
  std::vector<std::string_view> keys;  ///< In lower case, without underscores.
  std::filesystem::path path{};        ///< Empty until it is found.
  std::string key{};
  std::vector<double> values{};  ///< By rows.

  [[noreturn]] void fail(const std::string& cause) const { throw file_error(path, key + " " + cause); }

  void require_count(bool right, const std::string& expected) const {
    if (!right) fail("has " + std::to_string(values.size()) + " numbers, but must have " + expected);
  }

  vec3 triple(std::size_t index) const { return {values[3 * index], values[3 * index + 1], values[3 * index + 2]}; }

  double number(const YAML::Node& node) const {
    const std::optional<double> value = parse_number(node.Scalar());  // yaml-cpp's own reading follows the locale.
    if (value && std::isfinite(*value)) return *value;
    fail("has " + excerpt(node.Scalar()) + " on line " + std::to_string(node.Mark().line + 1) +
         ", which is not one finite number");
  }

  /// Reads an !!opencv-matrix, a list, or a list of rows.
  void read(const YAML::Node& node) {
    const YAML::Node data = node.IsMap() ? node["data"] : node;
    if (!data || !data.IsSequence()) fail("has no list of numbers in brackets, with commas between them");
    values.clear();
    for (const YAML::Node& element : data) {
      if (!element.IsSequence()) values.push_back(number(element));
      for (const YAML::Node& inner : element) values.push_back(number(inner));
    }
    if (!node.IsMap() || !node["rows"] || !node["cols"]) return;
    const double count = number(node["rows"]) * number(node["cols"]);
    require_count(count == static_cast<double>(values.size()), "rows times cols, " + format_number(count));
  }
};

/// Fills in the parts that a file has. Throws if it has none, or contradicts what was found before.
inline void find_parts(const std::filesystem::path& path, std::initializer_list<calibration_part*> parts) {
  const std::string not_opencv = "is not a stereo calibration in OpenCV's YAML, the only format that is read: ";
  bool found = false;
  try {
    const YAML::Node root = YAML::Load(read_file(path));
    for (const auto& entry : root.IsMap() ? root : YAML::Node{}) {
      if (parse_number(entry.second.Scalar())) continue;  // A lone "k1: -0.3" is not the matrix K1.
      for (calibration_part* part : parts) {
        if (!contains(part->keys, folded(entry.first.Scalar(), "_"))) continue;
        const calibration_part earlier = *part;
        part->path = path;
        part->key = entry.first.Scalar();
        part->read(entry.second);
        if (!earlier.path.empty() && earlier.values != part->values) {
          part->fail("contradicts " + earlier.key + " in " + earlier.path.string());
        }
        found = true;
      }
    }
  } catch (const YAML::Exception& error) {
    throw file_error(path, not_opencv + "line " + std::to_string(error.mark.line + 1) + ": " + error.msg);
  }
  if (!found) throw file_error(path, not_opencv + "it has none of M1, D1, M2, D2, R and T");
}

inline pinhole_camera camera_from(const calibration_part& matrix, const calibration_part& distortion) {
  matrix.require_count(matrix.values.size() == 9, "9");
  const vec3 x = matrix.triple(0);
  const vec3 y = matrix.triple(1);
  if (x.y != 0 || y.x != 0 || matrix.triple(2) != vec3{0, 0, 1}) {
    matrix.fail("must have the form [fx, 0, cx, 0, fy, cy, 0, 0, 1]: it is skewed or transposed");
  }
  const std::vector<double>& d = distortion.values;
  constexpr std::size_t counts[] = {4, 5, 8, 12, 14};
  distortion.require_count(contains(counts, d.size()), "4, 5, 8, 12 or 14");
  for (std::size_t i = 5; i < d.size(); ++i) {
    if (d[i] == 0) continue;
    distortion.fail("has " + format_number(d[i]) + " as coefficient " + std::to_string(i + 1) +
                    ", but the camera model has only five: k1, k2, p1, p2 and k3");
  }
  return {{x.x, y.y}, {x.z, y.z}, {d[0], d[1], d[2], d[3], d.size() > 4 ? d[4] : 0}};
}

inline rigid_transform transform_from(const calibration_part& rotation, const calibration_part& translation,
                                      double metres_per_unit) {
  const bool is_vector = rotation.values.size() == 3;
  rotation.require_count(is_vector || rotation.values.size() == 9, "9, or 3 as a rotation vector");
  translation.require_count(translation.values.size() == 3, "3");
  const vec3 first = rotation.triple(0);
  return {is_vector ? rotation_about(first) : matrix3{first, rotation.triple(1), rotation.triple(2)},
          metres_per_unit * translation.triple(0)};
}

}  // namespace detail

/// The rig, in metres, that one or more of OpenCV's YAML files describe together: M1, D1, M2, D2, R and T, under any of
/// their usual names. Throws file_error if a part is missing or invalid, or the lens needs more than five coefficients.
inline stereo_rig read_calibration(const std::vector<std::filesystem::path>& files, double metres_per_unit = 1) {
  saccade::detail::require_at_least("the number of calibration files", files.size(), 1);
  saccade::detail::require_positive("metres_per_unit", metres_per_unit);
  detail::calibration_part left{"left camera matrix (M1)",
                                {"m1", "k1", "cm1", "mtx1", "cameramatrix1", "cameramatrixleft", "leftcameramatrix"}};
  detail::calibration_part right{
      "right camera matrix (M2)",
      {"m2", "k2", "cm2", "mtx2", "cameramatrix2", "cameramatrixright", "rightcameramatrix"}};
  detail::calibration_part left_lens{"left distortion (D1)",
                                     {"d1", "dist1", "distcoeffs1", "distcoeffsleft", "leftdistcoeffs"}};
  detail::calibration_part right_lens{"right distortion (D2)",
                                      {"d2", "dist2", "distcoeffs2", "distcoeffsright", "rightdistcoeffs"}};
  detail::calibration_part rotation{"rotation (R)", {"r", "rot", "rotation", "rotationmatrix"}};
  detail::calibration_part translation{"translation (T)", {"t", "trans", "translation", "translationvector"}};
  const auto parts = {&left, &left_lens, &right, &right_lens, &rotation, &translation};

  std::string names;
  for (const std::filesystem::path& path : files) {
    detail::find_parts(path, parts);
    names += (names.empty() ? "" : ", ") + path.string();
  }
  std::string lacking;
  for (const detail::calibration_part* part : parts) {
    if (part->path.empty()) lacking += (lacking.empty() ? "no " : ", no ") + part->description;
  }
  if (!lacking.empty()) throw file_error(names, "the calibration has " + lacking);

  const stereo_rig rig{detail::camera_from(left, left_lens), detail::camera_from(right, right_lens),
                       detail::transform_from(rotation, translation, metres_per_unit)};
  try {
    rig.validate();
  } catch (const std::invalid_argument& error) {
    const std::string cause = error.what();
    throw file_error(names, cause.substr(cause.find(' ') + 1));  // Without "saccade:".
  }
  return rig;
}

inline stereo_rig read_calibration(const std::filesystem::path& file, double metres_per_unit = 1) {
  return read_calibration(std::vector{file}, metres_per_unit);
}

/// Without this, two string literals in braces could also be taken as the two ends of one path.
inline stereo_rig read_calibration(std::initializer_list<std::filesystem::path> files, double metres_per_unit = 1) {
  return read_calibration(std::vector(files), metres_per_unit);
}

}  // namespace saccade::io
