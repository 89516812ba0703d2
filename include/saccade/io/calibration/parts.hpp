// The entries of a file that belong to a calibration. Internal.
#pragma once

#include "saccade/io/calibration/document.hpp"
#include "saccade/io/calibration/names.hpp"

namespace saccade::io::detail {

struct calibration_part : key_meaning {
  std::filesystem::path path;
  std::string key;
  std::string text;
  std::optional<double> stated_count;  ///< Rows times columns.

  [[noreturn]] void fail(const std::string& cause) const { throw file_error(path, key + " " + cause); }

  /// The text in lower case and without punctuation.
  std::string word() const { return folded(text, "_- \"\t\r\n"); }

  /// By rows.
  std::vector<double> numbers() const {
    std::vector<double> values;
    for (std::string_view word : words_of(text)) {
      if (word.ends_with(',')) word.remove_suffix(1);
      const std::optional<double> value = parse_number(word);  // The parsers' own reading follows the locale.
      if (!value || !std::isfinite(*value)) fail("has " + excerpt(word) + ", which is not one finite number");
      values.push_back(*value);
    }
    if (stated_count && *stated_count != static_cast<double>(values.size())) {
      fail_count(values.size(), "rows times cols, " + format_number(*stated_count));
    }
    return values;
  }

  /// The numbers, of which there must be one of `counts`.
  std::vector<double> numbers(std::initializer_list<std::size_t> counts) const {
    std::vector<double> values = numbers();
    if (contains(counts, values.size())) return values;
    std::string expected;
    for (const std::size_t count : counts) expected += (expected.empty() ? "" : " or ") + std::to_string(count);
    fail_count(values.size(), expected);
  }

  /// Whether the numbers are the same, to the precision of a `float`.
  bool agrees_with(const calibration_part& other) const {
    return std::ranges::equal(numbers(), other.numbers(),
                              [](double a, double b) { return std::abs(a - b) <= 1e-6 * std::abs(a) + 1e-12; });
  }

 private:
  [[noreturn]] void fail_count(std::size_t count, const std::string& expected) const {
    fail("has " + std::to_string(count) + " numbers, but must have " + expected);
  }
};

/// Where a folder holds several calibrations, the earlier kind wins.
enum class calibration_kind : std::uint8_t { kalibr, ros, opencv, bouguet };

struct calibration_file {
  std::filesystem::path path;
  std::vector<calibration_part> parts{};
  camera_label side = camera_label::none;  ///< Of the parts whose keys have no label.

  const calibration_part* find(calibration_role role, camera_label label = camera_label::none) const {
    const auto part = std::ranges::find_if(parts, [&](const auto& p) { return p.role == role && p.label == label; });
    return part == parts.end() ? nullptr : &*part;
  }
  bool has(calibration_role role) const {
    return std::ranges::find(parts, role, &calibration_part::role) != parts.end();
  }

  /// Whether it describes a camera without saying which.
  bool is_of_one_camera() const {
    using enum calibration_role;
    return find(camera_matrix) != nullptr || find(distortion) != nullptr || find(focal_length) != nullptr;
  }

  calibration_kind kind() const {
    using enum calibration_role;
    if (has(camera_from_previous) || has(camera_from_body) || has(body_from_camera)) return calibration_kind::kalibr;
    if (find(projection) != nullptr) return calibration_kind::ros;
    return has(focal_length) ? calibration_kind::bouguet : calibration_kind::opencv;
  }
};

/// Throws if the document has no part of a calibration.
inline calibration_file parts_of(const calibration_document& document) {
  const auto number_at = [&](const std::string& key) {
    const auto entry = document.entries.find(key);
    const std::vector words = words_of(entry == document.entries.end() ? "" : std::string_view{entry->second});
    return words.size() == 1 ? parse_number(words[0]) : std::nullopt;
  };
  calibration_file file{document.path};
  for (const auto& [full_key, text] : document.entries) {
    const std::string key = full_key.substr(0, full_key.size() - (folded(full_key).ends_with(".data") ? 5 : 0));
    const std::optional<key_meaning> meaning = meaning_of(key);
    // A lone "k1: -0.3" is not the matrix K1.
    if (!meaning || (meaning->role < calibration_role::relative_skew && number_at(key))) continue;
    const auto rows = number_at(key + ".rows");
    const auto columns = number_at(key + ".cols");
    file.parts.push_back(
        {*meaning, file.path, key, text, rows && columns ? *rows * *columns : std::optional<double>{}});
    if (file.parts.size() > 1000) throw file_error(file.path, "has too many matrices for a calibration");
  }
  if (file.parts.empty())
    throw file_error(file.path, "holds no calibration of OpenCV, ROS, Kalibr or Bouguet's toolbox");
  if (file.kind() == calibration_kind::ros && !file.has(calibration_role::rectification)) {
    for (calibration_part& part : file.parts) {  // A CameraInfo message calls its rectification R.
      if (part.role == calibration_role::rotation) part.role = calibration_role::rectification;
    }
  }
  return file;
}

}  // namespace saccade::io::detail
