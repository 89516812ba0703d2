// The particle primitives on a thermal plasma: 2²⁴ electrons on a grid of 512², or 2²² on 256² on the CPU.
#include "plasma/electrons.hpp"
#include "support/timing.hpp"

namespace {

using examples::electron;

struct scatter_electrons {
  sc::grid nodes;

  SACCADE_HOST_DEVICE electron operator()(electron /*empty*/, int index) const {
    sc::random_sequence random{1, 0, static_cast<std::uint64_t>(index)};
    const sc::vec2 position{random.uniform(0, nodes.x), random.uniform(0, nodes.y)};
    const sc::vec2f in_plane = random.normal_pair();
    return {position.as<float>(), {in_plane.x, in_plane.y, random.normal_pair().x}};
  }
};

template <class Space>
struct ripple_field {
  sc::image_view<sc::vec2f, Space> field;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    field(x, y) = 0.05F * sc::vec2{std::sin(sc::pi * x / 16), std::sin(sc::pi * y / 16)}.as<float>();
  }
};

/// A cell is a Debye length, and the thermal speed 0.2 cells a step along each axis.
template <class Backend>
struct thermal_plasma {
  using space = sc::space_of<Backend>;
  static constexpr int side = on_cpu<Backend> ? 256 : 512;
  static constexpr int count = 64 * side * side;

  Backend backend;
  examples::plasma_mesh mesh{{side, side}};
  sc::particle_set<electron, Backend> electrons{backend, count};
  sc::particle_set<electron, Backend> spare{backend, count};
  sc::image<sc::vec2f, Backend> field = sc::make_grid<sc::vec2f>(backend, mesh);
  sc::image<float, Backend> density = sc::make_grid<float>(backend, mesh);
  sc::depositor<Backend, examples::plasma_mesh> deposit{backend, mesh};
  sc::cell_sorter<Backend, examples::plasma_mesh> sorter{backend, mesh, count};

  explicit thermal_plasma(const Backend& on) : backend(on) {
    sc::transform(backend, electrons, scatter_electrons{mesh.nodes});
    backend.for_each(mesh.nodes, ripple_field<space>{field});
  }

  void sort() {
    sorter(electrons, spare);
    std::swap(electrons, spare);
  }
  void step() {
    deposit(electrons, examples::boris_push<space>{mesh, field, {0, 0, 0.1F}, 0.2F, 1}, sc::equal_amount{}, density);
  }
};

/// Times work(plasma), which makes so many passes over the particles.
void add_work(const std::string& name, bool sorted, int passes, auto work) {
  for_each_backend([&]<class Backend>(const std::string& where, const Backend& backend) {
    add_benchmark(name + "/" + where, [=](benchmark::State& state) {
      thermal_plasma<Backend> plasma{backend};
      if (sorted) plasma.sort();
      time_throughput(state, backend, [&] { work(plasma); }, 5);
      report_rate(state, "particles", 1.0 * passes * plasma.count);
    });
  });
}

void time_resampling(benchmark::State& state, const auto& backend) {
  constexpr int count = 1 << 20;
  std::vector<float> weights(count);
  sc::random_sequence random{1, 0, 0};
  for (float& weight : weights) weight = std::exp(2 * random.normal_pair().x);
  const auto stored = sc::upload(backend, weights);
  auto parents = sc::make_buffer<int>(backend, count);
  sc::systematic_resampler resample{backend, count};
  time_throughput(state, backend, [&] { resample(stored, 0.5, parents); });
  report_rate(state, "particles", count);
}

void add_benchmarks() {
  constexpr int steps = 16;
  add_work("16_steps_and_a_sort", true, steps, [](auto& plasma) {
    for (int step = 0; step < steps; ++step) plasma.step();
    plasma.sort();
  });
  add_work("step_unsorted", false, 1, [](auto& plasma) { plasma.step(); });
  add_work("sort", true, 1, [](auto& plasma) { plasma.sort(); });
  add_work("deposit", true, 1,
           [](auto& plasma) { plasma.deposit(plasma.electrons, sc::equal_amount{}, plasma.density); });
  add_work("gather", true, 1, [](auto& plasma) {
    sc::gather(plasma.backend, plasma.mesh, plasma.density, plasma.electrons, plasma.spare.view().plane(0));
  });
  for_each_backend([&](const std::string& where, const auto& backend) {
    add_benchmark("resample/" + where, [=](benchmark::State& state) { time_resampling(state, backend); });
  });
}

}  // namespace

int main(int argc, char** argv) { return run_benchmarks(argc, argv, add_benchmarks); }
