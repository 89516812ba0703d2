// Calibration files in OpenCV's XML, through pugixml. Internal.
#pragma once

#include <pugixml.hpp>

#include "saccade/io/calibration/document.hpp"

namespace saccade::io::detail {

/// Adds the named elements in `node` to the document, and returns the rest as text. OpenCV names a list's elements "_".
inline std::string add_xml(calibration_document& document, pugi::xml_node node, const std::string& key, int depth) {
  document.admit(key.size(), depth);
  std::string text = node.value();
  for (const pugi::xml_node child : node) {
    const std::string name = child.name();
    if (name.empty() || name == "_") {
      text += add_xml(document, child, nested_key(key, "[]"), depth + 1) + ' ';
    } else if (const auto inner = add_xml(document, child, nested_key(key, name), depth + 1); !inner.empty()) {
      document.entries.emplace(nested_key(key, name), inner);
    }
  }
  return text;
}

inline calibration_document read_xml(const std::filesystem::path& path, const std::string& bytes) {
  pugi::xml_document tree;
  if (const pugi::xml_parse_result result = tree.load_buffer(bytes.data(), bytes.size()); !result) {
    const auto line = 1 + std::ranges::count(bytes.substr(0, static_cast<std::size_t>(result.offset)), '\n');
    throw file_error(path, "cannot be read as XML: line " + std::to_string(line) + ": " + result.description());
  }
  calibration_document document{path};
  for (const pugi::xml_node root : tree) add_xml(document, root, "", 0);
  return document;
}

}  // namespace saccade::io::detail
