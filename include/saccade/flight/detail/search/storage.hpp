// How a database lies in memory.
#pragma once

#include <memory>

#include "saccade/core/list.hpp"
#include "saccade/core/parameter.hpp"
#include "saccade/flight/database_size.hpp"
#include "saccade/flight/detail/search/resampling.hpp"

namespace saccade::detail {

/// So many floats may be read before the first sample and after the last, so that a search masks lanes and not loads.
inline constexpr int sample_margin = 64;

/// Samples count from an origin near the first flight, so that floats hold them well wherever they lie. Each axis is an
/// array of its own. A flight's samples are those from starts[flight] up to starts[flight + 1].
template <int D>
struct database_view {
  array<float*, D> axes;
  int* starts;
  database_size* size;
  vector_of<double, D>* origin;
  int flight_capacity;
  int sample_capacity;
  double step;
  double rate = 1 / step;
  float rough_step = static_cast<float>(step);
  float rough_rate = static_cast<float>(rate);

  SACCADE_HOST_DEVICE int length_of(int flight) const { return starts[flight + 1] - starts[flight]; }
  SACCADE_HOST_DEVICE vector_of<float, D> sample(std::int64_t index) const {
    return make_vector<float, D>([&](int axis) { return axes[axis][index]; });
  }
  /// The point `fraction` of the way from a sample to the next.
  SACCADE_HOST_DEVICE vector_of<float, D> between(std::int64_t index, float fraction) const {
    return sample(index) + fraction * (sample(index + 1) - sample(index));
  }

  /// The first flight with samples sets the origin: to the nearest multiple of 64, which for most flights is 0.
  SACCADE_HOST_DEVICE void settle_origin(const resampling<D>& flight) const {
    *origin = make_vector<double, D>([place = flight.place()](int axis) { return 64 * std::round(place[axis] / 64); });
  }

  /// Takes room for a flight, and returns its first sample's index, or -1 if it is refused.
  SACCADE_HOST_DEVICE int claim(double length) const {
    if (size->flights == flight_capacity || length > sample_capacity - size->samples) {
      ++size->refused;
      return -1;
    }
    const int start = size->samples;
    size->samples += static_cast<int>(length);
    starts[++size->flights] = size->samples;
    return start;
  }

  SACCADE_HOST_DEVICE void write(const resampling<D>& flight, int start) const {
    const vector_of<double, D> zero = *origin;
    flight.write([&](int index, const vector_of<double, D>& position) {
      for (int axis = 0; axis < D; ++axis) axes[axis][start + index] = static_cast<float>(position[axis] - zero[axis]);
    });
  }
};

/// One team. Its threads measure and write a flight each, and one of them hands out the room in order.
template <int D, class Space>
struct append_flights {
  static constexpr int team_size = 256;
  using scratch = array<double, team_size>;
  database_view<D> database;
  list_view<const basic_observation<D>, Space> flights;
  int* lost;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/, scratch& room) const {
    for (int first = 0; first < flights.batch(); first += team_size) {
      const int count = min(flights.batch() - first, int{team_size});
      const auto flight = [&](int k) {
        return resampling<D>{flights.data(first + k), flights.size(first + k), database.step};
      };
      for (int k = 0; team.leads() && database.size->samples == 0 && k < count; ++k) {
        const resampling<D> even = flight(k);
        database.settle_origin(even);
        if (even.length() > 0) break;
      }
      team.sync();
      for (const int k : team.share(count)) {
        const resampling<D> even = flight(k);
        room[k] = even.length() <= even.most_length() && even.is_near(*database.origin) ? even.length() : infinity;
      }
      team.sync();
      for (int k = 0; team.leads() && k < count; ++k) room[k] = database.claim(room[k]);
      team.sync();
      for (const int k : team.share(count)) {
        if (room[k] >= 0) database.write(flight(k), static_cast<int>(room[k]));
        if (room[k] < 0) *lost = 1;
      }
    }
  }
};

/// What a search last found out about a stored flight. Zeros mean that nothing is known.
struct alignas(16) flight_bound {
  unsigned epoch;  ///< The query's. The bound holds only within that epoch.
  int outside;     ///< The bound holds while at most so many terms may fall outside the flight.
  float total;     ///< No alignment's terms add up to less.
  int shift;       ///< The best one found, in steps.
};

/// The part of a search's state that grows with the database: an entry in each buffer for each query and flight.
template <class Backend>
struct search_memory {
  int queries;
  buffer<flight_bound, Backend> bounds;
  buffer<std::uint64_t, Backend> candidates;

  search_memory(const Backend& backend, int batch, std::int64_t flights)
      : queries(batch), bounds(backend, batch * flights), candidates(backend, batch * flights) {}
};

/// What a database and its searches share.
template <class Backend, int D>
struct database_storage {
  std::vector<buffer<float, Backend>> axes;
  buffer<int, Backend> starts;
  result<database_size, Backend> size;
  buffer<vector_of<double, D>, Backend> origin;
  double step;
  std::vector<std::weak_ptr<search_memory<Backend>>> searches{};

  const Backend& backend() const { return starts.backend(); }
  int flight_capacity() const { return static_cast<int>(starts.size()) - 1; }
  /// The last axis grows last, so this holds if memory has run out on the way.
  int sample_capacity() const { return static_cast<int>(axes.back().size()) - 2 * sample_margin; }

  database_view<D> view() {
    database_view<D> whole{{}, starts.data(), size.data(), origin.data(), flight_capacity(), sample_capacity(), step};
    for (int axis = 0; axis < D; ++axis) whole.axes[axis] = axes[static_cast<std::size_t>(axis)].data() + sample_margin;
    return whole;
  }

  std::shared_ptr<search_memory<Backend>> new_search(int queries) {
    std::erase_if(searches, [](const auto& search) { return search.expired(); });
    auto search = std::make_shared<search_memory<Backend>>(backend(), queries, flight_capacity());
    searches.push_back(search);
    return search;
  }

  void reserve(int flights, int samples) {
    for (const auto& search : searches) {
      const auto memory = search.lock();
      if (memory && flights > flight_capacity()) *memory = {backend(), memory->queries, flights};
    }
    for (auto& axis : axes) axis.reserve(samples + 2 * sample_margin);
    starts.reserve(flights + 1);
  }
};

}  // namespace saccade::detail
