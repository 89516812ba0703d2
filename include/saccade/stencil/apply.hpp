// Runs a stage or a chain over images.
#pragma once

#include "saccade/stencil/detail/cpu/engine.hpp"
#ifdef __CUDACC__
#include "saccade/stencil/detail/cuda/engine.cuh"
#include "saccade/stencil/detail/cuda/pointwise_bytes.cuh"
#endif

namespace saccade {
namespace detail {

/// Calls visit(view) with what each stage says that it `reads()`.
template <class Chain>
void for_each_read(const Chain& chain, const auto& visit) {
  if constexpr (is_fused<Chain>) {
    for_each_read(chain.first, visit);
    for_each_read(chain.second, visit);
  } else if constexpr (requires { chain.reads(); }) {
    visit(chain.reads());
  } else if constexpr (requires { typename Chain::adapts; }) {
    for_each_read(chain.inner, visit);
  }
}

/// Throws unless the images and values that a chain reads suit this source.
template <class Source>
void require_readable(const auto& chain, const Source& source) {
  for_each_read(chain, [&]<class View>(const View& read) {
    static_assert(within<View, typename Source::memory_space>);
    if constexpr (requires { read.extent(); }) {
      require_size("a stage's second image", read, source.extent(), read.batch() == 1 ? 1 : source.batch());
    } else {
      require_at_least("the number of a stage's values, one for each image,", read.size(), source.batch());
    }
  });
}

}  // namespace detail

/// Enqueues `chain` on every pixel of `source`: one kernel on the GPU, one threaded and vectorised sweep on the CPU.
/// The source may be a bit mask, whose pixels are `bool`, or `computed_images`, as from `warped`.
/// `target` is an image of the chain's output type, or a bit mask if that is `bool`. Throws unless it has the source's
/// extent and batch size, and lies apart from it and from any second image.
template <backend Backend, stage Chain, in_memory_of<Backend> Source, in_memory_of<Backend> Target>
void apply(const Backend& backend, const Chain& chain, const Source& source, Target&& target) {
  using space = space_of<Backend>;
  using pixel = typename view_of<Source>::value_type;
  static_assert(detail::writable<Target>, "saccade: the target is const");
  static_assert(std::same_as<stage_output<Chain, pixel>, typename view_of<Target>::value_type>,
                "saccade: the target's pixel type is not what the chain gives; end the chain with convert<T>");

  const auto input = detail::pixels_for_stages(source);
  const auto output = target.view();
  require_same_size("the target", output, input);
  detail::require_readable(chain, input);
  if (input.empty()) return;
  if constexpr (std::same_as<view_of<Target>, mask_view<space>>) {
    if constexpr (requires { input.words(); }) detail::require_apart(input.words(), output.words());
    detail::run_stencil(backend, chain, input, detail::bit_planes<1, space>{{output}});
  } else {
    if constexpr (computed_images<decltype(input)>) {
      input.for_each_read([&](const auto& read) { detail::require_apart(read, output); });
    } else {
      detail::require_apart(input, output);
    }
    detail::for_each_read(chain, [&](const auto& read) {
      if constexpr (requires { read.extent(); }) detail::require_apart(read, output);
    });
    detail::run_stencil(backend, chain, input, output);
  }
}

}  // namespace saccade
