// Edge pixels as points, located to a fraction of a pixel.
#pragma once

#include "saccade/primitives/mask_selector.hpp"
#include "saccade/stencil/evaluate.hpp"
#include "saccade/stencil/sobel.hpp"

namespace saccade {

struct edge_point {
  vec2f position;  ///< In pixels.
  vec2f normal;    ///< Of length 1, toward the brighter side; (0, 0) where the image is flat or not finite.
  using planes = saccade::planes<&edge_point::position, &edge_point::normal>;
};

namespace detail {

/// How far from its pixel `locate_by` reads.
inline constexpr int locating_reach = 3;

/// `slope_at` gives the gradient at a pixel of an image of this `size`, or at one beside it.
SACCADE_HOST_DEVICE edge_point locate_by(const auto& slope_at, extent size, pixel_index pixel) {
  const vec2f own = slope_at(pixel);
  const float own_length = norm(own);
  if (!(own_length > 0) || std::isinf(own_length)) return {pixel.as<float>(), {}};
  const pixel_index step = std::fabs(own.x) >= std::fabs(own.y) ? pixel_index{1, 0} : pixel_index{0, 1};

  // On a diagonal, the longest gradient along the axis may be a neighbour's.
  const auto line = detail::make_array<5>([&](int k) { return slope_at(pixel + (k - 2) * step); });
  const auto length = [&](vec2f slope) { return dot(slope, own) > 0 && std::isfinite(norm(slope)) ? norm(slope) : 0; };
  const int uphill = length(line[1]) > length(line[3]) ? -1 : 1;
  const int climb = max(length(line[1]), length(line[3])) > own_length ? uphill : 0;
  const pixel_index summit = pixel + climb * step;
  const auto at = [&](int k) { return line[2 + climb + k]; };
  const vec2f normal = normalised(at(0));

  // A parabola fits the lengths' roots well, whether the edge is sharp or blurred.
  const float peak = std::sqrt(norm(at(0)));
  const float rise = peak - std::sqrt(length(at(-1)));
  const float fall = peak - std::sqrt(length(at(1)));
  const auto is_inside = [&](pixel_index place) { return size.contains(place.x, place.y); };
  if (!(rise + fall > 0) || !is_inside(summit - step) || !is_inside(summit + step)) return {pixel.as<float>(), normal};
  const float shift = clamp(static_cast<float>(climb) + 0.5F * (rise - fall) / (rise + fall), -1.0F, 1.0F);

  const pixel_index aside{step.y, step.x};
  const vec2f tangent = perpendicular(normal);
  const vec2f turn = dot(tangent, step.as<float>()) * (at(1) - at(-1)) +
                     dot(tangent, aside.as<float>()) * (slope_at(summit + aside) - slope_at(summit - aside));
  const float curvature = dot(tangent, turn) / (2 * norm(at(0)));
  const float variance = peak / (2 * (rise + fall)) * square(dot(normal, step.as<float>()));
  const float pull = std::isfinite(curvature) ? clamp(variance * curvature / 2, -0.5F, 0.5F) : 0;
  return {pixel.as<float>() + shift * step.as<float>() + pull * normal, normal};
}

/// A window that lies inside its image, and so needs no border.
template <class Pixel>
struct inner_window {
  const Pixel* centre;
  std::int64_t pitch;

  SACCADE_HOST_DEVICE inner_window moved(pixel_index by) const {
    return {reinterpret_cast<const Pixel*>(reinterpret_cast<const char*>(centre) + by.y * pitch) + by.x, pitch};
  }
  SACCADE_HOST_DEVICE Pixel operator()(int dx, int dy) const { return *moved({dx, dy}).centre; }
};

}  // namespace detail

/// Locates the edge through `pixel`, at the peak of the gradient's length along the nearer axis. Blur pulls that peak
/// toward the inside of a bend, by half its variance times the curvature; both are measured, and the pull is undone.
/// The point moves at most one pixel along the axis, and half a pixel for the bend.
template <class Pixel, class Space>
SACCADE_HOST_DEVICE edge_point locate_edge(const image_view<Pixel, Space>& source, pixel_index pixel, int image = 0) {
  const auto real = [](auto slope) { return vec2f{static_cast<float>(slope.x), static_cast<float>(slope.y)}; };
  constexpr int reach = detail::locating_reach;
  if (extent{source.width() - 2 * reach, source.height() - 2 * reach}.contains(pixel.x - reach, pixel.y - reach)) {
    const detail::inner_window<std::remove_const_t<Pixel>> around{&source(pixel.x, pixel.y, image), source.pitch()};
    const auto slope_at = [&](pixel_index place) {
      const auto row = [&](int /*dx*/, int dy) {
        return detail::gradient_rows<3>{}(around.moved(place - pixel + pixel_index{0, dy}));
      };
      return real(detail::gradient_columns<3>{}(row));
    };
    return detail::locate_by(slope_at, source.extent(), pixel);
  }
  const auto slope_at = [&](pixel_index place) {
    return real(evaluate(sobel<>{}, source, clamp(place.x, 0, source.width() - 1),
                         clamp(place.y, 0, source.height() - 1), image));
  };
  return detail::locate_by(slope_at, source.extent(), pixel);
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
  void operator()(checked<image_view<const Pixel, space>> source, const_mask_view<space> edges,
                  checked<list_view<edge_point, space>> points) {
    using locate = detail::locate_edges<Pixel, space>;
    require_fits("the source", source, largest_);
    require_same_size("the image of edges", edges, source);
    require_equal("the number of lists", points.batch(), source.batch());
    select_(detail::select_edge_pixels<space>{edges}, edges.extent(), points);
    const int rows = min(divide_up(points.capacity(), locate::row_length), 1024);
    backend_.for_each({locate::row_length, rows, points.batch()},
                      locate{.source = source, .points = points, .tasks = rows * locate::row_length});
  }

 private:
  Backend backend_;
  shape<Pixel> largest_;
  mask_selector<Backend> select_;
};

}  // namespace saccade
