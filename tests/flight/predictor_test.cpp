#include "flight/lobs.hpp"
#include "saccade/io/trajectories.hpp"
#include "support/data.hpp"
#include "support/statistics.hpp"

using namespace lobbing;

namespace {

constexpr sc::predictor_options by_positions{.method = sc::prediction_method::positions};
constexpr sc::plane floor_plane{{0, 0, 1}, 0};

struct answers {
  sc::flight_match match;
  sc::prediction landing;
  sc::prediction later;  ///< 0.3 s after the last observation.
};

/// Feeds the observations from the backend's memory, so that a graph can hold them.
answers ask(const test_backend& backend, sc::flight_predictor<test_backend>& predictor, const sc::trajectory& seen) {
  const auto there = sc::upload(backend, seen);
  const sc::parameter time{backend, seen.empty() ? 0 : seen.back().time + 0.3};
  auto landing = sc::make_result<sc::prediction>(backend);
  auto later = sc::make_result<sc::prediction>(backend);
  run(backend, [&] {
    for (int k = 0; k < there.size(); ++k)
      predictor.observe(sc::span<const sc::observation, test_space>{there.data() + k, 1});
    predictor.crossing(floor_plane, landing);
    predictor.position_at(time, later);
  });
  const auto best = predictor.matches().to_host();
  return {best.empty() ? sc::flight_match{} : best[0], landing.to_host(), later.to_host()};
}

answers ask(const std::vector<sc::trajectory>& flights, const sc::trajectory& seen,
            const sc::predictor_options& options = by_positions) {
  const test_backend backend;
  sc::trajectory_database database{backend, flights, {.step = time_step}};
  sc::flight_predictor predictor{database, options};
  return ask(backend, predictor, seen);
}

struct scores {
  double median;    ///< In metres.
  double coverage;  ///< The share of the errors within the stated radius.
};

scores scores_of(const std::vector<sc::flight_trial>& trials) {
  std::vector<double> errors;
  double covered = 0;
  for (const auto& [predicted, error] : trials) {
    errors.push_back(error);
    covered += error <= predicted.uncertainty ? 1 : 0;
  }
  return {sc::quantile(errors, 0.5), covered / static_cast<double>(trials.size())};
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

TEST_CASE("every method predicts a new lob, and all but the paper's predict it well", "[flight][long]") {
  using enum sc::prediction_method;
  const auto method = GENERATE(positions, rates, blend, physics, hybrid, automatic);
  CAPTURE(method);
  const auto [match, landing, later] = ask(lobs(100), sampled(lob(500), 25), {.method = method});
  REQUIRE(later.status == sc::prediction_status::ok);
  CHECK((later.method == method || method == automatic));
  const double allowed = method <= rates ? 0.4 : 0.01;
  CHECK(norm(later.position - lob(500).at(0.54).position) < allowed);
  CHECK(std::abs(landing.position.z) < 1e-5);
  CHECK(norm(landing.position - lob(500).at(landing.time).position) < 2 * allowed);
}

TEST_CASE("drag and a bounce are learned from the database, and a flight unlike any is told", "[flight]") {
  std::vector<sc::trajectory> flights;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    flights.push_back(
        with_noise(integrated({lob(seed).position, lob(seed).velocity, {}, 0.12}, 130, 0.8), 0.001, seed));
  }
  const sc::trajectory_database database{test_backend{}, flights};
  const sc::flight_model model = sc::learn_model(database);
  CHECK(model.motion.drag == Approx(0.12).epsilon(0.15));
  CHECK(model.motion.bounce.restitution == Approx(0.8).epsilon(0.03));
  CHECK(std::abs(model.motion.bounce.level.height_of({3, 0.5, 0})) < 0.01);
  CHECK(scores_of(sc::leave_one_out(database, sc::questions_about(flights, 0.4), {}, model)).median < 0.02);

  const sc::flight_question odd{-1, sampled({0, {0, 0, 2}, {-9, 7, 1}, gravity}, 30), {0.4, {}}};
  CHECK(sc::leave_one_out(database, {odd}, {.method = sc::prediction_method::blend}, model)[0].predicted.status ==
        sc::prediction_status::poor_match);
  CHECK(sc::leave_one_out(database, {odd}, {}, model)[0].predicted.method == sc::prediction_method::physics);
}

TEST_CASE("a crossing just after a bounce is not stepped over", "[flight]") {
  const sc::motion_model model{.bounce = {floor_plane, 0.85}};
  const sc::trajectory_database database{test_backend{}};
  sc::flight_predictor predictor{database, {.motion = model}};
  auto answer = sc::make_result<sc::prediction>(database.backend());
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    sc::random_sequence random{seed, 6, 0};
    const auto truth = integrated({{0, 0, random.uniform(0.2, 0.5)}, {3, 0, 0}, {}, 0}, 90, 0.85);
    const auto low = std::ranges::find_if(truth, [](const sc::observation& at) { return at.position.z < 0.08; });
    const auto risen = std::find_if(low, truth.end(), [](const sc::observation& at) { return at.position.z > 0.1; });
    predictor.reset();
    std::for_each(truth.begin(), low + 1, [&](const sc::observation& sample) { predictor.observe(sample); });
    predictor.crossing({{0, 0, 1}, 0.1}, answer);
    CHECK(answer.to_host().time == Approx(risen->time - time_step / 2).margin(time_step));
  }
}

TEST_CASE("copies of flights and a wrong time in one teach nothing, and milliseconds are refused", "[flight]") {
  const test_backend backend;
  auto flights = lobs(12);
  const auto error_of_positions = [&] {
    return sc::learn_model(sc::trajectory_database{backend, flights}, by_positions)
        .of(sc::prediction_method::positions)
        .typical_error;
  };
  const double before = error_of_positions();
  flights.resize(24);
  std::copy_n(flights.begin(), 12, flights.begin() + 12);
  CHECK(error_of_positions() == before);

  flights[0][20].time += 5;
  CHECK(sc::trajectory_database{backend, flights}.to_host(0).size() == flights[0].size());
  for (sc::trajectory& flight : flights) {
    for (sc::observation& sample : flight) sample.time *= 1000;
  }
  CHECK_THROWS_WITH(error_of_positions(), mentions("step in seconds"));
}

TEST_CASE("a flight that ends too early goes on as a parabola", "[flight]") {
  const auto landing = ask({sampled(lob(3), 30)}, sampled(lob(3), 20)).landing;
  REQUIRE(landing.status == sc::prediction_status::ok);
  CHECK(norm(landing.position - lob(3).at(landing.time).position) < 1e-4);
  CHECK(std::abs(landing.position.z) < 1e-6);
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
  seen[GENERATE(1U, 2U, 9U)].time += 100;
  CHECK(norm(ask({}, seen, {}).later.position - lob(5).at(0.59).position) < 1e-6);
}

TEST_CASE("with nothing to match, the predictor says so or falls back on physics", "[flight]") {
  const auto seen = sampled(lob(1), 10);
  const auto nothing = ask({}, seen);
  CHECK(nothing.match.flight == -1);
  CHECK(nothing.landing.status == sc::prediction_status::no_match);
  CHECK(ask({}, {seen[0]}, {}).landing.status == sc::prediction_status::too_few_observations);

  for (const auto& flights :
       {std::vector<sc::trajectory>{}, {{}, {seen[0]}, sampled({0, {}, {-9, 0, 0}, gravity}, 80)}}) {
    const auto landing = ask(flights, seen, {}).landing;
    CHECK(landing.method == sc::prediction_method::physics);
    CHECK(landing.time == Approx((lob(1).velocity.z + std::sqrt(sc::square(lob(1).velocity.z) + 2 * 9.81)) / 9.81));
    CHECK(norm(landing.position - lob(1).at(landing.time).position) < 1e-6);
  }
  CHECK(ask({}, sampled(lob(1), 10, 2), {}).landing.status == sc::prediction_status::out_of_reach);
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
  CHECK_THROWS_AS((database.add(predictor.flight()), backend.synchronize()), sc::capacity_error);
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
  CHECK_THROWS_WITH(sc::trajectory_database(backend, {{{0, {}}, {1e9, {1, 1, 1}}}}, {.step = time_step}),
                    mentions("index 0"));
  sc::trajectory_database database{backend};
  CHECK_THROWS_WITH(sc::flight_predictor(database, {.overhang = 0.7}), mentions("overhang is 0.7"));
  sc::flight_predictor predictor{database};
  auto answer = sc::make_result<sc::prediction>(backend);
  CHECK_THROWS_WITH(predictor.crossing({{0, 0, 0}, 1}, answer), mentions("normal is 0"));
#ifdef __CUDACC__
  CHECK_THROWS_WITH(backend.capture([&] { predictor.observe({1.0, {1, 2, 3}}); }), mentions("by value"));
#endif
}

TEST_CASE("real flights are predicted within a tenth of the best known errors, despite gaps and spikes", "[data]") {
  const auto [name, at_30, at_50] = GENERATE(table<std::string, double, double>({{"mpi_launcher", 24.2, 24.2},
                                                                                 {"nae_bamboo", 68, 48},
                                                                                 {"nae_banana", 121, 59},
                                                                                 {"nae_green", 212, 137},
                                                                                 {"spindoe", 136, 66}}));
  const auto flights = sc::io::read_trajectories(data_directory() / "flights" / (name + ".csv"));
  const sc::trajectory_database database{test_backend{}, flights};
  const sc::flight_model model = sc::learn_model(database);
  for (const double fraction : {0.3, 0.5}) {
    CAPTURE(name, fraction);
    const auto questions = sc::questions_about(flights, fraction);
    const scores clean = scores_of(sc::leave_one_out(database, questions, {}, model));
    CHECK(1e3 * clean.median < (fraction < 0.4 ? at_30 : at_50));
    CHECK(clean.median > 0.01);  // Or else the query was left in.
    CHECK(clean.coverage == Approx(0.885).margin(0.085));

    sc::random_sequence random{1, 0, 0};
    std::vector<sc::flight_question> thinned;
    for (int round = 0; round < 3; ++round) thinned.insert(thinned.end(), questions.begin(), questions.end());
    auto spiked = questions;
    for (auto& question : thinned) std::erase_if(question.seen, [&](const auto&) { return random.uniform() < 0.2; });
    for (auto& question : spiked)
      (question.seen.begin() + random.below(static_cast<int>(question.seen.size())))->position.x += 0.5;
    for (const auto& changed : {thinned, spiked}) {
      CHECK(scores_of(sc::leave_one_out(database, changed, {}, model)).median == Approx(clean.median).epsilon(0.15));
    }
  }
}
