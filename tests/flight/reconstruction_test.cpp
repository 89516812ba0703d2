#include "saccade/flight.hpp"
#include "support/backend.hpp"
#include "support/sighted_throws.hpp"

namespace {

constexpr sc::motion_model falling_down{.gravity = {0, 9.81, 0}, .drag = 0.02};

/// Sightings at 60 frames a second, by a clock that is `late`.
void watch(sc::flight_reconstruction& lift, const auto& truth_at, int camera, double late, std::uint64_t seed,
           int frames = 30) {
  const sc::placed_camera own = cameras_around_throw()[static_cast<std::size_t>(camera)];
  sc::random_sequence random{seed, static_cast<std::uint64_t>(camera), 0};
  for (int k = 0; k < frames; ++k) {
    const sc::vec3 ball = truth_at(k / 60.0 + late);
    lift.observe({.camera = camera,
                  .pixel = own.project(ball) + 0.4 * sc::vec2{random.normal(), random.normal()},
                  .time = k / 60.0,
                  .radius = 900 * examples::ball_radius / own.from_world(ball).z});
  }
}

double worst_miss(const sc::reconstructed_flight& flight, const auto& truth_at) {
  double worst = flight.status == sc::reconstruction_status::ok ? 0 : sc::infinity;
  for (const sc::observation& point : flight.observations())
    worst = std::max(worst, norm(point.position - truth_at(point.time)));
  return worst;
}

/// In closed form: it meets the plane y = 0.3 after 0.3 s, and keeps 80% of its speed each way.
sc::vec3 bouncing_ball(double time) {
  const double since = time - 0.3;
  return sc::vec3{0.46, 0.3, 1.9} + since * (since < 0 ? sc::vec3{0.5, 3, -4} : sc::vec3{0.4, -2.4, -3.2}) +
         sc::square(since) / 2 * falling_down.gravity;
}

}  // namespace

TEST_CASE("cameras that are out of step give the flight, their offsets, and errors that hold", "[flight]") {
  int covered = 0;
  int count = 0;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const auto truth_at = [flight = dense_throw{seed}](double time) { return flight.at(std::max(time, 0.0)); };
    sc::flight_reconstruction lift{cameras_around_throw(), falling_down};
    watch(lift, truth_at, 0, 0, seed);
    watch(lift, truth_at, 1, 0.013, seed);
    if (seed % 2 == 0) watch(lift, truth_at, 2, 0.04, seed);
    lift.observe({.camera = 0, .pixel = {100, 100}, .time = 0.21});
    const sc::reconstructed_flight flight = lift.solve();
    CAPTURE(seed);
    CHECK(worst_miss(flight, truth_at) < 0.035);
    CHECK(flight.offsets[1] == Approx(0.013).margin(0.001));
    CHECK(flight.points.back().miss > 100);
    for (const sc::reconstructed_point& point : flight.points) {
      const sc::vec3 miss = point.position - truth_at(point.time);
      covered += dot(miss, solve(point.covariance, miss)) < 6.25 ? 1 : 0;  // 90% of χ² with three degrees of freedom.
      ++count;
    }
  }
  CHECK(covered > 0.8 * count);
  CHECK(covered < 0.99 * count);
}

TEST_CASE("one camera gets the depth from gravity, from the ball's size, or from a bounce", "[flight]") {
  const auto thrown = [flight = dense_throw{1}](double time) { return flight.at(time); };
  const auto solved = [](const auto& truth_at, const sc::motion_model& model,
                         const sc::reconstruction_options& options) {
    sc::flight_reconstruction lift{cameras_around_throw(), model, options};
    watch(lift, truth_at, 0, 0, 1);
    return lift.solve();
  };
  CHECK(
      worst_miss(solved(thrown,
                        {.gravity = falling_down.gravity, .drag = 0.02, .drag_spread = 0.005, .spin_spread = 0.01}, {}),
                 thrown) < 0.06);
  CHECK(worst_miss(solved(thrown, falling_down, {.ball_radius = examples::ball_radius}), thrown) < 0.15);
  const auto vague = solved(thrown, falling_down, {});
  CHECK(worst_miss(vague, thrown) < 4 * vague.points[0].error);

  const auto bounced = solved(bouncing_ball, {.gravity = falling_down.gravity}, {.bounce = sc::plane{{0, 2, 0}, 0.6}});
  CHECK(worst_miss(bounced, bouncing_ball) < 0.1);
  REQUIRE(bounced.jolts.size() == 1);
  CHECK(bounced.jolts[0].is_bounce);
  CHECK(bounced.jolts[0].time == Approx(0.3).margin(0.002));
}

TEST_CASE("two cameras follow a hit that no plane explains, and the flight feeds a predictor", "[flight]") {
  sc::flight_reconstruction lift{cameras_around_throw(), falling_down, {.offsets = {0, 0.005}}};
  watch(lift, bouncing_ball, 0, 0, 2, 36);
  watch(lift, bouncing_ball, 1, 0.005, 2, 36);
  const sc::reconstructed_flight flight = lift.solve();
  CHECK(worst_miss(flight, bouncing_ball) < 0.02);
  CHECK(flight.jolts.size() == 1);

  const test_backend backend;
  sc::flight_predictor predictor{sc::trajectory_database{backend}, {.motion = falling_down}};
  for (const sc::observation& point : flight.observations()) predictor.observe(point);
  auto answer = sc::make_result<sc::prediction>(backend);
  predictor.position_at(0.75, answer);
  CHECK(norm(answer.to_host().position - bouncing_ball(0.75)) < 0.05);
}

TEST_CASE("a ball that bounces four times is followed at any frame rate", "[flight]") {
  const double rate = GENERATE(30, 400);
  const auto truth_at = [](double time) {
    double speed = 3.5;
    double since = time + 0.3;
    for (; since > 2 * speed / 9.81; speed *= 0.8) since -= 2 * speed / 9.81;
    return sc::vec3{0.46, 0.3 - since * (speed - 9.81 / 2 * since), 3 - 1.2 * time};
  };
  sc::flight_reconstruction lift{
      cameras_around_throw(), {.gravity = falling_down.gravity}, {.bounce = sc::plane{{0, 1, 0}, 0.3}}};
  sc::random_sequence random{1, 0, 0};
  for (int k = 0; k < 2 * 1.95 * rate; ++k) {
    const double time = std::floor(k / 2.0) / rate;
    const sc::vec2 pixel = cameras_around_throw().begin()[k % 2].project(truth_at(time));
    lift.observe({k % 2, pixel + 0.5 * sc::vec2{random.normal(), random.normal()}, time});
  }
  const sc::reconstructed_flight flight = lift.solve();
  CHECK(worst_miss(flight, truth_at) < 0.03);
  CHECK(std::ranges::count(flight.jolts, true, &sc::flight_jolt::is_bounce) == 4);
}

TEST_CASE("a reconstruction that cannot be made says why", "[flight]") {
  using enum sc::reconstruction_status;
  const auto thrown = [flight = dense_throw{1}](double time) { return flight.at(time); };
  const auto status_of = [&](const std::vector<sc::placed_camera>& cameras, sc::vec3 gravity, int views, int frames) {
    sc::flight_reconstruction lift{cameras, {.gravity = gravity}};
    for (int camera = 0; camera < views; ++camera) watch(lift, thrown, camera, 0, 1, frames);
    const sc::reconstructed_flight flight = lift.solve();
    CHECK(flight.points[0].present() == (flight.status == ok));
    return flight.status;
  };
  std::vector<sc::placed_camera> cameras = cameras_around_throw();
  CHECK(status_of(cameras, falling_down.gravity, 1, 3) == too_few_sightings);
  CHECK(status_of(cameras, {}, 1, 5) == depth_unknown);
  CHECK(status_of(cameras, -falling_down.gravity, 1, 30) != ok);
  cameras[1].camera.principal_point.y += 25;
  CHECK(status_of(cameras, falling_down.gravity, 2, 30) == cameras_disagree);
  CHECK_THROWS_WITH((sc::flight_reconstruction{cameras, {}}.observe({.camera = 3})), mentions("camera is 3"));
}

TEST_CASE("without a database, the radius holds nine flights in ten, plain or tumbling", "[flight]") {
  const double tumbling = GENERATE(0.0, 6.0);  // An acceleration that turns, in m/s².
  const test_backend backend;
  sc::flight_predictor predictor{sc::trajectory_database{backend}, {.motion = {.gravity = falling_down.gravity}}};
  auto answer = sc::make_result<sc::prediction>(backend);
  int covered = 0;
  constexpr int flights = 150;
  for (int k = 0; k < flights; ++k) {
    sc::trajectory flight = examples::simulate_throw(static_cast<unsigned>(k));
    sc::random_sequence random{static_cast<unsigned>(k), 0, 1};
    const double phase = random.uniform(0, 7);
    for (sc::observation& ball : flight) {
      const double angle = 20 * ball.time + phase;
      ball.position = ball.position + tumbling / 400 * sc::vec3{std::sin(angle), std::cos(angle), 0} +
                      0.003 * sc::vec3{random.normal(), random.normal(), random.normal()};
    }
    predictor.reset();
    for (int seen = 0; seen < std::ssize(flight) * (2 + k % 8) / 10; ++seen) predictor.observe(flight.begin()[seen]);
    predictor.position_at(flight.back().time, answer);
    covered += norm(answer.to_host().position - flight.back().position) <= answer.to_host().uncertainty ? 1 : 0;
  }
  CAPTURE(tumbling);
  CHECK(covered >= 0.8 * flights);
  CHECK(covered <= 0.97 * flights);
}
