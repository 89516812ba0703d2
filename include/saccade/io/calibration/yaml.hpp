// Calibration files in YAML, through yaml-cpp. Internal.
#pragma once

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <sstream>

#include "saccade/io/calibration/document.hpp"

namespace saccade::io::detail {

/// Throws at a document that starts where the last one did. YAML::LoadAll would never get past such a stray comma.
struct yaml_progress_check : YAML::EventHandler {
  int last_start = -1;

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (mark.pos == last_start) throw YAML::ParserException(mark, "unexpected character");
    last_start = mark.pos;
  }
  // NOLINTBEGIN(readability-named-parameter)
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}
  // NOLINTEND(readability-named-parameter)
};

/// cv::FileStorage starts a new document each time it appends to a file.
inline std::vector<YAML::Node> yaml_documents(const std::string& bytes) {
  std::istringstream stream{bytes};
  YAML::Parser parser{stream};
  yaml_progress_check check;
  while (parser.HandleNextDocument(check)) {
  }
  return YAML::LoadAll(bytes);
}

inline std::string yaml_text(calibration_document& document, const YAML::Node& node, int depth) {
  document.admit(node.Scalar().size(), depth);
  if (node.IsScalar()) return node.Scalar();
  if (!node.IsSequence()) return node.IsMap() ? "{...}" : "null";
  std::string text;
  for (const YAML::Node& element : node) text += yaml_text(document, element, depth + 1) + ' ';
  return text;
}

inline void add_yaml(calibration_document& document, const YAML::Node& node, const std::string& key, int depth) {
  document.admit(key.size(), depth);
  if (!node.IsMap()) {
    document.entries.emplace(key, yaml_text(document, node, depth));
    return;
  }
  for (const auto& entry : node) add_yaml(document, entry.second, nested_key(key, entry.first.Scalar()), depth + 1);
}

inline calibration_document read_yaml(const std::filesystem::path& path, const std::string& bytes) {
  calibration_document document{path};
  try {
    for (const YAML::Node& root : yaml_documents(bytes)) add_yaml(document, root, "", 0);
  } catch (const YAML::DeepRecursion& error) {
    document.admit(0, error.depth());
  } catch (const YAML::Exception& error) {
    throw file_error(path, "cannot be read as YAML: line " + std::to_string(error.mark.line + 1) + ": " + error.msg);
  }
  return document;
}

}  // namespace saccade::io::detail
