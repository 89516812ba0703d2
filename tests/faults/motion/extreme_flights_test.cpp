#include "saccade/flight.hpp"
#include "support/faults.hpp"
#include "support/small_rig.hpp"
#include "support/throws.hpp"

namespace {

bool is_sound(const sc::prediction& answer) {
  return answer.status != sc::prediction_status::ok || std::isfinite(answer.time + norm(answer.position));
}

sc::prediction catch_of(sc::basic_flight_predictor<test_backend>& predictor, const test_backend& backend,
                        const sc::trajectory& seen) {
  auto answer = sc::make_result<sc::prediction>(backend);
  predictor.reset();
  for (const sc::observation& sample : seen) predictor.observe(sample);
  predictor.crossing(examples::catch_plane, answer);
  return answer.to_host();
}

sc::trajectory start_of_throw(std::uint64_t seed) {
  sc::trajectory flight = examples::simulate_throw(seed);
  flight.resize(20);
  return flight;
}

}  // namespace

TEST_CASE("extreme options for flights are refused or give a sound prediction", "[faults]") {
  const test_backend backend;
  const auto flights = examples::simulate_throws(4, 1);
  try_extremes(
      std::pair{sc::database_options{}, sc::predictor_options{.motion = {.gravity = {0, 9.81, 0}}}},
      [](auto& both) {
        auto& [d, p] = both;
        auto& m = p.motion;
        return std::tie(d.step, d.spare_flights, d.spare_samples, p.neighbours, p.max_jump, p.overhang, p.horizon,
                        p.max_observations, p.batch, m.gravity.y, m.drag, m.drag_spread, m.spin.x, m.spin_spread,
                        m.turbulence, m.noise, m.gate, m.bounce.level.offset, m.bounce.restitution);
      },
      [&](const auto& options) {
        const sc::trajectory_database throws{backend, flights, options.first};
        sc::flight_predictor predictor{throws, options.second};
        return is_sound(catch_of(predictor, backend, start_of_throw(9)));
      });
}

TEST_CASE("a wild observation gives a sound prediction, and leaves nothing behind", "[faults]") {
  using enum sc::prediction_method;
  const test_backend backend;
  const sc::trajectory_database throws{backend, examples::simulate_throws(4, 1)};
  sc::flight_predictor predictor{
      throws, {.method = GENERATE(positions, rates, blend, physics, hybrid), .motion = {.gravity = {0, 9.81, 0}}}};
  const sc::prediction clean = catch_of(predictor, backend, start_of_throw(9));
  for (const double wild : extreme_numbers) {
    for (const std::size_t place : {0U, 1U, 19U}) {
      for (const bool in_time : {false, true}) {
        CAPTURE(wild, place, in_time);
        sc::trajectory seen = start_of_throw(9);
        (in_time ? seen[place].time : seen[place].position.z) = wild;
        const sc::prediction answer = catch_of(predictor, backend, seen);
        CHECK(is_sound(answer));
        if (!std::isfinite(wild) || place == 19) CHECK(norm(answer.position - clean.position) < 0.05);
      }
    }
  }
  CHECK(norm(catch_of(predictor, backend, start_of_throw(9)).position - clean.position) == 0);
}

TEST_CASE("the smoother drops a wild observation wherever it lies", "[faults]") {
  const sc::parabola path{0, {1, 2, 3}, {4, -1, 2}, {0, 0, -9.81}};
  for (const double wild : {0.0, 4.0, 10.0, -1e4, 1e300}) {
    for (const std::size_t place : {0U, 1U, 2U, 3U, 20U, 39U}) {
      CAPTURE(wild, place);
      sc::trajectory flight;
      for (int k = 0; k < 40; ++k) flight.push_back({0.01 * k, path.at(0.01 * k).position});
      flight[place].position.z = wild;
      CHECK(std::ranges::all_of(sc::smooth(flight), [&](const sc::smoothed_sample& sample) {
        return norm(sample.state.position - path.at(sample.time).position) < 0.001;
      }));
    }
  }
}

TEST_CASE("extreme options and times for the tracker are refused or give a sound report", "[faults]") {
  const test_backend backend;
  const auto pairs = small_rig::pairs(backend);
  const sc::trajectory_database throws{backend};
  auto report = sc::make_result<sc::ball_report>(backend);
  const auto track = [&](const sc::tracker_options& options, double fourth_time = 0.04) {
    sc::ball_tracker tracker{throws, small_rig::rig, small_rig::frame, options};
    for (int k = 0; k < 8; ++k) tracker(pairs.view().images(2 * (9 + k), 2), k == 4 ? fourth_time : 0.01 * k, report);
    const sc::ball_report last = report.to_host();
    return is_sound(last.crossing) && (last.status == sc::ball_status::measured) == last.measured.present();
  };
  try_extremes(
      small_rig::options,
      [](auto& o) {
        return std::tie(o.ball.min_radius, o.ball.max_radius, o.ball.low, o.ball.high, o.ball.min_quality, o.gravity.y,
                        o.catch_plane->offset, o.frame_period, o.max_reprojection_error, o.max_speed,
                        o.largest_crop.width);
      },
      track);
  for (const double wild : extreme_numbers) CHECK(track(small_rig::options, wild));
}

TEST_CASE("a database that runs out of memory as it grows stays whole", "[faults]") {
  const auto flights = examples::simulate_throws(8, 1);
  bool has_grown = false;
  for (int allowed = 0; !has_grown; ++allowed) {
    examples::metered_memory memory{test_backend{}};
    const test_backend backend = memory.backend();
    sc::trajectory_database throws{backend, {flights[0]}, {.spare_flights = 2, .spare_samples = 100}};
    sc::flight_predictor predictor{throws, {.method = sc::prediction_method::positions}};
    memory.allowance = allowed;
    try {
      throws.reserve(8, 1000);
      has_grown = true;
    } catch (const std::bad_alloc&) {
      CHECK(throws.flight_capacity() == 3);
    }
    memory.allowance = -1;
    std::size_t stored = 1;
    const auto store = [&] {
      throws.upload(flights[stored]);
      return true;
    };
    while (stored < flights.size() && !is_refused(store)) ++stored;
    CHECK(stored >= (has_grown ? 8 : 2));
    const sc::prediction answer = catch_of(predictor, backend, start_of_throw(stored));
    CHECK(norm(answer.position - examples::crossing_of(flights[stored - 1], examples::catch_plane).position) < 0.002);
  }
}

TEST_CASE("a tracker that runs out of memory gives back what it took", "[faults]") {
  starve([](const test_backend& backend) {
    const sc::ball_tracker tracker{sc::trajectory_database{backend}, small_rig::rig, small_rig::frame,
                                   small_rig::options};
  });
}
