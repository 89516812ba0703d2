// Joins the results of searches that each took a shard of the velocities.
#pragma once

#include "saccade/core/shard.hpp"
#include "saccade/tbd/detail/fused_output.hpp"

namespace saccade {
namespace detail {

template <class Fusion, class Space>
struct merge_cells {
  image_view<const typename Fusion::value_type, Space> part;
  fused_output<Fusion, Space> total;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const { total.store(x, y, 0, part(x, y)); }
};

}  // namespace detail

/// Enqueues merging one shard's result into `total`, which began as another shard's. Throws if their sizes differ.
template <backend Backend, fusion Fusion>
void merge_shard(const Backend& backend, const Fusion& rule,
                 image_view<const typename Fusion::value_type, space_of<Backend>> part,
                 image_view<typename Fusion::value_type, space_of<Backend>> total) {
  require_size("the shard's result", part, total.extent());
  auto output = detail::checked_output(rule, total, part.extent());
  output.accumulates = true;
  backend.for_each({part.width(), part.height()},
                   detail::merge_cells<Fusion, space_of<Backend>>{.part = part, .total = output});
}

}  // namespace saccade
