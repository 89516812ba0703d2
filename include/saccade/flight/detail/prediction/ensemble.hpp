// How each method turns a flight in progress into an ensemble.
#pragma once

#include "saccade/flight/detail/prediction/blend.hpp"
#include "saccade/flight/detail/prediction/followed_flight.hpp"
#include "saccade/flight/detail/search/selection.hpp"

namespace saccade::detail {

/// Ends the search, and weighs the flights that it found.
struct gather_paths {
  static constexpr int team_size = 512;
  static constexpr bool vectorised = true;
  union scratch {
    shortlist chosen;
    blender<max_predictor_neighbours> mix;
  };
  followed_flight flights;
  prediction_rules rules;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& memory) const {
    const followed_flight flight = flights.of_query(index);
    if (!team.any(flight.job.query->is_open)) return;
    const int found = select_best(team, flight.job, memory.chosen, flight.matches, max_predictor_neighbours);
    const int members = rules.method < prediction_method::blend ? min(found, 1) : found;
    ensemble& future = flight.progress->future;
    const database_view<3>& database = flight.job.database;

    for (const int k : team.share(members)) {
      const int stored = flight.matches[k].flight;
      future.paths[k].start = database.starts[stored];
      future.paths[k].length = database.length_of(stored);
      future.paths[k].shift = flight.job.bounds[stored].shift;
    }
    team.sync();
    for (const int k : team.share(2 * members))
      future.paths[k / 2].fit_end(database, k % 2, rules.motion.plain().gravity);
    team.sync();
    if (rules.method == prediction_method::blend && members > 0) {
      memory.mix.weigh(team, flight.job, future.paths.begin(), members, future.weights.begin());
    } else {
      weigh_by_nearness(team, flight, members);
    }
    const vec3f offset = mean_residual(team, flight, members);
    if (!team.leads()) return;
    *flight.match_count = found;
    future.offset = offset;
    set_status(flight, members);
    // The model has been learned only if the predictor can fall back on it.
    if (rules.falls_back && rules.method < prediction_method::physics) flight.compare_with(rules.motion.plain());
  }

  SACCADE_HOST_DEVICE static void weigh_by_nearness(const auto& team, const followed_flight& flight, int members) {
    const auto nearness = [&](int k) {
      return members > 1 ? 1 / (static_cast<float>(flight.matches[k].distance) + 1e-12F) : 1;
    };
    for (const int k : team.share(members)) {
      float sum = 0;
      for (int other = 0; other < members; ++other) sum += nearness(other);
      flight.progress->future.weights[k] = nearness(k) / sum;
    }
    team.sync();
  }

  /// How far the latest observations lie from the weighted paths. `rates` takes only the last.
  SACCADE_HOST_DEVICE vec3f mean_residual(const auto& team, const followed_flight& flight, int members) const {
    if (rules.method != prediction_method::blend && rules.method != prediction_method::rates) return {};
    constexpr int averaged = 5;  // For `blend`. More average out more noise, but lag behind the flight.
    const int latest = min(rules.method == prediction_method::blend ? averaged : 1, flight.count());
    const ensemble& future = flight.progress->future;
    vec3f sum{};
    for (const int cell : team.share(members * latest)) {
      const query_sample<3> sample = flight.job.samples[flight.count() - 1 - cell / members];
      const vec3f stored = future.paths[cell % members].at(flight.job.database, sample.step, sample.fraction);
      sum = sum + future.weights[cell % members] * (sample.position - stored);
    }
    return team_sum(team, sum) / static_cast<float>(max(latest, 1));
  }

  SACCADE_HOST_DEVICE void set_status(const followed_flight& flight, int members) const {
    ensemble& future = flight.progress->future;
    const auto distance = static_cast<float>(members > 0 ? flight.matches[0].distance : missing);
    future.mismatch = rules.method < prediction_method::blend ? distance : std::sqrt(distance);
    future.method = rules.method;
    future.members = members;
    future.status = members > 0 ? prediction_status::poor_match : prediction_status::no_match;
    if (future.mismatch <= rules.of(rules.method).worst_mismatch) future.status = prediction_status::ok;
    if (flight.count() < 2) future.status = prediction_status::too_few_observations;
  }
};

/// Runs the Kalman filter where the method needs it: on the observations, and for `hybrid` on each path too.
struct fit_bodies {
  static constexpr int team_size = 96;
  followed_flight flights;
  prediction_rules rules;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const followed_flight flight = flights.of_query(index);
    flight_progress& progress = *flight.progress;
    ensemble& future = progress.future;
    const bool is_physics_only =
        rules.method == prediction_method::physics || (rules.falls_back && future.status != prediction_status::ok);
    const bool has_replicas = !is_physics_only && rules.method == prediction_method::hybrid && future.has_numbers();
    if (!team.any(progress.lacks_body && (is_physics_only || has_replicas))) return;

    const int replicas = has_replicas ? future.members : 0;
    for (const int k : team.share(replicas + 1)) fit(flight, k < replicas ? k : -1);
    team.sync();
    if (!team.leads()) return;
    progress.lacks_body = false;
    if (is_physics_only) {
      if (rules.method == prediction_method::physics) future.mismatch = static_cast<float>(missing);
      future.method = prediction_method::physics;
      future.members = 0;
      future.offset = {};
      future.status = prediction_status::ok;
    }
    if (flight.count() < 2 || progress.filter.count() < 2) future.status = prediction_status::too_few_observations;
  }

  /// Fits a path's replica, or the body itself if `member` is -1. A path is smooth, so a few samples of it stand for
  /// all.
  SACCADE_HOST_DEVICE void fit(const followed_flight& flight, int member) const {
    constexpr int most_samples = 16;
    flight_progress& progress = *flight.progress;
    const int count = flight.count();
    const int stride = member < 0 ? 1 : divide_up(count, most_samples);
    const int first = member < 0 ? progress.filtered : (count - 1) % stride;
    flight_filter<float> filter = member < 0 && first > 0 ? progress.filter : flight_filter<float>{};
    if (member < 0 && first == 0) progress.check = {};
    for (int k = first; k < count; k += stride) {
      observation sample = flight.history[k];
      if (member >= 0) {
        const query_sample<3> place = flight.job.samples[k];
        sample.position =
            *flight.job.database.origin +
            progress.future.paths[member].at(flight.job.database, place.step, place.fraction).as<double>();
      }
      const bool is_taken = filter.observe(sample, rules.motion) != observation_outcome::ignored;
      if (is_taken && member < 0 && rules.checks_itself) progress.check.note(filter, rules.motion);
    }
    const basic_motion_estimate<float>& latest = filter.estimate();
    const auto [seconds, offset] = step_between({latest.time, filter.origin()}, flight.latest());
    basic_motion<float> body = latest.mean;
    body.position = body.position - offset;
    if (filter.count() > 1) body = flown(rules.motion.about(flight.latest().position), body, seconds);
    (member < 0 ? progress.future.body : progress.future.replicas[member]) = body;
    if (member >= 0) return;

    progress.future.standard_errors = standard_errors_of(latest);
    flight.compare_with(rules.motion.plain());
    progress.filter = filter;
    progress.filtered = count;
  }
};

}  // namespace saccade::detail
