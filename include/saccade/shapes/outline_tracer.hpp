// The outlines of a mask's regions and of their holes.
#pragma once

#include "saccade/shapes/detail/chains/chain_tracer.hpp"

namespace saccade {
namespace detail {

/// An outline follows the sides that set pixels share with clear ones. A node is a visit to a pixel, named by the side
/// at which it begins: row 4 y + side of the nodes' mask, with the sides in the order top, right, bottom, left.
template <class Space>
struct outline_geometry {
  const_mask_view<Space> mask;

  SACCADE_HOST_DEVICE static pixel_index outward(int side) {
    return side % 2 == 0 ? pixel_index{0, side - 1} : pixel_index{2 - side, 0};
  }

  SACCADE_HOST_DEVICE std::uint64_t word(int column, int row, int image) const {
    const std::uint64_t own = mask.word(column, row / 4, image);
    if (own == 0) return 0;
    // With the side as a constant, each neighbour is a fixed shift.
    if (row % 4 < 2)
      return row % 4 == 0 ? visits<0>(own, column, row / 4, image) : visits<1>(own, column, row / 4, image);
    return row % 4 == 2 ? visits<2>(own, column, row / 4, image) : visits<3>(own, column, row / 4, image);
  }

  template <int Side>
  SACCADE_HOST_DEVICE std::uint64_t visits(std::uint64_t own, int column, int y, int image) const {
    const auto beside = [&](pixel_index step) {
      const std::uint64_t middle = step.y == 0 ? own : mask.word(column, y + step.y, image);
      if (step.x == 0) return middle;
      const std::uint64_t next = mask.word(column + step.x, y + step.y, image);
      return step.x > 0 ? middle >> 1 | next << 63 : middle << 1 | next >> 63;
    };
    const pixel_index out = outward(Side);
    const pixel_index back = -1 * perpendicular(out);
    const std::uint64_t sides = own & ~beside(out);
    if (sides == 0) return 0;
    std::uint64_t begins = beside(back) | beside(back + out);
    if (Side == 0)  // A lone pixel's visit begins at its top.
      begins |= ~(beside({1, -1}) | beside({1, 0}) | beside({1, 1}) | beside({0, 1}) | beside({-1, 1}));
    return sides & begins;
  }

  /// Goes around the pixel until another one lies ahead.
  SACCADE_HOST_DEVICE void link(const chain_nodes& nodes, int node) const {
    const pixel_index pixel = point(nodes, node);
    const auto is_set = [&](pixel_index place) { return mask(place.x, place.y, nodes.image); };
    int next = node;
    for (int turn = 0; turn < 4; ++turn) {
      const int side = (nodes.bits[node].y + turn) % 4;
      const pixel_index ahead = pixel + perpendicular(outward(side));
      const bool turns_out = is_set(ahead + outward(side));
      if (!turns_out && !is_set(ahead)) continue;
      const auto [x, y] = turns_out ? ahead + outward(side) : ahead;
      const int row = 4 * y + (turns_out ? (side + 3) % 4 : side);
      next = nodes.at({x, row}, word(x / 64, row, nodes.image));
      break;
    }
    nodes.links[node].next = next;
    nodes.links[next].previous = node;
  }

  SACCADE_HOST_DEVICE static pixel_index point(const chain_nodes& nodes, int node) {
    return {nodes.bits[node].x, nodes.bits[node].y / 4};
  }
  SACCADE_HOST_DEVICE static vec2f position(const chain_nodes& nodes, int node) {
    return point(nodes, node).template as<float>();
  }
};

}  // namespace detail

/// Traces the outline of each 8-connected region, and that of each of its holes, through the region's own pixels, as
/// cv::findContours does. Both backends give the same bits.
template <backend Backend>
class outline_tracer {
  using space = space_of<Backend>;

 public:
  /// For up to `capacity` points in each mask. Throws if that is not positive, or the masks are over 262,144 rows high.
  outline_tracer(const Backend& backend, shape<bool> largest, int capacity)
      : largest_(largest), trace_(backend, with_sides(largest.extent), largest.batch, capacity) {}

  /// Enqueues the tracing. Each mask gets a list of contours, from the top down, and one of their pixels. A mask with
  /// more points than there is room for gets empty lists, and `capacity_error` is thrown, on a GPU by `synchronize`.
  /// Throws if the masks exceed the shape, or if there are not as many lists.
  void operator()(const_mask_view<space> mask, checked<list_view<contour, space>> contours,
                  checked<list_view<pixel_index, space>> points) {
    require_fits("the mask", mask, largest_);
    require_equal("the number of lists", contours.batch(), mask.batch());
    trace_(detail::outline_geometry<space>{mask}, with_sides(mask.extent()), contours, points.view());
  }

 private:
  static extent with_sides(extent size) {
    require_between("the mask's height", size.height, 0, max_side / 4);
    return {size.width, 4 * size.height};
  }

  shape<bool> largest_;
  detail::chain_tracer<Backend> trace_;
};

}  // namespace saccade
