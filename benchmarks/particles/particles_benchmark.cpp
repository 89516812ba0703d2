// Steps of a thermal plasma: 2²⁴ electrons on a grid of 512², or 2²² on 256² on the CPU.
#include "particles/suite.hpp"

namespace {

template <class Space>
struct ripple_field {
  sc::image_view<sc::vec2f, Space> field;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    field(x, y) = 0.05F * sc::vec2{std::sin(sc::pi * x / 16), std::sin(sc::pi * y / 16)}.as<float>();
  }
};

/// A cell is a Debye length, and the thermal speed 0.2 cells a step along each axis.
template <class Backend>
struct thermal_plasma : electron_cloud<Backend> {
  using space = sc::space_of<Backend>;
  sc::image<sc::vec2f, Backend> field = sc::make_grid<sc::vec2f>(this->backend, this->mesh);

  explicit thermal_plasma(const Backend& on) : electron_cloud<Backend>(on, on_cpu<Backend> ? 256 : 512) {
    on.for_each(this->mesh.nodes, ripple_field<space>{field});
  }

  void step() {
    const examples::boris_push<space> push{this->mesh, field, {0, 0, 0.1F}, 0.2F, 1};
    this->deposit(this->electrons, push, sc::equal_amount{}, this->density);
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

void add_benchmarks() {
  add_particles_to_suite();
  constexpr int steps = 16;
  add_work("16_steps_and_a_sort", true, steps, [](auto& plasma) {
    for (int step = 0; step < steps; ++step) plasma.step();
    plasma.sort();
  });
  add_work("step_unsorted", false, 1, [](auto& plasma) { plasma.step(); });
}

}  // namespace

int main(int argc, char** argv) { return run_benchmarks(argc, argv, add_benchmarks); }
