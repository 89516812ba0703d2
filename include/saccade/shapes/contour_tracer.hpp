// Edge pixels as ordered chains of sub-pixel points.
#pragma once

#include "saccade/edges/edge_points.hpp"
#include "saccade/shapes/detail/chains/chain_tracer.hpp"

namespace saccade {
namespace detail {

/// A node is an edge pixel.
template <class Pixel, class Space>
struct edge_geometry {
  image_view<const Pixel, Space> source;
  const_mask_view<Space> edges;
  edge_point* located;

  SACCADE_HOST_DEVICE std::uint64_t word(int column, int y, int image) const { return edges.word(column, y, image); }

  /// The point is the foot of the pixel's centre on the edge, so that the points of a staircase keep their order.
  SACCADE_HOST_DEVICE void prepare(const chain_nodes& nodes, int node) const {
    const vec2f centre = nodes.bits[node].template as<float>();
    const auto [place, normal] = locate_edge(source, nodes.bits[node], nodes.image);
    located[nodes.first + node] = {centre + dot(place - centre, normal) * normal, normal};
  }

  /// Each way along the edge, it chooses the nearest neighbour whose bright side is the same.
  SACCADE_HOST_DEVICE void link(const chain_nodes& nodes, int node) const {
    constexpr int least_progress = 10;  // In 64ths of a pixel. Whole numbers let both backends break ties alike.
    const vec2f normal = point(nodes, node).normal;
    array<int, 2> best{{chain_node::none, chain_node::none}};
    array<int, 2> merits{};
    for (int k = 0; k < 9; ++k) {
      const pixel_index step{k % 3 - 1, k / 3 - 1};
      const auto [x, y] = nodes.bits[node] + step;
      if (k == 4 || !edges(x, y, nodes.image)) continue;
      const int other = nodes.at({x, y}, word(x / 64, y, nodes.image));
      const vec2f its_normal = point(nodes, other).normal;
      if (!(dot(normal, its_normal) > 0.01F)) continue;
      const auto progress = static_cast<int>(64.3F * cross(step.as<float>(), normalised(normal + its_normal)));
      const int way = progress > 0 ? 0 : 1;
      const int merit = abs(progress) + (k % 2 == 1 ? 128 : 0);
      if (abs(progress) < least_progress || merit <= merits[way]) continue;
      best[way] = other;
      merits[way] = merit;
    }
    nodes.links[node].next = best[0];
    nodes.links[node].previous = best[1];
  }

  SACCADE_HOST_DEVICE edge_point point(const chain_nodes& nodes, int node) const { return located[nodes.first + node]; }
  SACCADE_HOST_DEVICE vec2f position(const chain_nodes& nodes, int node) const { return point(nodes, node).position; }
};

}  // namespace detail

/// Links the pixels of an edge mask into contours. Each pixel gives one point of one contour, and where edges fork,
/// all branches but one end.
template <class Pixel, backend Backend>
class contour_tracer {
  using space = space_of<Backend>;

 public:
  /// For up to `capacity` edge pixels in each image. Throws if that is not positive.
  contour_tracer(const Backend& backend, shape<Pixel> largest, int capacity)
      : largest_(largest),
        trace_(backend, largest.extent, largest.batch, capacity),
        located_(backend, std::int64_t{capacity} * largest.batch) {}

  /// Enqueues the tracing. Each image gets a list of contours, in the raster order of their first pixels, and one of
  /// their points. `source` is the image whose gradient gave the edges, as for an `edge_locator`. An image with more
  /// points than there is room for gets empty lists, and `capacity_error` is thrown, on a GPU by `synchronize`.
  /// Throws if the sizes or the batches differ, or exceed the shape.
  void operator()(checked<image_view<const Pixel, space>> source, const_mask_view<space> edges,
                  checked<list_view<contour, space>> contours, checked<list_view<edge_point, space>> points) {
    require_fits("the source", source, largest_);
    require_same_size("the image of edges", edges, source);
    require_equal("the number of lists", contours.batch(), source.batch());
    trace_(detail::edge_geometry<Pixel, space>{source, edges, located_.data()}, source.extent(), contours,
           points.view());
  }

 private:
  shape<Pixel> largest_;
  detail::chain_tracer<Backend> trace_;
  buffer<edge_point, Backend> located_;
};

}  // namespace saccade
