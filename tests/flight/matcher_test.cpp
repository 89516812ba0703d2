#include "flight/lobs.hpp"

using namespace lobbing;

namespace {

struct by_largest_axis {
  SACCADE_HOST_DEVICE float operator()(const auto& stored, const auto& observed) const {
    float largest = 0;
    for (int axis = 0; axis < 5; ++axis) largest = sc::max(largest, sc::abs(stored[axis] - observed[axis]));
    return largest;
  }
};

/// The mean distance of positions (order 0) or velocities (order 1) in double precision; infinite if too few overlap.
double plain_distance(const sc::trajectory& stored, const sc::trajectory& seen, int shift, std::size_t order) {
  std::vector<sc::vec3> misses;
  for (const sc::observation& sample : seen) {
    const double place = shift + (sample.time - seen[0].time) / time_step;
    misses.push_back(sc::missing_position());
    if (place < 0 || place > static_cast<double>(stored.size()) - 1) continue;
    const sc::vec3 before = stored[static_cast<std::size_t>(place)].position;
    const sc::vec3 after = stored[static_cast<std::size_t>(std::ceil(place))].position;
    misses.back() = before + (place - std::floor(place)) * (after - before) - sample.position;
  }
  double sum = 0;
  double terms = 0;
  for (std::size_t k = order; k < seen.size(); ++k) {
    const double term =
        order == 0 ? norm(misses[k]) : norm(misses[k] - misses[k - 1]) / (seen[k].time - seen[k - 1].time);
    if (std::isnan(term)) continue;
    sum += term;
    ++terms;
  }
  return terms < 0.75 * static_cast<double>(seen.size() - order) ? sc::infinity : sum / terms;
}

std::vector<sc::flight_match> brute_force(const std::vector<sc::trajectory>& flights, const sc::trajectory& seen,
                                          std::size_t order) {
  std::vector<sc::flight_match> all;
  for (const sc::trajectory& stored : flights) {
    sc::flight_match best{static_cast<int>(all.size()), 0, sc::infinity};
    for (int shift = -60; shift < std::ssize(stored); ++shift) {
      const double distance = plain_distance(stored, seen, shift, order);
      if (distance < best.distance) best = {best.flight, shift * time_step, distance};
    }
    all.push_back(best);
  }
  std::ranges::sort(all, {}, &sc::flight_match::distance);
  return all;
}

sc::trajectory seen_unevenly(std::uint64_t seed) {
  sc::random_sequence random{seed, 3, 0};
  const sc::parabola path = lob(seed % 2 == 0 ? seed : 1000 + seed);
  sc::trajectory seen;
  for (double time = random.uniform(-0.08, 0.05); seen.size() < 30;
       time += time_step * (0.37 + random.below(3)) + 1e-4) {
    seen.push_back({time, path.at(time).position});
  }
  return seen;
}

/// One matcher follows a batch of queries as they grow, and then shrink.
template <class Metric>
void check_against_brute_force(int neighbours, int spare_flights, std::size_t order,
                               const std::vector<int>& counts = {3, 9, 10, 11, 12, 20, 21, 30, 7}) {
  constexpr int batch = 4;
  const test_backend backend;
  const auto flights = lobs(150);
  const sc::trajectory_database database{backend, flights, {time_step, spare_flights}};
  sc::flight_matcher<test_backend, 3, Metric> match{database, {.neighbours = neighbours, .batch = batch}};
  auto queries = sc::make_list<sc::observation>(backend, 30, batch);
  auto best = sc::make_list<sc::flight_match>(backend, neighbours, batch);
  int overhanging = 0;
  for (const int count : counts) {
    std::vector<sc::trajectory> seen;
    for (int query = 0; query < batch; ++query) {
      seen.push_back(seen_unevenly(static_cast<unsigned>(query)));
      seen.back().resize(static_cast<std::size_t>(count));
      queries.upload(seen.back(), query);
    }
    run(backend, [&] { match(queries, best); });
    for (int query = 0; query < batch; ++query) {
      const sc::trajectory& asked = seen[static_cast<std::size_t>(query)];
      const auto expected = brute_force(flights, asked, order);
      const auto found = best.to_host(query);
      CAPTURE(count, query);
      REQUIRE(std::ssize(found) == neighbours);
      for (std::size_t k = 0; k < found.size(); ++k) {
        const double margin = order == 0 ? 1e-5 : 2e-4;
        const auto shift = static_cast<int>(std::lround(found[k].shift / time_step));
        CHECK(found[k].distance == Approx(expected[k].distance).margin(margin));
        CHECK(found[k].distance ==
              Approx(plain_distance(flights[static_cast<std::size_t>(found[k].flight)], asked, shift, order))
                  .margin(margin));
        overhanging += expected[k].shift < 0 ? 1 : 0;
      }
    }
  }
  CHECK(overhanging > 0);
}

}  // namespace

TEST_CASE("the best flights by positions and by rates equal brute force, at uneven times and with overhang",
          "[flight][long]") {
  const int neighbours = GENERATE(1, 20);
  const int spare_flights = GENERATE(0, 9000);  // The capacity decides how the search goes about it.
  check_against_brute_force<sc::by_positions>(neighbours, spare_flights, 0);
  check_against_brute_force<sc::by_rates>(neighbours, spare_flights, 1);
}

TEST_CASE("the best flights of a roomy database equal brute force, as a query grows by one", "[flight]") {
  check_against_brute_force<sc::by_positions>(20, 9000, 0, {9, 10});
  check_against_brute_force<sc::by_rates>(20, 9000, 1, {9, 10});
}

TEST_CASE("a user's metric matches in five dimensions, and a flight can be left out", "[flight]") {
  std::vector<sc::basic_trajectory<5>> curves(6);
  for (std::size_t curve = 0; curve < curves.size(); ++curve) {
    for (int k = 0; k < 80; ++k) {
      auto& sample = curves[curve].emplace_back(sc::basic_observation<5>{k * time_step, {}});
      for (int axis = 0; axis < 5; ++axis) sample.position[axis] = std::sin(0.02 * k * (axis + 1));
      sample.position[4] += 0.001 * static_cast<double>(curve * curve);
    }
  }
  const test_backend backend;
  const sc::trajectory_database database{backend, curves};
  sc::flight_matcher match{database, {.neighbours = 8}, by_largest_axis{}};
  auto query = sc::make_list<sc::basic_observation<5>>(backend, 20);
  query.upload({curves[3].begin() + 11, curves[3].begin() + 31});
  auto best = sc::make_list<sc::flight_match>(backend, 8);

  run(backend, [&] { match(query, best); });
  REQUIRE(best.to_host().found == 6);
  CHECK(best.to_host()[0].flight == 3);
  CHECK(best.to_host()[0].distance < 1e-6);

  const auto excluded = sc::upload(backend, std::vector{3});
  run(backend, [&] { match(query, best, excluded); });
  const sc::flight_match next = best.to_host().at(0);
  CHECK(next.flight == 2);
  CHECK(next.shift == Approx(11 * time_step));
  CHECK(next.distance == Approx(0.005).margin(1e-6));
}

TEST_CASE("shards of a database merge into the best flights of all", "[flight]") {
  const test_backend backend;
  const auto flights = lobs(100);
  const sc::trajectory seen = seen_unevenly(GENERATE(1U, 2U));
  const int count = GENERATE(2, 7);
  auto query = sc::make_list<sc::observation>(backend, 30);
  auto found = sc::make_list<sc::flight_match>(backend, 20);
  query.upload(seen);
  std::vector<sc::flight_match> best;
  for (int index = 0; index < count; ++index) {
    const sc::shard part{index, count};
    const sc::trajectory_database database{backend, part.of(flights), {sc::median_step(flights)}};
    sc::flight_matcher<test_backend, 3, sc::by_positions> match{database, {.neighbours = 20}};
    run(backend, [&] { match(query, found); });
    sc::merge_matches(found.to_host(), part.first(flights.size()), 20, best);
  }
  const auto expected = brute_force(flights, seen, 0);
  REQUIRE(best.size() == 20);
  for (std::size_t k = 0; k < best.size(); ++k) CHECK(best[k].flight == expected[k].flight);
}
