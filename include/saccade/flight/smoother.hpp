// The Rauch-Tung-Striebel smoother: each moment of a flight, in the light of all its observations.
#pragma once

#include <memory>

#include "saccade/core/list.hpp"
#include "saccade/flight/detail/filtering/backward_pass.hpp"

namespace saccade {
namespace detail {

template <class Space>
struct smoothed_flights {
  static constexpr int team_size = 32;
  static constexpr bool vectorised = true;
  movable_model<float> model;
  list_view<const observation, Space> flights;
  list_view<filtered_sample<float>, Space> filtered;
  list_view<smoothed_sample, Space> smoothed;

  SACCADE_HOST_DEVICE smoothed_flight<float> flight(int k) const {
    return {model, flights.data(k), flights.size(k), filtered.data(k), smoothed.data(k)};
  }
};

/// A thread takes a flight, and a team `each` of them.
template <class Space>
struct filter_flights : smoothed_flights<Space> {
  int each;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    for (const int lane : team.share(min(this->flights.batch() - index * each, each)))
      forward_pass<float>{this->flight(index * each + lane)}.run();
  }
};

/// A team takes a flight.
template <class Space>
struct revise_flights : smoothed_flights<Space> {
  using scratch = backward_pass<float>;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& pass) const {
    pass.run(team, this->flight(index));
    if (team.leads()) this->smoothed.found(index) = this->flights.size(index);
  }
};

}  // namespace detail

/// Gives a sample for each observation. To fill a gap, put in observations that have a time and no position.
/// Throws if the model is invalid.
inline std::vector<smoothed_sample> smooth(const trajectory& flight, const motion_model& model = {}) {
  require_between("the number of observations", flight.size(), 0, 1 << 24);
  std::vector<detail::filtered_sample<double>> filtered(flight.size());
  std::vector<smoothed_sample> smoothed(flight.size());
  const detail::movable_model<double> exact{validated(model)};
  const detail::smoothed_flight<double> job{exact, flight.data(), static_cast<int>(flight.size()), filtered.data(),
                                            smoothed.data()};
  detail::forward_pass<double>{job}.run();
  std::make_unique<detail::backward_pass<double>>()->run(solo_team{}, job);
  return smoothed;
}

/// `smooth` for a batch of flights in a backend's memory. It works in floats, and takes 464 bytes for each observation
/// of their capacity.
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
    const detail::smoothed_flights<space> all{
        .model = model_, .flights = flights, .filtered = filtered_, .smoothed = smoothed};
    // A warp is as slow as its slowest flight, and reads each one's memory apart, so it takes as few as it can.
    const int each = clamp(divide_up(4 * flights.batch(), detail::concurrent_teams(backend_)), 1, int{all.team_size});
    backend_.for_each_team(divide_up(flights.batch(), each), detail::filter_flights<space>{all, each});
    backend_.for_each_team(flights.batch(), detail::revise_flights<space>{all});
  }

 private:
  Backend backend_;
  detail::movable_model<float> model_;
  list<detail::filtered_sample<float>, Backend> filtered_;
};

}  // namespace saccade
