// Tracking points as dense as the colloids of trackpy's sample movie, and finding that movie's spots.
#include "saccade/io/images.hpp"
#include "saccade/regions/spot_finder.hpp"
#include "support/data.hpp"
#include "tracking/suite.hpp"

namespace {

/// Every point is within every other's gate, and the two sets have nothing to do with each other.
template <class Backend>
void time_crowd(benchmark::State& state, const Backend& backend, int count) {
  auto points = sc::make_list<sc::vec2f>(backend, count, 2);
  for (const int side : {0, 1})
    points.upload(examples::wanderers{count, static_cast<std::uint64_t>(side), 0}.next().points, side);
  sc::assignment assign{backend, count, count};
  auto of_rows = sc::make_buffer<int>(backend, count);
  auto of_columns = sc::make_buffer<int>(backend, count);
  time_throughput(
      state, backend,
      [&] { assign(points.view().lists(0), points.view().lists(1), sc::distance_cost{1e4}, of_rows, of_columns); }, 1);
  check_result(state, std::ranges::count(of_rows.to_host(), -1) == 0);
}

/// With `tracks`, each frame is one graph from its pixels to its tracks, and the host waits for it.
template <class Backend>
void time_colloids(benchmark::State& state, const Backend& backend, bool tracks) {
  auto pixels = sc::make_image<std::uint8_t>(backend, {640, 424}, recorded_frames);
  for (int k = 0; k < recorded_frames; ++k) {
    const auto file = data_directory() / "objects/colloids/frames" / ("00" + std::to_string(k) + ".png");
    sc::copy(backend, sc::io::read_grey_image(readable(file)), pixels.view().images(k));
    backend.synchronize();
  }
  sc::spot_finder find{backend, pixels.view().images(0).shape(), {.radius = 5, .dark = true}};
  sc::multi_tracker track{backend, 2000, sc::brownian<2>{.step = 1.1F}};
  auto spots = sc::make_list<sc::spot>(backend, 2000);
  auto found = sc::make_list<typename decltype(track)::track>(backend, 2000);
  sc::parameter time{backend, 0.0};
  const auto work = [&](int k) {
    return [&, k] {
      find(pixels.view().images(k), spots);
      if (tracks) track(spots, time, found);
    };
  };
  std::vector<decltype(backend.capture(work(0)))> graphs;
  for (int k = 0; k < recorded_frames; ++k) graphs.push_back(backend.capture(work(k)));
  for (int step = 0; state.KeepRunning(); ++step) {
    time.set(step);
    backend.synchronize();
    state.SetIterationTime(seconds_for([&] {
      graphs[static_cast<std::size_t>(frame_at(step))].replay();
      backend.synchronize();
    }));
  }
  state.counters["spots"] = static_cast<double>(spots.to_host().size());
  state.counters["tracks"] = static_cast<double>(found.to_host().size());
  state.SetLabel(backend.name());
}

void add_all() {
  add_tracking_to_suite();
  for_each_backend([]<class Backend>(const std::string& where, const Backend& backend) {
    for (const int count : {1000, 16'000, 100'000, 1'000'000}) {
      const std::string name = std::to_string(count) + "/" + where;
      add_benchmark("brownian/" + name,
                    [=](auto& state) { time_multi_tracker(trial<Backend>{state, backend, count}, sc::brownian<2>{}); });
      add_benchmark("velocity/" + name, [=](auto& state) {
        time_multi_tracker(trial<Backend>{state, backend, count}, sc::nearly_constant_velocity<2>{1, 0.1F, 1});
      });
    }
    for (const int count : {200, 2000})
      add_benchmark("crowd/" + std::to_string(count) + "/" + where,
                    [=](auto& state) { time_crowd(state, backend, count); });
    if (std::getenv("SACCADE_DATA_DIR") == nullptr) return;
    add_benchmark("colloids/spots/" + where, [=](auto& state) { time_colloids(state, backend, false); });
    add_benchmark("colloids/tracks/" + where, [=](auto& state) { time_colloids(state, backend, true); });
  });
}

}  // namespace

int main(int argc, char** argv) { return run_benchmarks(argc, argv, add_all); }
