// Work on each particle alone.
#pragma once

#include <functional>

#include "saccade/core/detail/call.hpp"
#include "saccade/particles/particle_set.hpp"

namespace saccade {

SACCADE_DETAIL_MISTAKE(not_a_particle_update,
                       "an update must be trivially copyable, and have Particle operator()(Particle, int index) const")

/// Is called as update(particle, index), and returns the particle as it is to be.
template <class Update, class Particle>
concept particle_update =
    (std::is_trivially_copyable_v<Update> && requires(const Update& update, const Particle& before) {
      { update(before, 0) } -> std::same_as<Particle>;
    }) || detail::not_a_particle_update<Update>::value;

namespace detail {

template <class Particles>
using particle_of = typename view_of<std::remove_reference_t<Particles>>::value_type;

template <class View, class Update>
struct transform_particles {
  View particles;
  Update update;

  SACCADE_HOST_DEVICE void operator()(int index, int /*y*/, int /*z*/) const {
    particles.store(index, detail::call(update, particles.load(index), index));
  }
};

template <class Particle, class Space>
struct pick_particles {
  particle_view<const Particle, Space> source;
  const int* indices;
  particle_view<Particle, Space> target;

  SACCADE_HOST_DEVICE void operator()(int index, int /*y*/, int /*z*/) const {
    target.store(index, source.load(clamp(indices[index], 0, source.size() - 1)));
  }
};

}  // namespace detail

/// Enqueues replacing each particle by update(particle, index).
template <backend Backend, in_memory_of<Backend> Particles, particle_update<detail::particle_of<Particles>> Update>
void transform(const Backend& backend, Particles&& particles, const Update& update) {
  backend.for_each({particles.size()},
                   detail::transform_particles<view_of<Particles>, Update>{.particles = particles, .update = update});
}

/// Enqueues target[k] = source[indices[k]], with indices clamped to the source. Throws unless there is an index for
/// each of the target's particles, or if the two sets share memory.
template <backend Backend, in_memory_of<Backend> Source, in_memory_of<Backend> Target>
void pick(const Backend& backend, const Source& source, span<const int, space_of<Backend>> indices, Target&& target) {
  const detail::pick_particles<detail::particle_of<Target>, space_of<Backend>> task{
      .source = source, .indices = indices.data(), .target = target};
  require_equal("the number of indices", indices.size(), target.size());
  require_at_least("the number of particles to pick from", source.size(), min(target.size(), 1));
  const auto from = task.source.plane(0);
  const auto to = task.target.plane(0);
  if (std::less<const float*>{}(from.begin(), to.end()) && std::less<const float*>{}(to.begin(), from.end())) {
    reject("the target", "in the source's memory", "apart from it");
  }
  backend.for_each({target.size()}, task);
}

}  // namespace saccade
