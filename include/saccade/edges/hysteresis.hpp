// Hysteresis on bit masks.
#pragma once

#include "saccade/edges/detail/hysteresis/cpu_flood.hpp"
#ifdef __CUDACC__
#include "saccade/edges/detail/hysteresis/follow.cuh"
#endif

namespace saccade {

/// Keeps the candidates that are 8-connected, through candidates, to a strong one.
/// Its scratch is 2.3 bytes a pixel on the GPU, and 0.3 on the CPU.
template <backend Backend>
class hysteresis {
  using space = space_of<Backend>;

 public:
  hysteresis(const Backend& backend, shape<bool> largest) : largest_(checked(largest)), follow_(backend, largest) {}

  /// Enqueues the work. Strong pixels that are not candidates are ignored. `edges` may be one of the inputs.
  /// Throws if the sizes differ, or exceed the shape.
  void operator()(const_mask_view<space> candidates, const_mask_view<space> strong, mask_view<space> edges) {
    run(candidates, strong, edges);
  }

  /// The same, with the edges as pixels of 0 or 255.
  void operator()(const_mask_view<space> candidates, const_mask_view<space> strong,
                  image_view<std::uint8_t, space> edges) {
    run(candidates, strong, edges);
  }

 private:
  static shape<bool> checked(shape<bool> largest) {
    require_valid(largest.extent, largest.batch);
    return largest;
  }

  void run(const_mask_view<space> candidates, const_mask_view<space> strong, const auto& edges) {
    require_fits("the mask of candidates", candidates, largest_);
    require_same_size("the mask of strong pixels", strong, candidates);
    require_same_size("the image of edges", edges, candidates);
    if (!candidates.words().empty()) follow_(candidates, strong, edges);
  }

  shape<bool> largest_;
  detail::contour_follower<Backend> follow_;
};

}  // namespace saccade
