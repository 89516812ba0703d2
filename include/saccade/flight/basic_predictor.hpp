// Follows flights, and predicts the rest of them by a given model.
#pragma once

#include "saccade/flight/detail/prediction/ensemble.hpp"
#include "saccade/flight/detail/prediction/forecast.hpp"
#include "saccade/flight/detail/search/pruned_search.hpp"

namespace saccade {
namespace detail {

struct restart_flights {
  followed_flight flights;
  int excluded;
  const int* each_excluded;

  SACCADE_HOST_DEVICE void operator()(int index, int /*y*/, int /*z*/) const {
    flights.of_query(index).edit([&](const followed_flight& flight) {
      flight.restart(each_excluded != nullptr ? each_excluded[index] : excluded);
    });
  }
};

struct flight_intake {
  followed_flight flights;

  SACCADE_HOST_DEVICE void operator()(const observation& sample, bool begins_flight) const {
    flights.edit([&](const followed_flight& flight) {
      if (begins_flight) flight.restart(-1);
      if (flight.admit(sample)) flight.reopen();
    });
  }
};

template <class Space>
struct admit_observation {
  flight_intake take;
  per_frame<observation, Space> incoming;
  per_frame<bool, Space> begins_flight;

  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const { take(*incoming, *begins_flight); }
};

template <class Space>
struct admit_lists {
  followed_flight flights;
  list_view<const observation, Space> incoming;

  SACCADE_HOST_DEVICE void operator()(int index, int /*y*/, int /*z*/) const {
    flights.of_query(index).edit([&](const followed_flight& flight) {
      for_each_observation(incoming.entries(index), [&](const observation& sample) { flight.admit(sample); });
      flight.reopen();
    });
  }
};

inline int neighbours_for(prediction_method method, int wanted) {
  constexpr int for_hybrid = 16;  // Each costs a run of the Kalman filter.
  if (wanted > 0) return wanted;
  if (method == prediction_method::hybrid) return for_hybrid;
  return method == prediction_method::blend ? max_predictor_neighbours : 1;
}

}  // namespace detail

/// Every call but the constructor only enqueues, on the database's backend. The search runs at the first question after
/// an observation. It keeps the database's flights alive, and takes 24 bytes for each of its capacity and of the batch.
template <backend Backend>
class basic_flight_predictor {
  using space = space_of<Backend>;

 public:
  /// The model's motion takes the place of the options'. Throws if an option or the model is invalid.
  basic_flight_predictor(const trajectory_database<Backend>& database, const predictor_options& options,
                         const flight_model& model)
      : model_(validated(model)),
        rules_(validated(options), model),
        gate_(ballistic_options{.gravity = model.motion.gravity,
                                .noise = max(model.motion.noise, options.motion.noise),
                                .max_jump = options.max_jump}
                  .rounded()),
        search_(database,
                {detail::neighbours_for(rules_.method, options.neighbours), options.overhang, options.max_observations,
                 options.batch},
                most_compared_observations),
        progress_(backend(), options.batch),
        history_(backend(), options.max_observations, options.batch),
        matches_(backend(), search_.options().neighbours, options.batch) {
    reset();
  }

  const flight_model& model() const { return model_; }
  int batch() const { return history_.batch(); }

  /// Begins new flights, against all that the database now holds, except the flight at index `excluded`.
  void reset(int excluded = -1) {
    require_at_least("the excluded flight's index", excluded, -1);
    backend().for_each({batch()},
                       detail::restart_flights{.flights = view(), .excluded = excluded, .each_excluded = nullptr});
  }
  /// The same with an index, or -1, for each flight of the batch.
  void reset(span<const int, space> excluded) {
    require_equal("the number of excluded flights", excluded.size(), batch());
    backend().for_each({batch()},
                       detail::restart_flights{.flights = view(), .excluded = -1, .each_excluded = excluded.data()});
  }

  /// Takes an observation, unless it is missing, not later than the last, or a spike. Throws during a capture.
  void observe(const observation& sample) { observe(per_frame<observation, space>{sample}, false); }

  /// The same for an observation in the backend's memory, after a `reset()` if `begins_flight` is true.
  void observe(per_frame<observation, space> sample, per_frame<bool, space> begins_flight = false) {
    sample.require_live(backend(), "the observation");
    backend().for_each(
        {}, detail::admit_observation<space>{.take = intake(), .incoming = sample, .begins_flight = begins_flight});
  }

  /// A functor that does the same when one thread of your own task calls it as (sample, begins_flight), and so spares a
  /// launch.
  detail::flight_intake intake() {
    require_equal("the batch of a predictor that is given single observations", batch(), 1);
    return {view()};
  }

  /// Takes a list of further observations for each flight of the batch.
  void observe_all(checked<list_view<const observation, space>> samples) {
    require_equal("the number of lists of observations", samples.batch(), batch());
    backend().for_each({batch()}, detail::admit_lists<space>{.flights = view(), .incoming = samples});
  }

  /// Where each flight next crosses a plane. Throws if the plane is given by value and is none.
  void crossing(const plane& target, span<prediction, space> answers) {
    require_valid(target);
    ask(detail::when_at_plane<space>{target}, 1, answers);
  }
  void crossing(const parameter<plane, Backend>& target, span<prediction, space> answers) {
    ask(detail::when_at_plane<space>{target}, 1, answers);
  }

  /// Where each flight is at a time. Throws if the time is given by value during a capture, or is not finite.
  void position_at(per_frame<double, space> time, span<prediction, space> answers) {
    time.require_live(backend(), "the time");
    if (time.known() != nullptr) require_finite("the time", *time.known());
    ask(detail::where_at_time<space>{time, nullptr}, 1, answers);
  }

  /// An answer for each time. Each flight of a batch has an equal share of them, one share after the other.
  void path(span<const double, space> times, span<prediction, space> answers) {
    require_between("the number of times", times.size(), 0, 1 << 30);
    require_equal("the remainder of the times by the batch", times.size() % batch(), 0);
    ask(detail::where_at_time<space>{0.0, times.data()}, static_cast<int>(times.size()) / batch(), answers);
  }

  /// Enqueues the search if it is due, and returns the lists that it fills, best first. `physics` leaves them empty.
  const list<flight_match, Backend>& matches() {
    prepare();
    return matches_;
  }

  /// The observations taken, to be added to a database. They stay until the next flight's first one.
  const list<observation, Backend>& flight() const { return history_; }

 private:
  const Backend& backend() const { return search_.backend(); }

  detail::followed_flight view() {
    return {search_.view(),
            progress_.data(),
            history_.view().data(),
            history_.view().counts(),
            matches_.view().data(),
            matches_.view().counts(),
            gate_};
  }

  void prepare();

  template <class Question>
  void ask(const Question& question, int per_flight, span<prediction, space> answers) {
    require_equal("the number of answers", answers.size(), per_flight * batch());
    prepare();
    backend().for_each_team(per_flight * batch(), detail::answer_questions<Question>{.flights = view(),
                                                                                     .rules = rules_,
                                                                                     .question = question,
                                                                                     .per_flight = per_flight,
                                                                                     .answers = answers.data()});
  }

  flight_model model_;
  detail::prediction_rules rules_;
  basic_ballistic_options<float> gate_;
  detail::search_state<Backend, 3> search_;
  buffer<detail::flight_progress, Backend> progress_;
  list<observation, Backend> history_;
  list<flight_match, Backend> matches_;
};

template <backend Backend>
void basic_flight_predictor<Backend>::prepare() {
  using enum prediction_method;
  const detail::followed_flight flights = view();
  const prediction_method method = rules_.method;
  if (method == positions) detail::search_database(backend(), flights.job, batch(), by_positions{});
  if (method == rates) detail::search_database(backend(), flights.job, batch(), by_rates{});
  if (method == blend || method == hybrid) detail::search_database(backend(), flights.job, batch(), by_shape{});
  if (method != physics) backend().for_each_team(batch(), detail::gather_paths{.flights = flights, .rules = rules_});
  if (method >= physics || rules_.falls_back)
    backend().for_each_team(batch(), detail::fit_bodies{.flights = flights, .rules = rules_});
}

}  // namespace saccade
