// The whole searches for movers, from raw frames to a list: how long they take, and what share of the sources they
// find.
#include "saccade/pipelines/mover_search.hpp"
#include "saccade/pipelines/mover_stream.hpp"
#include "support/injected_sources.hpp"
#include "support/metered_memory.hpp"
#include "support/timing.hpp"

namespace {

struct workload {
  const char* name;
  sc::extent size;
  int frames;
  double max_speed;
};

std::vector<double> even_times(int frames) {
  std::vector<double> times(static_cast<std::size_t>(frames));
  std::iota(times.begin(), times.end(), 0.0);
  return times;
}

template <class Backend>
void time_search(benchmark::State& state, const Backend& backend, const workload& load, bool exhaustive, bool align) {
  const std::vector<double> times = even_times(load.frames);
  const examples::injected_sources sources{load.size, times, {.max_speed = load.max_speed}};
  auto frames = examples::noise_frames(backend, load.size, load.frames, 1);
  sources.add_to(backend, frames.view());
  sc::mover_search search{
      backend, load.size, times, {.max_speed = load.max_speed, .exhaustive = exhaustive, .align = align}};
  auto movers = sc::make_list<sc::mover>(backend, 10'000);
  time_throughput(state, backend, [&] { search(frames, movers); }, 1);

  examples::completeness found;
  sources.score(movers.to_host(), found);
  for (int snr = found.least_snr; snr <= found.most_snr; ++snr)
    state.counters["found_of_snr_" + std::to_string(snr)] = found.share(snr);
  state.counters["false"] = found.false_alarms;
  state.counters["velocities"] = static_cast<double>(search.velocities().size());
}

template <class Backend>
void time_preparation(benchmark::State& state, const Backend& backend, const workload& load) {
  const auto frames = examples::noise_frames(backend, load.size, load.frames, 1);
  auto prepared = sc::make_evidence(backend, load.size, load.frames);
  sc::preparation prepare{backend, load.size, load.frames};
  time_throughput(state, backend, [&] { prepare(frames, prepared); }, 1);
  report_rate(state, "pixels", static_cast<double>(load.size.area()) * load.frames);
}

/// Aligns the frames of a drifting star field and measures their PSF, and then prepares them.
template <class Backend>
void time_star_field(benchmark::State& state, const Backend& backend, const workload& load, bool prepares) {
  sc::random_sequence random{1, 0, 0};
  std::vector<sc::mover> stars(static_cast<std::size_t>(load.size.area() / 4000));
  for (sc::mover& star : stars) {
    star = {.position = {random.uniform(0, load.size.width), random.uniform(0, load.size.height)},
            .flux = examples::flux_for_snr(3 * std::pow(100, sc::square(random.uniform())))};
  }
  auto frames = examples::noise_frames(backend, load.size, load.frames, 1);
  const auto stored = sc::upload(backend, stars);
  for (int k = 0; k < load.frames; ++k) {
    const sc::exposure taken{.motion = sc::shift{{0.3 * k, -0.2 * k}},
                             .psf_sigma = 1 + 0.1F * static_cast<float>(k % 3)};
    sc::inject_movers(backend, stored.view(), 0, taken, frames.view().images(k));
  }
  sc::preparation prepare{backend, load.size, load.frames};
  sc::frame_aligner align{backend, load.size, {.measure_psf = true}};
  auto prepared = sc::make_evidence(backend, load.size, load.frames);
  const auto survey = [&] {
    align.reset();
    align(frames, prepare.exposures());
  };
  survey();
  time_throughput(state, backend, [&] { prepares ? prepare(frames, prepared) : survey(); }, 1);

  auto found = sc::make_buffer<sc::exposure>(backend, load.frames);
  sc::copy(backend, prepare.exposures(), found);
  const sc::exposure last = found.to_host().back();
  state.counters["error_px"] =
      last.misfit({0, 0, load.size.width, load.size.height}, (load.frames - 1.0) * sc::vec2{0.3, -0.2});
  state.counters["psf_sigma"] = last.psf_sigma;
}

/// An iteration is a frame. The stream detects at every fourth, and its window is full.
template <class Backend>
void time_stream(benchmark::State& state, Backend backend, const workload& load, bool recursive) {
  const auto frames = examples::noise_frames(backend, load.size, load.frames, 1);
  backend.synchronize();
  const auto velocities = sc::velocity_grid({.max_speed = load.max_speed, .duration = sc::effective_duration(0.95)});
  examples::metered_memory<Backend> memory{backend};
  backend = memory.backend();
  sc::mover_stream stream{backend, load.size, velocities, {.recursive = recursive}};
  state.counters["GB"] = static_cast<double>(memory.peak_bytes) / 1e9;
  auto movers = sc::make_list<sc::mover>(backend, 1000);
  int frame = 0;
  const auto take = [&](int count) {
    for (int k = 0; k < count; ++k, ++frame) {
      stream.update(frames.view().images(frame % load.frames), frame);
      if (frame % 4 == 3) stream.detect(movers);
    }
    backend.synchronize();
  };
  take(load.frames);
  while (state.KeepRunningBatch(16)) state.SetIterationTime(seconds_for([&] { take(16); }));
  state.counters["velocities"] = static_cast<double>(velocities.size());
  state.SetLabel(backend.name());
}

void add_all() {
  for_each_backend([](const std::string& where, const auto& backend) {
    const bool is_cpu = on_cpu<std::remove_cvref_t<decltype(backend)>>;
    const std::vector<workload> batches = is_cpu ? std::vector<workload>{{"360x360x96", {360, 360}, 96, 1.5}}
                                                 : std::vector<workload>{{"2048x2048x64", {2048, 2048}, 64, 1.8},
                                                                         {"4096x2048x100", {4096, 2048}, 100, 2},
                                                                         {"2048x2048x256", {2048, 2048}, 256, 0.9}};
    for (const workload& load : batches) {
      const std::string name = std::string(load.name) + "/" + where;
      add_benchmark("preparation/" + name, [=](auto& state) { time_preparation(state, backend, load); });
      add_benchmark("search/" + name + "/tree", [=](auto& state) { time_search(state, backend, load, false, false); });
      add_benchmark("search/" + name + "/aligned",
                    [=](auto& state) { time_search(state, backend, load, false, true); });
      add_benchmark("search/" + name + "/exhaustive",
                    [=](auto& state) { time_search(state, backend, load, true, false); });
    }
    const std::string field = std::string(batches[0].name) + "/" + where;
    add_benchmark("stars/" + field + "/survey",
                  [=](auto& state) { time_star_field(state, backend, batches[0], false); });
    add_benchmark("stars/" + field + "/preparation",
                  [=](auto& state) { time_star_field(state, backend, batches[0], true); });
    const workload live = is_cpu ? workload{"320x256", {320, 256}, 64, 1} : workload{"640x512", {640, 512}, 64, 3};
    const std::string name = std::string("stream/") + live.name + "/" + where;
    add_benchmark(name + "/tree", [=](auto& state) { time_stream(state, backend, live, false); });
    add_benchmark(name + "/recursive", [=](auto& state) { time_stream(state, backend, live, true); });
  });
}

}  // namespace

int main(int argc, char** argv) { return run_benchmarks(argc, argv, add_all); }
