#include "flight/lobs.hpp"
#include "support/statistics.hpp"

using namespace lobbing;

TEST_CASE("a noiseless parabola, and a noiseless line at uneven times, are smoothed without error", "[flight]") {
  const sc::vec3 pull = GENERATE(sc::vec3{gravity}, sc::vec3{});
  const sc::parabola path{0, {1, 2, 3}, {4, -1, 2}, pull};
  sc::trajectory flight;
  sc::random_sequence random{1, 0, 0};
  for (double time = 0; flight.size() < 40; time += random.uniform(0.002, 0.03))
    flight.push_back({time, path.at(time).position});
  for (const sc::smoothed_sample& sample : sc::smooth(flight, {.gravity = pull})) {
    CHECK(norm(sample.state.position - path.at(sample.time).position) < 1e-9);
    CHECK(norm(sample.state.velocity - path.at(sample.time).velocity) < 1e-8);
  }
}

TEST_CASE("the smoother fills a gap, drops a spike, and beats the observations and the filter", "[flight]") {
  const auto truth = integrated({{0, 0, 1}, {9, 0, 4}, {0, 0.2, 0.1}, 0.08}, 80);
  auto seen = with_noise(truth, 0.003, 1);
  for (std::size_t k = 30; k < 40; ++k) seen[k].position = sc::missing_position();
  const std::size_t spike = GENERATE(0U, 1U, 55U, 79U);
  seen[spike].position.y += 0.5;

  const test_backend backend;
  auto flights = sc::make_list<sc::observation>(backend, 80, 2);
  flights.upload(seen, 1);
  auto smoothed = sc::make_list<sc::smoothed_sample>(backend, 80, 2);
  sc::flight_smoother smooth{backend, 80, 2};
  run(backend, [&] { smooth(flights, smoothed); });
  const auto samples = smoothed.to_host(1);
  REQUIRE(samples.size() == truth.size());
  std::vector<double> errors;
  for (std::size_t k = 0; k < truth.size(); ++k) {
    errors.push_back(norm(samples[k].state.position - truth[k].position));
    CHECK(errors.back() < 5 * samples[k].position_error);
    // A spike in second place casts doubt on the first observation too.
    if (k > 0 || spike != 1) CHECK(samples[k].is_used == (k != spike && seen[k].present()));
  }
  CHECK(examples::mean(errors) < 0.002);  // The observations are off by 0.0048.
}

TEST_CASE("a gap that comes before a fast flight's drag and spin are known is filled as well as is stated",
          "[flight]") {
  const double drag = GENERATE(0.004, 0.02, 0.12);
  const std::size_t seen_first = GENERATE(1U, 2U, 3U, 6U);
  const auto truth = integrated({{0, 0, 100}, {65, 10, 25}, {0.1, -0.2, 0.1}, drag}, 200);
  const test_backend backend;
  auto flights = sc::make_list<sc::observation>(backend, 200);
  auto smoothed = sc::make_list<sc::smoothed_sample>(backend, 200);
  sc::flight_smoother smooth{backend, 200, 1};
  auto seen = with_noise(truth, 0.01, seen_first);
  for (std::size_t k = 0; k < seen.size(); ++k) {
    seen[k].error = 0.01;
    if (k >= seen_first && k < 80) seen[k].position = sc::missing_position();
  }
  flights.upload(seen);
  run(backend, [&] { smooth(flights, smoothed); });
  const auto rough = smoothed.to_host();
  for (const auto& samples : {std::vector(rough.begin(), rough.end()), sc::smooth(seen)}) {
    for (std::size_t k = 0; k < truth.size(); ++k) {
      CAPTURE(drag, seen_first, k);
      CHECK(samples[k].is_used == seen[k].present());
      CHECK(norm(samples[k].state.position - truth[k].position) < sc::min(5 * samples[k].position_error, 0.05));
    }
  }
}

TEST_CASE("an early gap may be written as placeholders, come twice, or end in a spike or a wrong time", "[flight]") {
  const auto truth = integrated({{0, 0, 100}, {50, 10, 15}, {0.1, -0.2, 0.1}, 0.02}, 200);
  const int fault = GENERATE(range(0, 6));
  auto seen = with_noise(truth, 0.003, 20);
  for (std::size_t k = 3; k < 80; ++k) {
    if (fault == 0) seen[k].position = seen[2].position;
    if (fault == 1) seen[k].position = {};
    if (fault > 1 && (fault != 2 || k / 2 != 20)) seen[k].position = sc::missing_position();
  }
  if (fault == 3) seen[80].position.y += 0.5;
  if (fault == 4) seen[81].position.y += 0.5;
  if (fault == 5) seen[81].time += 5;
  const auto samples = sc::smooth(seen);
  for (std::size_t k = 0; k < truth.size(); ++k) {
    CAPTURE(fault, k);
    if (k > 81) CHECK(samples[k].is_used);
    if (seen[k].time == truth[k].time)
      CHECK(norm(samples[k].state.position - truth[k].position) < sc::min(5 * samples[k].position_error, 0.2));
  }
}

TEST_CASE("a flight that is followed by a long gap and another flight is smoothed as it is alone", "[flight]") {
  const auto alone = with_noise(integrated({{0, 0, 1}, {6, 0, 4}, {0, 0.3, 0}, 0.02}, GENERATE(5, 30)), 0.003, 1);
  auto both = alone;
  for (const auto& sample : with_noise(integrated({{4, 1, 1.5}, {-6, 0, 4}, {0, 0, -0.3}, 0.1}, 60), 0.003, 2))
    both.push_back({sample.time + 4 * alone.back().time + 0.4, sample.position});
  const auto expected = sc::smooth(alone);
  const auto samples = sc::smooth(both);
  for (std::size_t k = 0; k < alone.size(); ++k) CHECK(samples[k].state.position == expected[k].state.position);
}

TEST_CASE("the Kalman filter learns drag and spin, and its stated error is its true one", "[flight]") {
  const auto truth = integrated({{0, 0, 1}, {12, 0, 4}, {0, 0.1, -0.1}, 0.06}, 100);
  const sc::motion_model model{.turbulence = 0.001};
  std::vector<double> squared_sigmas;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    sc::kalman_filter filter;
    for (const sc::observation& sample : with_noise({truth.begin(), truth.begin() + 60}, model.noise, seed))
      filter.observe(sample, model);
    CHECK(filter.estimate().mean.drag == Approx(0.06).margin(0.003));
    const sc::motion_estimate end = filter.estimate_at(truth.back().time, model);
    squared_sigmas.push_back(sc::square(norm(end.mean.position - truth.back().position) / end.position_error()) / 3);
  }
  CHECK(examples::mean(squared_sigmas) == Approx(1).margin(0.4));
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
  CHECK(sc::quantile(errors, 0.5) < 0.02);  // Gravity alone would miss by 0.08 m or more.
  CHECK(sc::quantile(errors, 0.9) < stated);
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

TEST_CASE("the smoother's floats keep well within its errors, far away, late, sparse, precise and over a bounce",
          "[flight]") {
  const auto [noise, stride, far] =
      GENERATE(std::tuple{0.003, 1U, 0.0}, std::tuple{1e-4, 1U, 6e6}, std::tuple{0.001, 9U, 4e5});
  CAPTURE(noise, stride, far);
  const sc::vec3 origin{far, -far / 3, far / 100};
  const auto truth = with_noise(integrated({{0, 0, 1}, {7, 0, 1}, {0, 0.2, 0.1}, 0.05}, 130, 0.8), noise, 2);
  sc::trajectory seen;
  for (std::size_t k = 0; k < truth.size(); k += stride) {
    const bool is_missing = k < 2 || (k > 20 && k < 48 && stride == 1) || k > 125;
    seen.push_back({truth[k].time + 100 * far, is_missing ? sc::missing_position() : truth[k].position + origin});
  }
  const sc::motion_model model{.noise = noise, .bounce = {.level = {{0, 0, 1}, origin.z}, .restitution = 0.8}};

  const test_backend backend;
  const auto count = static_cast<int>(seen.size());
  auto flights = sc::make_list<sc::observation>(backend, count);
  flights.upload(seen);
  auto smoothed = sc::make_list<sc::smoothed_sample>(backend, count);
  sc::flight_smoother smooth{backend, count, 1, model};
  run(backend, [&] { smooth(flights, smoothed); });
  const auto rough = smoothed.to_host();
  const auto exact = sc::smooth(seen, model);
  for (std::size_t k = 0; k < seen.size(); ++k) {
    CAPTURE(k);
    CHECK(rough[k].is_used == exact[k].is_used);
    CHECK(norm(rough[k].state.position - exact[k].state.position) < exact[k].position_error / 3);
    CHECK(norm(rough[k].state.velocity - exact[k].state.velocity) < exact[k].velocity_error / 3);
    CHECK(rough[k].position_error == Approx(exact[k].position_error).epsilon(0.25));
    CHECK(rough[k].velocity_error == Approx(exact[k].velocity_error).epsilon(0.25));
  }
}

TEST_CASE("floats follow a shell, whose unknown drag could mean thousands of m/s²", "[flight][long]") {
  const auto [speed, rate, noise] = GENERATE(std::tuple{300.0, 100.0, 0.003}, std::tuple{780.0, 10.0, 1.0},
                                             std::tuple{150.0, 5.0, 0.003}, std::tuple{780.0, 100.0, 0.01});
  const sc::parabola truth{0, {0, 0, 1}, speed * sc::normalised(sc::vec3{3, 4, 6}), {0, 0, -9.81}};
  const int count = static_cast<int>(30 * rate);
  const test_backend backend;
  auto flights = sc::make_list<sc::observation>(backend, count);
  auto smoothed = sc::make_list<sc::smoothed_sample>(backend, count);
  sc::flight_smoother smooth{backend, count, 1, {.noise = noise}};
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    CAPTURE(speed, rate, seed);
    sc::trajectory seen;
    for (int k = 0; k < count; ++k) seen.push_back({k / rate, truth.at(k / rate).position});
    seen = with_noise(seen, noise, seed);
    flights.upload(seen);
    run(backend, [&] { smooth(flights, smoothed); });
    double squares = 0;
    for (const auto& sample : smoothed.to_host())
      squares += sc::square(norm(sample.state.position - truth.at(sample.time).position));
    CHECK(std::sqrt(squares / count) < 2 * noise);

    sc::ballistic_fit fit;
    for (const sc::observation& sample : seen) fit.observe(sample, {.other_acceleration = 0, .noise = noise});
    CHECK(norm(fit.path().position - truth.at(seen.back().time).position) < 3 * noise);
  }
}

TEST_CASE("a finely sampled flight is matched as a coarse one is, whether it grows or comes at once", "[flight]") {
  constexpr double fine_step = time_step / 10;
  const auto finely = [&](std::uint64_t seed, int first, int end) {
    sc::trajectory flight;
    for (int k = first; k < end; ++k) flight.push_back({k * fine_step, lob(seed).at(k * fine_step).position});
    return flight;
  };
  const test_backend backend;
  const sc::trajectory_database database{backend, std::vector{finely(0, 0, 700), finely(1, 0, 700), finely(2, 0, 700)}};
  const auto method = GENERATE(sc::prediction_method::positions, sc::prediction_method::rates);
  sc::basic_flight_predictor predictor{database, {method}, {}};
  const int asked_every = GENERATE(50, 300);
  for (int count = 0; const sc::observation& sample : finely(1, 37, 337)) {
    predictor.observe(sample);
    if (++count % asked_every != 0) continue;
    const sc::flight_match best = predictor.matches().to_host().at(0);
    CHECK(best.flight == 1);
    CHECK(best.shift == Approx(37 * fine_step));
  }
}
