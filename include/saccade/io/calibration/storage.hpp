// Calibration files in OpenCV's XML, and in its own dialects of YAML and JSON, through cv::FileStorage. Internal.
#pragma once

#include "saccade/io/calibration/parts.hpp"
#ifdef SACCADE_WITH_OPENCV
#include <opencv2/core.hpp>
#endif

namespace saccade::io::detail {

#ifdef SACCADE_WITH_OPENCV
inline constexpr const char* opencv_advice = "";

/// Adds the named values in `node` to the file, and returns the rest as text.
inline std::string add_storage(calibration_file& file, const cv::FileNode& node, const std::string& key, int depth) {
  file.admit(key.size(), depth);
  if (node.isInt() || node.isReal()) return saccade::detail::describe(node.real());
  if (node.isString()) return node.string();
  std::string text;
  for (const cv::FileNode& child : node) {
    const std::string name = key + '.' + (node.isMap() ? child.name() : "[]");
    const std::string value = add_storage(file, child, name, depth + 1);
    if (node.isSeq()) text += value + ' ';
    if (node.isMap() && !child.isMap()) file.add(name, value, node["rows"].real() * node["cols"].real());
  }
  return node.isMap() ? "{...}" : text;
}

/// Returns false if the file is damaged, or is not OpenCV's.
inline bool read_storage(calibration_file& file, const std::string& bytes) try {
  int openings = 0;  // cv::FileStorage recurses without a limit, so every sign that could open a level is counted.
  for (char last = ' '; const char c : bytes) {
    if (contains("[{<:", c) || (last == '-' && !contains(digits, c))) ++openings;
    last = c;
  }
  if (openings > 8192) file.fail("is nested too deeply for a calibration, or has too many values");
  const cv::FileStorage storage{bytes, cv::FileStorage::READ | cv::FileStorage::MEMORY};
  file = {file.path};
  for (int index = 0; !storage.root(index).empty(); ++index) add_storage(file, storage.root(index), "", 0);
  return true;
} catch (const cv::Exception&) {
  return false;
}
#else
inline constexpr const char* opencv_advice = "; OpenCV is needed for XML, base64 and data:[, and this build lacks it";
inline bool read_storage(const auto&... /*file*/) { return false; }
#endif

}  // namespace saccade::io::detail
