// Numbers and names as text, the same in every locale.
#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "saccade/core/errors.hpp"

namespace saccade::io {

/// The shortest text that reads back as exactly `value`. NaN gives an empty text.
inline std::string format_number(double value) { return std::isnan(value) ? "" : saccade::describe(value); }

/// The number that the whole of `text` spells, with a decimal point and any sign; nothing if it spells none.
inline std::optional<double> parse_number(std::string_view text) {
  constexpr std::string_view typeset_minus = "\xE2\x88\x92";
  const bool negative = text.starts_with(typeset_minus);
  if (negative || text.starts_with('+')) {
    text.remove_prefix(negative ? typeset_minus.size() : 1);
    if (text.starts_with('-')) return std::nullopt;
  }
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return negative ? -value : value;
}

namespace detail {

inline constexpr std::string_view digits = "0123456789";

inline bool contains(const auto& range, const auto& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

/// `text` in lower case, without the characters in `ignored`.
inline std::string folded(std::string_view text, std::string_view ignored = "") {
  std::string result;
  for (const char c : text) {
    if (!contains(ignored, c)) result += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return result;
}

/// A piece of a file, cut short enough for a message.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  return '"' + std::string(text.substr(0, longest)) + (text.size() > longest ? "...\"" : "\"");
}

/// The number that up to eight bytes of a binary file hold.
inline std::uint64_t unsigned_from(std::string bytes, std::endian order) {
  if (order == std::endian::little) std::ranges::reverse(bytes);
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<unsigned char>(byte);
  return number;
}

/// A key by which names sort with their numbers by value: each number gets its length in front of it.
inline std::string natural_key(std::string_view name) {
  std::string key;
  while (!name.empty()) {
    const std::string_view text = name.substr(0, name.find_first_of(digits));
    name.remove_prefix(text.size());
    std::string_view number = name.substr(0, name.find_first_not_of(digits));
    name.remove_prefix(number.size());
    while (number.starts_with('0')) number.remove_prefix(1);
    key.append(folded(text)).append({'0', static_cast<char>(number.size())}).append(number);
  }
  return key;
}

}  // namespace detail
}  // namespace saccade::io
