// Flights as motion capture and surveys record them: with placeholders, in other units, and far from the origin.
#include <span>

#include "lobs.hpp"

namespace {

std::vector<sc::trajectory> noisy_lobs(int count) {
  std::vector<sc::trajectory> flights = lobbing::lobs(count);
  for (std::uint64_t seed = 0; sc::trajectory & flight : flights) flight = lobbing::with_noise(flight, 0.001, seed++);
  return flights;
}

sc::trajectory mapped(sc::trajectory flight, auto map) {
  for (sc::observation& sample : flight) sample.position = map(sample.position);
  return flight;
}

std::vector<sc::trajectory> all_mapped(std::vector<sc::trajectory> flights, auto map) {
  for (sc::trajectory& flight : flights) flight = mapped(flight, map);
  return flights;
}

sc::trajectory overwritten(sc::trajectory flight, int first, int count, sc::vec3 position) {
  for (sc::observation& sample : std::span{flight.begin() + first, flight.begin() + first + count})
    sample.position = position;
  return flight;
}

sc::prediction foretell(const test_backend& backend, auto& predictor, const sc::trajectory& seen, double time) {
  auto samples = sc::make_list<sc::observation>(backend, static_cast<int>(seen.size()));
  samples.upload(seen);
  auto answer = sc::make_result<sc::prediction>(backend);
  const sc::parameter when{backend, time};
  run(backend, [&] {
    predictor.reset();
    predictor.observe_all(samples);
    predictor.position_at(when, answer);
  });
  return answer.to_host();
}

const sc::parabola true_lob = lobbing::lob(99);
const sc::trajectory first_half = lobbing::with_noise(lobbing::sampled(true_lob, 40), 0.001, 99);

}  // namespace

TEST_CASE("placeholders are missing samples, to every method, the smoother and the database", "[flight]") {
  using enum sc::prediction_method;
  const test_backend backend;
  const sc::trajectory_database database{backend, noisy_lobs(20)};
  sc::flight_predictor predictor{database, {.method = GENERATE(positions, rates, blend, physics, hybrid)}};
  for (const auto& [first, is_held] :
       {std::pair{30, false}, {30, true}, {34, false}, {34, true}, {0, false}, {1, true}, {8, false}}) {
    CAPTURE(first, is_held);
    const int start = first + (first == 1 ? 1 : 0);
    const sc::vec3 placeholder = is_held ? first_half[static_cast<std::size_t>(start - 1)].position : sc::vec3{};
    const sc::trajectory lost = overwritten(first_half, start, 6, placeholder);
    const sc::trajectory marked = overwritten(first_half, start, 6, sc::missing_position());

    const sc::prediction expected = foretell(backend, predictor, marked, 0.7);
    const sc::prediction answer = foretell(backend, predictor, lost, 0.7);
    CHECK(norm(answer.position - expected.position) < 1e-9);
    CHECK(answer.uncertainty == Approx(expected.uncertainty));
    for (const sc::smoothed_sample& sample : sc::smooth(lost)) {
      CHECK(norm(sample.state.position - true_lob.at(sample.time).position) < 0.02);
    }
    const sc::trajectory_database pair{backend, std::vector{lost, marked}};
    CHECK(std::ranges::equal(pair.to_host(0), pair.to_host(1), {}, &sc::observation::position,
                             &sc::observation::position));
  }
}

TEST_CASE("any other value that stands for a lost marker is left out, and what rests is not", "[flight]") {
  const test_backend backend;
  const sc::trajectory lost = overwritten(first_half, 20, 8, {-999, -999, -999});
  const sc::trajectory_database database{backend, std::vector<sc::trajectory>{lost}};
  for (const sc::observation& sample : database.to_host(0))
    CHECK(norm(sample.position - true_lob.at(sample.time).position) < 0.02);
  const sc::trajectory_database none{backend};
  sc::flight_predictor predictor{none};
  CHECK(norm(foretell(backend, predictor, lost, 0.5).position - true_lob.at(0.5).position) < 0.01);

  const sc::trajectory resting = overwritten(first_half, 0, 40, {1, 2, 3});
  CHECK(std::ranges::all_of(sc::smooth(resting, {.gravity = {}}), &sc::smoothed_sample::is_used));
}

TEST_CASE("a spike of any size among a flight's first samples is ignored by the smoother", "[flight]") {
  const test_backend backend;
  const int place = GENERATE(0, 1, 2);
  for (const double size : {2.0, 30.0, 99.0, 999.0, 99999.0, 1e9, 1e30}) {
    CAPTURE(place, size);
    auto flights = sc::make_list<sc::observation>(backend, 40);
    flights.upload(overwritten(first_half, place, 1, {size, size, size}));
    auto smoothed = sc::make_list<sc::smoothed_sample>(backend, 40);
    sc::flight_smoother smoother{backend, 40, 1};
    run(backend, [&] { smoother(flights, smoothed); });
    const auto samples = smoothed.to_host();
    CHECK_FALSE(samples[static_cast<std::size_t>(place)].is_used);
    for (const sc::smoothed_sample& sample : samples)
      CHECK(norm(sample.state.position - true_lob.at(sample.time).position) < 0.005);
  }
}

TEST_CASE("flights in another unit, or with another axis up, are refused as what they seem to be", "[flight]") {
  const test_backend backend;
  const int count = GENERATE(1, 3, 20);
  const auto learn = [&](auto map, sc::predictor_options options = {}) {
    return sc::learn_model(sc::trajectory_database{backend, all_mapped(noisy_lobs(count), map)}, options);
  };
  const auto y_up = [](sc::vec3 p) { return sc::vec3{p.x, p.z, -p.y}; };
  CHECK_THROWS_WITH(learn(y_up), mentions(": y seems to be up"));
  CHECK_THROWS_WITH(learn([](sc::vec3 p) { return -p; }), mentions("-z seems to be up"));
  CHECK_THROWS_WITH(learn([](sc::vec3 p) { return 1000 * p; }), mentions("in millimetres"));
  CHECK_THROWS_WITH(learn([](sc::vec3 p) { return p / 0.3048; }), mentions("in feet"));
  CHECK_THROWS_WITH(learn([&](sc::vec3 p) { return 100 * y_up(p); }), mentions("centimetres, and y seems"));
  CHECK_NOTHROW(learn(y_up, {.motion = {.gravity = {0, -9.81, 0}}}));
  CHECK(norm(learn(y_up, {.method = sc::prediction_method::positions}).motion.gravity - sc::vec3{0, -9.81, 0}) < 0.5);
}

TEST_CASE("no drag, spin, bounce or noise is taken for a wrong unit or axis", "[flight]") {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    sc::random_sequence random{seed, 6, 0};
    const sc::motion body{{0, 0, 0.4},
                          {random.uniform(1, 15), 0, random.uniform(-2, 6)},
                          {0, random.uniform(-0.4, 0.4), random.uniform(-0.4, 0.4)},
                          random.uniform(0, 0.15)};
    const auto flight = lobbing::integrated(body, 5 + random.below(80), seed % 2 == 0 ? 0.9 : 0);
    CAPTURE(seed);
    CHECK_NOTHROW(
        sc::require_fall({lobbing::with_noise(flight, 0.02 * sc::square(random.uniform()), seed)}, lobbing::gravity));
  }
  CHECK(norm(sc::measure_fall(noisy_lobs(5)).acceleration - lobbing::gravity) < 0.1);
}

TEST_CASE("flights far from the origin are predicted as those near it", "[flight]") {
  using enum sc::prediction_method;
  const test_backend backend;
  const sc::predictor_options options{.method = GENERATE(positions, rates, blend, physics, hybrid)};
  const auto afar = [](sc::vec3 p) { return p + sc::vec3{512'345.678, 5'012'345.678, 250}; };
  const sc::trajectory_database near{backend, noisy_lobs(20)};
  const sc::flight_model model = sc::learn_model(near, options);
  sc::basic_flight_predictor at_home{near, options, model};
  const sc::prediction expected = foretell(backend, at_home, first_half, 0.6);

  const auto flights = all_mapped(noisy_lobs(20), afar);
  sc::trajectory_database built{backend, flights};
  sc::trajectory_database grown{backend, {}, {.step = lobbing::time_step}};
  for (const sc::trajectory& flight : flights) grown.upload(flight);
  for (sc::trajectory_database<test_backend>* database : {&built, &grown}) {
    sc::basic_flight_predictor abroad{*database, options, model};
    const sc::prediction answer = foretell(backend, abroad, mapped(first_half, afar), 0.6);
    CHECK(norm(answer.position - afar(expected.position)) < 1e-4);
    CHECK(answer.uncertainty == Approx(expected.uncertainty).epsilon(0.01));
    CHECK(norm(database->to_host(3)[0].position - flights[3][0].position) < 1e-5);
    CHECK_THROWS_WITH(database->upload(first_half), mentions("too far"));
  }
}

TEST_CASE("the stated radius widens when observations disagree", "[flight]") {
  const test_backend backend;
  const sc::trajectory_database database{backend, noisy_lobs(GENERATE(0, 30))};
  sc::flight_predictor predictor{database};
  const sc::vec3 truth = true_lob.at(0.7).position;
  const double usual = foretell(backend, predictor, first_half, 0.7).uncertainty;
  const auto check_covers = [&](const sc::trajectory& seen, sc::vec3 outcome) {
    const sc::prediction answer = foretell(backend, predictor, seen, 0.7);
    CHECK(answer.uncertainty > 1.5 * usual);
    CHECK(answer.uncertainty > norm(answer.position - outcome));
  };
  check_covers(lobbing::with_noise(first_half, 0.02, 1), truth);

  sc::trajectory swapped = first_half;  // Another marker is taken for the ball's.
  for (std::size_t k = 30; k < 40; ++k) swapped[k].position.y += 0.5;
  check_covers(swapped, truth);

  const auto y_up = [](sc::vec3 p) { return sc::vec3{p.x, p.z, -p.y}; };
  check_covers(mapped(first_half, y_up), y_up(truth));
  CHECK(foretell(backend, predictor, overwritten(first_half, 35, 1, {9, 9, 9}), 0.7).uncertainty < 1.2 * usual);
}

TEST_CASE("a flight that finds no room is reported by the next call that waits", "[flight]") {
  const test_backend backend;
  sc::trajectory_database database{backend};
  auto flight = sc::make_list<sc::observation>(backend, 40);
  flight.upload(first_half);
  const auto add = [&](int count) {
    for (int k = 0; k < count; ++k) run(backend, [&] { database.add(flight); });
    return database.size().to_host().flights;
  };
  CHECK(add(64) == 64);
  CHECK_THROWS_AS(add(36), sc::capacity_error);
  CHECK(database.size().to_host().refused > 0);
  database.reserve(200, 20000);
  CHECK(add(36) == 100);
}
