#pragma once

#include "backends.hpp"
#include "saccade/flight.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a keyword and a type.
#define SACCADE_FLIGHT_PARTS(how, Backend) how template void saccade::basic_flight_predictor<Backend>::prepare();
// NOLINTEND(bugprone-macro-parentheses)

SACCADE_DECLARE_PRECOMPILED(SACCADE_FLIGHT_PARTS)
extern template saccade::flight_model saccade::detail::learn_from(const saccade::cpu_backend&,
                                                                  const std::vector<saccade::trajectory>&, double,
                                                                  saccade::predictor_options);
