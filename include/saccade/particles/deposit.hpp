// From particles to a grid.
#pragma once

#include "saccade/particles/detail/deposit_window.hpp"

namespace saccade {

SACCADE_DETAIL_MISTAKE(not_a_particle_amount,
                       "an amount must be trivially copyable, and have float operator()(Particle) const")

/// Is called as amount(particle), and returns what the particle deposits: its charge, mass or weight.
template <class Amount, class Particle>
concept particle_amount =
    (std::is_trivially_copyable_v<Amount> && requires(const Amount& amount, const Particle& each) {
      { amount(each) } -> std::convertible_to<float>;
    }) || detail::not_a_particle_amount<Amount>::value;

/// Every particle deposits the same.
struct equal_amount {
  float value = 1;

  SACCADE_HOST_DEVICE float operator()(const auto& /*particle*/) const { return value; }
};

struct deposit_options {
  /// The size of the larger amounts. Each amount is rounded to a multiple of 2⁻¹⁸ of it. Amounts above it take longer,
  /// and a node's sum must stay below 2⁴⁴ times it.
  double scale = 1;

  void validate() const { require_between("scale", scale, 1e-30, 1e30); }
};

namespace detail {

/// Leaves the sums zero for the next deposit.
template <class Space>
struct hand_over_sums {
  std::int64_t* sums;
  float quantum;
  image_view<float, Space> target;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int z) const {
    std::int64_t& sum = sums[(z * target.height() + y) * target.width() + x];
    target(x, y, z) = quantum * static_cast<float>(sum);
    sum = 0;
  }
};

}  // namespace detail

/// The adjoint of the mesh's `gather`. A particle's parts add up to its rounded amount exactly, and the result does not
/// depend on the particles' order, but sorted ones are much faster. An amount that is not finite is left out.
template <backend Backend, class Mesh>
class depositor {
  using space = space_of<Backend>;

 public:
  /// Takes 8 bytes for each node.
  depositor(const Backend& backend, const Mesh& layout, const deposit_options& options = {})
      : layout_(validated(layout)),
        quanta_per_unit_(static_cast<float>(detail::quanta_per_scale / validated(options).scale)),
        sums_(backend, layout.nodes.cells()) {}

  /// Enqueues the deposit, which replaces what `target` holds. Throws unless that has the mesh's size.
  template <in_memory_of<Backend> Particles, particle_amount<detail::particle_of<Particles>> Amount>
    requires detail::particles_on<Particles, Mesh>
  void operator()(const Particles& particles, const Amount& amount, checked<image_view<float, space>> target) {
    run(particles.view(), detail::no_update{}, amount, target);
  }

  /// The same after `transform(backend, particles, update)`, in one pass over the particles.
  template <in_memory_of<Backend> Particles, particle_update<detail::particle_of<Particles>> Update,
            particle_amount<detail::particle_of<Particles>> Amount>
    requires detail::particles_on<Particles, Mesh>
  void operator()(Particles&& particles, const Update& update, const Amount& amount,
                  checked<image_view<float, space>> target) {
    run(particles.view(), update, amount, target);
  }

 private:
  template <class View, class Update, class Amount>
  void run(View particles, const Update& update, const Amount& amount, image_view<float, space> target) {
    using task = detail::deposit_particles<Mesh, View, Update, Amount>;
    detail::require_grid(target, layout_);
    const Backend& backend = sums_.backend();
    const int teams = divide_up(particles.size(), task::run);
    backend.for_each_team(teams, task{.layout = layout_,
                                      .particles = particles,
                                      .update = update,
                                      .amount = amount,
                                      .quanta_per_unit = quanta_per_unit_,
                                      .sums = sums_.data(),
                                      .sum_updates = {min(teams, detail::concurrent_teams(backend)) == 1}});
    backend.for_each(layout_.nodes, detail::hand_over_sums<space>{
                                        .sums = sums_.data(), .quantum = 1 / quanta_per_unit_, .target = target});
  }

  Mesh layout_;
  float quanta_per_unit_;
  buffer<std::int64_t, Backend> sums_;
};

}  // namespace saccade
