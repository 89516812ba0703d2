// Follows one flight, and predicts the rest of it.
#pragma once

#include "saccade/flight/forecast.hpp"

namespace saccade {
namespace detail {

/// What every step of a predictor is given.
struct predictor_view {
  flight_in_progress* flight;
  search matches;
  predictor_options options;

  SACCADE_HOST_DEVICE void restart(int excluded) const {
    *flight = {.search = {.flights = matches.database.size->flights, .excluded = excluded}};
  }
};

struct restart_flight : predictor_view {
  int excluded;
  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const { restart(excluded); }
};

template <class Space>
struct admit_observation : predictor_view {
  per_frame<observation, Space> news;
  per_frame<bool, Space> begins_flight;
  list_view<observation, Space> history;

  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const {
    if (*begins_flight) restart(-1);
    const observation sample = *news;
    search_state& state = flight->search;
    const uptake outcome = flight->fit.observe(sample, options.ballistics);
    state.has_news = outcome != uptake::ignored;
    if (!state.has_news) return;
    // If the fit starts again this early, one of the first two observations was a spike.
    if (outcome == uptake::restarted && state.observations <= 2) {
      state.observations = 0;
      flight->start_time = sample.time;
    }
    if (state.observations < history.capacity()) history.data()[state.observations] = sample;
    history.found() = ++state.observations;
    state.position = sample.position.as<float>();
    state.steps = (sample.time - flight->start_time) / matches.database.step;
    state.best = ranked::none;
  }
};

struct report_match : predictor_view {
  flight_match* answer;
  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const { *answer = matches.best(); }
};

template <class Space>
struct predict_position : predictor_view {
  per_frame<double, Space> time;
  prediction* answer;

  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const {
    *answer = forecast{*flight, matches, options}.at(*time);
  }
};

template <class Space>
struct predict_crossing : predictor_view {
  static constexpr int team_size = 64;
  per_frame<plane, Space> target;
  prediction* answer;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    const prediction crossing = forecast{*flight, matches, options}.crossing(team, *target);
    if (team.leads()) *answer = crossing;
  }
};

inline void require_valid(const plane& target) {
  require_positive("the length of the plane's normal", norm(target.normal));
  require_finite("the plane's offset", target.offset);
}

}  // namespace detail

/// Every call but the constructor only enqueues, on the database's backend. It keeps the database's flights alive, and
/// takes 16 bytes for each sample of its capacity.
template <backend Backend>
class flight_predictor {
  using space = space_of<Backend>;

 public:
  /// Throws if an option is invalid.
  explicit flight_predictor(trajectory_database<Backend>& database, const predictor_options& options = {})
      : options_(detail::validated(options)),
        database_(database.storage_),
        alignments_(database_->new_search()),
        flight_(backend()),
        history_(backend(), options.max_observations) {
    reset();
  }

  /// Begins a new flight, against all that the database now holds, except the flight at index `excluded`.
  void reset(int excluded = -1) {
    detail::require_at_least("the excluded flight's index", excluded, -1);
    backend().for_each({}, detail::restart_flight{view(), excluded});
  }

  /// Takes an observation, unless it is missing, not later than the last, or a spike. Throws during a capture.
  void observe(const observation& sample) { observe(per_frame<observation, space>{sample}, false); }

  /// The same for an observation in the backend's memory, after a `reset()` if `begins_flight` is true.
  void observe(per_frame<observation, space> sample, per_frame<bool, space> begins_flight = false) {
    sample.require_live(backend(), "the observation");
    const detail::predictor_view state = view();
    backend().for_each({}, detail::admit_observation<space>{state, sample, begins_flight, history_});
    if (options_.method == prediction_method::ballistic) return;
    const int teams = min(state.matches.database.flight_capacity, 1 << 14);
    backend().for_each_team(teams, detail::add_to_alignments{state.matches, teams});
  }

  /// Where the flight next crosses a plane. Throws if the plane is given by value and is none.
  void crossing(const plane& target, span<prediction, space> answer) {
    detail::require_valid(target);
    enqueue_crossing(target, answer);
  }
  void crossing(const parameter<plane, Backend>& target, span<prediction, space> answer) {
    enqueue_crossing(target, answer);
  }

  /// Where the flight is at a time. Throws if the time is given by value during a capture, or is not finite.
  void position_at(per_frame<double, space> time, span<prediction, space> answer) {
    time.require_live(backend(), "the time");
    if (time.known() != nullptr) detail::require_finite("the time", *time.known());
    backend().for_each({}, detail::predict_position<space>{view(), time, detail::only_element(answer)});
  }

  /// The stored flight that fits best. The `ballistic` method does not search, and so finds none.
  void match(span<flight_match, space> answer) {
    backend().for_each({}, detail::report_match{view(), detail::only_element(answer)});
  }

  /// The observations taken, to be added to a database. They stay until the next flight's first one.
  const list<observation, Backend>& flight() const { return history_; }

 private:
  const Backend& backend() const { return database_->backend(); }

  detail::predictor_view view() {
    detail::flight_in_progress* const flight = flight_.data();
    const auto overhang = static_cast<float>(options_.overhang);
    return {flight, {database_->view(), alignments_->data(), &flight->search, overhang}, options_};
  }

  void enqueue_crossing(per_frame<plane, space> target, span<prediction, space> answer) {
    backend().for_each_team(1, detail::predict_crossing<space>{view(), target, detail::only_element(answer)});
  }

  predictor_options options_;
  std::shared_ptr<detail::database_storage<Backend>> database_;
  std::shared_ptr<buffer<detail::alignment, Backend>> alignments_;
  result<detail::flight_in_progress, Backend> flight_;
  list<observation, Backend> history_;
};

}  // namespace saccade
