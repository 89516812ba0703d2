// The tracker's latency from images in pinned memory to a prediction in host memory, against 200 stored flights.
// The time reported is the median over all pairs of five rendered throws.
#include "support/rendered_throw.hpp"
#include "support/statistics.hpp"
#include "support/timing.hpp"

namespace {

void time_tracker(benchmark::State& state, const auto& backend, bool whole_frames) {
  examples::paper_experiment experiment{backend};
  std::vector<double> latencies;
  std::vector<double> errors;
  for ([[maybe_unused]] const auto iteration : state) {
    for (const sc::trajectory& truth : examples::simulate_throws(5, 1)) {
      const auto run = whole_frames ? experiment.track_frames(truth) : experiment.track_crops(truth);
      latencies.insert(latencies.end(), run.latencies.begin(), run.latencies.end());
      errors.insert(errors.end(), run.errors.begin(), run.errors.end());
    }
    state.SetIterationTime(examples::quantile(latencies, 0.5));
  }
  state.counters["p99_us"] = 1e6 * examples::quantile(latencies, 0.99);
  state.counters["error_mm"] = 1e3 * examples::mean(errors);
  state.counters["found"] = static_cast<double>(errors.size()) / static_cast<double>(latencies.size());
  state.SetLabel(backend.name());
}

void add_benchmarks() {
  for_each_backend([](const std::string& where, const auto& backend) {
    for (const bool whole_frames : {false, true}) {
      add_benchmark(std::string{"tracker/"} + (whole_frames ? "frames/" : "crops/") + where,
                    [=](benchmark::State& state) { time_tracker(state, backend, whole_frames); })
          ->Iterations(1);
    }
  });
}

}  // namespace

int main(int argc, char** argv) { return run_benchmarks(argc, argv, add_benchmarks); }
