// Checks on arguments. They stay in release builds, and name the argument and its value.
#pragma once

#include <charconv>
#include <cmath>
#include <concepts>
#include <iterator>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace saccade::detail {

template <class Number>
  requires std::is_arithmetic_v<Number>
std::string describe(Number value) {
  char text[32];
  return {std::begin(text), std::to_chars(std::begin(text), std::end(text), value).ptr};
}

[[noreturn]] inline void reject(const char* name, const std::string& value, const std::string& rule) {
  throw std::invalid_argument(std::string("saccade: ") + name + " is " + value + ", but must be " + rule);
}

template <class Number>
[[noreturn]] void reject_outside(const char* name, Number value, Number least, Number most) {
  reject(name, describe(value), "between " + describe(least) + " and " + describe(most));
}

template <class Number>
void require_between(const char* name, Number value, std::type_identity_t<Number> least,
                     std::type_identity_t<Number> most) {
  if (!(value >= least && value <= most)) reject_outside(name, value, least, most);
}

template <class Number>
void require_at_least(const char* name, Number value, std::type_identity_t<Number> least) {
  if (!(value >= least)) reject(name, describe(value), "at least " + describe(least));
}

template <class Number>
void require_equal(const char* name, Number value, std::type_identity_t<Number> expected) {
  if (value != expected) reject(name, describe(value), describe(expected));
}

inline void require_finite(const char* name, double value) {
  if (!std::isfinite(value)) reject(name, describe(value), "finite");
}

inline void require_positive(const char* name, double value) {
  if (!(value > 0) || std::isinf(value)) reject(name, describe(value), "positive and finite");
}

/// For member initialisers: returns `options` once its `validate()` has passed.
template <class Options>
const Options& validated(const Options& options) {
  options.validate();
  return options;  // NOLINT(bugprone-return-const-ref-from-parameter): used within the full expression
}

}  // namespace saccade::detail
