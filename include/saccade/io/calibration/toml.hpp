// Calibration files in TOML, through toml++. Internal.
#pragma once

#include <toml++/toml.h>

#include "saccade/io/calibration/yaml.hpp"

namespace saccade::io::detail {

/// By way of JSON, which toml++ writes and yaml-cpp reads.
inline void read_toml(calibration_file& file, const std::string& bytes) try {
  // toml++ limits the depth of arrays, but not that of dotted keys.
  if (std::ranges::count(bytes, '.') > 2048) file.fail("has too many values for a calibration");
  std::ostringstream json;
  json << toml::json_formatter{toml::parse(bytes), {}};
  read_yaml(file, json.str());
} catch (const toml::parse_error& error) {
  file.fail("is damaged at line " + std::to_string(error.source().begin.line) + ": " + error.what());
}

}  // namespace saccade::io::detail
