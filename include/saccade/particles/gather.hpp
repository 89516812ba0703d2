// From a grid to particles.
#pragma once

#include "saccade/particles/mesh.hpp"
#include "saccade/particles/transform.hpp"

namespace saccade {
namespace detail {

template <class Mesh, class Grid, class Particles>
struct gather_values {
  static constexpr bool vectorised = true;
  Mesh layout;
  Grid values;
  Particles particles;
  typename Grid::value_type* target;

  SACCADE_HOST_DEVICE void operator()(int index, int /*y*/, int /*z*/) const {
    target[index] = layout.gather(values, particles.load(index).position);
  }
};

}  // namespace detail

/// Enqueues reading the grid at each particle. Throws if the sizes differ. To use the value at once, call the mesh's
/// own `gather` in a functor instead.
template <backend Backend, int D, class Shape, in_memory_of<Backend> Grid, in_memory_of<Backend> Particles>
  requires detail::particles_on<Particles, mesh<D, Shape>>
void gather(const Backend& backend, const mesh<D, Shape>& layout, const Grid& values, const Particles& particles,
            span<typename view_of<Grid>::value_type, space_of<Backend>> target) {
  detail::require_grid(values, validated(layout));
  require_equal("the target's size", target.size(), particles.size());
  using task = detail::gather_values<mesh<D, Shape>, view_of<const Grid>, view_of<const Particles>>;
  backend.for_each({particles.size()},
                   task{.layout = layout, .values = values, .particles = particles, .target = target.data()});
}

}  // namespace saccade
