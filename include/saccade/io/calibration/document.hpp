// The content of a calibration file, whatever its syntax. Internal.
#pragma once

#include <map>

#include "saccade/io/errors.hpp"

namespace saccade::io::detail {

struct calibration_document {
  std::filesystem::path path;
  /// Nested keys are joined by dots, and the elements of a list or a matrix by spaces, row after row.
  std::multimap<std::string, std::string> entries{};
  std::size_t unfolded_bytes = 0;

  /// Counts a node of the file's tree. YAML's aliases can make a short file endless.
  void admit(std::size_t bytes, int depth) {
    unfolded_bytes += bytes + 16;
    if (depth > 32) throw file_error(path, "is nested too deeply for a calibration");
    if (unfolded_bytes > 1 << 23) throw file_error(path, "has too many values for a calibration");
  }
};

inline std::string nested_key(const std::string& group, const std::string& name) {
  return group.empty() ? name : group + '.' + name;
}

}  // namespace saccade::io::detail
