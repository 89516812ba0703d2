// Flights kept in a backend's memory, to be matched against.
#pragma once

#include "saccade/core/copy.hpp"
#include "saccade/core/overflow.hpp"
#include "saccade/flight/detail/search/storage.hpp"

namespace saccade {

struct database_options {
  /// Flights are resampled to this many seconds. 0 takes the `median_step` of the first flights.
  double step = 0;
  int spare_flights = 64;     ///< Room for so many more flights than the first ones,
  int spare_samples = 16384;  ///< with so many samples among them.

  void validate() const {
    require_between("step", step, 0, 1e9);
    require_at_least("spare_flights", spare_flights, 0);
    require_at_least("spare_samples", spare_samples, 0);
  }
};

/// The median time between observations, or 1/120 without any. The shards of a database need one step for them all.
template <int D>
double median_step(const std::vector<basic_trajectory<D>>& flights) {
  const double median = detail::median_interval(flights);
  return median > 0 ? median : 1.0 / 120;
}

namespace detail {
template <backend Backend, int D>
class search_state;
}

/// Flights of any lengths in `D` dimensions, resampled to one step and kept as floats. Missing and repeated
/// observations, and placeholders, are passed over. Flights keep their order; one with no two usable observations never
/// matches.
template <backend Backend, int D = 3>
class trajectory_database {
 public:
  /// Throws if an option is invalid, if a flight lasts more steps than 1024 and 16 for each of its observations, or if
  /// it lies so far from the first one that floats would blur it.
  explicit trajectory_database(const Backend& backend, const std::vector<basic_trajectory<D>>& flights = {},
                               const database_options& options = {})
      : alarm_(backend,
               "the database has not stored a flight that it was given: `reserve` room for it, unless it is nearly all "
               "gaps or lies far from the others") {
    const double step = validated(options).step > 0 ? options.step : median_step(flights);
    std::int64_t length = 0;
    for (std::size_t k = 0; k < flights.size(); ++k) length += checked_length(flights[k], k, step);
    const auto [flight_room, sample_room] =
        checked_room(std::ssize(flights) + options.spare_flights, length + options.spare_samples);

    storage_ = std::make_shared<storage>(make_storage(backend, flight_room, sample_room, step));
    if constexpr (std::same_as<space_of<Backend>, host_space>) {
      fill(storage_->view(), flights);
    } else {
      auto on_host = make_storage(cpu_backend{}, flight_room, sample_room, step);
      fill(on_host.view(), flights);
      for (std::size_t axis = 0; axis < D; ++axis) copy(backend, on_host.axes[axis], storage_->axes[axis]);
      copy(backend, on_host.starts, storage_->starts);
      copy(backend, on_host.size, storage_->size);
      copy(backend, on_host.origin, storage_->origin);
      backend.synchronize();
    }
  }

  trajectory_database(trajectory_database&&) noexcept = default;
  trajectory_database& operator=(trajectory_database&&) noexcept = default;

  const Backend& backend() const { return storage_->backend(); }
  /// The time between samples, in seconds.
  double step() const { return storage_->step; }
  int flight_capacity() const { return storage_->flight_capacity(); }
  int sample_capacity() const { return storage_->sample_capacity(); }
  /// It lives in the backend's memory: `size().to_host().flights`.
  const result<database_size, Backend>& size() const { return storage_->size; }

  /// Waits for the backend, and returns a flight as it is stored, with times from 0. Throws if there is none such.
  basic_trajectory<D> to_host(int index) const {
    require_between("the flight's index", index, 0, size().to_host().flights - 1);
    const std::vector<int> range = storage_->starts.to_host(index, 2);
    basic_trajectory<D> flight(static_cast<std::size_t>(range[1] - range[0]));
    const vector_of<double, D> origin = storage_->origin.to_host().front();
    for (int axis = 0; axis < D; ++axis) {
      const std::vector<float> values =
          storage_->axes[static_cast<std::size_t>(axis)].to_host(detail::sample_margin + range[0], range[1] - range[0]);
      for (std::size_t k = 0; k < flight.size(); ++k) {
        flight[k].time = static_cast<double>(k) * step();
        flight[k].position[axis] = origin[axis] + values[k];
      }
    }
    return flight;
  }

  /// Enqueues adding each list as a flight, such as a predictor's `flight()`. Predictors use them from their next
  /// reset. If one cannot be stored, the next call that waits throws `capacity_error`, and `size()` counts it.
  void add(list_view<const basic_observation<D>, space_of<Backend>> flights) {
    backend().for_each_team(1, detail::append_flights<D, space_of<Backend>>{
                                   .database = storage_->view(), .flights = flights, .lost = alarm_.word()});
    alarm_.check();
  }

  /// Adds a flight from the host, and waits. Throws if there is no room, or the constructor would refuse it.
  void upload(const basic_trajectory<D>& flight) {
    const database_size used = size().to_host();
    const std::int64_t length = checked_length(flight, static_cast<std::size_t>(used.flights), step());
    require_at_least("the database's reserved flight capacity", flight_capacity(), used.flights + 1);
    require_at_least("the database's reserved sample capacity", std::int64_t{sample_capacity()}, used.samples + length);
    if (used.samples > 0) {
      require_near({flight.data(), static_cast<int>(flight.size()), step()}, storage_->origin.to_host().front(),
                   used.flights);
    }
    auto staged = make_list<basic_observation<D>>(backend(), static_cast<int>(flight.size()));
    staged.upload(flight);
    add(staged);
    backend().synchronize();
  }

  /// Makes room for so many flights and samples in all, here and in every matcher and predictor, and waits. Flights in
  /// progress go on, but graphs that were captured with this database must be captured again, even if it throws.
  void reserve(int flights, int samples) {
    checked_room(flights, samples);
    storage_->reserve(flights, samples);
  }

 private:
  friend class detail::search_state<Backend, D>;
  using storage = detail::database_storage<Backend, D>;

  template <class On>
  static detail::database_storage<On, D> make_storage(const On& backend, int flights, int samples, double step) {
    detail::database_storage<On, D> empty{
        {}, {backend, flights + 1}, make_result<database_size>(backend), {backend, 1}, step};
    for (int axis = 0; axis < D; ++axis) empty.axes.emplace_back(backend, samples + 2 * detail::sample_margin);
    return empty;
  }

  static void fill(const detail::database_view<D>& view, const std::vector<basic_trajectory<D>>& flights) {
    for (const auto& flight : flights) {
      const detail::resampling<D> even{flight.data(), static_cast<int>(flight.size()), view.step};
      if (view.size->samples == 0) view.settle_origin(even);
      require_near(even, *view.origin, view.size->flights);
      view.write(even, view.claim(even.length()));
    }
  }

  static void require_near(const detail::resampling<D>& flight, const vector_of<double, D>& origin, int index) {
    if (flight.is_near(origin)) return;
    reject(("the flight at index " + describe(index)).c_str(), "too far from the first one for floats to hold both",
           "within 16 km of it, or 4096 times its own size");
  }

  static std::int64_t checked_length(const basic_trajectory<D>& flight, std::size_t index, double step) {
    require_between("the number of observations in a flight", flight.size(), 0, max_database_samples);
    const detail::resampling<D> even{flight.data(), static_cast<int>(flight.size()), step};
    if (even.length() > even.most_length()) {
      reject(("the duration of the flight at index " + describe(index)).c_str(),
             describe(even.length()) + " steps of " + describe(step) + " s",
             "at most " + describe(even.most_length()) + " steps");
    }
    return static_cast<std::int64_t>(even.length());
  }

  static std::pair<int, int> checked_room(std::int64_t flights, std::int64_t samples) {
    require_between("the number of flights", flights, 0, max_database_samples);
    require_between("the number of samples", samples, 0, max_database_samples);
    return {static_cast<int>(flights), static_cast<int>(samples)};
  }

  overflow_alarm<Backend> alarm_;
  std::shared_ptr<storage> storage_;
};

}  // namespace saccade
