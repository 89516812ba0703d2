// OpenCV's XML, and its own dialects of YAML and JSON, through cv::FileStorage. Internal.
#pragma once

#include <yaml-cpp/yaml.h>
#ifdef SACCADE_WITH_OPENCV
#include <opencv2/core.hpp>
#endif

#include "saccade/io/detail/calibration/names.hpp"

namespace saccade::io::detail {

#ifdef SACCADE_WITH_OPENCV
inline constexpr const char* opencv_advice = "";

/// Whether base64 is announced and begun as OpenCV does it, with a type such as "1d" before spaces.
inline bool is_sound_base64(std::string_view text) {
  const std::size_t lead = text.starts_with("$base64$") ? 8 : 9;
  if (lead == 9 && !text.starts_with("!binary |") && !text.starts_with("\"binary\">")) return false;
  text.remove_prefix(std::min(text.find_first_not_of(text[0] == '$' ? "" : " \r\n", lead), text.size()));
  return is_one_of(text.substr(0, 4), "MWQg MWYg MWkg MXUg MXcg MXMg MmQg MmYg MnMg M2Qg M2Yg M3Ug ZCAg ZiAg aSAg") &&
         text.substr(4).starts_with("ICAgICAgICAgICAgICAgICAgICAg");
}

/// cv::FileStorage recurses without a limit, reads past the end of a cut tag, and loops for ever at damaged base64.
inline bool is_safe_for_storage(std::string_view text) {
  if (contains(text, '\0') || (text.starts_with('<') && words_of(text).back().back() != '>')) return false;
  for (int openings = 0; text.size() > 1; text.remove_prefix(1)) {
    if (contains("[{<:", text[0]) || (text[0] == '-' && !contains(digits, text[1]))) ++openings;
    const bool is_base64 = contains("!^:$\"'", text[0]) && is_one_of(text.substr(1, 6), "binary base64");
    if (openings > 8192 || (is_base64 && !is_sound_base64(text))) return false;
  }
  return true;
}

inline YAML::Node tree_of(const cv::FileNode& node, int depth) {
  if (node.isInt() || node.isReal()) return YAML::Node(saccade::describe(node.real()));
  if (node.isString() || depth > 32) return YAML::Node(node.string());
  YAML::Node tree(node.isMap() ? YAML::NodeType::Map : YAML::NodeType::Sequence);
  for (const cv::FileNode& child : node) {
    const YAML::Node branch = tree_of(child, depth + 1);
    node.isMap() ? tree.force_insert(child.name(), branch) : tree.push_back(branch);
  }
  return tree;
}

/// Nothing if the text is damaged.
inline std::optional<YAML::Node> read_storage(const std::string& text) try {
  if (!is_safe_for_storage(text)) return std::nullopt;
  return tree_of(cv::FileStorage{text, cv::FileStorage::READ | cv::FileStorage::MEMORY}.root(), 0);
} catch (const std::exception&) {
  return std::nullopt;
}
#else
inline constexpr const char* opencv_advice = "; OpenCV is needed for XML, base64 and data:[, and this build lacks it";
inline std::optional<YAML::Node> read_storage(const std::string& /*text*/) { return std::nullopt; }
#endif

}  // namespace saccade::io::detail
