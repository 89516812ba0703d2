// A file's flights as a database.
#pragma once

#include "saccade/flight.hpp"
#include "saccade/io/errors.hpp"
#include "saccade/io/text.hpp"

namespace examples {

/// Runs `work` on flights that were read from `file`, and blames that for what the library refuses.
auto blaming(const std::filesystem::path& file, const std::string& advice, auto work) {
  try {
    return work();
  } catch (const std::invalid_argument& refusal) {
    throw saccade::io::file_error(file, refusal.what() + advice);
  }
}

template <saccade::backend Backend>
saccade::trajectory_database<Backend> store_flights(const Backend& backend, const std::filesystem::path& file,
                                                    const std::vector<saccade::trajectory>& flights) {
  return blaming(file, "", [&] {
    return saccade::trajectory_database{backend, flights, {.spare_flights = 0, .spare_samples = 0}};
  });
}

/// Throws if the flights' times cannot be seconds, or their fall contradicts `gravity`.
inline void require_usable(const std::filesystem::path& file, const std::vector<saccade::trajectory>& flights,
                           saccade::vec3 gravity) {
  const double step = saccade::median_step(flights);
  if (step >= 1 && norm(saccade::measure_fall(flights).acceleration) < 0.01 * norm(gravity)) {
    throw saccade::io::file_error(
        file, "has steps of " + saccade::io::format_number(step) +
                  " in time, and nothing falls: if those are not seconds, name their unit in the header, as in t (ms)");
  }
  blaming(file, "; see --unit and --gravity", [&] { saccade::require_fall(flights, gravity); });
}

}  // namespace examples
