// The filters for targets that manoeuvre: their speed on noise, and how often they hold a generated target.
#pragma once

#include "noise.hpp"
#include "support/manoeuvres.hpp"

/// 8 × 8 velocities of a hexagonal grid, a third of a pixel a frame apart. Most have six neighbours.
inline std::vector<sc::vec2> hexagonal_velocities() {
  std::vector<sc::vec2> velocities;
  for (int column = 0; column < 8; ++column) {
    for (int row = 0; row < 8; ++row)
      velocities.push_back(sc::vec2{(column - 3.5) * 0.866, row - 3.75 + column % 2 * 0.5} / 3);
  }
  return velocities;
}

/// Times updates of make(backend, size), which keeps `bytes` of state for each pixel.
void add_stream(const std::string& name, double bytes, auto make) {
  for_each_backend([&](const std::string& where, const auto& backend) {
    add_benchmark(name + "/" + where, [=](benchmark::State& state) {
      constexpr int side = 1024;
      constexpr int count = 7;
      const auto frames = noise(backend, side, count);
      auto filter = make(backend, sc::extent{side, side});
      int clock = 0;
      const auto update = [&] {
        filter.update(frames.view().images(clock % count), clock);
        ++clock;
      };
      time_throughput(state, backend, update, 20);
      if (bytes > 0) report_rate(state, "state_bytes", 2 * bytes * side * side);
    });
  });
}

inline void measure_holding(benchmark::State& state, examples::manoeuvre path, examples::filter_kind filter,
                            double snr) {
  constexpr int scenes = 40;
  sc::with_best_backend([&](const auto& backend) {
    for ([[maybe_unused]] const auto iteration : state) {
      state.SetIterationTime(seconds_for([&] {
        for (std::uint64_t seed = 1; seed <= scenes; ++seed) {
          const examples::following result = examples::follow(backend, {path, snr, seed}, filter);
          state.counters["held"].value += result.held / scenes;
          state.counters["tracks"].value += 1.0 * result.tracks / scenes;
          if (result.tracks > 0) state.counters["found"].value += 1.0 / scenes;
        }
      }));
    }
  });
}

inline void add_manoeuvre_benchmarks() {
  for (const auto& [name, turn] : {std::pair{"1_link", 0.0}, {"7_links", 0.05}}) {
    const sc::wandering_motion motion{.reach = 0.4, .turn = turn};
    add_stream(std::string("likelihood_ratio/") + name, 64 * 4, [=](const auto& backend, sc::extent size) {
      return sc::likelihood_ratio_tbd{backend, size, hexagonal_velocities(), motion};
    });
    add_stream(std::string("viterbi/") + name, 64 * 4, [=](const auto& backend, sc::extent size) {
      return sc::viterbi_tbd{backend, size, hexagonal_velocities(), motion, {}, {.history = 8}};
    });
  }
  add_stream("likelihood_ratio/15_links", 64 * 4, [](const auto& backend, sc::extent size) {
    return sc::likelihood_ratio_tbd{backend, size, hexagonal_velocities(), sc::wandering_motion{0.4, 0.05, 0.01}};
  });
  add_stream("likelihood_ratio/one_velocity_9_links", 4, [](const auto& backend, sc::extent size) {
    return sc::likelihood_ratio_tbd{backend, size, {{0, 0}}, sc::wandering_motion{.stray = 0.08}};
  });
  add_stream("particle_filter", 0, [](const auto& backend, sc::extent size) {
    return sc::particle_tbd{backend, size, sc::diffusing_motion{1, 0.1, 0.1}, {}, {.particles = 1 << 20}};
  });

  const std::string paths[] = {"straight", "turning", "random_walk"};
  const std::string filters[] = {"constant_velocity", "likelihood_ratio", "viterbi", "particles"};
  for (int k = 0; k < 12; ++k) {
    for (const double snr : {0.5, 0.75, 1.0, 1.25, 1.5, 2.0}) {
      add_benchmark("holding/" + paths[k / 4] + "/" + filters[k % 4] + "/" + sc::describe(snr), [=](benchmark::State&
                                                                                                        state) {
        measure_holding(state, static_cast<examples::manoeuvre>(k / 4), static_cast<examples::filter_kind>(k % 4), snr);
      })->Iterations(1);
    }
  }
}
