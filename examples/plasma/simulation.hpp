// Electrostatic particle-in-cell: electrons over an even background of ions, in a periodic box.
#pragma once

#include "electrons.hpp"
#include "fourier.hpp"

namespace examples {

struct plasma_setup {
  beams plasma;
  double wavenumber;  ///< The box is one wavelength long.
  double duration;
  sc::extent nodes{64, 8};
  int electrons = 1 << 19;
  sc::vec3 magnetic{};  ///< As the cyclotron frequency over the plasma frequency.
  double time_step = 0.1;

  int steps() const { return static_cast<int>(std::lround(duration / time_step)); }
};

/// Means of E² / 2 over the box.
struct field_energy {
  double total;
  double wave;  ///< In the longest wave along x.
};

template <class Space>
struct to_complex {
  sc::image_view<const float, Space> density;
  sc::image_view<sc::vec2f, Space> field;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const { field(x, y) = {density(x, y) - 1, 0}; }
};

/// Turns the spectrum of the electrons' excess n into that of Ex + i Ey, so that one transform back gives both.
/// Gauss's law, div E = -n, makes E = i k n / k².
template <class Space>
struct solve_poisson {
  sc::image_view<sc::vec2f, Space> spectrum;
  sc::vec2f longest_wave;  ///< Its wavenumber along each axis.

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    const sc::pixel_index sides{spectrum.width(), spectrum.height()};
    const sc::vec2f waves =
        sc::pixel_index{2 * x < sides.x ? x : x - sides.x, 2 * y < sides.y ? y : y - sides.y}.as<float>();
    const sc::vec2f k{waves.x * longest_wave.x, waves.y * longest_wave.y};
    const bool has_field = x + y > 0 && 2 * x != sides.x && 2 * y != sides.y;
    const sc::vec2f n = spectrum(x, y) / static_cast<float>(spectrum.extent().area());
    spectrum(x, y) = has_field ? (k.x * perpendicular(n) - k.y * n) / dot(k, k) : sc::vec2f{};
  }
};

/// One team, by Parseval's theorem.
template <class Space>
struct measure_energy {
  static constexpr int team_size = 1024;
  sc::image_view<const sc::vec2f, Space> spectrum;
  field_energy* energy;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    const auto power = [&](int k) -> double { return dot(spectrum.data()[k], spectrum.data()[k]); };
    double sum = 0;
    for (const int k : team.share(static_cast<int>(spectrum.extent().area()))) sum += power(k);
    sum = sc::team_sum(team, sum);
    if (team.leads()) *energy = {sum / 2, power(1)};
  }
};

/// Returns the energy before each step.
template <class Backend>
std::vector<field_energy> simulate(const Backend& backend, const plasma_setup& setup) {
  using space = sc::space_of<Backend>;
  constexpr int steps_between_sorts = 16;
  const plasma_mesh mesh{{setup.nodes.width, setup.nodes.height}, sc::boundary::periodic};
  const double nodes_per_length = setup.nodes.width * setup.wavenumber / (2 * sc::pi);
  const sc::vec2 longest_wave{setup.wavenumber, setup.wavenumber * setup.nodes.width / setup.nodes.height};
  const sc::equal_amount share{static_cast<float>(static_cast<double>(setup.nodes.area()) / setup.electrons)};

  auto electrons = sc::make_particles<electron>(backend, setup.electrons);
  auto sorted = sc::make_particles<electron>(backend, setup.electrons);
  auto density = sc::make_grid<float>(backend, mesh);
  auto field = sc::make_grid<sc::vec2f>(backend, mesh);
  auto energies = sc::make_buffer<field_energy>(backend, setup.steps());
  sc::depositor deposit{backend, mesh, {.scale = share.value}};
  sc::cell_sorter sort{backend, mesh, setup.electrons};
  fourier<Backend> to_spectrum{backend, setup.nodes, direction::forward};
  fourier<Backend> to_space{backend, setup.nodes, direction::inverse};
  const boris_push<space> push{mesh, field, setup.magnetic.as<float>(), static_cast<float>(setup.time_step),
                               static_cast<float>(nodes_per_length)};

  sc::transform(backend, electrons, load_electrons{setup.plasma, mesh.nodes, setup.electrons});
  deposit(electrons, share, density);
  for (int step = 0; step < setup.steps(); ++step) {
    backend.for_each(mesh.nodes, to_complex<space>{density, field});
    to_spectrum(field);
    backend.for_each(mesh.nodes, solve_poisson<space>{field, longest_wave.as<float>()});
    backend.for_each_team(1, measure_energy<space>{field, energies.data() + step});
    to_space(field);
    if (step % steps_between_sorts == 0) {
      sort(electrons, sorted);
      std::swap(electrons, sorted);
    }
    deposit(electrons, push, share, density);
  }
  return energies.to_host();
}

}  // namespace examples
