// Checks on arguments, for the library's algorithms and for yours. Each throws std::invalid_argument with a message
// that names the argument and its value. They run on the host, and stay in release builds. NaN fails every one of them.
//
// What builds a message is kept out of line, or it would take much of a program's time to compile.
#pragma once

#include <charconv>
#include <cmath>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "saccade/core/config.hpp"

namespace saccade {

/// The shortest text that reads back as this number.
template <class Number>
  requires std::is_arithmetic_v<Number>
[[gnu::cold, gnu::noinline]] std::string describe(Number value) {
  char text[32];
  return {text, std::to_chars(text, text + sizeof(text), value).ptr};
}

/// Throws "`name` is `value`, but must be `rule`".
[[noreturn, gnu::cold, gnu::noinline]] inline void reject(const char* name, const std::string& value,
                                                          const std::string& rule) {
  throw std::invalid_argument(std::string("saccade: ") + name + " is " + value + ", but must be " + rule);
}

namespace detail {

template <class Number>
[[noreturn, gnu::cold, gnu::noinline]] void reject_outside(const char* name, Number value, Number least, Number most) {
  reject(name, describe(value), "between " + describe(least) + " and " + describe(most));
}

template <class Number>
[[noreturn, gnu::cold, gnu::noinline]] void reject_beside(const char* name, Number value, const char* relation,
                                                          Number bound) {
  reject(name, describe(value), relation + describe(bound));
}

/// Checks a functor that has a `validate()`.
template <class Functor>
Functor checked_functor(const Functor& functor) {
  if constexpr (requires { functor.validate(); }) functor.validate();
  return functor;
}

}  // namespace detail

/// Both ends are allowed.
template <class Number>
void require_between(const char* name, Number value, std::type_identity_t<Number> least,
                     std::type_identity_t<Number> most) {
  if (!(value >= least && value <= most)) detail::reject_outside(name, value, least, most);
}

template <class Number>
void require_at_least(const char* name, Number value, std::type_identity_t<Number> least) {
  if (!(value >= least)) detail::reject_beside(name, value, "at least ", least);
}

template <class Number>
void require_equal(const char* name, Number value, std::type_identity_t<Number> expected) {
  if (value != expected) detail::reject_beside(name, value, "", expected);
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

}  // namespace saccade
