// Shift-and-stack and the recursive filters on noise. A sample is one pixel, at one velocity, in one frame.
#include "tbd/suite.hpp"

namespace {

auto planes_of(const auto& frames, bool weighted) {
  auto view = frames.view();
  if (!weighted) view.weight = {};
  return view;
}

/// 32 × 32 velocities, `step` apart.
std::vector<sc::vec2> square_grid(double step) {
  std::vector<sc::vec2> velocities;
  for (int y = 0; y < 32; ++y) {
    for (int x = 0; x < 32; ++x) velocities.push_back(step * sc::vec2{x - 15.5, y - 15.5});
  }
  return velocities;
}

/// The 13 velocities within two steps of rest.
std::vector<sc::vec2> thirteen_velocities() {
  std::vector<sc::vec2> velocities;
  for (int y = -2; y <= 2; ++y) {
    for (int x = std::abs(y) - 2; x <= 2 - std::abs(y); ++x) velocities.push_back({0.37 * x, 0.37 * y});
  }
  return velocities;
}

std::vector<double> next_times(double& clock, int count) {
  std::vector<double> times;
  while (std::ssize(times) < count) times.push_back(clock++);
  return times;
}

/// 32 frames and 1,024 velocities that lose 1 dB for a PSF of 1 px, fused into the best for each pixel.
template <class Noise, class Backend>
void time_stack(benchmark::State& state, const Backend& backend) {
  const int side = on_cpu<Backend> ? 1024 : 2048;
  const auto frames = noise(backend, side, 32);
  double clock = 0;
  const std::vector<double> times = next_times(clock, 32);
  sc::shift_and_stack stack{
      backend, {side, side}, sc::straight_paths(square_grid(3.6 / 32), times, sc::middle_time(times)), {}, Noise{}};
  auto best = sc::make_image<sc::best_velocity>(backend, stack.cells());
  const auto input = planes_of(frames, Noise::weighted);
  time_throughput(state, backend, [&] { stack(input, sc::maximum_fusion{}, best); }, 2);
  report_rate(state, "samples", 32.0 * 1024 * side * side);
}

struct filter_workload {
  int side;
  std::vector<sc::vec2> velocities;
  int frames;
  sc::recursive_options options{};
};

template <class Noise, bool Fused, class Backend>
void time_filter(benchmark::State& state, const Backend& backend, const filter_workload& work) {
  const int side = on_cpu<Backend> && work.velocities.size() > 13 ? 512 : work.side;
  const auto frames = noise(backend, side, work.frames);
  const auto input = planes_of(frames, Noise::weighted);
  sc::recursive_tbd filter{backend, {side, side}, work.velocities, work.options, Noise{}};
  auto best = sc::make_image<sc::best_velocity>(backend, {side, side});
  double clock = 0;
  const auto update = [&] {
    const std::vector<double> times = next_times(clock, work.frames);
    if constexpr (Fused) {
      filter.update(input, times, sc::maximum_fusion{}, best);
    } else {
      filter.update(input, times);
    }
  };
  time_throughput(state, backend, update, work.velocities.size() > 13 ? 5 : 100);
  const double cells = static_cast<double>(work.velocities.size()) * side * side;
  report_rate(state, "samples", cells * work.frames);
  report_rate(state, "state_bytes", cells * (Noise::weighted ? 4 : 2) * sizeof(typename Noise::state_type));
}

/// The paper's own scheme, which resamples the state.
void time_markov(benchmark::State& state, const auto& backend) {
  const auto frame = noise(backend, 1024, 1);
  sc::markov_tbd filter{backend, {1024, 1024}, thirteen_velocities()};
  auto best = sc::make_image<sc::best_velocity>(backend, {1024, 1024});
  double clock = 0;
  time_throughput(state, backend, [&] { filter.update(frame.signal, clock++, sc::maximum_fusion{}, best); });
}

/// The limit of a filter that takes one frame a call, in bytes read and written.
template <class Backend>
void time_copy(benchmark::State& state, const Backend& backend) {
  auto planes = noise(backend, 1024, on_cpu<Backend> ? 64 : 1024);
  time_throughput(state, backend, [&] { sc::copy(backend, planes.signal, planes.weight); }, 5);
  report_rate(state, "state_bytes", 8.0 * 1024 * 1024 * planes.signal.batch());
}

template <class Noise, bool Fused>
void add_filter(const std::string& name, const filter_workload& work) {
  for_each_backend([&](const std::string& where, const auto& backend) {
    add_benchmark("recursive/" + name + "/" + where,
                  [=](benchmark::State& state) { time_filter<Noise, Fused>(state, backend, work); });
  });
}

void add_benchmarks() {
  add_tbd_to_suite();
  add_manoeuvre_benchmarks();
  const sc::recursive_options bilinear{.sampling = sc::sampling::bilinear, .psf_sigma = 1};
  const std::vector<sc::vec2> many = square_grid(1.25 * 0.05);
  add_filter<sc::uniform_noise, false>("1024_velocities", {1024, many, 1});
  add_filter<sc::uniform_noise_16, false>("1024_velocities_16_bits", {1024, many, 1});
  add_filter<sc::uniform_noise, true>("1024_velocities_fused", {1024, many, 1});
  add_filter<sc::weighted_noise, true>("1024_velocities_weighted_fused", {1024, many, 1});
  add_filter<sc::uniform_noise, false>("1024_velocities_32_frames", {1024, many, 32});
  add_filter<sc::uniform_noise, true>("1024_velocities_32_frames_fused", {1024, many, 32});
  add_filter<sc::uniform_noise, true>("13_velocities_bilinear_fused", {1024, thirteen_velocities(), 1, bilinear});
  add_filter<sc::uniform_noise_16, true>("13_velocities_bilinear_fused_16_bits",
                                         {1024, thirteen_velocities(), 1, bilinear});
  add_filter<sc::uniform_noise, true>("13_velocities_bilinear_fused_256", {256, thirteen_velocities(), 1, bilinear});
  for_each_backend([&](const std::string& where, const auto& backend) {
    add_benchmark("stack/one_plane/" + where,
                  [=](benchmark::State& state) { time_stack<sc::uniform_noise>(state, backend); });
    add_benchmark("stack/two_planes/" + where,
                  [=](benchmark::State& state) { time_stack<sc::weighted_noise>(state, backend); });
    add_benchmark("markov/13_velocities_fused/" + where, [=](benchmark::State& state) { time_markov(state, backend); });
    add_benchmark("copy/" + where, [=](benchmark::State& state) { time_copy(state, backend); });
  });
}

}  // namespace

int main(int argc, char** argv) { return run_benchmarks(argc, argv, add_benchmarks); }
