// From what has been observed and matched to a prediction.
#pragma once

#include "saccade/flight/ballistic_fit.hpp"
#include "saccade/flight/matching.hpp"

namespace saccade {

struct predictor_options {
  prediction_method method = prediction_method::automatic;
  ballistic_options ballistics{};  ///< Gravity, and what counts as a spike, for every method.
  double overhang = 0.25;          ///< The share of the observations that may fall outside a stored flight, up to 0.5.
  double good_match = 0.05;        ///< `automatic` trusts a match up to this mean distance, in metres.
  bool anchored = false;           ///< Moves the matched flight so that it passes through the present position.
  double horizon = 10;             ///< Crossings are sought so many seconds past the latest observation.
  int max_observations = 4096;     ///< How many `flight()` keeps. Later ones still count for predictions.

  void validate() const {
    ballistics.validate();
    detail::require_between("overhang", overhang, 0, 0.5);
    detail::require_at_least("good_match", good_match, 0);
    detail::require_at_least("horizon", horizon, 0);
    detail::require_at_least("max_observations", max_observations, 0);
  }
};

namespace detail {

struct flight_in_progress {
  ballistic_fit fit;
  double start_time = 0;
  search_state search;
};

/// The future of the flight in progress, by the method that the options and the match call for.
class forecast {
 public:
  SACCADE_HOST_DEVICE forecast(const flight_in_progress& flight, const search& matches,
                               const predictor_options& options)
      : fit_(flight.fit), options_(options), match_(matches.best()), method_(options.method) {
    if (method_ == prediction_method::automatic) {
      const bool trusted = flight.search.observations > 1 && match_.found && match_.distance <= options.good_match;
      method_ = trusted ? prediction_method::positions : prediction_method::ballistic;
    }
    if ((uses_match() ? flight.search.observations : fit_.count()) < 2) return;
    status_ = uses_match() && !match_.found ? prediction_status::no_match : prediction_status::ok;
    if (!uses_match() || !match_.found) return;

    const database_view& database = matches.database;
    stored_ = {database.samples + database.starts[match_.flight], database.length_of(match_.flight), database.step,
               options.ballistics.gravity};
    stored_start_ = flight.start_time - match_.shift;
    if (options.anchored) offset_ = fit_.path().position - stored_.at(now() - stored_start_).position;
  }

  SACCADE_HOST_DEVICE prediction at(double time) const {
    if (status_ != prediction_status::ok) return {status_, method_};
    if (!std::isfinite(time)) return {prediction_status::no_crossing, method_};
    const parabola state = uses_match() ? stored_.at(time - stored_start_) : fit_.path().at(time);
    const double uncertainty = uses_match() ? match_.distance : std::sqrt(fit_.variance_at(time, options_.ballistics));
    return {status_, method_, time, state.position + offset_, state.velocity, uncertainty};
  }

  SACCADE_HOST_DEVICE prediction crossing(const auto& team, const plane& target) const {
    if (status_ != prediction_status::ok) return {status_, method_};
    const double time = uses_match()
                            ? stored_crossing(team, {target.normal, target.offset - dot(target.normal, offset_)})
                            : ballistic_crossing(target);
    return at(time - now() <= options_.horizon ? time : missing);
  }

 private:
  SACCADE_HOST_DEVICE bool uses_match() const { return method_ == prediction_method::positions; }
  SACCADE_HOST_DEVICE double now() const { return fit_.path().time; }

  /// Drag bends a parabola back along its own way, but only gravity can bring a ball back to a plane that it is
  /// leaving.
  SACCADE_HOST_DEVICE double ballistic_crossing(const plane& target) const {
    parabola falling = fit_.path();
    falling.acceleration = options_.ballistics.gravity;
    return std::isnan(falling.crossing_time(target)) ? missing : fit_.path().crossing_time(target);
  }

  SACCADE_HOST_DEVICE double stored_crossing(const auto& team, const plane& target) const {
    const double from = now() - stored_start_;
    const double side = target.height_of(stored_.at(from).position);
    if (side == 0) return now();
    const auto height = [&](int sample) { return target.height_of(stored_.samples[sample].as<double>()); };
    const auto next = static_cast<int>(clamp(from / stored_.step + 1, 1.0, 1.0 * stored_.length));
    int beyond = stored_.length;
    for (const int k : team.share(stored_.length - next)) {
      if (side * height(next + k) <= 0) beyond = min(beyond, next + k);
    }
    beyond = team_min(team, beyond);
    if (beyond < stored_.length) {
      return stored_start_ + (beyond - height(beyond) / (height(beyond) - height(beyond - 1))) * stored_.step;
    }
    // The tail is a fit, so it may begin just across a plane that the last sample has not reached.
    const parabola tail = stored_.tail().at(max(from, stored_.duration()));
    return stored_start_ + (side * target.height_of(tail.position) <= 0 ? tail.time : tail.crossing_time(target));
  }

  const ballistic_fit& fit_;
  const predictor_options& options_;
  flight_match match_;
  prediction_method method_;
  prediction_status status_ = prediction_status::too_few_observations;
  stored_path stored_{};
  double stored_start_ = 0;  ///< The time at which the matched flight would have begun.
  vec3 offset_{};
};

}  // namespace detail
}  // namespace saccade
