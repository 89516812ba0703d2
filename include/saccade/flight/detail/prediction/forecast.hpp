// From an ensemble to predictions.
#pragma once

#include "saccade/flight/detail/prediction/followed_flight.hpp"

namespace saccade::detail {

/// A team evaluates an ensemble's members side by side. Times and positions within it count from the latest
/// observation.
template <class Team>
class forecast {
 public:
  SACCADE_HOST_DEVICE forecast(const Team& team, const followed_flight& flight, const prediction_rules& rules)
      : team_(team),
        flight_(flight),
        database_(flight.job.database),
        future_(flight.progress->future),
        rules_(rules),
        latest_(flight.latest()),
        sample_(flight.latest_sample()),
        model_(future_.has_body() ? rules.motion.about(latest_.position) : rules.motion.plain()),
        seen_(flight.seen()),
        past_sample_(
            static_cast<float>((latest_.time - flight.job.query->start_time) * database_.rate - sample_.step)) {}

  SACCADE_HOST_DEVICE prediction at(double time) const {
    if (!future_.has_numbers()) return {future_.status, future_.method};
    const auto ahead = static_cast<float>(time - latest_.time);
    if (!(std::fabs(ahead) <= rules_.horizon)) return out_of_reach();
    prediction answer = described(state_at(ahead));
    answer.time = time;
    return answer;
  }

  SACCADE_HOST_DEVICE prediction crossing(const plane& given) const {
    if (!future_.has_numbers()) return {future_.status, future_.method};
    const local_parabola state = first_in(plane_about<float>(scaled(given), latest_.position));
    return std::isnan(state.time) ? out_of_reach() : described(state);
  }

 private:
  /// The same plane with a normal that floats can hold. The factor is a power of two.
  SACCADE_HOST_DEVICE static plane scaled(const plane& target) {
    constexpr std::uint64_t exponent = 0x7ff0000000000000;
    std::uint64_t largest = 0;
    for (int axis = 0; axis < 3; ++axis)
      largest = max(largest, bit_cast<std::uint64_t>(target.normal[axis]) & exponent);
    const auto factor = bit_cast<double>(0x7fe0000000000000 - largest);
    return {factor * target.normal, factor * target.offset};
  }

  /// Steps toward the plane by most of the time that a parabola would take, and halves a step that may hide a
  /// bounce. Once it has been beyond the plane, it takes Newton's steps, or bisects where those would stray.
  /// The time is NaN if it never gets there.
  SACCADE_HOST_DEVICE local_parabola first_in(const basic_plane<float>& target) const {
    constexpr int most_rounds = 100;
    constexpr int rounds_for_bounces = 40;  // The later rounds no longer step back, so that the search ends.
    // A Newton step this short, in samples and in seconds, is taken along a straight line and ends the search.
    constexpr float tolerance_in_samples = 0.02F;
    constexpr float tolerance = 2e-4F;
    constexpr float least_bracket = 1e-9F;  // In seconds. It ends the search where the path has a kink or a jump.
    // A step stops short of the parabola's crossing, unless that is near. Its limit, in seconds, grows with the time
    // ahead. Longer steps take fewer rounds, but may pass over a crossing.
    constexpr int near_samples = 4;
    constexpr float step_share = 0.9F;
    constexpr float longest_first_step = 0.4F;
    float time = 0;
    float first_height = 0;
    local_parabola before{};
    auto beyond = static_cast<float>(infinity);
    for (int round = 0; round < most_rounds; ++round) {
      const local_parabola state = state_at(time);
      const float height = target.height_of(state.position);
      if (std::isnan(height)) break;
      const float rest = height == 0 ? 0 : -height / dot(target.normal, state.velocity);
      if (std::fabs(rest) <= min(tolerance_in_samples * database_.rough_step, tolerance) && time + rest >= 0) {
        return {time + rest, state.position + rest * state.velocity, state.velocity};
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
        if (least_bracket + rounding<float> * beyond > beyond - before.time) return state;
        time = time + rest > before.time && beyond > time + rest ? time + rest : (before.time + beyond) / 2;
        continue;
      }
      if (time >= rules_.horizon) break;
      const float expected = state.crossing_time(target) - time;
      time = min(time + (expected < near_samples * database_.rough_step
                             ? expected
                             : std::fmin(step_share * expected, longest_first_step + time / 2)),
                 rules_.horizon);
    }
    return {static_cast<float>(missing)};
  }

  struct change {
    vec3f position;
    vec3f velocity;
    SACCADE_HOST_DEVICE friend change operator+(const change& a, const change& b) {
      return {a.position + b.position, a.velocity + b.velocity};
    }
  };

  SACCADE_HOST_DEVICE prediction out_of_reach() const { return {prediction_status::out_of_reach, future_.method}; }

  /// Whether a flight that is on one side of the plane at both times had the time to reach it, and left its parabola.
  SACCADE_HOST_DEVICE bool may_have_turned(const basic_plane<float>& target, const local_parabola& before,
                                           const local_parabola& after) const {
    constexpr float most_departure = 0.3F;  // The share of the speed toward the plane that drag and spin may change.
    const float lapse = after.time - before.time;
    const float climb = dot(target.normal, before.velocity);
    const float later_climb = dot(target.normal, after.velocity);
    const float gained = dot(target.normal, before.acceleration) * lapse;
    const float reach = (max(std::fabs(climb), std::fabs(later_climb)) + std::fabs(gained)) * lapse;
    return lapse > 2 * database_.rough_step &&
           std::fabs(target.height_of(before.position) + target.height_of(after.position)) < reach &&
           std::fabs(later_climb - climb - gained) > most_departure * (std::fabs(climb) + std::fabs(gained));
  }

  SACCADE_HOST_DEVICE local_parabola state_at(float ahead) const {
    const int parts = future_.members + (future_.has_body() ? 1 : 0);
    change sum{};
    for (const int k : parts > 1 ? team_.share(parts) : decltype(team_.share(1)){0, 1}) sum = sum + part_at(k, ahead);
    if (parts > 1) sum = team_sum(team_, sum);
    return {ahead, future_.offset + sum.position, sum.velocity, model_.gravity};
  }

  /// The parts are the paths, and then the body. If there is a body, a path adds only its difference from its replica,
  /// which is the filter's error on that path. Beyond the path's end, that difference is held constant.
  SACCADE_HOST_DEVICE change part_at(int k, float ahead) const {
    const bool is_body = k == future_.members;
    if (!is_body && future_.has_body()) {
      const auto left = static_cast<float>(future_.paths[k].length - 1 - future_.paths[k].shift - sample_.step);
      ahead = min(ahead, max(left - past_sample_, 0.0F) * database_.rough_step);
    }
    basic_motion<float> body{};
    if (future_.has_body()) body = flown(model_, is_body ? future_.body : future_.replicas[k], ahead);
    if (is_body) return {body.position, body.velocity};
    const local_parabola path =
        future_.paths[k].state_at(database_, sample_.step, past_sample_ + ahead * database_.rough_rate);
    return {future_.weights[k] * (path.position - sample_.position - body.position),
            future_.weights[k] * (path.velocity - body.velocity)};
  }

  /// A figure that grows with the error, and stands for the 90% radius until a database has corrected it.
  SACCADE_HOST_DEVICE float rough_uncertainty(float ahead) const {
    if (future_.method == prediction_method::rates) return future_.mismatch * (database_.rough_step + ahead);
    if (!future_.has_body()) return 2 * future_.mismatch * (1 + 2 * ahead / seen_);
    const float radius = radius_by_model(model_, future_.standard_errors, ahead);
    return rules_.checks_itself ? max(flight_.progress->check.factor() * radius, 1.5F * future_.standard_errors.x)
                                : radius;
  }

  SACCADE_HOST_DEVICE prediction described(const local_parabola& state) const {
    const method_rules& record = rules_.of(future_.method);
    const float logarithm = dot(record.uncertainty_weights,
                                uncertainty_features(rough_uncertainty(std::fabs(state.time)), state.time, seen_));
    const float widening = record.widens ? flight_.squared_widening(std::fabs(state.time)) : 0;
    const float radius = std::sqrt(square(std::exp(logarithm)) + widening);
    return {future_.status,
            future_.method,
            latest_.time + state.time,
            latest_.position + state.position.as<double>(),
            state.velocity.as<double>(),
            radius,
            future_.mismatch};
  }

  const Team& team_;
  const followed_flight& flight_;
  const database_view<3>& database_;
  const ensemble& future_;
  const prediction_rules& rules_;
  observation latest_;
  query_sample<3> sample_;
  basic_motion_model<float> model_;
  float seen_;
  float past_sample_;  ///< The steps from the latest observation's sample to its time.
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
