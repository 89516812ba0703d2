// The suite's stereo and flight.
#pragma once

#include "flight/matching.hpp"
#include "support/scene.hpp"
#include "support/suite.hpp"

struct triangulate_pairs {
  sc::stereo_rig rig;
  const sc::array<sc::vec2, 2>* pixels;
  sc::vec3* positions;

  SACCADE_HOST_DEVICE void operator()(int k, int /*y*/, int /*z*/) const {
    positions[k] = sc::triangulate(rig, pixels[k][0], pixels[k][1]).position;
  }
};

inline void add_flight_to_suite() {
  add_trials({"triangulate", "points", 1000}, [](const auto& run) {
    const sc::stereo_rig rig = examples::paper_rig();
    const auto place = [&](int k) { return sc::vec3{0.5 * std::sin(k), 0.5 * std::cos(k), 1 + 2.0 * k / run.size}; };
    std::vector<sc::array<sc::vec2, 2>> pairs;
    for (int k = 0; k < run.size; ++k) pairs.push_back({{rig.project(0, place(k)), rig.project(1, place(k))}});
    const auto pixels = sc::upload(run.backend, pairs);
    auto positions = sc::make_buffer<sc::vec3>(run.backend, run.size);
    run.time([&] { run.backend.for_each({run.size}, triangulate_pairs{rig, pixels.data(), positions.data()}); }, 56);
    run.check(norm(positions.to_host().back() - place(run.size - 1)) < 1e-6);
  });

  const workload matching{"flight_matcher", "flights", 1000};
  add_trials(matching, [](const auto& run) { time_matcher(run); });
  add_trials(matching, [](const auto& run) { time_paper_scheme(run); }, "the paper");

  add_trials({"flight_predictor", "flights", 100}, [](const auto& run) {
    const sc::trajectory_database database{run.backend, measured_throws(run.size)};
    const sc::prediction answer = time_blend(run.state, database);
    run.check(norm(answer.position -
                   examples::crossing_of(examples::simulate_throw(1), examples::catch_plane).position) < 0.02);
  });

  add_trials({"flight_smoother", "flights", 10}, [](const auto& run) {
    const auto flights = observed(run.backend, measured_throw(1), stored_length, run.size);
    auto smoothed = sc::make_list<sc::smoothed_sample>(run.backend, stored_length, run.size);
    sc::flight_smoother smooth{run.backend, stored_length, run.size, {.gravity = {0, 9.81, 0}, .noise = 0.001}};
    run.time([&] { smooth(flights, smoothed); },
             stored_length * (sizeof(sc::observation) + sizeof(sc::smoothed_sample)));
    run.check(norm(smoothed.to_host(run.size - 1).at(50).state.position -
                   examples::simulate_throw(1, 180)[50].position) < 0.001);
  });
}
