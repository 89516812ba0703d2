// One camera from the parts of a calibration. Internal.
#pragma once

#include "saccade/io/calibration/sides.hpp"
#include "saccade/stereo/camera.hpp"

namespace saccade::io::detail {

/// What the files say of the lens: "rational", "fisheye", "none" or nothing. Throws if they name another model.
inline std::string_view lens_named(const calibration_set& set, int place) {
  constexpr std::string_view rational_models =
      "pinhole plumbbob rationalpolynomial rational radtan radialtangential pinholeradtan brownconrady opencv";
  std::string_view lens;
  for (const calibration_part& model : set.all(role::model, place)) {
    const std::string name = folded(model.text, "_- \"\t\r\n");
    if (name == "pinhole" && model.name == "cameramodel") continue;  // Kalibr says that of its fisheyes too.
    if (name == "none" || is_one_of(name, "equidistant equi fisheye pinholeequi opencvfisheye kannalabrandt kb4")) {
      lens = name == "none" ? "none" : "fisheye";
    } else if (!is_one_of(name, rational_models)) {
      model.fail("is " + excerpt(model.text) + ": only pinhole cameras with rational or fisheye lenses are supported");
    }
    if (lens.empty()) lens = "rational";
  }
  for (const calibration_part& flag : set.all(role::is_fisheye, place)) {
    if (!is_one_of(folded(flag.text, " "), "0 0. 0.0 false no off")) lens = "fisheye";
    if (lens.empty()) lens = "rational";
  }
  return lens;
}

inline lens_distortion distortion_in(const calibration_set& set, int place) {
  const std::string_view lens = lens_named(set, place);
  if (lens == "none") return {};
  const bool is_fisheye = lens == "fisheye";
  const auto part = set.find(role::distortion, place);
  if (!part) set.lack("distortion", place);
  std::vector<double> d = part->numbers({0, 4, 5, 8, 12, 14});
  if (d.size() == 4 && lens.empty()) {
    part->fail(
        "has four coefficients: are they a fisheye's, or k1, k2, p1 and p2? Add the line \"distortion_model: fisheye\" "
        "or \"distortion_model: plumb_bob\" to the file if it is YAML, or else give a YAML file of that line with it");
  }
  for (std::size_t i = is_fisheye ? 4 : 8; i < d.size(); ++i) {
    if (d[i] == 0) continue;
    part->fail("has " + format_number(d[i]) + " as coefficient " + std::to_string(i + 1) + ", but " +
               (is_fisheye ? "a fisheye has only four" : "the thin-prism and tilted models are not supported"));
  }
  d.resize(8);
  if (is_fisheye) return lens_distortion::fisheye(d[0], d[1], d[2], d[3]);
  return {d[0], d[1], d[2], d[3], d[4], d[5], d[6], d[7]};
}

/// Without its distortion: from a 3×3 matrix, Kalibr's [fx, fy, cx, cy], or Bouguet's parts.
inline pinhole_camera ideal_camera_in(const calibration_set& set, int place) {
  if (const auto matrix = set.find(role::camera_matrix, place)) {
    const std::vector<double> k = matrix->numbers({9, 4});
    if (k.size() == 4) return {{k[0], k[1]}, {k[2], k[3]}};
    if (k[3] == 0 && vec3{k[6], k[7], k[8]} == vec3{0, 0, 1}) return {{k[0], k[4]}, {k[2], k[5]}, {}, k[1]};
    matrix->fail("must have the form [fx, skew, cx, 0, fy, cy, 0, 0, 1]; is it transposed, as MATLAB keeps it?");
  }
  const auto focal_length = set.find(role::focal_length, place);
  const auto principal_point = set.find(role::principal_point, place);
  if (!focal_length || !principal_point) set.lack("camera matrix", place);
  const std::vector<double> f = focal_length->numbers({2});
  const std::vector<double> c = principal_point->numbers({2});
  const auto skew = set.find(role::relative_skew, place);
  return {{f[0], f[1]}, {c[0], c[1]}, {}, skew ? skew->numbers({1})[0] * f[0] : 0};
}

}  // namespace saccade::io::detail
