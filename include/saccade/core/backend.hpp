// What the two backends have in common. Most algorithms are written once, as tasks for their two ways of running code:
//
//   backend.for_each({nx, ny, nz}, task)    calls task(x, y, z) for every cell, in any order
//   backend.for_each_team(count, task)      calls task(team, index) for every index, on all threads of a team
//
// A team is a thread block on the GPU and one thread on the CPU. A team's task names its `team_size`, and may declare a
// `scratch` type, which the team then shares and gets as a third argument, uninitialised. With `resident_teams`, it is
// compiled so that a multiprocessor holds that many teams at once.
#pragma once

#include <concepts>
#include <cstddef>

#include "saccade/core/checked.hpp"
#include "saccade/core/detail/allocation.hpp"
#include "saccade/core/views.hpp"

namespace saccade {

/// The numbers of cells that `for_each` visits. Neighbours in x go to neighbouring threads or vector lanes.
struct grid {
  int x = 1;
  int y = 1;
  int z = 1;

  constexpr std::int64_t cells() const { return std::int64_t{x} * y * z; }
};

namespace detail {

/// `rows` runs of `row_bytes` bytes, to be copied between any two kinds of memory.
struct transfer {
  const void* source;
  void* target;
  std::size_t row_bytes;
  std::size_t rows = 1;
  std::size_t source_pitch = 0;
  std::size_t target_pitch = 0;
};

template <class Task>
concept has_scratch = requires { typename Task::scratch; };

/// A base of tasks whose time goes into many small functions, which the CPU's compiler would not inline by itself.
struct inlines_functors {
  static constexpr bool vectorised = true;
  static constexpr bool waits_for_memory = true;
};

/// About how many small teams run at once.
int concurrent_teams(const auto& backend) {
  if constexpr (requires { backend.thread_count(); }) {
    return backend.thread_count();
  } else {
    return 16 * backend.multiprocessors();
  }
}

/// Into how many parts to cut each of a batch of long arrays, so that teams of 128 threads or more fill the backend.
int parts_for(const auto& backend, std::int64_t length, int batch, int team_size) {
  constexpr std::int64_t shortest_part = 4096;
  const int teams =
      requires { backend.thread_count(); } ? concurrent_teams(backend) : concurrent_teams(backend) * 128 / team_size;
  return static_cast<int>(clamp<std::int64_t>(length / shortest_part, 1, divide_up(teams, max(batch, 1))));
}

/// Where one of `parts` even parts of `count` items begins.
SACCADE_HOST_DEVICE inline int start_of_part(int part, int parts, int count) {
  return static_cast<int>(std::int64_t{count} * part / parts);
}

}  // namespace detail

/// `cpu_backend` or `cuda_backend`.
template <class Backend>
concept backend = std::copyable<Backend> && requires(const Backend& b) {
  typename Backend::memory_space;
  { b.allocate(std::size_t{}) } -> std::same_as<detail::allocation>;
  b.synchronize();
};

template <class Backend>
using space_of = typename Backend::memory_space;

/// A view, or an owner, of memory that `Backend` can read. Other memory is an error that says so.
template <class T, class Backend>
concept in_memory_of = detail::within<T, space_of<Backend>>;

}  // namespace saccade
