// Flights kept in a backend's memory, to be matched against.
#pragma once

#include <memory>

#include "saccade/core/list.hpp"
#include "saccade/core/parameter.hpp"
#include "saccade/flight/resampling.hpp"

namespace saccade {

struct database_options {
  /// Flights are resampled to this many seconds. 0 takes the median step of the first flights, or 1/120 without any.
  double step = 0;
  int spare_flights = 64;     ///< Room for so many more flights than the first ones,
  int spare_samples = 16384;  ///< with so many samples among them.

  void validate() const {
    detail::require_between("step", step, 0, 1e9);
    detail::require_at_least("spare_flights", spare_flights, 0);
    detail::require_at_least("spare_samples", spare_samples, 0);
  }
};

struct database_size {
  int flights = 0;
  int samples = 0;
  int refused = 0;  ///< Flights that `add` did not store: they found no room, or were nearly all gaps.
};

/// The most samples in a database.
inline constexpr int max_database_samples = 1 << 30;

namespace detail {

/// One shift of one stored flight against the flight in progress.
struct alignment {
  float distance_sum;
  float terms;
};

/// A flight's samples are those from starts[flight] up to starts[flight + 1].
struct database_view {
  vec3f* samples;
  int* starts;
  database_size* size;
  int flight_capacity;
  int sample_capacity;
  double step;

  SACCADE_HOST_DEVICE int length_of(int flight) const { return starts[flight + 1] - starts[flight]; }

  SACCADE_HOST_DEVICE void append(const observation* flight, int count) const {
    const resampling even{flight, count, step};
    if (size->flights == flight_capacity || even.length() > even.most_length() ||
        even.length() > sample_capacity - size->samples) {
      ++size->refused;
      return;
    }
    even.write(samples + size->samples);
    size->samples += static_cast<int>(even.length());
    starts[++size->flights] = size->samples;
  }
};

template <class Space>
struct append_flights {
  database_view database;
  list_view<const observation, Space> flights;

  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const {
    for (int k = 0; k < flights.batch(); ++k) database.append(flights.data(k), flights.size(k));
  }
};

/// What a database and its predictors share.
template <class Backend>
struct database_storage {
  buffer<vec3f, Backend> samples;
  buffer<int, Backend> starts;
  result<database_size, Backend> size;
  double step;
  std::vector<std::weak_ptr<buffer<alignment, Backend>>> searches{};

  const Backend& backend() const { return samples.backend(); }
  database_view view() {
    return {samples.data(),
            starts.data(),
            size.data(),
            static_cast<int>(starts.size()) - 1,
            static_cast<int>(samples.size()),
            step};
  }

  /// A predictor's state: two alignments for each sample. It grows with the database.
  std::shared_ptr<buffer<alignment, Backend>> new_search() {
    std::erase_if(searches, [](const auto& search) { return search.expired(); });
    auto search = std::make_shared<buffer<alignment, Backend>>(backend(), 2 * samples.size());
    searches.push_back(search);
    return search;
  }
};

}  // namespace detail

template <backend Backend>
class flight_predictor;

/// Flights of any lengths, resampled to one step and kept as floats: 12 bytes a sample. Missing and repeated
/// observations are passed over. Flights keep their order; one with no two usable observations never matches.
template <backend Backend>
class trajectory_database {
 public:
  /// Throws if an option is invalid, or a flight lasts more steps than 1024 and 16 for each of its observations.
  explicit trajectory_database(const Backend& backend, const std::vector<trajectory>& flights = {},
                               const database_options& options = {}) {
    const double median = detail::validated(options).step > 0 ? options.step : detail::median_interval(flights);
    const double step = median > 0 ? median : 1.0 / 120;
    std::int64_t length = 0;
    for (std::size_t k = 0; k < flights.size(); ++k) length += checked_length(flights[k], k, step);

    const auto [flight_room, sample_room] =
        checked_room(std::ssize(flights) + options.spare_flights, length + options.spare_samples);
    std::vector<vec3f> samples(static_cast<std::size_t>(sample_room));
    std::vector<int> starts(static_cast<std::size_t>(flight_room) + 1);
    database_size size;
    const detail::database_view on_host{samples.data(), starts.data(), &size, flight_room, sample_room, step};
    for (const trajectory& flight : flights) on_host.append(flight.data(), static_cast<int>(flight.size()));
    storage_ = std::make_shared<storage>(
        storage{saccade::upload(backend, samples), saccade::upload(backend, starts), result{backend, size}, step});
  }

  trajectory_database(trajectory_database&&) noexcept = default;
  trajectory_database& operator=(trajectory_database&&) noexcept = default;

  const Backend& backend() const { return storage_->backend(); }
  /// The time between samples, in seconds.
  double step() const { return storage_->step; }
  int flight_capacity() const { return storage_->view().flight_capacity; }
  int sample_capacity() const { return storage_->view().sample_capacity; }
  /// It lives in the backend's memory: `size().to_host().flights`.
  const result<database_size, Backend>& size() const { return storage_->size; }

  /// Enqueues adding each list as a flight, such as a predictor's `flight()`. Predictors use them from their next
  /// reset. What cannot be stored is counted in `size()`.
  void add(list_view<const observation, space_of<Backend>> flights) {
    backend().for_each({}, detail::append_flights<space_of<Backend>>{storage_->view(), flights});
  }

  /// Adds a flight from the host, and waits. Throws if there is no room, or the constructor would refuse it.
  void upload(const trajectory& flight) {
    const database_size used = size().to_host();
    const std::int64_t length = checked_length(flight, static_cast<std::size_t>(used.flights), step());
    detail::require_at_least("the database's flight capacity", flight_capacity(), used.flights + 1);
    detail::require_at_least("the database's sample capacity", std::int64_t{sample_capacity()}, used.samples + length);
    auto staged = make_list<observation>(backend(), static_cast<int>(flight.size()));
    staged.upload(flight);
    add(staged);
    backend().synchronize();
  }

  /// Makes room for so many flights and samples in all, here and in every predictor, and waits. Flights in progress go
  /// on, but graphs that were captured with this database must be captured again.
  void reserve(int flights, int samples) {
    checked_room(flights, samples);
    for (const auto& search : storage_->searches) {
      if (const auto alignments = search.lock()) alignments->reserve(std::int64_t{2} * samples);
    }
    storage_->samples.reserve(samples);
    storage_->starts.reserve(flights + 1);
  }

 private:
  friend flight_predictor<Backend>;
  using storage = detail::database_storage<Backend>;

  static std::int64_t checked_length(const trajectory& flight, std::size_t index, double step) {
    detail::require_between("the number of observations in a flight", flight.size(), 0, max_database_samples);
    const detail::resampling even{flight.data(), static_cast<int>(flight.size()), step};
    if (even.length() > even.most_length()) {
      detail::reject(("the duration of the flight at index " + detail::describe(index)).c_str(),
                     detail::describe(even.length()) + " steps of " + detail::describe(step) + " s",
                     "at most " + detail::describe(even.most_length()) + " steps");
    }
    return static_cast<std::int64_t>(even.length());
  }

  static std::pair<int, int> checked_room(std::int64_t flights, std::int64_t samples) {
    detail::require_between("the number of flights", flights, 0, max_database_samples);
    detail::require_between("the number of samples", samples, 0, max_database_samples);
    return {static_cast<int>(flights), static_cast<int>(samples)};
  }

  std::shared_ptr<storage> storage_;
};

}  // namespace saccade
