// Runs a sweep on either backend.
#pragma once

#include "saccade/tbd/detail/stack/cpu_sweep.hpp"
#ifdef __CUDACC__
#include "saccade/tbd/detail/stack/cuda_sweep.cuh"
#endif

namespace saccade::detail {

/// The memory that an algorithm's sweeps work in.
template <class Backend>
struct sweep_memory {
  part_planes<Backend> planes;
  buffer<cpu::sweeper_slot, Backend> slots;

  sweep_memory(const Backend& backend, extent size, int most_parts)
      : planes(backend, size, most_parts),
        slots(backend, std::same_as<space_of<Backend>, host_space> ? concurrent_teams(backend) : 0) {}
};

template <bool Weighted, class Backend, class Space, class Accumulator, class Fusion>
void sweep(const Backend& backend, sweep_memory<Backend>& memory, const sweep_input<Space>& input,
           const Accumulator& accumulator, const fused_output<Fusion, Space>& output) {
  const extent size{input.area.width, input.area.height};
  memory.planes.divide(output, size, input.paths.group_count(), [&](const auto& divided) {
    const sweep_job<Weighted, Accumulator, Fusion, Space> job{input, accumulator, divided};
    if constexpr (std::same_as<Space, host_space>) {
      run_sweep(backend, job, memory.slots);
    } else {
      run_sweep(backend, job);
    }
  });
}

}  // namespace saccade::detail
