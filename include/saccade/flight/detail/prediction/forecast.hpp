// From an ensemble to predictions.
#pragma once

#include "saccade/flight/detail/prediction/followed_flight.hpp"

namespace saccade::detail {

/// A team evaluates an ensemble's members side by side. Times within it count from the latest observation.
template <class Team>
class forecast {
 public:
  SACCADE_HOST_DEVICE forecast(const Team& team, const followed_flight& flight, const prediction_rules& rules)
      : team_(team),
        flight_(flight),
        database_(flight.job.database),
        future_(flight.progress->future),
        rules_(rules),
        now_(flight.job.query->latest_time),
        seen_(flight.seen()),
        per_step_(1 / database_.step) {}

  SACCADE_HOST_DEVICE prediction at(double time) const {
    if (!future_.has_numbers()) return {future_.status, future_.method};
    if (!(std::fabs(time - now_) <= rules_.horizon)) return out_of_reach();
    prediction answer = described(state_at(time - now_));
    answer.time = time;
    return answer;
  }

  /// Steps toward the plane by most of the time that a parabola would take, and halves a step that may hide a
  /// bounce. Once it has been beyond the plane, it takes Newton's steps, or bisects where those would stray.
  SACCADE_HOST_DEVICE prediction crossing(const plane& target) const {
    if (!future_.has_numbers()) return {future_.status, future_.method};
    constexpr int most_rounds = 100;
    constexpr int rounds_for_bounces = 40;  // The later rounds no longer step back, so that the search ends.
    // A Newton step this short, in samples and in seconds, is taken along a straight line and ends the search.
    constexpr double tolerance_in_samples = 0.02;
    constexpr double tolerance = 2e-4;
    constexpr double least_bracket = 1e-9;  // In seconds. It ends the search where the path has a kink or a jump.
    // A step stops short of the parabola's crossing, unless that is near. Its limit, in seconds, grows with the time
    // ahead. Longer steps take fewer rounds, but may pass over a crossing.
    constexpr int near_samples = 4;
    constexpr double step_share = 0.9;
    constexpr double longest_first_step = 0.4;
    double time = 0;
    double first_height = 0;
    parabola before{};
    double beyond = infinity;
    for (int round = 0; round < most_rounds; ++round) {
      const parabola state = state_at(time);
      const double height = target.height_of(state.position);
      if (std::isnan(height)) break;
      const double rest = height == 0 ? 0 : -height / dot(target.normal, state.velocity);
      if (std::fabs(rest) <= min(tolerance_in_samples * database_.step, tolerance) && time + rest >= 0) {
        return described({time + rest, state.position + rest * state.velocity, state.velocity});
      }
      if (round == 0) first_height = height;
      if (height * first_height <= 0) {
        beyond = time;
      } else if (round < rounds_for_bounces && std::isinf(beyond) && may_have_turned(target, before, state)) {
        time = (before.time + time) / 2;
        continue;
      } else {
        before = state;
      }
      if (std::isfinite(beyond)) {
        if (least_bracket > beyond - before.time) return described(state);
        time = time + rest > before.time && beyond > time + rest ? time + rest : (before.time + beyond) / 2;
        continue;
      }
      if (time >= rules_.horizon) break;
      const double expected = state.crossing_time(target) - time;
      time = min(time + (expected < near_samples * database_.step
                             ? expected
                             : std::fmin(step_share * expected, longest_first_step + time / 2)),
                 rules_.horizon);
    }
    return out_of_reach();
  }

 private:
  struct change {
    vec3 position;
    vec3 velocity;
    SACCADE_HOST_DEVICE friend change operator+(const change& a, const change& b) {
      return {a.position + b.position, a.velocity + b.velocity};
    }
  };

  SACCADE_HOST_DEVICE prediction out_of_reach() const { return {prediction_status::out_of_reach, future_.method}; }

  /// Whether a flight that is on one side of the plane at both times had the time to reach it, and left its parabola.
  SACCADE_HOST_DEVICE bool may_have_turned(const plane& target, const parabola& before, const parabola& after) const {
    constexpr double most_departure = 0.3;  // The share of the speed toward the plane that drag and spin may change.
    const double lapse = after.time - before.time;
    const double climb = dot(target.normal, before.velocity);
    const double later_climb = dot(target.normal, after.velocity);
    const double gained = dot(target.normal, before.acceleration) * lapse;
    const double reach = (max(std::fabs(climb), std::fabs(later_climb)) + std::fabs(gained)) * lapse;
    return lapse > 2 * database_.step &&
           std::fabs(target.height_of(before.position) + target.height_of(after.position)) < reach &&
           std::fabs(later_climb - climb - gained) > most_departure * (std::fabs(climb) + std::fabs(gained));
  }

  SACCADE_HOST_DEVICE parabola state_at(double ahead) const {
    const int parts = future_.members + (future_.has_body() ? 1 : 0);
    change sum{};
    for (const int k : parts > 1 ? team_.share(parts) : decltype(team_.share(1)){0, 1}) sum = sum + part_at(k, ahead);
    if (parts > 1) sum = team_sum(team_, sum);
    return {ahead, future_.offset + sum.position, sum.velocity, rules_.model.motion.gravity};
  }

  /// The parts are the paths, and then the body. If there is a body, a path adds only its difference from its replica,
  /// which is the filter's error on that path. Beyond the path's end, that difference is held constant.
  SACCADE_HOST_DEVICE change part_at(int k, double ahead) const {
    const bool is_body = k == future_.members;
    if (!is_body && future_.has_body()) ahead = min(ahead, max(future_.paths[k].ends[1].time - seen_, 0.0));
    motion body{};
    if (future_.has_body()) body = flown(rules_.model.motion, is_body ? future_.body : future_.replicas[k], ahead);
    if (is_body) return {body.position, body.velocity};
    const parabola path = future_.paths[k].state_at(database_, (seen_ + ahead) * per_step_);
    return {future_.weights[k] * (path.position - body.position), future_.weights[k] * (path.velocity - body.velocity)};
  }

  /// A figure that grows with the error, and stands for the 90% radius until a database has corrected it.
  SACCADE_HOST_DEVICE double rough_uncertainty(double ahead) const {
    if (future_.method == prediction_method::rates) return future_.mismatch * (database_.step + ahead);
    if (!future_.has_body()) return 2 * future_.mismatch * (1 + 2 * ahead / seen_);
    const double radius = radius_by_model(rules_.model.motion, future_.standard_errors, ahead);
    return rules_.checks_itself() ? max(flight_.progress->check.factor() * radius, 1.5 * future_.standard_errors.x)
                                  : radius;
  }

  SACCADE_HOST_DEVICE prediction described(const parabola& state) const {
    const method_record& record = rules_.model.of(future_.method);
    const vectorn<double, 4> weights{record.uncertainty_weights};
    const double logarithm =
        dot(weights, uncertainty_features(rough_uncertainty(std::fabs(state.time)), state.time, seen_));
    const float widening = record.widens ? flight_.squared_widening(std::fabs(state.time)) : 0;
    const float radius = std::sqrt(square(std::exp(static_cast<float>(logarithm))) + widening);
    return {future_.status, future_.method, now_ + state.time, state.position,
            state.velocity, radius,         future_.mismatch};
  }

  const Team& team_;
  const followed_flight& flight_;
  const database_view<3>& database_;
  const ensemble& future_;
  const prediction_rules& rules_;
  double now_;
  double seen_;
  double per_step_;
};

/// A team for each answer. A flight's answers are consecutive.
template <class Question>
struct answer_questions {
  static constexpr int team_size = 32;
  followed_flight flights;
  prediction_rules rules;
  Question question;
  int per_flight;
  prediction* answers;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const followed_flight flight = flights.of_query(index / per_flight);
    const prediction answer = question(forecast{team, flight, rules}, index);
    if (team.leads()) answers[index] = answer;
  }
};

template <class Space>
struct when_at_plane {
  per_frame<plane, Space> target;
  SACCADE_HOST_DEVICE prediction operator()(const auto& future, int /*index*/) const {
    return future.crossing(*target);
  }
};

/// One time for all, unless there are `times`.
template <class Space>
struct where_at_time {
  per_frame<double, Space> time;
  const double* times;
  SACCADE_HOST_DEVICE prediction operator()(const auto& future, int index) const {
    return future.at(times != nullptr ? times[index] : *time);
  }
};

}  // namespace saccade::detail
