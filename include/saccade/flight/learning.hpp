// What a predictor learns from a database before its first flight.
#pragma once

#include "saccade/core/random.hpp"
#include "saccade/fit/normal_equations.hpp"
#include "saccade/flight/detail/learning/motion_learning.hpp"
#include "saccade/flight/fall.hpp"
#include "saccade/primitives/quantiles.hpp"

namespace saccade {
namespace detail {

/// Nothing is learned from fewer flights than the least, and a database with more than the most is sampled.
inline constexpr std::size_t least_training_flights = 8;
inline constexpr int most_training_flights = 512;
inline constexpr std::size_t least_training_samples = 4;  ///< Two to be seen, and some to be asked for.

/// Evenly spread over the database. Flights too short to ask about are left out, and so are copies, which would
/// predict each other too well.
template <class Backend>
std::vector<trajectory> sample_flights(const trajectory_database<Backend>& database) {
  const int stored = database.size().to_host().flights;
  const int count = min(stored, most_training_flights);
  std::vector<trajectory> flights;
  for (std::int64_t k = 0; k < count; ++k) {
    trajectory flight = database.to_host(static_cast<int>(k * stored / count));
    const auto is_copy = [&](const trajectory& other) {
      return std::ranges::equal(flight, other, {}, &observation::position, &observation::position);
    };
    if (flight.size() >= least_training_samples && std::ranges::all_of(flight, &observation::present) &&
        std::ranges::none_of(flights, is_copy))
      flights.push_back(std::move(flight));
  }
  return flights;
}

/// Keeps one sample in so many of flights that are finely sampled, and returns that stride. `reach` is the horizon in
/// samples, beyond which the length of a flight costs little.
inline int thin_out(std::vector<trajectory>& flights, double reach) {
  constexpr double most_samples = 160;  // In the median flight. The work grows with their square.
  if (flights.empty()) return 1;
  const double usual = median_of(flights, [](const trajectory& flight) { return static_cast<double>(flight.size()); });
  const auto stride = static_cast<std::size_t>(max(std::ceil(min(usual, reach) / most_samples), 1.0));
  for (trajectory& flight : flights) {
    for (std::size_t k = 0; k * stride < flight.size(); ++k) flight[k] = flight[k * stride];
    flight.resize(divide_up(flight.size(), stride));
  }
  std::erase_if(flights, [](const trajectory& flight) { return flight.size() < least_training_samples; });
  return static_cast<int>(stride);
}

/// Each question sees the start of a flight. Two in three ask for its end, and the others for some time before, but
/// none for more than `reach` samples ahead.
inline std::vector<flight_question> varied_questions(const std::vector<trajectory>& flights, std::size_t count,
                                                     int reach) {
  // Shares of the flight, which leave something to go on and something to predict.
  constexpr double least_share = 0.2;
  constexpr double most_share = 0.7;
  constexpr int most_seen = 1024;  // Bounds the work.
  std::vector<flight_question> questions;
  for (std::size_t k = 0; k < count; ++k) {
    random_sequence random{k, 0, 0};
    const std::size_t index = k * flights.size() / count;
    const trajectory& flight = flights[index];
    const auto length = static_cast<int>(flight.size());
    const int seen = clamp(static_cast<int>(random.uniform(least_share, most_share) * length), 2, most_seen);
    const int unseen = min(length - seen, reach);
    const int asked = seen + (k % 3 == 0 ? random.below(unseen) : unseen - 1);
    questions.push_back({static_cast<int>(index), {flight.begin(), flight.begin() + seen}, *(flight.begin() + asked)});
  }
  return questions;
}

/// Regresses the logarithm of the error, and then raises it until it covers nine trials in ten. The trials must have
/// been made with the default weights, under which their uncertainty is the method's rough figure.
inline method_record record_of(const std::vector<flight_question>& questions, const std::vector<flight_trial>& trials) {
  constexpr double coverage = 0.9;      // What `prediction::uncertainty` promises.
  constexpr double least_error = 1e-5;  // In metres. It keeps the logarithm of an exact answer finite.
  // A match is poor if it is several times worse than nearly all of the database's own. The floor is for a database
  // whose flights match each other exactly.
  constexpr double usual_quantile = 0.98;
  constexpr int mismatch_margin = 3;
  constexpr double mismatch_floor = 0.01;
  using features = vectorn<double, 4>;
  std::vector<std::pair<features, double>> cases;
  std::vector<double> mismatches{0};
  double sum = 0;
  for (std::size_t k = 0; k < trials.size(); ++k) {
    const auto& [predicted, error] = trials[k];
    sum += log_error(error);
    if (!std::isfinite(error) || !std::isfinite(predicted.uncertainty)) continue;
    const double now = questions[k].seen.back().time;
    cases.emplace_back(uncertainty_features(predicted.uncertainty, predicted.time - now, now),
                       std::log(error + least_error));
    if (std::isfinite(predicted.mismatch)) mismatches.push_back(predicted.mismatch);
  }
  method_record record{std::exp(sum / static_cast<double>(trials.size())),
                       mismatch_margin * quantile(mismatches, usual_quantile) + mismatch_floor};
  if (cases.empty()) return record;

  normal_equations<double, 4> equations{};
  // A ridge draws the slopes toward the default ones, which matters where the flights are all alike.
  for (int slope = 1; slope < 4; ++slope) equations.add_prior(slope, record.uncertainty_weights[slope], 1);
  for (const auto& [x, y] : cases) equations = equations + equations.of(x, y);
  features weights = equations.solution();
  std::vector<double> residuals(cases.size());
  std::ranges::transform(cases, residuals.begin(),
                         [&](const auto& one) { return one.second - dot(weights, one.first); });
  weights[0] += quantile(residuals, coverage);
  record.uncertainty_weights = weights;
  return record;
}

/// A template, so that only the files that learn pay for compiling it.
template <std::same_as<cpu_backend> Cpu>
flight_model learn_from(const Cpu& cpu, const std::vector<trajectory>& flights, double step,
                        predictor_options options) {
  using enum prediction_method;
  // More questions give steadier figures, and take longer. Those for the motion are asked again at each step of tuning.
  constexpr std::size_t most_motion_questions = 160;
  constexpr std::size_t most_method_questions = 512;
  flight_model model{.motion = options.motion};
  if (flights.size() >= least_training_flights)
    require_between("the database's step in seconds", step, 0, options.horizon / 4);
  // The other methods need gravity only to carry a stored flight on past its ends, and take the flights' own.
  // A fall of twice gravity or more is probably in another unit of length, and is left for `require_fall` to refuse.
  if (const measured_fall fall = measure_fall(flights);
      options.method < physics && fall.contradicts(model.motion.gravity)) {
    if (norm(fall.acceleration) < 2 * norm(model.motion.gravity)) model.motion.gravity = fall.acceleration;
  }
  require_fall(flights, model.motion.gravity);
  if (flights.size() < least_training_flights) return model;
  const int reach = static_cast<int>(min(options.horizon / step, 1e9)) - 1;
  const prediction_method wanted = options.method;
  if (wanted >= physics) {
    model.motion = learn_motion(
        cpu, flights, varied_questions(flights, min<std::size_t>(4 * flights.size(), most_motion_questions), reach),
        model.motion);
  }
  const trajectory_database database{cpu, flights, {step, 0, 0}};
  const std::vector<flight_question> questions =
      varied_questions(flights, min<std::size_t>(8 * flights.size(), most_method_questions), reach);
  double least_error = infinity;
  for (const prediction_method method : {physics, hybrid, blend, positions, rates}) {
    if (wanted != automatic && method != wanted) continue;
    options.method = method;
    model.of(method).widens = false;
    model.of(method) = record_of(questions, leave_one_out(database, questions, options, model));
    if (model.of(method).typical_error >= least_error) continue;
    least_error = model.of(method).typical_error;
    model.best_method = method;
  }
  return model;
}

}  // namespace detail

/// Learns what the options' method needs, or all for `automatic`, from up to 512 of the flights: the motion model, how
/// uncertain predictions are, and when a match is poor. It waits, and works on the CPU, so every backend learns alike.
/// With fewer than 8 flights it returns the defaults. Throws if an option is invalid, if the step is over a quarter of
/// the horizon, as with times in milliseconds, or if the flights do not fall as gravity says: see `require_fall`.
template <backend Backend>
flight_model learn_model(const trajectory_database<Backend>& database, const predictor_options& options = {}) {
  options.validate();
  cpu_backend cpu;
  if constexpr (std::same_as<Backend, cpu_backend>) cpu = database.backend();
  std::vector<trajectory> flights = detail::sample_flights(database);
  const int stride = detail::thin_out(flights, options.horizon / database.step());
  return detail::learn_from(cpu, flights, stride * database.step(), options);
}

/// Leave-one-out with the model that the database teaches.
template <backend Backend>
std::vector<flight_trial> leave_one_out(const trajectory_database<Backend>& database,
                                        const std::vector<flight_question>& questions,
                                        const predictor_options& options = {}) {
  return leave_one_out(database, questions, options, learn_model(database, options));
}

}  // namespace saccade
