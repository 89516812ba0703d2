// Fits a motion model to stored flights.
#pragma once

#include <numeric>

#include "saccade/flight/detail/learning/bounce_learning.hpp"
#include "saccade/flight/kalman.hpp"
#include "saccade/flight/trials.hpp"
#include "saccade/primitives/quantiles.hpp"

namespace saccade::detail {

/// Errors are compared by their logarithms, so that neither a few wild flights nor a few lucky ones decide.
inline double log_error(double error) { return std::log(std::fmin(error, 1e3) + 1e-3); }

/// The noise along an axis, from third differences, which a smooth path all but lacks.
inline double learn_noise(const std::vector<trajectory>& flights, double assumed) {
  std::vector<double> sizes;
  for (const trajectory& flight : flights) {
    // Resampling has mixed neighbouring samples, so every second one is taken.
    for (std::size_t k = 6; k < flight.size(); ++k) {
      sizes.push_back(
          norm(flight[k].position - flight[k - 6].position - 3 * (flight[k - 2].position - flight[k - 4].position)));
    }
  }
  constexpr double median_per_sigma = 1.538 * 4.472;  // That of a normal vector's length, and √(1 + 9 + 9 + 1).
  return sizes.empty() ? assumed : max(quantile(sizes, 0.5) / median_per_sigma, 1e-4);
}

/// A long flight is thinned to about so many observations, to bound the work.
inline kalman_filter filtered(const trajectory& flight, const motion_model& model, std::size_t most = 64) {
  kalman_filter filter;
  const std::size_t stride = divide_up(flight.size(), most);
  for (std::size_t k = (flight.size() - 1) % stride; k < flight.size(); k += stride) filter.observe(flight[k], model);
  return filter;
}

/// The median drag and spin, as a filter with little to go on finds them in the first two thirds of each flight.
inline void learn_means(const cpu_backend& cpu, const std::vector<trajectory>& flights, motion_model& model) {
  motion_model open_minded = model;
  open_minded.drag_spread = 0.2;
  open_minded.spin_spread = 0.5;
  open_minded.bounce.spin_arm = 0;
  std::vector<motion> ends(flights.size());
  cpu.split(std::ssize(flights), std::ssize(flights), [&](std::int64_t first, std::int64_t end) {
    for (auto k = static_cast<std::size_t>(first); k < static_cast<std::size_t>(end); ++k) {
      const trajectory early(flights[k].begin(),
                             flights[k].begin() + divide_up(2 * std::ssize(flights[k]), std::ptrdiff_t{3}));
      ends[k] = filtered(early, open_minded).estimate().mean;
    }
  });
  model.drag = min(median_of(ends, [](const motion& end) { return end.drag; }), 1e2);
  for (int axis = 0; axis < 3; ++axis)
    model.spin[axis] = median_of(ends, [&](const motion& end) { return end.spin[axis]; });
}

inline double mean_log_error(const cpu_backend& cpu, const std::vector<flight_question>& questions,
                             const motion_model& model) {
  std::vector<double> errors(questions.size());
  cpu.split(std::ssize(questions), std::ssize(questions), [&](std::int64_t first, std::int64_t end) {
    for (auto k = static_cast<std::size_t>(first); k < static_cast<std::size_t>(end); ++k) {
      const observation& truth = questions[k].truth;
      const motion_estimate latest = filtered(questions[k].seen, model).estimate();
      errors[k] = log_error(norm(flown(model, latest.mean, truth.time - latest.time).position - truth.position));
    }
  });
  return std::accumulate(errors.begin(), errors.end(), 0.0) / static_cast<double>(errors.size());
}

/// Measures what can be measured, and then changes one number at a time for as long as the predictions get better.
/// A bounce surface that `model` has already is kept. Each flight has at least two samples, as has what is seen.
inline motion_model learn_motion(const cpu_backend& cpu, const std::vector<trajectory>& flights,
                                 const std::vector<flight_question>& questions, motion_model model) {
  const bool knows_bounce = model.bounce.restitution > 0;
  model.noise = learn_noise(flights, model.noise);
  if (!knows_bounce) model.bounce = learn_bounce(flights, model.gravity);
  learn_means(cpu, flights, model);

  struct knob {
    double* value;
    double reach;  ///< The exponent of its steps.
    double most;
  };
  std::vector<knob> knobs{
      {&model.spin_spread, 1, 10}, {&model.drag_spread, 1, 1}, {&model.turbulence, 1, 1e3}, {&model.drag, 0.15, 1e2}};
  if (!knows_bounce && model.bounce.restitution > 0) {
    model.bounce.spin_arm = 4;
    knobs.insert(
        knobs.begin(),
        {{&model.bounce.friction, 0.4, 0.4}, {&model.bounce.spin_arm, 0.5, 1e3}, {&model.bounce.restitution, 0.03, 1}});
  }
  double best = mean_log_error(cpu, questions, model);
  const auto improves = [&](const knob& turned, double factor) {
    const double before =
        std::exchange(*turned.value, min(*turned.value * std::pow(factor, turned.reach), turned.most));
    const double error = mean_log_error(cpu, questions, model);
    const bool is_better = error < best - 1e-3;
    (is_better ? best : *turned.value) = is_better ? error : before;
    return is_better;
  };
  for (const double factor : {3.0, 1.6}) {
    for (const knob& turned : knobs) {
      const double way = improves(turned, factor) ? factor : 1 / factor;
      for (int turns = 0; turns < 4 && improves(turned, way);) ++turns;
    }
  }
  return model;
}

}  // namespace saccade::detail
