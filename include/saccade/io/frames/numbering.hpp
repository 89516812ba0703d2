// Frames' places in their sequence, from their times or from the numbers in their files' names. Internal.
#pragma once

#include <filesystem>
#include <numeric>
#include <vector>

#include "saccade/io/text.hpp"

namespace saccade::io::detail {

/// The median of the steps between sorted values, or the lower of the middle two. There must be two values.
inline double median_interval(std::vector<double> values) {
  std::ranges::sort(values);
  std::adjacent_difference(values.begin(), values.end(), values.begin());
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin() + 1, middle, values.end());
  return *middle;
}

/// Splits a name into text and runs of digits, by turns: "cam", "2", "_", "017", ".png".
inline std::vector<std::string> pieces_of(std::string_view name) {
  std::vector<std::string> pieces;
  while (!name.empty()) {
    const bool is_text = pieces.size() % 2 == 0;
    name.remove_prefix(
        pieces.emplace_back(name.substr(0, is_text ? name.find_first_of(digits) : name.find_first_not_of(digits)))
            .size());
  }
  return pieces;
}

/// The one number in which the files' names differ, as it is written. Nothing if they differ in anything else.
inline std::vector<std::string> counters_in(const std::vector<std::filesystem::path>& files) {
  const auto pieces_in = [](const std::filesystem::path& file) { return pieces_of(folded(file.string())); };
  std::vector<std::string> pattern = pieces_in(files.front());
  const auto place =
      static_cast<std::size_t>(std::ranges::mismatch(pattern, pieces_in(files.back())).in1 - pattern.begin());
  if (place % 2 == 0 || place == pattern.size()) return {};
  std::vector<std::string> counters;
  for (const std::filesystem::path& file : files) {
    const std::vector<std::string> pieces = pieces_in(file);
    if (pieces.size() == pattern.size()) pattern[place] = pieces[place];
    if (pieces != pattern) return {};
    counters.push_back(pieces[place]);
  }
  return counters;
}

/// Numbers such as 220159 and 220200, or 20240131 and 20240201, are next to each other however far apart they seem.
inline bool is_clock_or_date(const std::vector<std::string>& counters) {
  const auto could_be = [](const std::string& text) { return text.size() >= 4 && text[text.size() - 2] < '6'; };
  const auto hundreds = [](const std::string& text) { return text.substr(0, text.size() - 2); };
  return std::ranges::all_of(counters, could_be) && hundreds(counters.front()) != hundreds(counters.back());
}

/// How many usual steps each file lies after the first, if their names count up in whole steps. Otherwise nothing.
inline std::vector<double> numbers_in_names(const std::vector<std::filesystem::path>& files) {
  const std::vector<std::string> counters = counters_in(files);
  if (counters.empty() || is_clock_or_date(counters)) return {};
  std::vector<double> counts;
  for (const std::string& counter : counters) counts.push_back(parse_number(counter).value_or(0));
  std::vector<double> steps(counts.size());
  std::adjacent_difference(counts.begin(), counts.end(), steps.begin());
  const double least = *std::min_element(steps.begin() + 1, steps.end());
  if (!(least > 0)) return {};
  const double usual = least == 1 ? 1 : median_interval(counts);
  std::vector<double> numbers{0};
  for (std::size_t k = 1; k < steps.size(); ++k) {
    const double whole = std::round(steps[k] / usual);
    if (whole < 1 || !(std::fabs(steps[k] / usual - whole) <= 0.2)) return {};  // A stamp in a name may be rounded.
    numbers.push_back(numbers.back() + whole);
  }
  return numbers;
}

}  // namespace saccade::io::detail
