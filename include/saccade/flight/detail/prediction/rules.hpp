// What a predictor's steps need of its options and its model, in floats.
#pragma once

#include "saccade/flight/prediction.hpp"

namespace saccade::detail {

struct method_rules {
  float worst_mismatch;
  vectorn<float, 4> uncertainty_weights;
  bool widens;
};

struct prediction_rules {
  prediction_method method;
  bool falls_back;     ///< To `physics`, where nothing matches well.
  bool checks_itself;  ///< Whether the uncertainty has not been learned, and is not being learned.
  float horizon;
  movable_model<float> motion;
  array<method_rules, 5> methods{};

  prediction_rules(const predictor_options& options, const flight_model& model)
      : method(options.method == prediction_method::automatic ? model.best_method : options.method),
        falls_back(options.method == prediction_method::automatic),
        checks_itself(model.of(method).widens && std::isnan(model.of(method).typical_error)),
        horizon(static_cast<float>(options.horizon)),
        motion(model.motion) {
    for (int k = 0; k < methods.size(); ++k) {
      const method_record& record = model.records[k];
      methods[k] = {static_cast<float>(record.worst_mismatch),
                    vectorn<double, 4>{record.uncertainty_weights}.as<float>(), record.widens};
    }
  }

  SACCADE_HOST_DEVICE const method_rules& of(prediction_method which) const { return methods[static_cast<int>(which)]; }
};

}  // namespace saccade::detail
