// Runs a stage or a chain over images.
#pragma once

#include "saccade/stencil/cpu/engine.hpp"
#ifdef __CUDACC__
#include "saccade/stencil/cuda/engine.cuh"
#endif

namespace saccade {

/// Enqueues `chain` on every pixel of `source`: one kernel on the GPU, one threaded and vectorised sweep on the CPU.
/// `target` is an image of the chain's output type, or a bit mask if that is `bool`. Throws unless it has the source's
/// extent and batch size, and lies apart from it.
template <backend Backend, stage Chain, viewable Source, viewable Target>
void apply(const Backend& backend, const Chain& chain, const Source& source, Target&& target) {
  static_assert(in_memory_of<Source, Backend> && in_memory_of<Target, Backend>,
                "saccade: an image is not in the backend's memory; move it with upload or to_host");
  using space = space_of<Backend>;
  using pixel = typename detail::view_of<Source>::value_type;
  static_assert(std::same_as<stage_output<Chain, pixel>, typename detail::view_of<Target>::value_type>,
                "saccade: the target's pixel type is not what the chain gives; end the chain with convert<T>");

  const image_view<const pixel, space> input = source.view();
  const auto output = target.view();
  detail::require_same_size("the target", output, input);
  if (input.empty()) return;
  if constexpr (std::same_as<detail::view_of<Target>, mask_view<space>>) {
    detail::run_stencil(backend, chain, input, detail::bit_planes<1, space>{{output}});
  } else {
    detail::require_apart(input, output);
    detail::run_stencil(backend, chain, input, output);
  }
}

}  // namespace saccade
