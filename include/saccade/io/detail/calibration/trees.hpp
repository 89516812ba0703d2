// Calibration files of nested text: YAML, JSON, TOML and XML. Each becomes a tree of yaml-cpp's. Internal.
#pragma once

#include "saccade/io/detail/calibration/parts.hpp"
#include "saccade/io/detail/calibration/storage.hpp"

#define TOML_ASSERT(condition) static_assert(true)  // toml++ asserts at some typing errors that it goes on to report.
// nvcc mistranslates a decltype in toml++'s for_each. Version 3.4 can leave that code out, and in 3.3 it is wrapped.
#if defined(__NVCC__) && __has_include(<toml++/impl/table.h>)
#include <toml++/impl/key.h>

#include <toml++/impl/array.h>
#include <toml++/impl/node_view.h>
#define decltype(...) std::type_identity_t<decltype(__VA_ARGS__)>
#include <toml++/impl/table.h>
#undef decltype
#elif defined(__NVCC__)
#define TOML_RETURN_BOOL_FROM_FOR_EACH_BROKEN 1
#define TOML_RETURN_BOOL_FROM_FOR_EACH_BROKEN_ACKNOWLEDGED 1
#endif
#include <toml++/toml.h>

namespace saccade::io::detail {

/// Adds the named values in `node` to the file, and returns the rest as text. Throws, as for a fault of syntax, where
/// yaml-cpp has parsed what only cv::FileStorage understands: base64, and a list straight after its colon.
inline std::string add_tree(calibration_file& file, const YAML::Node& node, const std::string& key, int depth) {
  std::string text = node.IsNull() ? "null" : node.Scalar();
  file.admit(key.size() + text.size(), depth);
  const bool is_base64 = key.ends_with(".data") && (node.Tag().ends_with(":binary") || text.starts_with("$base64$"));
  const bool is_dialect = is_base64 || key.find(":[") != std::string::npos || text.find("data:[") != std::string::npos;
  if (is_dialect && !node.Mark().is_null()) throw YAML::ParserException(node.Mark(), "not plain YAML");
  const auto length = [&](const char* name) { return node.IsMap() && node[name] ? node[name].as<double>(0) : 0; };
  const double count = length("rows") * length("cols");
  for (const auto& child : node) {
    const std::string name = key + '.' + (node.IsMap() ? child.first.Scalar() : "[]");
    const std::string value = add_tree(file, node.IsMap() ? child.second : YAML::Node(child), name, depth + 1);
    if (node.IsSequence()) text += value + ' ';
    if (node.IsMap() && !child.second.IsMap()) file.add(name, value, count);
  }
  return node.IsMap() ? "{...}" : text;
}

/// Appending and rostopic leave several documents. Both libraries can loop for ever between two, so they get one each.
inline void read_yaml(calibration_file& file, const std::string& bytes) {
  std::string document;
  for (std::size_t start = 0; start < bytes.size(); start += document.size() + 1) {
    document = bytes.substr(start, bytes.find("\n---", start) - start);
    document = document.substr(0, document.find("\n%"));
    try {
      add_tree(file, YAML::Load(document.ends_with('\r') ? document + '\n' : document), "", 0);
    } catch (const YAML::Exception& error) {
      const std::string body = document.substr(0, document.find("\n...")).erase(0, document.starts_with("---") ? 3 : 0);
      const auto tree = read_storage(body.starts_with('{') ? body : "%YAML:1.0\n---\nfirst: 0\n" + body);
      const auto line = std::ranges::count(bytes.substr(0, start), '\n') + error.mark.line + 1;
      if (!tree) file.fail("cannot be read as YAML: line " + std::to_string(line) + ": " + error.msg + opencv_advice);
      add_tree(file, *tree, "", 0);
    }
  }
}

/// Other XML than OpenCV's gives no parts. Commas between the numbers of a list are allowed.
inline void read_xml(calibration_file& file, std::string bytes) {
  std::erase(bytes, '\0');  // As in UTF-16.
  const std::size_t root = bytes.find("<opencv_storage");
  if (root == std::string::npos) return;
  for (std::size_t i = root; i < bytes.size(); ++i) {
    if (bytes[i] == ',' && contains(" \t\r\n", bytes[i + 1])) bytes[i] = ' ';
  }
  const auto tree = read_storage("<?xml version=\"1.0\"?>\n" + bytes.substr(root));
  if (!tree) file.fail(std::string("cannot be read as OpenCV's XML") + opencv_advice);
  add_tree(file, *tree, "", 0);
}

inline void read_toml(calibration_file& file, const std::string& bytes) try {
  // toml++ limits the depth of arrays, but not that of dotted keys.
  if (std::ranges::count(bytes, '.') > 2048) file.fail("has too many values for a calibration");
  std::string ascii = bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  std::ranges::replace_if(ascii, [](unsigned char c) { return c > 127; }, '?');
  std::ignore = toml::parse(ascii);  // What toml++ does with other letters outside of quotes is undefined.
  std::ostringstream json;
  json << toml::json_formatter{toml::parse(bytes), {}};
  read_yaml(file, json.str());
} catch (const toml::parse_error& error) {
  file.fail("is damaged at line " + std::to_string(error.source().begin.line) + ": " + error.what());
}

}  // namespace saccade::io::detail
