// One camera from the parts of a calibration: its lens, its matrix and the frames that it is for. Internal.
#pragma once

#include "saccade/core/shape.hpp"
#include "saccade/io/detail/calibration/sides.hpp"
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
  const auto part = set.find(role::distortion, place);
  if (!part) set.lack("distortion", place);
  std::vector<double> d = part->numbers({0, 4, 5, 8, 12, 14});
  if (d.size() == 4 && lens.empty()) {
    part->fail(
        "has four coefficients: are they a fisheye's, or k1, k2, p1 and p2? Add the line \"distortion_model: fisheye\" "
        "or \"distortion_model: plumb_bob\" to the file if it is YAML, or else give a YAML file of that line with it");
  }
  for (std::size_t i = lens == "fisheye" ? 4 : 8; i < d.size(); ++i) {
    if (d[i] == 0) continue;
    part->fail("has " + format_number(d[i]) + " as coefficient " + std::to_string(i + 1) + ", but " +
               (lens == "fisheye" ? "a fisheye has only four" : "the thin-prism and tilted models are not supported"));
  }
  d.resize(8);
  if (lens == "fisheye") return lens_distortion::fisheye(d[0], d[1], d[2], d[3]);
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

/// The size that the files state, or zero. One that leaves out the principal point is of something else, like a target.
inline vec2 stated_size(const calibration_set& set, int place, vec2 centre) {
  const auto text_of = [&](const calibration_role& role) {
    const std::vector<calibration_part> parts = set.all(role, place);
    return parts.empty() ? "" : parts[0].text;
  };
  const std::string unordered = text_of(role::size_in_any_order);
  for (const auto& text : {text_of(role::width) + ' ' + text_of(role::height), text_of(role::size), unordered}) {
    const std::vector words = words_of(text, " ,x\xC2\xA0");  // With the no-break space.
    if (words.size() < 2) continue;
    vec2 size{parse_number(words[0]).value_or(0), parse_number(words[1]).value_or(0)};
    // OpenCV's sizes start with the width, and MATLAB's and NumPy's with the height.
    if (text == unordered && (size.x > size.y) != (centre.x > centre.y)) std::swap(size.x, size.y);
    if (size.x > std::abs(centre.x) && size.y > std::abs(centre.y) && norm(size) < 1e9) return size;
  }
  return {};
}

/// Fits the camera to ROS's region and binning, as image_geometry does, and returns the size of its frames.
inline extent fit_to_frames(const calibration_set& set, int place, pinhole_camera& camera) {
  const auto pixels = [&](std::string_view key, double instead_of_zero) {
    const auto part = set.find({key, true}, place);
    const double number = part ? part->numbers({1})[0] : 0;
    if (part && (number < 0 || number > 1e9 || number != std::floor(number))) part->fail("must be a count of pixels");
    return number == 0 ? instead_of_zero : number;
  };
  const vec2 full = stated_size(set, place, camera.principal_point);
  const vec2 binning{pixels("binningx", 1), pixels("binningy", 1)};
  const auto binned = [&](vec2 length) { return vec2{length.x / binning.x, length.y / binning.y}; };
  camera.principal_point = binned(camera.principal_point - vec2{pixels("roixoffset", 0), pixels("roiyoffset", 0)});
  camera.focal_length = binned(camera.focal_length);
  camera.skew /= binning.x;
  const vec2 size = binned({pixels("roiwidth", full.x), pixels("roiheight", full.y)});
  return {static_cast<int>(size.x), static_cast<int>(size.y)};
}

/// Throws if a camera is not for these frames, by the size that it states, or else by its principal point.
inline void require_fit(const std::filesystem::path& path, const pinhole_camera& camera, extent size, extent frames) {
  const auto text = [](double x, double y) { return format_number(x) + "x" + format_number(y); };
  const vec2 centre = camera.principal_point;
  const auto [least, most] = std::minmax({centre.x / frames.width, centre.y / frames.height});
  const bool is_plausible = least >= 0 && most < 1 && least < 0.7 && most > 0.3;
  if (frames == extent{} || (size.area() > 0 ? size == frames : is_plausible)) return;
  const std::string guess = "about " + text(std::round(2 * centre.x + 1), std::round(2 * centre.y + 1));
  const std::string meant = size.area() > 0 ? text(size.width, size.height) : guess + ", by its principal point";
  throw file_error(path, "is for frames of " + meant + ", but these are " + text(frames.width, frames.height));
}

}  // namespace saccade::io::detail
