// Edges from a chain of the caller's choice.
#pragma once

#include "saccade/edges/hysteresis.hpp"
#include "saccade/edges/suppression.hpp"
#include "saccade/stencil/apply.hpp"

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
        hysteresis_(backend, {largest.extent, largest.batch}) {}

  /// Enqueues the work. `edges` is a bit mask or an 8-bit image, and may overlap `source`.
  /// Throws if their sizes differ, or exceed the shape.
  template <stage Chain, in_memory_of<Backend> Edges>
  void operator()(const Chain& chain, image_view<const Pixel, space> source, Edges&& edges) {
    static_assert(std::same_as<stage_output<Chain, Pixel>, edge_strength>,
                  "saccade: the chain must end in a double_threshold");
    detail::require_fits("the source", source, largest_);
    detail::require_same_size("the edges", edges.view(), source);
    if (source.empty()) return;
    const auto candidates = detail::part_for(candidates_, source);
    const auto strong = detail::part_for(strong_, source);
    detail::run_stencil(backend_, chain, source, detail::bit_planes<2, space>{{candidates, strong}});
    hysteresis_(candidates, strong, edges.view());
  }

 private:
  Backend backend_;
  shape<Pixel> largest_;
  bit_mask<Backend> candidates_;
  bit_mask<Backend> strong_;
  hysteresis<Backend> hysteresis_;
};

}  // namespace saccade
