// Fits a motion model to stored flights.
#pragma once

#include <numeric>

#include "saccade/flight/detail/learning/bounce_learning.hpp"
#include "saccade/flight/kalman.hpp"
#include "saccade/flight/trials.hpp"
#include "saccade/primitives/quantiles.hpp"

namespace saccade::detail {

/// Errors are compared by their logarithms, so that neither a few wild flights nor a few lucky ones decide.
inline double log_error(double error) {
  constexpr double most_error = 1e3;  // In metres. A trial without an answer counts as this.
  constexpr double negligible_error = 1e-3;
  return std::log(std::fmin(error, most_error) + negligible_error);
}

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
  constexpr double least_noise = 1e-4;  // In metres. Exact data must not make the filter reject every small miss.
  return sizes.empty() ? assumed : max(quantile(sizes, 0.5) / median_per_sigma, least_noise);
}

/// A long flight is thinned to about so many observations, to bound the work.
inline kalman_filter filtered(const trajectory& flight, const motion_model& model, std::size_t most = 64) {
  kalman_filter filter;
  const std::size_t stride = divide_up(flight.size(), most);
  for (std::size_t k = (flight.size() - 1) % stride; k < flight.size(); k += stride) filter.observe(flight[k], model);
  return filter;
}

/// In 1/m. It lies far above any ball's, and only keeps a fit that diverges within what a model allows.
inline constexpr double most_learned_drag = 1e2;

/// The median drag and spin, as a filter with wide priors finds them in the first two thirds of each flight.
inline void learn_means(const cpu_backend& cpu, const std::vector<trajectory>& flights, motion_model& model) {
  motion_model wide_priors = model;
  wide_priors.drag_spread = 0.2;  // More than a table tennis ball's drag.
  wide_priors.spin_spread = 0.5;  // As much as strong topspin.
  wide_priors.bounce.spin_arm = 0;
  std::vector<motion> ends(flights.size());
  cpu.split(std::ssize(flights), std::ssize(flights), [&](std::int64_t first, std::int64_t end) {
    for (auto k = static_cast<std::size_t>(first); k < static_cast<std::size_t>(end); ++k) {
      const trajectory early(flights[k].begin(),
                             flights[k].begin() + divide_up(2 * std::ssize(flights[k]), std::ptrdiff_t{3}));
      ends[k] = filtered(early, wide_priors).estimate().mean;
    }
  });
  model.drag = min(median_of(ends, [](const motion& end) { return end.drag; }), most_learned_drag);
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

/// Measures what can be measured, and then tunes the model by coordinate descent on the error of its predictions.
/// A bounce surface that `model` has already is kept. Each flight and each question must have at least two samples.
inline motion_model learn_motion(const cpu_backend& cpu, const std::vector<trajectory>& flights,
                                 const std::vector<flight_question>& questions, motion_model model) {
  const bool knows_bounce = model.bounce.restitution > 0;
  model.noise = learn_noise(flights, model.noise);
  if (!knows_bounce) model.bounce = learn_bounce(flights, model.gravity);
  learn_means(cpu, flights, model);

  struct coordinate {
    double* value;
    double exponent;  ///< A step multiplies it by a factor to this power, which is small for what has been measured.
    double most;
  };
  std::vector<coordinate> coordinates{{&model.spin_spread, 1, 10},
                                      {&model.drag_spread, 1, 1},
                                      {&model.turbulence, 1, 1e3},
                                      {&model.drag, 0.15, most_learned_drag}};
  if (!knows_bounce && model.bounce.restitution > 0) {
    model.bounce.spin_arm = 4;  // Only a start, since steps that multiply could not leave 0.
    coordinates.insert(
        coordinates.begin(),
        {{&model.bounce.friction, 0.4, 0.4}, {&model.bounce.spin_arm, 0.5, 1e3}, {&model.bounce.restitution, 0.03, 1}});
  }
  constexpr double least_gain = 1e-3;  // A step must lower the typical error by 0.1%.
  constexpr double coarse_factor = 3.0;
  constexpr double fine_factor = 1.6;
  constexpr int most_steps = 4;  // Each one runs the filter on all the questions.
  double best = mean_log_error(cpu, questions, model);
  const auto improves = [&](const coordinate& tuned, double factor) {
    const double before = std::exchange(*tuned.value, min(*tuned.value * std::pow(factor, tuned.exponent), tuned.most));
    const double error = mean_log_error(cpu, questions, model);
    const bool is_better = error < best - least_gain;
    (is_better ? best : *tuned.value) = is_better ? error : before;
    return is_better;
  };
  for (const double factor : {coarse_factor, fine_factor}) {
    for (const coordinate& tuned : coordinates) {
      const double way = improves(tuned, factor) ? factor : 1 / factor;
      for (int steps = 0; steps < most_steps && improves(tuned, way);) ++steps;
    }
  }
  return model;
}

}  // namespace saccade::detail
