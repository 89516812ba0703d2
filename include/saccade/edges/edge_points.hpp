// Edge pixels as points, located to a fraction of a pixel.
#pragma once

#include "saccade/regions/bit_selector.hpp"
#include "saccade/stencil/evaluate.hpp"
#include "saccade/stencil/sobel.hpp"

namespace saccade {

struct edge_point {
  vec2f position;  ///< In pixels.
  vec2f normal;    ///< Of length 1, toward the brighter side; (0, 0) where the image is flat.
  using planes = saccade::planes<&edge_point::position, &edge_point::normal>;
};

/// Locates the edge through `pixel`: the peak of a parabola through the gradient's length there and at the two
/// neighbours along the nearer axis. The point moves at most one pixel.
template <class Pixel, class Space>
SACCADE_HOST_DEVICE edge_point locate_edge(const image_view<Pixel, Space>& source, pixel_index pixel, int image = 0) {
  const auto slope_at = [&](pixel_index place) {
    const auto slope = evaluate(sobel<>{}, source, place.x, place.y, image);
    return vec2f{static_cast<float>(slope.x), static_cast<float>(slope.y)};
  };
  const vec2f slope = slope_at(pixel);
  const float peak = norm(slope);
  if (!(peak > 0)) return {pixel.as<float>(), {}};

  const pixel_index step = std::fabs(slope.x) >= std::fabs(slope.y) ? pixel_index{1, 0} : pixel_index{0, 1};
  const pixel_index before = pixel - step;
  const pixel_index after = pixel + step;
  float shift = 0;
  if (source.extent().contains(before.x, before.y) && source.extent().contains(after.x, after.y)) {
    const float rise = peak - norm(slope_at(before));
    const float fall = peak - norm(slope_at(after));
    if (rise + fall > 0) shift = clamp(0.5F * (rise - fall) / (rise + fall), -1.0F, 1.0F);
  }
  return {pixel.as<float>() + shift * step.as<float>(), slope / peak};
}

namespace detail {

template <class Space>
struct select_edge_pixels {
  const_mask_view<Space> edges;

  SACCADE_HOST_DEVICE std::uint64_t word(int column, int y, int image) const { return edges.words()(column, y, image); }
  SACCADE_HOST_DEVICE static edge_point entry(pixel_index pixel, int /*image*/, int /*slot*/) {
    return {pixel.as<float>(), {}};
  }
};

/// Each task takes one in `tasks` points, so that a long list that is nearly empty costs little.
template <class Pixel, class Space>
struct locate_edges {
  image_view<const Pixel, Space> source;
  list_view<edge_point, Space> points;
  int tasks;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int image) const {
    const int size = points.size(image);
    for (int index = y * row_length + x; index < size; index += tasks) {
      edge_point& point = points.data(image)[index];
      point = locate_edge(source, point.position.template as<int>(), image);
    }
  }

  static constexpr int row_length = 256;
};

}  // namespace detail

/// Turns the pixels of an edge mask into points with normals.
template <class Pixel, backend Backend>
class edge_locator {
  using space = space_of<Backend>;

 public:
  edge_locator(const Backend& backend, shape<Pixel> largest)
      : backend_(backend), largest_(largest), select_(backend, largest.extent, largest.batch) {}

  /// Enqueues the work. Each image gets a list, in raster order. `source` is the image whose gradient gave the edges:
  /// if they were found after a blur, the blurred one. Throws if the sizes or the batches differ, or exceed the shape.
  void operator()(image_view<const Pixel, space> source, const_mask_view<space> edges,
                  list_view<edge_point, space> points) {
    using locate = detail::locate_edges<Pixel, space>;
    detail::require_fits("the source", source, largest_);
    detail::require_same_size("the edges", edges, source);
    detail::require_equal("the number of lists", points.batch(), source.batch());
    select_(detail::select_edge_pixels<space>{edges}, edges.extent(), points);
    const int rows = min(detail::divide_up(points.capacity(), locate::row_length), 1024);
    backend_.for_each({locate::row_length, rows, points.batch()}, locate{source, points, rows * locate::row_length});
  }

 private:
  Backend backend_;
  shape<Pixel> largest_;
  detail::bit_selector<Backend> select_;
};

}  // namespace saccade
