// The predictor that learns its model from the database.
#pragma once

#include "saccade/flight/learning.hpp"

namespace saccade {

/// A `basic_flight_predictor` whose model comes from `learn_model`, for the flights that the database holds now.
template <backend Backend>
class flight_predictor : public basic_flight_predictor<Backend> {
 public:
  explicit flight_predictor(const trajectory_database<Backend>& database, const predictor_options& options = {})
      : basic_flight_predictor<Backend>(database, options, learn_model(database, options)) {}
};

}  // namespace saccade
