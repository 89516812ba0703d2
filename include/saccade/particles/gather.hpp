// From a grid to particles.
#pragma once

#include "saccade/particles/detail/batch_gather.hpp"
#include "saccade/particles/transform.hpp"

namespace saccade {

/// By a team: sets target[k] to the grid's value at point_at(k), for each k below `count`. On the CPU, within a task
/// that is `vectorised`, this is about three times as fast as the mesh's own `gather`.
template <class Team, class Mesh, class View>
SACCADE_HOST_DEVICE void gather_points(const Team& team, const Mesh& layout, const View& values, int count,
                                       const auto& point_at, typename View::value_type* target) {
  if constexpr (Team::size == 1) {
    const detail::batch_gather<Mesh, View> take{layout, values};
    for (int first = 0; first < count && take.is_possible(); first += take.most)
      take(min(count - first, int{take.most}), [&](int k) { return point_at(first + k); }, target + first);
    if (take.is_possible()) return;
  }
  for (const int k : team.share(count)) target[k] = layout.gather(values, point_at(k));
}

namespace detail {

/// A team takes a run of the particles.
template <class Mesh, class Grid, class Particles>
struct gather_values {
  static constexpr int team_size = 256;
  static constexpr int run = std::same_as<space_of<Grid>, host_space> ? 4096 : team_size;
  static constexpr bool vectorised = true;
  Mesh layout;
  Grid values;
  Particles particles;
  typename Grid::value_type* target;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const int first = index * run;
    const auto point_at = [all = particles, first](int k) { return all.load(first + k).position; };
    gather_points(team, layout, values, min(particles.size() - first, int{run}), point_at, target + first);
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
  backend.for_each_team(divide_up(particles.size(), task::run),
                        task{.layout = layout, .values = values, .particles = particles, .target = target.data()});
}

}  // namespace saccade
