// How well a database predicts its own flights.
#pragma once

#include "saccade/flight.hpp"

namespace examples {

/// Takes flights in turn as the query against all the others, at most `most` of them, evenly spread. The predictor sees
/// `fraction` of the query's duration, and is asked for its last position. Returns the errors in metres, infinite where
/// it had no answer. Flights with no two observations are passed over.
template <saccade::backend Backend>
std::vector<double> leave_one_out(saccade::trajectory_database<Backend>& database,
                                  const std::vector<saccade::trajectory>& flights,
                                  const saccade::predictor_options& options, double fraction,
                                  std::size_t most = SIZE_MAX) {
  saccade::flight_predictor predictor{database, options};
  auto answer = saccade::make_result<saccade::prediction>(database.backend());
  std::vector<double> errors;
  const std::size_t queries = std::min(most, flights.size());
  for (std::size_t query = 0; query < queries; ++query) {
    const std::size_t index = query * flights.size() / queries;
    saccade::trajectory flight = flights[index];
    std::erase_if(flight, [](const saccade::observation& sample) { return !sample.present(); });
    if (flight.size() < 2) continue;

    predictor.reset(static_cast<int>(index));
    const double seen = fraction * (flight.back().time - flight.front().time);
    for (const saccade::observation& sample : flight) {
      if (sample.time - flight.front().time <= seen) predictor.observe(sample);
    }
    predictor.position_at(flight.back().time, answer);
    const double error = norm(answer.to_host().position - flight.back().position);
    errors.push_back(std::isnan(error) ? saccade::infinity : error);
  }
  return errors;
}

}  // namespace examples
