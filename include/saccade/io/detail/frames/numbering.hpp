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

/// Whether the steps between these numbers could come from a clock or a calendar. Those leap by 40 or more where a
/// pair of digits starts again, as from 220159 to 220200, and step by 1 and 2 where they round to whole seconds.
inline bool is_clock_or_date(const std::vector<std::string>& counters, double usual_step, double longest_step) {
  const std::size_t length = counters.front().size();
  if (length >= 6 && !counters.front().starts_with("00") && usual_step == 1 && longest_step == 2) return true;
  double leap = 40;
  for (std::size_t tail = 2; tail < length; ++tail, leap *= 10) {
    const auto is_sexagesimal = [&](const std::string& text) {
      return text.size() == length && text[length - tail] < '6';
    };
    const bool starts_again = counters.front().compare(0, length - tail, counters.back(), 0, length - tail) != 0;
    if (usual_step < leap && longest_step >= leap && starts_again && std::ranges::all_of(counters, is_sexagesimal))
      return true;
  }
  return false;
}

/// How many usual steps each file lies after the first, if their names count up in whole steps. Otherwise nothing.
inline std::vector<double> numbers_in_names(const std::vector<std::filesystem::path>& files) {
  const std::vector<std::string> counters = counters_in(files);
  if (counters.empty()) return {};
  std::vector<double> counts;
  for (const std::string& counter : counters) counts.push_back(parse_number(counter).value_or(0));
  std::vector<double> steps(counts.size());
  std::adjacent_difference(counts.begin(), counts.end(), steps.begin());
  const double least = *std::min_element(steps.begin() + 1, steps.end());
  if (!(least > 0)) return {};
  const double usual = least == 1 ? 1 : median_interval(counts);
  if (is_clock_or_date(counters, usual, *std::max_element(steps.begin() + 1, steps.end()))) return {};
  std::vector<double> numbers{0};
  for (std::size_t k = 1; k < steps.size(); ++k) {
    const double whole = std::round(steps[k] / usual);
    if (whole < 1 || !(std::fabs(steps[k] / usual - whole) <= 0.2)) return {};  // A stamp in a name may be rounded.
    numbers.push_back(numbers.back() + whole);
  }
  return numbers;
}

}  // namespace saccade::io::detail
