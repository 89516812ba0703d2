// The frames that a calibration is for. Internal.
#pragma once

#include "saccade/core/shape.hpp"
#include "saccade/io/calibration/sides.hpp"
#include "saccade/stereo/camera.hpp"

namespace saccade::io::detail {

/// The size that the files state, or zero. One that leaves out the principal point is of something else, like a target.
inline vec2 stated_size(const calibration_set& set, int place, vec2 centre) {
  const auto text_of = [&](const calibration_role& role) {
    const std::vector<calibration_part> parts = set.all(role, place);
    return parts.empty() ? "" : parts[0].text;
  };
  const std::string unordered = text_of(role::size_in_any_order);
  for (const auto& text : {text_of(role::width) + ' ' + text_of(role::height), text_of(role::size), unordered}) {
    const std::vector words = words_of(text, " ,x");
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
  if (size.area() > 0 ? size == frames : least >= 0 && most < 1 && least < 0.7 && most > 0.3) return;
  const std::string guess = "about " + text(std::round(2 * centre.x + 1), std::round(2 * centre.y + 1));
  const std::string meant = size.area() > 0 ? text(size.width, size.height) : guess + ", by its principal point";
  throw file_error(path, "is for frames of " + meant + ", but these are " + text(frames.width, frames.height));
}

}  // namespace saccade::io::detail
