// The suite's particles, of which each node of a square grid has about 64.
#pragma once

#include <numeric>

#include "plasma/electrons.hpp"
#include "support/suite.hpp"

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

/// The thermal speed is 1.
template <class Backend>
struct electron_cloud {
  Backend backend;
  int side;
  int count = 64 * side * side;
  examples::plasma_mesh mesh{{side, side}};
  sc::particle_set<electron, Backend> electrons{backend, count};
  sc::particle_set<electron, Backend> spare{backend, count};
  sc::image<float, Backend> density = sc::make_grid<float>(backend, mesh);
  sc::depositor<Backend, examples::plasma_mesh> deposit{backend, mesh};
  sc::cell_sorter<Backend, examples::plasma_mesh> sorter{backend, mesh, count};

  electron_cloud(const Backend& on, int nodes) : backend(on), side(nodes) {
    sc::transform(backend, electrons, scatter_electrons{mesh.nodes});
  }

  void sort() {
    sorter(electrons, spare);
    std::swap(electrons, spare);
  }
};

auto sorted_cloud(const auto& run) {
  electron_cloud cloud{run.backend, static_cast<int>(std::lround(std::sqrt(run.size / 64.0)))};
  cloud.sort();
  return cloud;
}

inline double sum_of(const sc::image<float>& grid, double power) {
  return std::accumulate(grid.data(), grid.data() + grid.extent().area(), 0.0,
                         [&](double sum, float value) { return sum + std::pow(value, power); });
}

inline void add_particles_to_suite() {
  const auto on_particles = [](const std::string& primitive) { return workload{primitive, "particles", 100'000}; };
  add_trials(on_particles("depositor"), [](const auto& run) {
    auto cloud = sorted_cloud(run);
    run.time([&] { cloud.deposit(cloud.electrons, sc::equal_amount{}, cloud.density); }, 8);
    run.check(std::abs(sum_of(cloud.density.to_host(), 1) / cloud.count - 1) < 1e-5);
  });
  add_trials(on_particles("gather"), [](const auto& run) {  // It is the deposit's adjoint.
    auto cloud = sorted_cloud(run);
    auto values = sc::make_buffer<float>(run.backend, cloud.count);
    cloud.deposit(cloud.electrons, sc::equal_amount{}, cloud.density);
    run.time([&] { sc::gather(run.backend, cloud.mesh, cloud.density, cloud.electrons, values); }, 12);
    const std::vector<float> all = values.to_host();
    run.check(std::abs(std::accumulate(all.begin(), all.end(), 0.0) / sum_of(cloud.density.to_host(), 2) - 1) < 1e-5);
  });
  add_trials(on_particles("cell_sorter"), [](const auto& run) {
    auto cloud = sorted_cloud(run);
    run.time([&] { cloud.sort(); }, 2 * sizeof(electron));
    const auto row_of_cells = [&](const electron& each) {
      return static_cast<int>(std::floor(each.position.y + 0.5F)) % cloud.side / 8;
    };
    run.check(std::ranges::is_sorted(cloud.electrons.to_host(), {}, row_of_cells));
  });
  add_trials({"systematic_resampler", "particles", 10'000}, [](const auto& run) {
    std::vector<float> weights(static_cast<std::size_t>(run.size));
    sc::random_sequence random{1, 0, 0};
    for (float& weight : weights) weight = std::exp(2 * random.normal_pair().x);
    const auto stored = sc::upload(run.backend, weights);
    auto parents = sc::make_buffer<int>(run.backend, run.size);
    sc::systematic_resampler resample{run.backend, run.size};
    run.time([&] { resample(stored, 0.5, parents); }, 8);
    const auto heaviest = std::ranges::max_element(weights);
    const auto children = static_cast<double>(std::ranges::count(parents.to_host(), heaviest - weights.begin()));
    run.check(std::abs(children - run.size * (*heaviest / std::accumulate(weights.begin(), weights.end(), 0.0))) <
              1.01);
  });
}
