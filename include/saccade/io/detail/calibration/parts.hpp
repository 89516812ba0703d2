// The entries of one file, whatever its syntax, as parts of a calibration. Internal.
#pragma once

#include "saccade/io/detail/calibration/names.hpp"
#include "saccade/io/errors.hpp"

namespace saccade::io::detail {

struct calibration_part {
  std::filesystem::path path;
  std::string key;   ///< With dots between its levels.
  std::string name;  ///< Its last level, folded.
  camera_label label;
  std::string text;     ///< With spaces between the elements of a list or a matrix, row after row.
  double stated_count;  ///< Rows times columns, or 0.

  [[noreturn]] void fail(const std::string& cause) const { throw file_error(path, key + " " + cause); }

  /// If any `counts` are given, there must be as many numbers as one of them.
  std::vector<double> numbers(std::initializer_list<std::size_t> counts = {}) const {
    std::vector<double> values;
    for (const std::string_view word : words_of(text)) {
      const std::optional<double> value = parse_number(word.substr(0, word.find_last_not_of(',') + 1));
      if (!value || !std::isfinite(*value)) fail("has " + excerpt(word) + ", which is not one finite number");
      values.push_back(*value);
    }
    const std::string fault = "has " + std::to_string(values.size()) + " numbers, but must have ";
    if (stated_count != 0 && stated_count != static_cast<double>(values.size())) fail(fault + "rows times cols");
    std::string expected;
    for (const std::size_t count : counts) expected += (expected.empty() ? "" : " or ") + std::to_string(count);
    if (!expected.empty() && !contains(counts, values.size())) fail(fault + expected);
    return values;
  }
};

/// Where a folder holds several calibrations, the earlier kind wins.
enum class calibration_kind : std::uint8_t { kalibr, ros, opencv, bouguet, any };

struct calibration_file {
  std::filesystem::path path;
  std::vector<calibration_part> parts{};
  bool is_of_one_camera = false;  ///< Whether it holds one without saying which.
  int place = no_place;           ///< Of that camera.
  std::size_t unfolded_bytes = 0;

  [[noreturn]] void fail(const std::string& cause) const { throw file_error(path, cause); }

  /// Counts a node of the file's tree. YAML's aliases can make a short file endless.
  void admit(std::size_t bytes, int depth) {
    unfolded_bytes += bytes + 16;
    if (depth > 32) fail("is nested too deeply for a calibration");
    if (unfolded_bytes > 1 << 23 || parts.size() > 10000) fail("has too many values for a calibration");
  }

  /// Keeps an entry unless it is in a group that is about something else.
  void add(std::string key, const std::string& text, double rows_times_columns = 0) {
    key.erase(0, key.find_first_not_of('.'));
    const bool is_matrix = folded(key).ends_with(".data");
    if (is_matrix) key.resize(key.size() - 5);
    std::string plain = "stereo." + folded(key, "_- ");
    if (const std::size_t region = plain.rfind("roi."); region != std::string::npos) plain.erase(region + 3, 1);
    const std::vector<std::string_view> levels = words_of(plain, ".");
    const std::string_view group = levels.size() > 1 ? levels[levels.size() - 2] : "";
    const bool is_general = is_one_of(group, "stereo calibration stereocalibration intrinsics extrinsics header");
    if (!is_general && label_of(group) == camera_label::none) return;
    parts.push_back({path, key, std::string(levels.back()), label_of(group),
                     text.substr(0, text.find_last_not_of(' ') + 1), is_matrix ? rows_times_columns : 0});
  }

  /// The parts in a role, with the labels that their keys give them.
  std::vector<calibration_part> all(const calibration_role& role) const {
    std::vector<calibration_part> found;
    for (const std::string_view key : words_of(role.keys)) {
      for (const calibration_part& part : parts) {
        const camera_label own = label_beside(key, part.name);
        const camera_label label = part.label == camera_label::none ? own : part.label;
        if (own == camera_label::none && (part.name != key || (label == own && key == role.needs_label))) continue;
        if (role.is_scalar || !parse_number(part.text)) found.emplace_back(part).label = label;
      }
    }
    return found;
  }

  bool has(const auto&... roles) const { return (!all(roles).empty() || ...); }
  /// Likewise, under a key that names no camera.
  bool has_bare(const auto&... roles) const {
    return ((std::ranges::count(all(roles), camera_label::none, &calibration_part::label) > 0) || ...);
  }

  calibration_kind kind() const {
    if (has(role::from_previous, role::from_body, role::to_body)) return calibration_kind::kalibr;
    if (has_bare(role::projection)) return calibration_kind::ros;
    return has(role::focal_length) ? calibration_kind::bouguet : calibration_kind::opencv;
  }
};

}  // namespace saccade::io::detail
