// Runs a sweep on either backend.
#pragma once

#include "saccade/tbd/cpu/sweep.hpp"
#ifdef __CUDACC__
#include "saccade/tbd/cuda/sweep.cuh"
#endif

namespace saccade::detail {

template <bool Weighted, class Backend, class Space, class Ledger, class Fusion>
void sweep(const Backend& backend, part_planes<Backend>& planes, const sweep_input<Space>& input, const Ledger& ledger,
           const fused_output<Fusion, Space>& output) {
  planes.divide(output, {input.area.width, input.area.height}, input.paths.bundle_count(), [&](const auto& divided) {
    run_sweep(backend, sweep_job<Weighted, Ledger, Fusion, Space>{input, ledger, divided});
  });
}

}  // namespace saccade::detail
