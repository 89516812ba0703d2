// What the names of a calibration's keys and files mean. Internal.
#pragma once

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

/// How a name points to a camera: by a number from 0 on, or as one of these.
enum class camera_label : std::int16_t { none = -1, left = -2, right = -3 };  // NOLINT(performance-enum-size)
inline constexpr int no_place = -1;
inline bool is_side(camera_label label) { return label == camera_label::left || label == camera_label::right; }

/// A camera's place in the calibration, from 0 on. Numbers start at 1 unless there is a 0 among `all`.
inline int place_of(camera_label label, const std::vector<camera_label>& all) {
  if (is_side(label)) return label == camera_label::left ? 0 : 1;
  return static_cast<int>(label) - (label == camera_label::none || contains(all, camera_label{0}) ? 0 : 1);
}

/// The label that all of a folded word spells: "left", "r", "cam0", "rightcamera".
inline camera_label label_of(std::string_view word) {
  using enum camera_label;
  for (const std::string_view camera : {"camera", "cam"}) {
    if (word.starts_with(camera)) word.remove_prefix(camera.size());
    if (word.ends_with(camera)) word.remove_suffix(camera.size());
  }
  if (word == "left" || word == "l") return left;
  if (word == "right" || word == "r") return right;
  const bool is_number = !word.empty() && word.size() <= 3 && word.find_first_not_of(digits) == std::string::npos;
  return is_number ? static_cast<camera_label>(std::stoi(std::string(word))) : none;
}

/// The label within the name of a file or a topic: "calib_left_final", "intrinsicsR", "cam0". Its number is 0, 1 or 2,
/// since names also hold dates and sizes.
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
    if (!is_side(label) && (is_side(label_of(word)) || is_one_of(word, "0 1 2"))) label = label_of(word);
  }
  return says_left ? none : label;
}

/// The label with which a folded name spells `key`, as "mtxl" spells "mtx"; none if it does not.
inline camera_label label_beside(std::string_view key, std::string_view name) {
  const camera_label after = name.starts_with(key) ? label_of(name.substr(key.size())) : camera_label::none;
  if (after != camera_label::none || !name.ends_with(key)) return after;
  return label_of(name.substr(0, name.size() - key.size()));
}

/// What a part is for. Its keys are in lower case, and without punctuation or a camera's label.
struct calibration_role {
  std::string_view keys;
  bool is_scalar = false;          ///< If not, a lone number is something else: "k1: -0.3" is not the matrix K1.
  std::string_view needs_label{};  ///< A key that counts only with one: R1 is a rectification, and R is not.
};

namespace role {
inline constexpr calibration_role camera_matrix{
    "m k cm mtx matrix cameramatrix cameramat cammatrix intrinsic intrinsics intrinsicmatrix cameraintrinsics"};
inline constexpr calibration_role distortion{
    "d dc kc dist distcoef distcoefs distcoeff distcoeffs distcoefficients distortion distortions distortioncoeff "
    "distortioncoeffs distortioncoefficients distortionmatrix cameradistortion"};
inline constexpr calibration_role focal_length{"fc"};
inline constexpr calibration_role principal_point{"cc"};
inline constexpr calibration_role relative_skew{"alphac", true};
inline constexpr calibration_role model{"distortionmodel distmodel distortiontype lensmodel cameramodel modeltype xi",
                                        true};
inline constexpr calibration_role is_fisheye{"fisheye fisheyemodel isfisheye usefisheye", true};
inline constexpr calibration_role camera_name{"cameraname rostopic frameid name", true, "name"};

inline constexpr calibration_role width{"width imagewidth imgwidth framewidth nx", true};
inline constexpr calibration_role height{"height imageheight imgheight frameheight ny", true};
inline constexpr calibration_role size{"resolution size dim"};
inline constexpr calibration_role size_in_any_order{"imagesize imgsize imsize framesize imageshape imgshape"};

inline constexpr calibration_role rotation{"r rot rotation rotationmatrix rotmatrix rmat rotationofcamera2"};
inline constexpr calibration_role rotation_vector{"om rotationvector"};
inline constexpr calibration_role translation{
    "t trans translation translationvector translationmatrix transvector translationofcamera2"};
inline constexpr calibration_role world_rotation{"rvec rotation", false, "rotation"};
inline constexpr calibration_role world_translation{"tvec translation", false, "translation"};
inline constexpr calibration_role rectification{"rect rectification rectificationmatrix r", false, "r"};
inline constexpr calibration_role projection{"p proj projection projectionmatrix"};
inline constexpr calibration_role from_previous{"tcncnm1"};
inline constexpr calibration_role from_body{"tcamimu"};
inline constexpr calibration_role to_body{"timucam tbs"};
}  // namespace role
}  // namespace saccade::io::detail
