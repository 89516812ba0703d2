// Extreme arguments, and memory that runs out.
#pragma once

#include "support/backend.hpp"
#include "support/metered_memory.hpp"

inline constexpr double extreme_numbers[] = {sc::missing, sc::infinity, -sc::infinity, 1e300, -1e300, 3e9, 1e-300, 0,
                                             -1};
inline constexpr int extreme_counts[] = {INT32_MIN, -1, 0, INT32_MAX};

/// Whether `action` threw a clear refusal. If not, it must return true.
bool is_refused(auto action) {
  try {
    const bool is_sound = action();
    CHECK(is_sound);
  } catch (const std::invalid_argument& error) {
    CHECK_THAT(error.what(), mentions(", but must be "));
    return true;
  }
  return false;
}

/// Sets each of the `fields(options)` in turn to each extreme. `use(options)` must refuse it, or return true for a
/// sound result. No option takes NaN.
template <class Options>
void try_extremes(const Options& usual, auto fields, auto use) {
  REQUIRE(use(usual));
  Options options = usual;
  int index = 0;
  const auto vary = [&]<class Number>(Number& field) {
    const auto try_value = [&](Number value) {
      INFO("field " << index << " is " << value);
      field = value;
      const bool refused = is_refused([&] { return use(options); });
      CHECK((refused || !std::isnan(value)));
      options = usual;
    };
    if constexpr (std::integral<Number>) {
      for (const int value : extreme_counts) try_value(value);
    } else {
      for (const double value : extreme_numbers) try_value(value);
    }
    ++index;
  };
  std::apply([&](auto&... field) { (vary(field), ...); }, fields(options));
}

/// Fails each allocation of `make(backend)` in turn. It must throw, and give everything back.
void starve(auto make) {
  examples::metered_memory memory{test_backend{}};
  const test_backend backend = memory.backend();
  make(backend);
  const std::int64_t needed = memory.requests;
  REQUIRE(needed > 0);
  for (std::int64_t allowed = 0; allowed < needed; ++allowed) {
    memory.allowance = allowed;
    CHECK_THROWS_AS(make(backend), std::bad_alloc);
    CHECK(memory.bytes == 0);
  }
}
