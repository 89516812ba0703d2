// A file's flights as a database.
#pragma once

#include "saccade/flight.hpp"
#include "saccade/io/errors.hpp"

namespace examples {

/// Blames `file`, which the flights were read from, for any that the database refuses.
template <saccade::backend Backend>
saccade::trajectory_database<Backend> store_flights(const Backend& backend, const std::filesystem::path& file,
                                                    const std::vector<saccade::trajectory>& flights) {
  try {
    return saccade::trajectory_database{backend, flights, {.spare_flights = 0, .spare_samples = 0}};
  } catch (const std::invalid_argument& refusal) {
    throw saccade::io::file_error(file, refusal.what());
  }
}

}  // namespace examples
