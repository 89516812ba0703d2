// Calibration files in YAML or JSON, through yaml-cpp. Internal.
#pragma once

#include <yaml-cpp/yaml.h>

#include "saccade/io/calibration/storage.hpp"

namespace saccade::io::detail {

/// Adds the named values in `node` to the file, and returns the rest as text. Throws, as for a fault of syntax, at what
/// only cv::FileStorage understands: base64, and a list straight after its colon.
inline std::string add_yaml(calibration_file& file, const YAML::Node& node, const std::string& key, int depth) {
  file.admit(key.size() + node.Scalar().size(), depth);
  const bool is_base64 = key.ends_with(".data") && (node.Tag().ends_with(":binary") || node.Scalar().starts_with('$'));
  if (is_base64 || key.find(":[") != std::string::npos) throw YAML::ParserException(node.Mark(), "not plain YAML");
  std::string text = node.IsNull() ? "null" : node.Scalar();
  const auto length = [&](const char* name) { return node.IsMap() && node[name] ? node[name].as<double>(0) : 0; };
  const double count = length("rows") * length("cols");
  for (const auto& child : node) {
    const std::string name = key + '.' + (node.IsMap() ? child.first.Scalar() : "[]");
    const std::string value = add_yaml(file, node.IsMap() ? child.second : YAML::Node(child), name, depth + 1);
    if (node.IsSequence()) text += value + ' ';
    if (node.IsMap() && !child.second.IsMap()) file.add(name, value, count);
  }
  return node.IsMap() ? "{...}" : text;
}

/// One document after another, as appending and rostopic leave them. YAML::LoadAll never gets past a stray comma.
inline void read_yaml(calibration_file& file, const std::string& bytes) {
  std::size_t start = 0;
  try {
    for (std::size_t end = 0; start < bytes.size(); start = end) {
      end = bytes.find("\n---", start + 1);
      add_yaml(file, YAML::Load(bytes.substr(start, end - start)), "", 0);
    }
  } catch (const YAML::Exception& error) {
    if (read_storage(file, bytes)) return;
    const auto line = std::ranges::count(bytes.substr(0, start), '\n') + error.mark.line + 1;
    file.fail("cannot be read as YAML: line " + std::to_string(line) + ": " + error.msg + opencv_advice);
  }
}

}  // namespace saccade::io::detail
