// What the names of a calibration's keys and files mean. Internal.
#pragma once

#include <cstdint>
#include <vector>

#include "saccade/io/text.hpp"

namespace saccade::io::detail {

/// The pieces of `text` between any of the separators.
inline std::vector<std::string_view> words_of(std::string_view text, std::string_view separators = " \t\r\n") {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(separators));
    if (!word.empty()) words.push_back(word);
    text.remove_prefix(std::min(word.size() + 1, text.size()));
  }
  return words;
}

inline bool is_one_of(std::string_view word, std::string_view words) { return contains(words_of(words), word); }

/// How a name points to a camera.
enum class camera_label : std::uint8_t { none, left, right, zero, one, two };

/// The label that all of a folded word spells: "left", "r", "cam0", "rightcamera".
inline camera_label label_of(std::string_view word) {
  using enum camera_label;
  for (const std::string_view camera : {"camera", "cam"}) {
    if (word.starts_with(camera)) word.remove_prefix(camera.size());
    if (word.ends_with(camera)) word.remove_suffix(camera.size());
  }
  if (word == "left" || word == "l") return left;
  if (word == "right" || word == "r") return right;
  if (word == "0") return zero;
  if (word == "1") return one;
  return word == "2" ? two : none;
}

/// The label within the name of a file or a topic: "calib_left_final", "intrinsicsR", "cam0".
inline camera_label label_within(std::string_view name) {
  using enum camera_label;
  const bool says_left = folded(name).find("left") != std::string::npos;
  const bool says_right = folded(name).find("right") != std::string::npos;
  if (says_left != says_right) return says_left ? left : right;
  std::string spaced;  // With a break before each number, and before a capital that follows a small letter.
  for (char last = ' '; const char c : name) {
    if (last >= 'a' && c < 'a') spaced += ' ';
    spaced += last = c;
  }
  spaced = folded(spaced);
  camera_label label = none;
  for (const std::string_view word : words_of(spaced, " _-./")) {
    if (label_of(word) != none && label != left && label != right) label = label_of(word);
  }
  return says_left ? none : label;
}

/// Left, right or none. Numbered cameras are 1 and 2, unless there is a camera 0.
inline camera_label side_of(camera_label label, bool from_zero) {
  using enum camera_label;
  if (label == (from_zero ? zero : one)) return left;
  if (label == (from_zero ? one : two)) return right;
  return label == left || label == right ? label : none;
}

enum class calibration_role : std::uint8_t {
  camera_matrix,
  distortion,
  focal_length,
  principal_point,
  rectification,
  projection,
  camera_from_previous,
  camera_from_body,
  body_from_camera,
  rotation,
  rotation_vector,
  translation,
  // Those from here on are one word or number.
  relative_skew,
  model,
  is_fisheye,
  mirror,
  camera_name,
};

/// A role's keys, in lower case and without punctuation or a camera's label.
struct role_keys {
  calibration_role role;
  std::string_view keys;
};

inline constexpr role_keys calibration_keys[] = {
    {calibration_role::rotation, "r rot rotation rotationmatrix rotmatrix rmat"},
    {calibration_role::rotation_vector, "om rotationvector"},
    {calibration_role::translation, "t trans translation translationvector translationmatrix transvector"},
    {calibration_role::camera_matrix,
     "m k cm mtx matrix cameramatrix cameramat cammatrix intrinsic intrinsics intrinsicmatrix cameraintrinsics"},
    {calibration_role::distortion,
     "d dc kc dist distcoef distcoefs distcoeff distcoeffs distcoefficients distortion distortioncoeff "
     "distortioncoeffs distortioncoefficients distortionmatrix cameradistortion"},
    {calibration_role::focal_length, "fc"},
    {calibration_role::principal_point, "cc"},
    {calibration_role::relative_skew, "alphac"},
    {calibration_role::rectification, "r rect rectification rectificationmatrix"},
    {calibration_role::projection, "p proj projection projectionmatrix"},
    {calibration_role::camera_from_previous, "tcncnm1"},
    {calibration_role::camera_from_body, "tcamimu"},
    {calibration_role::body_from_camera, "timucam tbs"},
    {calibration_role::model, "distortionmodel distmodel distortiontype lensmodel cameramodel modeltype"},
    {calibration_role::is_fisheye, "fisheye fisheyemodel isfisheye usefisheye"},
    {calibration_role::mirror, "xi"},
    {calibration_role::camera_name, "cameraname rostopic frameid"},
};

struct key_meaning {
  calibration_role role;
  camera_label label;
};

/// The roles of the pair of cameras have no label: R is the rotation between them, and R1 rectifies the left one.
inline bool is_of_pair(calibration_role role) {
  return role >= calibration_role::rotation && role <= calibration_role::translation;
}

/// What a name is, if it is `stem` alone or with a label before or after it.
inline std::optional<camera_label> label_beside(std::string_view stem, std::string_view name) {
  if (name == stem) return camera_label::none;
  camera_label label = camera_label::none;
  if (name.starts_with(stem)) label = label_of(name.substr(stem.size()));
  if (name.ends_with(stem) && label == camera_label::none) label = label_of(name.substr(0, name.size() - stem.size()));
  return label == camera_label::none ? std::nullopt : std::optional{label};
}

/// What a key such as "M1", "dist_coeffs_left" or "cam0.intrinsics" holds; nothing if it is of no use.
inline std::optional<key_meaning> meaning_of(std::string_view key) {
  const std::string plain = folded(key, "_- ");
  const std::vector<std::string_view> levels = words_of(plain, ".");
  if (levels.empty()) return std::nullopt;
  const std::string_view group = levels.size() > 1 ? levels[levels.size() - 2] : "stereo";
  const camera_label outer = label_of(group);
  if (outer == camera_label::none &&
      !is_one_of(group, "stereo calibration stereocalibration intrinsics extrinsics header")) {
    return std::nullopt;
  }
  for (const auto& [role, keys] : calibration_keys) {
    for (const std::string_view stem : words_of(keys)) {
      const std::optional<camera_label> inner = label_beside(stem, levels.back());
      if (!inner) continue;
      const camera_label label = outer == camera_label::none ? *inner : outer;
      if (!is_of_pair(role) || label == camera_label::none) return key_meaning{role, label};
    }
  }
  return std::nullopt;
}

}  // namespace saccade::io::detail
