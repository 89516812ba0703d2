// Edges from a chain of the caller's choice.
#pragma once

#include "saccade/edges/double_threshold.hpp"
#include "saccade/edges/hysteresis.hpp"
#include "saccade/edges/suppression.hpp"
#include "saccade/stencil/apply.hpp"
#ifdef __CUDACC__
#include "saccade/edges/detail/packed_stages.cuh"
#endif

namespace saccade {

/// Runs a chain that ends in a `double_threshold` straight into bit planes, and then hysteresis on those.
/// `canny` is this with `fuse(sobel{}, suppress_non_maxima{}, double_threshold{low, high})`.
template <class Pixel, backend Backend>
class edge_tracer {
  using space = space_of<Backend>;

 public:
  edge_tracer(const Backend& backend, shape<Pixel> largest)
      : backend_(backend),
        largest_(largest),
        candidates_(backend, largest.extent, largest.batch),
        strong_(backend, largest.extent, largest.batch),
        follow_(backend, {largest.extent, largest.batch}) {}

  /// Enqueues the work. `edges` is a bit mask or an 8-bit image, and may overlap `source`.
  /// Edges are traced only `within` a mask, if one is given, or anything that has a mask view's `word` and does not
  /// read the edges. Throws if the sizes differ, or exceed the shape.
  template <stage Chain, in_memory_of<Backend> Edges, class Mask = detail::everywhere>
  void operator()(const Chain& chain, checked<image_view<const Pixel, space>> source, Edges&& edges,
                  const Mask& within = {}) {
    require_same_size("the image of edges", edges.view(), source);
    if constexpr (requires { trace_at_once(follow_, chain, source.view(), edges.view(), within); }) {
      require_source(chain, source);
      if (trace_at_once(follow_, chain, source.view(), checked_edges(edges), within)) return;
    }
    classify(backend_, chain, source);
    follow(edges, within);
  }

  /// The first half of that. It may run `on` a fork of the backend, beside whatever makes the mask.
  template <stage Chain>
  void classify(const Backend& on, const Chain& chain, checked<image_view<const Pixel, space>> source) {
    require_source(chain, source);
    if (source.empty()) return;
    detail::run_stencil(on, chain, source.view(),
                        detail::bit_planes<2, space>{{scratch_for(candidates_, source), scratch_for(strong_, source)}});
  }

  /// The second half, for edges of that source's size. With a mask, it uses up what `classify` has found.
  template <in_memory_of<Backend> Edges, class Mask = detail::everywhere>
  void follow(Edges&& edges, const Mask& within = {}) {
    const auto target = checked_edges(edges);
    if constexpr (viewable<const Mask>) require_same_size("the mask", within.view(), target);
    if (target.extent().area() * target.batch() == 0) return;
    const std::conditional_t<viewable<const Mask>, const_mask_view<space>, Mask> allowed = within;
    follow_(scratch_for(candidates_, target), scratch_for(strong_, target), target, allowed);
  }

 private:
  template <class Chain>
  void require_source(const Chain& chain, image_view<const Pixel, space> source) const {
    static_assert(std::same_as<stage_output<Chain, Pixel>, edge_strength>,
                  "saccade: the chain must end in a double_threshold");
    require_fits("the source", source, largest_);
    detail::require_readable(chain, source);
  }

  template <class Edges>
  auto checked_edges(Edges& edges) const {
    using edge = typename view_of<Edges>::value_type;
    static_assert(detail::writable<Edges>, "saccade: the edges are const");
    static_assert(std::same_as<edge, bool> || std::same_as<edge, std::uint8_t>,
                  "saccade: edges are a bit mask or an 8-bit image");
    require_fits("the image of edges", edges.view(), shape<edge>{largest_.extent, largest_.batch});
    return edges.view();
  }

  Backend backend_;
  shape<Pixel> largest_;
  bit_mask<Backend> candidates_;
  bit_mask<Backend> strong_;
  detail::contour_follower<Backend> follow_;
};

}  // namespace saccade
