// Leave-one-out: how well a database predicts flights that it is kept from using.
#pragma once

#include "saccade/flight/basic_predictor.hpp"

namespace saccade {

struct flight_question {
  int excluded = -1;  ///< The index in the database of the flight that this is part of, if any.
  trajectory seen;
  observation truth;  ///< Its time is what is asked.
};

struct flight_trial {
  prediction predicted;
  double error = infinity;  ///< In metres; infinite without an answer.
};

/// Asks for each flight's last position, having seen `fraction` of its duration. Flights with no two observations are
/// passed over. Throws unless the fraction is from 0 to 1.
inline std::vector<flight_question> questions_about(const std::vector<trajectory>& flights, double fraction) {
  require_between("the fraction seen", fraction, 0, 1);
  std::vector<flight_question> questions;
  for (std::size_t index = 0; index < flights.size(); ++index) {
    trajectory flight;
    detail::placeholder_filter<3> placeholders;
    for (const observation& sample : flights[index]) {
      if (sample.present() && !placeholders.rejects(sample)) flight.push_back(sample);
    }
    if (flight.size() < 2) continue;
    const double start = flight.front().time;
    const observation truth = flight.back();
    std::erase_if(flight,
                  [&](const observation& sample) { return sample.time - start > fraction * (truth.time - start); });
    questions.push_back({static_cast<int>(index), flight, truth});
  }
  return questions;
}

/// Answers the questions in batches on the database's backend, and waits. The options' `batch` is not used.
template <backend Backend>
std::vector<flight_trial> leave_one_out(const trajectory_database<Backend>& database,
                                        const std::vector<flight_question>& questions, predictor_options options,
                                        const flight_model& model) {
  const Backend& backend = database.backend();
  int longest = 4;
  for (const flight_question& question : questions) longest = max(longest, static_cast<int>(question.seen.size()));
  const std::int64_t affordable = (1 << 22) / max(database.flight_capacity(), longest);
  options.batch = static_cast<int>(clamp<std::int64_t>(min(affordable, std::ssize(questions)), 1, 256));
  options.max_observations = min(options.max_observations, longest);
  basic_flight_predictor predictor{database, options, model};
  auto seen = make_list<observation>(backend, longest, options.batch);
  auto answers = make_buffer<prediction>(backend, options.batch);

  std::vector<flight_trial> trials;
  while (trials.size() < questions.size()) {
    const flight_question none;
    std::vector<int> excluded;
    std::vector<double> times;
    for (std::size_t k = trials.size(); std::ssize(times) < options.batch; ++k) {
      const flight_question& question = k < questions.size() ? questions[k] : none;
      seen.upload(question.seen, static_cast<int>(times.size()));
      excluded.push_back(question.excluded);
      times.push_back(question.truth.time);
    }
    const auto excluded_there = upload(backend, excluded);
    const auto times_there = upload(backend, times);
    predictor.reset(excluded_there);
    predictor.observe_all(seen);
    predictor.path(times_there, answers);
    for (const prediction& answer : answers.to_host()) {
      if (trials.size() == questions.size()) break;
      const double error = norm(answer.position - questions[trials.size()].truth.position);
      trials.push_back({answer, std::isnan(error) ? infinity : error});
    }
  }
  return trials;
}

}  // namespace saccade
