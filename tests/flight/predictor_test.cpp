#include "saccade/flight.hpp"
#include "saccade/io/trajectories.hpp"
#include "support/backend.hpp"
#include "support/data.hpp"
#include "support/leave_one_out.hpp"
#include "support/statistics.hpp"

namespace {

constexpr sc::vec3 gravity{0, 0, -9.81};
constexpr double time_step = 0.01;
constexpr sc::predictor_options by_positions{.method = sc::prediction_method::positions};
constexpr sc::plane floor_plane{{0, 0, 1}, 0};

sc::parabola lob(std::uint64_t seed) {
  sc::random_sequence random{seed, 0, 0};
  return {0,
          {random.uniform(), random.uniform(), 1},
          {random.uniform(3, 5), random.uniform(), random.uniform(2, 4)},
          gravity};
}

sc::trajectory sampled(const sc::parabola& path, int count, double first = 0) {
  sc::trajectory flight;
  for (int k = 0; k < count; ++k) flight.push_back({first + k * time_step, path.at(first + k * time_step).position});
  return flight;
}

/// Flights of different lengths.
std::vector<sc::trajectory> lobs(int count) {
  std::vector<sc::trajectory> flights;
  for (int k = 0; k < count; ++k) flights.push_back(sampled(lob(static_cast<unsigned>(k)), 60 + 7 * (k % 9)));
  return flights;
}

struct answers {
  sc::flight_match match;
  sc::prediction landing;
  sc::prediction later;  ///< 0.3 s after the last observation.
};

/// Feeds the observations from the backend's memory, so that a graph can hold them.
answers ask(const test_backend& backend, sc::flight_predictor<test_backend>& predictor, const sc::trajectory& seen) {
  const auto there = sc::upload(backend, seen);
  const sc::parameter time{backend, seen.empty() ? 0 : seen.back().time + 0.3};
  auto match = sc::make_result<sc::flight_match>(backend);
  auto landing = sc::make_result<sc::prediction>(backend);
  auto later = sc::make_result<sc::prediction>(backend);
  run(backend, [&] {
    for (int k = 0; k < there.size(); ++k)
      predictor.observe(sc::span<const sc::observation, test_space>{there.data() + k, 1});
    predictor.match(match);
    predictor.crossing(floor_plane, landing);
    predictor.position_at(time, later);
  });
  return {match.to_host(), landing.to_host(), later.to_host()};
}

answers ask(const std::vector<sc::trajectory>& flights, const sc::trajectory& seen,
            const sc::predictor_options& options = by_positions) {
  const test_backend backend;
  sc::trajectory_database database{backend, flights, {.step = time_step}};
  sc::flight_predictor predictor{database, options};
  return ask(backend, predictor, seen);
}

/// The paper's search in double precision, all at once.
sc::flight_match brute_force(const std::vector<sc::trajectory>& flights, const sc::trajectory& seen) {
  sc::flight_match best{.distance = sc::infinity};
  for (std::size_t flight = 0; flight < flights.size(); ++flight) {
    const sc::trajectory& stored = flights[flight];
    const auto length = static_cast<int>(stored.size());
    for (int shift = -(length + 2) / 3; shift < length; ++shift) {
      double sum = 0;
      double terms = 0;
      for (const sc::observation& sample : seen) {
        const double place = shift + (sample.time - seen[0].time) / time_step;
        if (place < 0 || place > length - 1) continue;
        const sc::vec3 before = stored[static_cast<std::size_t>(place)].position;
        const sc::vec3 after = stored[static_cast<std::size_t>(std::ceil(place))].position;
        sum += norm(before + (place - std::floor(place)) * (after - before) - sample.position);
        ++terms;
      }
      if (terms < 0.75 * static_cast<double>(seen.size()) || sum / terms >= best.distance) continue;
      best = {true, static_cast<int>(flight), shift * time_step, sum / terms};
    }
  }
  return best;
}

}  // namespace

TEST_CASE("a query copied from the database is found there, from any epoch", "[flight]") {
  const double epoch = GENERATE(0.0, 1.6e9);
  auto seen = sampled(lob(17), 25, 12 * time_step);
  for (sc::observation& sample : seen) sample.time += epoch;
  const auto [match, landing, later] = ask(lobs(40), seen);
  CHECK(match.flight == 17);
  CHECK(match.shift == Approx(12 * time_step));
  CHECK(match.distance < 5e-6);
  CHECK(norm(later.position - lob(17).at(0.66).position) < 5e-6);
  CHECK(landing.method == sc::prediction_method::positions);
  const sc::parabola truth = lob(17).at(landing.time - epoch);
  CHECK(std::abs(truth.position.z) < 2e-4);
  CHECK(norm(landing.position - truth.position) < 2e-4);
  CHECK(norm(landing.velocity - truth.velocity) < 0.06);
}

TEST_CASE("the running search equals brute force at uneven times, with overhang", "[flight]") {
  const auto flights = lobs(30);
  int overhanging = 0;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    sc::random_sequence random{seed, 3, 0};
    const sc::parabola path = lob(seed % 2 == 0 ? seed : 100 + seed);
    sc::trajectory seen;
    for (double time = random.uniform(-0.08, 0.05); seen.size() < 30;) {
      seen.push_back({time, path.at(time).position});
      time += time_step * (0.37 + random.below(3)) + 1e-4;
    }
    const sc::flight_match expected = brute_force(flights, seen);
    const sc::flight_match found = ask(flights, seen).match;
    CAPTURE(seed);
    CHECK(found.flight == expected.flight);
    CHECK(found.shift == Approx(expected.shift).margin(1e-9));
    CHECK(found.distance == Approx(expected.distance).margin(1e-5));
    overhanging += expected.shift < 0 ? 1 : 0;
  }
  CHECK(overhanging > 0);
}

TEST_CASE("a flight that ends too early goes on as a parabola", "[flight]") {
  const auto landing = ask({sampled(lob(3), 30)}, sampled(lob(3), 20)).landing;
  REQUIRE(landing.status == sc::prediction_status::ok);
  CHECK(norm(landing.position - lob(3).at(landing.time).position) < 1e-4);
  CHECK(std::abs(landing.position.z) < 1e-9);
}

TEST_CASE("NaN, a repeated time and a spike are ignored", "[flight]") {
  const auto clean = sampled(lob(5), 30);
  auto dirty = clean;
  dirty[8].position.y = sc::missing;
  dirty[11].time = sc::missing;
  dirty[GENERATE(0U, 1U, 2U, 20U)].position.x += 0.5;
  dirty.insert(dirty.begin() + 16, {clean[15].time, clean[15].position + sc::vec3{0.05, 0, 0}});
  const auto [match, landing, later] = ask(lobs(20), dirty);
  CHECK(match.flight == 5);
  CHECK(match.distance < 1e-6);
  CHECK(norm(later.position - lob(5).at(0.59).position) < 1e-5);
}

TEST_CASE("a spike among the first three samples, a wild time and an infinite error do no harm", "[flight]") {
  auto seen = sampled(lob(5), 3);
  seen[GENERATE(0U, 1U, 2U)].position.x += 0.5;
  CHECK(norm(ask({}, seen, {}).later.position - lob(5).at(0.32).position) < 1e-3);

  seen = sampled(lob(5), 30);
  seen[0].error = sc::infinity;
  seen[9].time += 100;
  CHECK(norm(ask({}, seen, {}).later.position - lob(5).at(0.59).position) < 1e-6);
}

TEST_CASE("with nothing to match, the predictor says so or fits a parabola", "[flight]") {
  const auto seen = sampled(lob(1), 10);
  const auto nothing = ask({}, seen);
  CHECK_FALSE(nothing.match.found);
  CHECK(nothing.landing.status == sc::prediction_status::no_match);
  CHECK(ask({}, {seen[0]}, {}).landing.status == sc::prediction_status::too_few_observations);

  for (const auto& flights : {std::vector<sc::trajectory>{}, {{}, {seen[0]}, sampled(lob(2), 80)}}) {
    const auto landing = ask(flights, seen, {}).landing;
    CHECK(landing.method == sc::prediction_method::ballistic);
    CHECK(landing.time == Approx((lob(1).velocity.z + std::sqrt(sc::square(lob(1).velocity.z) + 2 * 9.81)) / 9.81));
    CHECK(norm(landing.position - lob(1).at(landing.time).position) < 1e-6);
  }
  CHECK(ask({}, sampled(lob(1), 10, 2), {}).landing.status == sc::prediction_status::no_crossing);
}

TEST_CASE("the ballistic fit learns the lift of a spinning ball, and knows its own error", "[flight]") {
  const sc::parabola path{0, {0, 0, 1}, {14, 0, 2}, {-1.5, 0.5, -6.3}};
  std::vector<double> errors;
  double stated = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    sc::random_sequence random{seed, 4, 0};
    sc::ballistic_fit fit;
    for (sc::observation sample : sampled(path, 40)) {
      sample.position.z += 0.003 * random.normal();
      fit.observe(sample, {});
    }
    errors.push_back(std::abs(fit.path().at(0.6).position.z - path.at(0.6).position.z));
    stated = std::sqrt(fit.variance_at(0.6, {}));
  }
  CHECK(examples::quantile(errors, 0.5) < 0.02);  // Gravity alone would miss by 0.08 m or more.
  CHECK(examples::quantile(errors, 0.9) < stated);
  CHECK(stated < 0.05);
}

TEST_CASE("the ballistic fit starts again after a bounce, but not for noise that it was not told of", "[flight]") {
  const sc::parabola before{0, {0, 0, 1}, {4, 0, -1}, gravity};
  sc::parabola after = before.at(0.195);
  after.velocity.z *= -GENERATE(0.2, 0.9, 9.0);
  sc::ballistic_fit fit;
  for (const auto& sample : sampled(before, 20)) fit.observe(sample, {});
  for (const auto& sample : sampled(after, 7, 0.2)) fit.observe(sample, {});
  CHECK(norm(fit.path().at(0.6).position - after.at(0.6).position) < 1e-4);

  sc::random_sequence random{1, 5, 0};
  fit = {};
  for (sc::observation sample : sampled(before, 60)) {
    sample.position = sample.position + 0.015 * sc::vec3{random.normal(), random.normal(), random.normal()};
    fit.observe(sample, {});
  }
  CHECK(fit.count() > 45);
  CHECK(norm(fit.path().velocity - before.at(0.59).velocity) < 0.3);
}

TEST_CASE("the database grows while in use, and new flights join at the next reset", "[flight]") {
  const test_backend backend;
  sc::trajectory_database database{backend, lobs(3), {.spare_flights = 1}};
  CHECK(database.step() == Approx(time_step));
  sc::flight_predictor predictor{database, by_positions};
  const auto novel = sampled(lob(50), 70);
  CHECK(ask(backend, predictor, {novel.begin(), novel.begin() + 30}).match.distance > 0.01);

  database.upload(sampled(lob(51), 70));
  CHECK_THROWS_WITH(database.upload(novel), mentions("flight capacity is 4"));
  run(backend, [&] { database.add(predictor.flight()); });
  CHECK(database.size().to_host().refused == 1);
  database.reserve(100, 50000);
  const auto so_far = ask(backend, predictor, {novel.begin() + 30, novel.end()}).match;
  CHECK(so_far.distance == Approx(ask(lobs(3), novel).match.distance));

  run(backend, [&] {
    database.add(predictor.flight());
    predictor.reset();
  });
  CHECK(database.size().to_host().flights == 5);
  const auto again = ask(backend, predictor, {novel.begin() + 5, novel.begin() + 30}).match;
  CHECK(again.flight == 4);
  CHECK(again.distance < 1e-6);
}

TEST_CASE("wrong arguments to the predictor are named", "[flight]") {
  const test_backend backend;
  CHECK_THROWS_WITH(sc::trajectory_database(backend, {{{0, {}}, {1e9, {}}}}, {.step = time_step}), mentions("index 0"));
  sc::trajectory_database database{backend};
  CHECK_THROWS_WITH(sc::flight_predictor(database, {.overhang = 0.7}), mentions("overhang is 0.7"));
  sc::flight_predictor predictor{database};
  auto answer = sc::make_result<sc::prediction>(backend);
  CHECK_THROWS_WITH(predictor.crossing({{0, 0, 0}, 1}, answer), mentions("normal is 0"));
#ifdef __CUDACC__
  CHECK_THROWS_WITH(backend.capture([&] { predictor.observe({1.0, {1, 2, 3}}); }), mentions("by value"));
#endif
}

TEST_CASE("half of a launcher's flight predicts its end within 37 mm", "[data]") {
  const auto flights = sc::io::read_trajectories(data_directory() / "flights" / "mpi_launcher.csv");
  sc::trajectory_database database{test_backend{}, flights};
  const double median = examples::quantile(examples::leave_one_out(database, flights, by_positions, 0.5), 0.5);
  CHECK(median < 0.037);
  CHECK(median > 0.01);  // Or else the query was left in.
}
