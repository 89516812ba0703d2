// Matching and prediction against databases of growing size.
#pragma once

#include "saccade/flight.hpp"
#include "support/statistics.hpp"
#include "support/suite.hpp"
#include "support/throws.hpp"

inline constexpr int stored_length = 92;
inline constexpr int seen_length = 40;

/// A simulated throw with a millimetre of noise, at the rate that gives it about `stored_length` samples.
inline sc::trajectory measured_throw(std::uint64_t seed) {
  sc::trajectory flight = examples::simulate_throw(seed, 180);
  flight.resize(stored_length);
  sc::random_sequence random{seed, 1, 0};
  for (sc::observation& sample : flight) {
    sample.position =
        sample.position + 0.0017 * sc::vec3{random.uniform(-1, 1), random.uniform(-1, 1), random.uniform(-1, 1)};
  }
  return flight;
}

/// The last set that was asked for is kept.
inline const std::vector<sc::trajectory>& measured_throws(int count) {
  static std::vector<sc::trajectory> flights;
  if (std::ssize(flights) == count) return flights;
  flights.assign(static_cast<std::size_t>(count), {});
  sc::cpu_backend{}.split(count, count, [](std::int64_t first, std::int64_t end) {
    for (auto k = static_cast<std::size_t>(first); k < static_cast<std::size_t>(end); ++k)
      flights[k] = measured_throw(1000 + k);
  });
  return flights;
}

/// Copies of the start of a throw, or of all of it.
auto observed(const auto& backend, const sc::trajectory& flight, int length, int copies = 1) {
  auto lists = sc::make_list<sc::observation>(backend, length, copies);
  for (int k = 0; k < copies; ++k) lists.upload({flight.begin(), flight.begin() + length}, k);
  return lists;
}

/// The paper's scheme: a team for each flight and a thread for each alignment, which adds up all its distances anew.
/// It leaves each flight's best, and does not choose among the flights.
struct match_as_in_paper {
  static constexpr int team_size = 64;
  const sc::vec3f* stored;
  const sc::vec3f* seen;
  float* distances;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int flight) const {
    const sc::vec3f* const samples = stored + std::int64_t{flight} * stored_length;
    auto least = static_cast<float>(sc::infinity);
    for (const int shift : team.share(stored_length - seen_length + 1)) {
      float sum = 0;
      for (int k = 0; k < seen_length; ++k) sum += norm(samples[shift + k] - seen[k]);
      least = sc::min(least, sum);
    }
    least = sc::team_min(team, least);
    if (team.leads()) distances[flight] = least / seen_length;
  }
};

/// Times match(query), back to back. The starts of the first two stored flights take turns as the query, so that each
/// is new, and best_flight() must be the latest's own.
void time_new_queries(const auto& run, auto match, auto best_flight) {
  int turn = 0;
  time_throughput(run.state, run.backend, [&] { match(turn ^= 1); }, 10);
  run.state.counters["least_bytes"] = 1.0 * run.size * stored_length * sizeof(sc::vec3f);
  run.check(best_flight() == turn);
}

void time_paper_scheme(const auto& run) {
  std::vector<sc::vec3f> samples;
  for (const sc::trajectory& flight : measured_throws(run.size)) {
    for (const sc::observation& sample : flight) samples.push_back(sample.position.as<float>());
  }
  const auto stored = sc::upload(run.backend, samples);
  auto distances = sc::make_buffer<float>(run.backend, run.size);
  const auto match = [&](int query) {
    run.backend.for_each_team(
        run.size, match_as_in_paper{stored.data(), stored.data() + query * stored_length, distances.data()});
  };
  time_new_queries(run, match, [&] {
    const std::vector<float> all = distances.to_host();
    return std::ranges::min_element(all) - all.begin();
  });
}

/// The matcher also chooses the best 64.
void time_matcher(const auto& run) {
  const auto& flights = measured_throws(run.size);
  const sc::trajectory_database database{run.backend, flights};
  sc::flight_matcher match{database, {.neighbours = 64}};
  auto queries = observed(run.backend, flights[0], seen_length, 2);
  queries.upload({flights[1].begin(), flights[1].begin() + seen_length}, 1);
  auto best = sc::make_list<sc::flight_match>(run.backend, 64);
  time_new_queries(
      run, [&](int query) { match(queries.view().lists(query), best); }, [&] { return best.to_host().at(0).flight; });
}

/// Follows ten throws, and waits for the 64 best flights after every observation. The time is the mean for the 36th to
/// the 45th observation. `first_us` is for 40 observations at once, and `worst_us` the slowest of any.
void time_matching(benchmark::State& state, const auto& backend, int count) {
  const sc::trajectory_database database{backend, measured_throws(count)};
  sc::flight_matcher match{database, {.neighbours = 64}};
  auto query = sc::make_list<sc::observation>(backend, stored_length);
  auto best = sc::make_list<sc::flight_match>(backend, 64);
  const auto seconds_to_match = [&](const sc::trajectory& flight, int seen) {
    query.upload({flight.begin(), flight.begin() + seen});
    return seconds_for([&] {
      match(query, best);
      backend.synchronize();
    });
  };
  for ([[maybe_unused]] const auto iteration : state) {
    std::vector<double> first;
    std::vector<double> late;
    std::vector<double> all;
    for (std::uint64_t seed = 1; seed <= 10; ++seed) {
      const sc::trajectory flight = measured_throw(seed);
      first.push_back(seconds_to_match(flight, seen_length));
      for (int seen = 2; seen <= seen_length + 5; ++seen) all.push_back(seconds_to_match(flight, seen));
      late.insert(late.end(), all.end() - 10, all.end());
    }
    state.SetIterationTime(examples::mean(late));
    state.counters["first_us"] = 1e6 * sc::quantile(first, 0.5);
    state.counters["mean_us"] = 1e6 * examples::mean(all);
    state.counters["worst_us"] = 1e6 * std::ranges::max(all);
  }
  state.SetLabel(backend.name());
}

/// A whole `blend` prediction, from 40 new observations to the crossing.
sc::prediction time_blend(benchmark::State& state, const auto& database) {
  const auto& backend = database.backend();
  sc::basic_flight_predictor predictor{database, {sc::prediction_method::blend}, {.motion = {.gravity = {0, 9.81, 0}}}};
  const auto seen = observed(backend, measured_throw(1), seen_length);
  auto answer = sc::make_result<sc::prediction>(backend);
  time_throughput(
      state, backend,
      [&] {
        predictor.reset();
        predictor.observe_all(seen);
        predictor.crossing(examples::catch_plane, answer);
      },
      10);
  return answer.to_host();
}

template <class Backend>
void add_matching_benchmarks(const std::string& where, const Backend& backend) {
  // 544 flights are 50,000 samples.
  for (const int count : {200, 544, 10'000, 100'000, 1'000'000}) {
    if (count > 10'000 && std::same_as<Backend, sc::cpu_backend>) break;
    const std::string suffix = '/' + std::to_string(count) + '/' + where;
    add_benchmark("match/paper" + suffix,
                  [=](benchmark::State& state) { time_paper_scheme(trial<Backend>{state, backend, count}); });
    add_benchmark("match/new_query" + suffix,
                  [=](benchmark::State& state) { time_matcher(trial<Backend>{state, backend, count}); });
    add_benchmark("match/best_64" + suffix, [=](benchmark::State& state) {
      time_matching(state, backend, count);
    })->Iterations(1);
    if (count <= 10'000)
      add_benchmark("match/whole_blend" + suffix, [=](benchmark::State& state) {
        time_blend(state, sc::trajectory_database{backend, measured_throws(count)});
      });
  }
}
