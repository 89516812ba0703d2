// The Rauch-Tung-Striebel smoother: each moment of a flight, in the light of all its observations.
#pragma once

#include "saccade/core/list.hpp"
#include "saccade/flight/kalman.hpp"

namespace saccade {

/// The motion at an observation's time. It is NaN if that time is, or if the flight has no two usable observations.
struct smoothed_sample {
  double time = missing;
  motion state{missing_position(), missing_position(), missing_position(), missing};
  double position_error = missing;  ///< Standard errors along an axis.
  double velocity_error = missing;
  bool is_used = false;  ///< False for an observation that is missing, a placeholder, repeated or an outlier.
};

namespace detail {

/// Revises a filtered estimate by the smoothed one of a later time.
SACCADE_HOST_DEVICE inline void smoothing_step(const motion_model& model, motion_estimate& filtered,
                                               const motion_estimate& later) {
  const auto plain = [](const motion_estimate& estimate) {
    return state_estimate<double, motion_estimate::size>{as_row(estimate.mean), estimate.covariance};
  };
  motion_estimate expected = filtered;
  motion_rows cross_covariance = filtered.covariance;
  advance(model, expected, later.time, &cross_covariance);
  auto revised = plain(filtered);
  revise(revised, plain(expected), cross_covariance, plain(later));
  filtered = {filtered.time, bit_cast<motion>(revised.mean), revised.covariance};
}

/// Smooths one flight, in stretches between the places where it leaves the model.
struct smoothing {
  const motion_model& model;
  const observation* flight;
  int count;
  motion_estimate* filtered;
  smoothed_sample* smoothed;

  SACCADE_HOST_DEVICE void run() const {
    for (int k = 0; k < count; ++k) smoothed[k] = {flight[k].time};
    int written = 0;
    for (int begin = 0; begin < count;) {
      // A new filter would not know that these repeat what came before.
      while (begin > 0 && begin < count && flight[begin].position == flight[begin - 1].position) ++begin;
      const stretch found = filter_from(begin);
      // Two observations fit any course, so if the next ones do not, one of those two is probably the outlier.
      if (found.used < 2 || (found.is_cut_short && !found.is_confirmed)) {
        for (int k = found.first; found.used > 0 && k <= found.last; ++k) smoothed[k].is_used = false;
        begin = found.first + 1;
        continue;
      }
      begin = found.is_cut_short ? found.last + 1 : count;
      smooth_back(found, written, begin);
      written = begin;
    }
  }

  struct stretch {
    int first;  ///< Of the observations that are used.
    int last;
    int used;
    bool is_cut_short;
    bool is_confirmed;  ///< One was taken directly after two others.
  };

  SACCADE_HOST_DEVICE stretch filter_from(int begin) const {
    kalman_filter filter;
    stretch found{count, count, 0, false, false};
    int in_a_row = 0;
    for (int k = begin; k < count && !found.is_cut_short; ++k) {
      const observation_outcome outcome = filter.observe(flight[k], model);
      found.is_cut_short = outcome == observation_outcome::restarted && found.used > 0;
      if (outcome == observation_outcome::ignored && flight[k].present() && flight[k].time > filter.estimate().time)
        in_a_row = 0;
      if (outcome == observation_outcome::ignored || found.is_cut_short) continue;
      found.is_confirmed = ++in_a_row >= 3 || found.is_confirmed;
      if (++found.used == 1) found.first = k;
      if (found.used == 2) {
        const observation& first = flight[found.first];
        filtered[found.first] = first_estimate(model, first, flight[k], filter.noise_of(first, model));
      }
      filtered[found.last = k] = filter.estimate();
      smoothed[k].is_used = true;
    }
    return found;
  }

  SACCADE_HOST_DEVICE void smooth_back(const stretch& found, int from, int until) const {
    motion_estimate later = filtered[found.last];
    for (int k = until - 1, source = found.last; k >= from; --k) {
      while (source > found.first && (source > k || !smoothed[source].is_used)) --source;
      if (!std::isfinite(flight[k].time)) continue;
      motion_estimate estimate = k < found.first ? later : filtered[source];
      advance(model, estimate, flight[k].time);
      if (k >= found.first && k < found.last && estimate.time < later.time) smoothing_step(model, estimate, later);
      if (smoothed[k].is_used) later = estimate;
      smoothed[k] = {estimate.time, estimate.mean, estimate.position_error(), estimate.velocity_error(),
                     smoothed[k].is_used};
    }
  }
};

template <class Space>
struct smooth_flights {
  static constexpr int team_size = 32;
  motion_model model;
  list_view<const observation, Space> flights;
  list_view<motion_estimate, Space> filtered;
  list_view<smoothed_sample, Space> smoothed;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    for (const int lane : team.share(min(flights.batch() - index * team_size, int{team_size}))) {
      const int k = index * team_size + lane;
      smoothing{.model = model,
                .flight = flights.data(k),
                .count = flights.size(k),
                .filtered = filtered.data(k),
                .smoothed = smoothed.data(k)}
          .run();
      smoothed.found(k) = flights.size(k);
    }
  }
};

}  // namespace detail

/// Gives a sample for each observation. To fill a gap, put in observations that have a time and no position.
/// Throws if the model is invalid.
inline std::vector<smoothed_sample> smooth(const trajectory& flight, const motion_model& model = {}) {
  require_between("the number of observations", flight.size(), 0, 1 << 24);
  std::vector<motion_estimate> filtered(flight.size());
  std::vector<smoothed_sample> smoothed(flight.size());
  detail::smoothing{.model = validated(model),
                    .flight = flight.data(),
                    .count = static_cast<int>(flight.size()),
                    .filtered = filtered.data(),
                    .smoothed = smoothed.data()}
      .run();
  return smoothed;
}

/// `smooth` for a batch of flights in a backend's memory. It takes 888 bytes for each observation of their capacity.
template <backend Backend>
class flight_smoother {
  using space = space_of<Backend>;

 public:
  /// Throws if the model is invalid.
  flight_smoother(const Backend& backend, int max_observations, int batch, const motion_model& model = {})
      : backend_(backend), model_(validated(model)), filtered_(backend, max_observations, batch) {}

  /// Only enqueues. Throws unless there are as many lists of samples as flights, with at least their capacity.
  void operator()(checked<list_view<const observation, space>> flights,
                  checked<list_view<smoothed_sample, space>> smoothed) {
    require_between("the number of flights", flights.batch(), 0, filtered_.batch());
    require_between("the flights' capacity", flights.capacity(), 0, filtered_.capacity());
    require_equal("the number of lists of samples", smoothed.batch(), flights.batch());
    require_at_least("the samples' capacity", smoothed.capacity(), flights.capacity());
    using task = detail::smooth_flights<space>;
    backend_.for_each_team(divide_up(flights.batch(), task::team_size),
                           task{.model = model_, .flights = flights, .filtered = filtered_, .smoothed = smoothed});
  }

 private:
  Backend backend_;
  motion_model model_;
  list<motion_estimate, Backend> filtered_;
};

}  // namespace saccade
