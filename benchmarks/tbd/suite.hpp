// The suite's track-before-detect. Each search must find a source that moves through noise.
#pragma once

#include "manoeuvres.hpp"
#include "preparing.hpp"
#include "saccade/tbd.hpp"
#include "support/star_field.hpp"
#include "support/suite.hpp"

template <class Backend>
struct moving_source {
  static constexpr int count = 16;
  static constexpr double last_time = count - 1;
  const std::vector<sc::vec2> velocities = hexagonal_velocities();
  const sc::mover truth{{40, 50}, velocities[21], 0, 0, examples::flux_for_snr(5)};
  Backend backend;
  sc::extent size;
  examples::exposures sky = expose();
  sc::image<float, Backend> frames = sc::upload(backend, sky.frames);
  sc::evidence<Backend> prepared = sc::make_evidence(backend, size, count);
  sc::preparation<Backend> prepare{backend, size, count, {.remove_scene = false}};
  sc::image<sc::best_velocity, Backend> best{backend, {size}};

  moving_source(const Backend& on, sc::extent extent) : backend(on), size(extent) { prepare(frames, prepared); }

  examples::exposures expose() const {
    examples::exposures result = examples::dark_frames(size, count);
    examples::add_source(result, truth);
    examples::add_noise(result, 1);
    return result;
  }

  bool is_at(sc::vec2 position, double time) const { return norm(position - truth.position_at(time)) < 1.5; }

  bool is_best_at(double time) const {
    const auto cells = best.to_host();
    const auto place = static_cast<int>(
        std::ranges::max_element(cells.data(), cells.data() + size.area(), {}, &sc::best_velocity::snr) - cells.data());
    return is_at(sc::pixel_index{place % size.width, place / size.width}.as<double>(), time);
  }

  /// Times update(frame, time) on an endless stream, and then gives it the source's frames from their start.
  void stream(const trial<Backend>& run, auto& filter, const auto& input, double bytes, auto... fusing) {
    int clock = 0;
    const auto update = [&] {
      filter.update(input.view().images(clock % count), clock, fusing...);
      ++clock;
    };
    run.time(update, bytes);
    filter.reset();
    for (clock = 0; clock < count;) update();
  }

  auto stack() const { return sc::shift_and_stack{backend, size, sc::straight_paths(velocities, sky.times, 0)}; }
};

template <class Backend>
void time_grid_filter(const trial<Backend>& run, auto make) {
  moving_source source{run.backend, run.extent};
  auto filter = make(source, sc::wandering_motion{.reach = 0.4, .turn = 0.05});
  source.stream(run, filter, source.prepared, 8 + 64 * 8);
  auto candidates = sc::make_list<sc::target_candidate>(run.backend, 8);
  filter.detect(candidates, 5);
  run.check(std::ranges::any_of(candidates.to_host(),
                                [&](const auto& found) { return source.is_at(found.position, source.last_time); }));
}

inline void add_tbd_to_suite() {
  add_steps_of_preparation();
  add_trials(on_frames("preparation"), [](const auto& run) {
    moving_source source{run.backend, run.extent};
    run.time([&] { source.prepare(source.frames, source.prepared); }, source.count * 12);
    source.stack()(source.prepared, sc::maximum_fusion{}, source.best);
    run.check(source.is_best_at(0));
  });
  add_trials(on_frames("shift_and_stack"), [](const auto& run) {
    moving_source source{run.backend, run.extent};
    auto stack = source.stack();
    run.time([&] { stack(source.prepared, sc::maximum_fusion{}, source.best); }, source.count * 8 + 8);
    run.check(source.is_best_at(0));
  });
  add_trials(on_frames("tree_search"), [](const auto& run) {
    moving_source source{run.backend, run.extent};
    sc::tree_search search{run.backend, source.size, source.velocities, source.sky.times};
    run.time([&] { search(source.prepared, source.best); }, source.count * 8 + 8);
    run.check(source.is_best_at(sc::middle_time(source.sky.times)));
  });
  add_trials(on_frames("mover_detector"), [](const auto& run) {
    moving_source source{run.backend, run.extent};
    source.stack()(source.prepared, sc::maximum_fusion{}, source.best);
    const auto times = sc::upload(run.backend, source.sky.times);
    const auto velocities = sc::upload(run.backend, source.velocities);
    auto movers = sc::make_list<sc::mover>(run.backend, 8);
    sc::mover_detector detect{run.backend, source.size};
    run.time([&] { detect({source.prepared, times}, {source.best, velocities, 0.0}, 0.0, movers); }, 8);
    run.check(source.is_at(movers.to_host().at(0).position, 0));
  });
  add_trials(on_frames("recursive_tbd"), [](const auto& run) {
    moving_source source{run.backend, run.extent};
    sc::recursive_tbd filter{run.backend, source.size, source.velocities};
    source.stream(run, filter, source.prepared, 16 + 64 * 16, sc::maximum_fusion{}, source.best.view());
    run.check(source.is_best_at(source.last_time));
  });
  add_trials(on_frames("markov_tbd"), [](const auto& run) {
    moving_source source{run.backend, run.extent};
    sc::markov_tbd filter{run.backend, source.size, source.velocities};
    source.stream(run, filter, source.prepared.signal, 12 + 64 * 8, sc::maximum_fusion{}, source.best.view());
    run.check(source.is_best_at(source.last_time));
  });
  add_trials(on_frames("likelihood_ratio_tbd"), [](const auto& run) {
    time_grid_filter(run, [](const auto& source, const auto& motion) {
      return sc::likelihood_ratio_tbd{source.backend, source.size, source.velocities, motion};
    });
  });
  add_trials(on_frames("viterbi_tbd"), [](const auto& run) {
    time_grid_filter(run, [](const auto& source, const auto& motion) {
      return sc::viterbi_tbd{source.backend, source.size, source.velocities, motion, {}, {.history = 8}};
    });
  });
  add_trials({"particle_tbd", "particles", 10'000}, [](const auto& run) {
    moving_source source{run.backend, {100, 100}};
    sc::particle_tbd filter{run.backend, source.size, sc::diffusing_motion{1, 0.1, 0.1}, {}, {.particles = run.size}};
    source.stream(run, filter, source.prepared, 40);
    run.check(source.is_at(filter.estimate().to_host().target.position, source.last_time));
  });
  add_trials({"track_linker", "targets", 10}, [](const auto& run) {
    std::vector<sc::target_candidate> row;
    for (int k = 0; k < run.size; ++k) row.push_back({{20.0 * k, 0}});
    auto candidates = sc::make_list<sc::target_candidate>(run.backend, run.size);
    auto tracks = sc::make_list<sc::linked_track>(run.backend, run.size);
    candidates.upload(row);
    sc::track_linker link{run.backend, {.capacity = run.size}};
    double clock = 0;
    run.time([&] { link(candidates, ++clock, tracks); });
    run.check(tracks.to_host().at(row.size() - 1).id == run.size);
  });
}
