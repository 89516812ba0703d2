#include "flight.hpp"

SACCADE_PRECOMPILE(SACCADE_FLIGHT_PARTS)
#ifndef __CUDACC__
template saccade::flight_model saccade::detail::learn_from(const saccade::cpu_backend&,
                                                           const std::vector<saccade::trajectory>&, double,
                                                           saccade::predictor_options);
#endif
