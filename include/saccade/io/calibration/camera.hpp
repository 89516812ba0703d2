// One camera from the parts of a calibration. Internal.
#pragma once

#include "saccade/io/calibration/sides.hpp"
#include "saccade/stereo/camera.hpp"

namespace saccade::io::detail {

/// What the files say of the lens: "rational" unless they say "fisheye" or "none". Throws if they name another model.
inline std::string_view lens_named(const calibration_set& set, camera_label side) {
  std::string_view lens = "rational";
  for (const calibration_part* model : set.all(calibration_role::model, side)) {
    const std::string name = model->word();
    if (is_one_of(name, "equidistant equi fisheye pinholeequi opencvfisheye kannalabrandt kb4")) {
      lens = "fisheye";
    } else if (name == "none") {
      lens = "none";
    } else if (!is_one_of(name,
                          "pinhole plumbbob rationalpolynomial rational radtan radialtangential pinholeradtan "
                          "brownconrady opencv")) {
      model->fail("is " + excerpt(model->text) + ": only pinhole cameras with radial-tangential, rational or " +
                  "equidistant distortion are supported");
    }
  }
  for (const calibration_part* flag : set.all(calibration_role::is_fisheye, side)) {
    if (!is_one_of(flag->word(), "0 0. false no off")) lens = "fisheye";
  }
  for (const calibration_part* mirror : set.all(calibration_role::mirror, side)) {
    mirror->fail("belongs to the omnidirectional model, which is not supported");
  }
  return lens;
}

inline lens_distortion distortion_from(const calibration_part& part, bool is_fisheye) {
  std::vector<double> d = part.numbers({4, 5, 8, 12, 14});
  for (std::size_t i = is_fisheye ? 4 : 8; i < d.size(); ++i) {
    if (d[i] == 0) continue;
    part.fail("has " + format_number(d[i]) + " as coefficient " + std::to_string(i + 1) + ", but " +
              (is_fisheye ? "a fisheye has only four" : "the thin-prism and tilted models are not supported"));
  }
  d.resize(8);
  if (is_fisheye) return lens_distortion::fisheye(d[0], d[1], d[2], d[3]);
  return {d[0], d[1], d[2], d[3], d[4], d[5], d[6], d[7]};
}

/// From a 3×3 matrix, or Kalibr's [fx, fy, cx, cy].
inline pinhole_camera camera_from_matrix(const calibration_part& part) {
  const std::vector<double> k = part.numbers({9, 4});
  if (k.size() == 4) return {{k[0], k[1]}, {k[2], k[3]}};
  if (k[3] != 0 || vec3{k[6], k[7], k[8]} != vec3{0, 0, 1}) {
    part.fail("must have the form [fx, skew, cx, 0, fy, cy, 0, 0, 1]; is it transposed?");
  }
  return {{k[0], k[4]}, {k[2], k[5]}, {}, k[1]};
}

/// Without its distortion; nothing if a part is missing.
inline std::optional<pinhole_camera> ideal_camera_in(const calibration_set& set, camera_label side) {
  using enum calibration_role;
  if (const calibration_part* matrix = set.find(camera_matrix, side)) return camera_from_matrix(*matrix);
  if (!set.has(focal_length, side) || !set.has(principal_point, side)) return std::nullopt;
  const std::vector<double> f = set.find(focal_length, side)->numbers({2});
  const std::vector<double> c = set.find(principal_point, side)->numbers({2});
  const double alpha = set.has(relative_skew, side) ? set.find(relative_skew, side)->numbers({1})[0] : 0;
  return pinhole_camera{{f[0], f[1]}, {c[0], c[1]}, {}, alpha * f[0]};
}

/// Adds the names of any parts that are missing to `lacking`.
inline pinhole_camera camera_in(const calibration_set& set, camera_label side, std::vector<std::string>& lacking) {
  const bool is_left = side == camera_label::left;
  const std::string_view lens = lens_named(set, side);
  const std::optional<pinhole_camera> ideal = ideal_camera_in(set, side);
  if (!ideal) lacking.emplace_back(is_left ? "left camera matrix (M1)" : "right camera matrix (M2)");
  pinhole_camera camera = ideal.value_or(pinhole_camera{});
  if (lens == "none") return camera;
  if (const calibration_part* distortion = set.find(calibration_role::distortion, side)) {
    camera.distortion = distortion_from(*distortion, lens == "fisheye");
  } else {
    lacking.emplace_back(is_left ? "left distortion (D1)" : "right distortion (D2)");
  }
  return camera;
}

}  // namespace saccade::io::detail
