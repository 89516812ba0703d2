// Stages without an engine, for a user's own kernel or loop.
#pragma once

#include "saccade/core/views.hpp"
#include "saccade/stencil/chain_traits.hpp"
#ifdef __CUDACC__
#include "saccade/stencil/detail/cuda/probe.cuh"
#endif

namespace saccade {
namespace detail {

/// A window that computes its pixels when they are asked for.
template <class Pass, class View>
struct lazy_window : window_place {
  const Pass& pass;
  const View& source;

  SACCADE_HOST_DEVICE typename Pass::input operator()(int dx, int dy) const {
    if constexpr (Pass::is_first) {
      return source(x(), y(), image());
    } else {
      if (Pass::border == border_rule::zero && !source.extent().contains(x() + dx, y() + dy)) return {};
      const window_place place{index_inside(Pass::border, x() + dx, source.width()),
                               index_inside(Pass::border, y() + dy, source.height()), image()};
      return pass.upstream.stage(lazy_window<typename Pass::upstream_type, View>{place, pass.upstream, source});
    }
  }
};

}  // namespace detail

/// The one pixel (x, y) of what `apply` would give, borders included. The pixel must lie inside `source`.
/// It shares no work with other calls, so it suits short chains and scattered pixels.
template <stage Chain, class Pixel, class Space>
SACCADE_HOST_DEVICE auto evaluate(const Chain& chain, const image_view<Pixel, Space>& source, int x, int y,
                                  int image = 0) {
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<Space, device_space>) detail::cuda::probe_chain<std::remove_const_t<Pixel>>(chain);
#endif
  auto passes = detail::plan<std::remove_const_t<Pixel>>(chain, image);
  return passes.stage(detail::lazy_window<decltype(passes), image_view<Pixel, Space>>{{x, y, image}, passes, source});
}

}  // namespace saccade
