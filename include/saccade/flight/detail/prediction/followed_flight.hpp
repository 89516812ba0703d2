// The flight in progress, and what a predictor keeps of it.
#pragma once

#include "saccade/flight/detail/prediction/disagreement.hpp"
#include "saccade/flight/detail/prediction/rules.hpp"
#include "saccade/flight/detail/prediction/self_check.hpp"
#include "saccade/flight/detail/prediction/stored_path.hpp"

namespace saccade::detail {

/// Every method's future is an offset, a weighted sum of stored paths, and some bodies flown by the motion model.
/// Positions count from the latest observation.
struct ensemble {
  prediction_status status;
  prediction_method method;
  int members;
  float mismatch;
  vec3f offset;
  basic_motion<float> body;  ///< For `physics` and `hybrid`, at the latest observation.
  vec3f standard_errors;     ///< Of the body's position, velocity and acceleration.
  array<float, max_predictor_neighbours> weights;
  array<stored_path, max_predictor_neighbours> paths;
  array<basic_motion<float>, max_predictor_neighbours> replicas;  ///< For `hybrid`: what the filter makes of each path.

  SACCADE_HOST_DEVICE bool has_numbers() const { return status >= prediction_status::poor_match; }
  SACCADE_HOST_DEVICE bool has_body() const { return method >= prediction_method::physics; }
};

struct flight_progress {
  ballistic_fit spike_gate;
  disagreement disagreements;
  int filtered;  ///< How many observations the filter has been shown. It catches up when it is needed.
  bool lacks_body;
  self_check check;
  flight_filter<float> filter;
  ensemble future;
};

/// One flight of a predictor's batch, or the first of them.
struct followed_flight {
  search<3> job;
  flight_progress* progress;
  observation* history;
  int* history_size;
  flight_match* matches;
  int* match_count;
  basic_ballistic_options<float> gate;
  ballistic_fit* spike_gate = nullptr;  ///< Only within `edit`.

  SACCADE_HOST_DEVICE followed_flight of_query(std::int64_t index) const {
    return {job.of_query(index),
            progress + index,
            history + index * job.options.max_observations,
            history_size + index,
            matches + index * job.options.neighbours,
            match_count + index,
            gate};
  }

  SACCADE_HOST_DEVICE int count() const { return job.query->count; }
  /// The seconds from the first observation to the latest.
  SACCADE_HOST_DEVICE float seen() const { return static_cast<float>(job.query->latest_time - job.query->start_time); }
  SACCADE_HOST_DEVICE const observation& latest() const { return history[max(count() - 1, 0)]; }
  /// The same on the database's grid, and from its origin.
  SACCADE_HOST_DEVICE query_sample<3> latest_sample() const { return job.samples[max(count() - 1, 0)]; }

  SACCADE_HOST_DEVICE void compare_with(const basic_motion_model<float>& model) const {
    const float noise = progress->spike_gate.noise_of(static_cast<float>(latest().error), gate);
    progress->disagreements.compare_with_model(history, count(), noise, model);
  }

  /// What `disagreement` adds to the square of a prediction's radius.
  SACCADE_HOST_DEVICE float squared_widening(float ahead) const {
    constexpr float usual_noise_factor = 3;  // A flight that is as noisy as expected rarely has a higher one.
    const float excess_noise = progress->spike_gate.noise_of(0, gate) - usual_noise_factor * square(gate.noise);
    return progress->disagreements.squared_radius(job.query->latest_time, ahead, seen(), count(), excess_noise);
  }

  /// Calls work(flight) on a copy whose small state is in registers, and keeps what it changes. The following members
  /// are for that copy.
  SACCADE_HOST_DEVICE void edit(const auto& work) const {
    ballistic_fit fit = progress->spike_gate;
    job.edit([&](const search<3>& own_job) {
      followed_flight copy = *this;
      copy.job = own_job;
      copy.spike_gate = &fit;
      work(copy);
    });
    progress->spike_gate = fit;
  }

  /// The history stays until the next observation, so that it can still be stored.
  SACCADE_HOST_DEVICE void restart(int excluded) const {
    *spike_gate = {};
    progress->disagreements = {};
    job.admit_flights(excluded);
    keep_latest(0);
    reopen();
  }

  /// Returns whether it was taken. `reopen` must then follow.
  SACCADE_HOST_DEVICE bool admit(const observation& sample) const {
    const anchored_parabola before = spike_gate->anchored_path();
    const observation_outcome outcome = spike_gate->observe(sample, gate);
    if (outcome == observation_outcome::ignored) return false;
    // If the gate starts again this early, one of the first two observations was a spike.
    // If the position has not changed at all until now, the earlier samples were placeholders.
    if (outcome == observation_outcome::restarted &&
        (count() <= 2 || history[0].position == history[count() - 1].position))
      keep_latest(0);
    if (outcome == observation_outcome::restarted && count() > 0 && spike_gate->count() == 2) {
      progress->disagreements.note_change(before.seen_from(sample), spike_gate->anchored_path().local, sample.time,
                                          static_cast<float>(sample.time - before.anchor.time),
                                          static_cast<float>(sample.time - spike_gate->first().time),
                                          max(static_cast<float>(sample.error), gate.noise));
    }
    if (count() == job.options.max_observations) keep_latest(count() / 2);
    if (count() == 0 && spike_gate->count() == 2) append(spike_gate->first());
    append(sample);
    return true;
  }

  SACCADE_HOST_DEVICE void reopen() const {
    job.open(solo_team{});
    progress->lacks_body = true;
  }

 private:
  SACCADE_HOST_DEVICE void append(const observation& sample) const {
    history[count()] = sample;
    job.put(count(), sample);
    *history_size = count();
  }

  SACCADE_HOST_DEVICE void keep_latest(int kept) const {
    const int dropped = count() - kept;
    job.cut(0);
    progress->filtered = 0;
    for (int k = 0; k < kept; ++k) append(history[dropped + k]);
  }
};

}  // namespace saccade::detail
