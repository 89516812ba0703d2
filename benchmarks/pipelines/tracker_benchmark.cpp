// The flight paper's experiments on rendered throws, and the speed of matching and prediction.
#include "flight/suite.hpp"
#include "pipelines/one_camera.hpp"
#include "pipelines/real_clip.hpp"
#include "pipelines/stages.hpp"
#include "support/rendered_throw.hpp"

namespace {

struct do_nothing {
  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const {}
};

void report_latencies(benchmark::State& state, const std::vector<double>& latencies) {
  state.SetIterationTime(sc::quantile(latencies, 0.5));
  state.counters["p99.9_us"] = 1e6 * sc::quantile(latencies, 0.999);
}

/// From images in pinned memory to a prediction in host memory, over all pairs of some throws, against 200 stored ones.
void time_tracker(benchmark::State& state, const auto& backend, bool whole_frames, int throws,
                  const examples::experiment_options& options) {
  examples::paper_experiment experiment{backend, options};
  std::vector<double> latencies;
  std::vector<double> errors;
  for ([[maybe_unused]] const auto iteration : state) {
    for (const sc::trajectory& truth : examples::simulate_throws(throws, 1)) {
      const auto run = whole_frames ? experiment.track_frames(truth) : experiment.track_crops(truth);
      latencies.insert(latencies.end(), run.latencies.begin(), run.latencies.end());
      errors.insert(errors.end(), run.errors.begin(), run.errors.end());
    }
    report_latencies(state, latencies);
  }
  state.counters["error_mm"] = 1e3 * examples::mean(errors);
  state.counters["found"] = static_cast<double>(errors.size()) / static_cast<double>(latencies.size());
  state.SetLabel(backend.name());
}

#ifdef SACCADE_HAS_OPENCV
/// Over all pairs of ten passes.
void time_real_clip(benchmark::State& state, const auto& backend) {
  std::vector<double> latencies;
  for ([[maybe_unused]] const auto iteration : state) {
    for (int pass = 0; pass < 10; ++pass)
      std::ranges::copy(track_real_clip(state, backend), std::back_inserter(latencies));
    report_latencies(state, latencies);
  }
  state.SetLabel(backend.name());
}
#endif

/// What the machine itself adds to the latency. The pause stands for the rendering between the tracker's pairs.
void time_empty_graph(benchmark::State& state, const auto& backend) {
  auto graph = backend.capture([&] { backend.for_each({}, do_nothing{}); });
  std::vector<double> latencies(2000);
  for ([[maybe_unused]] const auto iteration : state) {
    for (double& latency : latencies) {
      for (double paused = 0; paused < 3e-4;) paused += seconds_for([] {});
      latency = seconds_for([&] {
        graph.replay();
        backend.synchronize();
      });
    }
    report_latencies(state, latencies);
  }
}

/// The time for each pair of whole frames of an empty scene, with so many in flight.
template <class Backend>
void time_feed(benchmark::State& state, const Backend& backend, int depth) {
  constexpr int pairs = 100;
  constexpr sc::extent frame{2048, 2048};
  sc::ball_tracker tracker{sc::trajectory_database{backend}, examples::paper_rig(frame.width), frame};
  sc::tracker_feed<double, Backend> feed{tracker, frame, depth};
  double time = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    state.SetIterationTime(seconds_for([&] {
                             for (int pair = 0; pair < pairs; ++pair) {
                               if (feed.full()) feed.collect();
                               feed.submit(++time);
                             }
                             while (feed.in_flight() > 0) feed.collect();
                           }) /
                           pairs);
  }
}

void add_benchmarks() {
  add_flight_to_suite();
  add_one_camera_benchmarks();
  for_each_backend([](const std::string& where, const auto& backend) {
    using enum sc::prediction_method;
    const auto add = [&](const std::string& name, auto body) {
      add_benchmark(name + '/' + where, [=](benchmark::State& state) { body(state, backend); })->Iterations(1);
    };
    const auto add_tracker = [&](const std::string& name, bool whole_frames, int throws,
                                 examples::experiment_options options) {
      add(name,
          [=](benchmark::State& state, const auto& on) { time_tracker(state, on, whole_frames, throws, options); });
    };
    add_tracker("tracker/crops/positions", false, 20, {.predictor = positions});
    add_tracker("tracker/crops/blend", false, 5, {.predictor = blend});
    add_tracker("tracker/crops/physics", false, 5, {.predictor = physics});
    add_tracker("tracker/crops/hybrid", false, 5, {.predictor = hybrid});
    add_tracker("tracker/frames/positions", true, 2, {.predictor = positions});
#ifdef SACCADE_HAS_OPENCV
    if (std::getenv("SACCADE_DATA_DIR") != nullptr && std::filesystem::exists(data_directory() / "stereo_throw"))
      add("tracker/real_clip", [](benchmark::State& state, const auto& on) { time_real_clip(state, on); });
#endif
    add("tracker/empty_graph", [](benchmark::State& state, const auto& on) { time_empty_graph(state, on); });
    for (const int depth : {1, 3}) {
      add("tracker/in_flight_" + std::to_string(depth),
          [=](benchmark::State& state, const auto& on) { time_feed(state, on, depth); });
    }
    add_tracker("error/ransac/background", false, 5, {sc::circle_method::ransac, positions, true});
    add_tracker("error/ransac/no_background", false, 5, {sc::circle_method::ransac, positions, false});
    add_tracker("error/hough/background", false, 5, {sc::circle_method::hough, positions, true});
    add_tracker("error/hough/no_background", false, 5, {sc::circle_method::hough, positions, false});
    add_stage_benchmarks(where, backend);
    add_matching_benchmarks(where, backend);
  });
}

}  // namespace

int main(int argc, char** argv) { return run_benchmarks(argc, argv, add_benchmarks); }
