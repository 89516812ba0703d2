// Shi and Tomasi's corners: the points that Lucas-Kanade follows best.
#pragma once

#include "saccade/core/strict.hpp"
#include "saccade/primitives/compact.hpp"
#include "saccade/primitives/list_sorter.hpp"
#include "saccade/stencil/apply.hpp"
#include "saccade/stencil/sobel.hpp"
#include "saccade/warp/detail/cells.hpp"

namespace saccade {
namespace detail {

struct slope_products {
  float xx, xy, yy;
  using planes = saccade::planes<&slope_products::xx, &slope_products::xy, &slope_products::yy>;
};

struct sum_products_along_rows : line_stage<axis::x, 1, border_rule::mirror> {
  SACCADE_HOST_DEVICE slope_products operator()(auto window) const {
    const auto slopes = make_array<3>(
        [&](int k) { return vec2f{static_cast<float>(window(k - 1, 0).x), static_cast<float>(window(k - 1, 0).y)}; });
    const vec3f x{slopes[0].x, slopes[1].x, slopes[2].x};
    const vec3f y{slopes[0].y, slopes[1].y, slopes[2].y};
    return {dot(x, x), dot(x, y), dot(y, y)};
  }
};

struct lesser_eigenvalue : line_stage<axis::y, 1, border_rule::mirror> {
  SACCADE_HOST_DEVICE float operator()(auto window) const {
    constexpr float to_mean_square = 1.0F / (9 * 8 * 8);  // Nine pixels, and Sobel's gain of 8.
    const auto mean = [&](float slope_products::* member) {
      return to_mean_square * (window(0, -1).*member + window(0, 0).*member + window(0, 1).*member);
    };
    const float xx = mean(&slope_products::xx);
    const float yy = mean(&slope_products::yy);
    const float scale = 1 / (xx + yy + 0x1p-126F);  // Fourth powers of the pixels might not fit a float.
    const float gap_squared = square(scale * (xx - yy)) + square(2 * scale * mean(&slope_products::xy));
    return (xx + yy) / 2 * (1 - gap_squared * inverse_root(gap_squared + 0x1p-126F));
  }
};

}  // namespace detail

/// The mean square of the slope over 3×3 pixels, along the direction in which that is least, in the pixels' values a
/// pixel. It gives float, and is large only where edges of two directions meet.
struct corner_strength : fused<sobel<3>, fused<detail::sum_products_along_rows, detail::lesser_eigenvalue>> {};

struct corner_options {
  int spacing = 16;       ///< No two corners lie nearer than this, in pixels.
  double quality = 0.01;  ///< The least `corner_strength`, as a share of the image's strongest corner's.

  void validate() const {
    require_between("spacing", spacing, 2, 4096);
    require_between("quality", quality, 0, 1);
  }
};

namespace detail {

template <class Space>
struct corner_of_cell {
  static constexpr int team_size = 32;

  image_view<const float, Space> strengths;
  cell_grid cells;
  peak* corners;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const auto image = strengths[index / cells.count()];
    const pixel_index pixel = highest_in(team, image, cells.pixels_of(index % cells.count(), image.extent(), 2),
                                         own_value{}, [&](int x, int y) { return peaks_at(image, x, y); });
    if (team.leads())
      corners[index] = pixel.x < 0 ? peak{} : peak{pixel, summit_of(image, pixel), image(pixel.x, pixel.y)};
  }
};

/// One team for each image drops the weak corners, and those near a stronger one.
template <class Space>
struct thin_corners {
  static constexpr int team_size = 1024;

  cell_grid cells;
  const peak* corners;
  float quality;
  list_view<peak, Space> kept;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int image) const {
    const peak* const own = corners + std::int64_t{image} * cells.count();
    float strongest = 0;
    for (const int k : team.share(cells.count())) strongest = max(strongest, own[k].height);
    const float least = quality * team_max(team, strongest);
    const auto is_kept = [&](const peak& corner) {
      if (!(corner.height > 0 && corner.height >= least)) return false;
      const pixel_index cell = corner.pixel / cells.side;
      const auto rival = [&](int dx, int dy, int /*dz*/) {
        const peak& other = own[(cell.y + dy) * cells.across + cell.x + dx];
        return norm(other.position - corner.position) < static_cast<float>(cells.side) ? other.height : 0;
      };
      return is_peak(rival, {-min(cell.x, 1), -min(cell.y, 1), 0},
                     {min(cells.across - 1 - cell.x, 1), min(cells.down - 1 - cell.y, 1), 0});
    };
    const int count =
        team_compact(team, cells.count(), [&](int k) { return own[k]; }, is_kept, kept.data(image), kept.capacity());
    if (team.leads()) kept.found(image) = count;
  }
};

struct strongest_first {
  SACCADE_HOST_DEVICE float operator()(const peak& corner) const { return -corner.height; }
};

}  // namespace detail

/// Finds corners that are spread over the image: at most one in each square of `spacing` pixels.
template <class Pixel, backend Backend>
class corner_finder {
  using space = space_of<Backend>;

 public:
  /// For images of at most this shape. Throws if an option is invalid.
  corner_finder(const Backend& backend, shape<Pixel> largest, const corner_options& options = {})
      : options_(validated(options)),
        strengths_(backend, {largest.extent, largest.batch}),
        of_cells_(backend, std::int64_t{capacity()} * largest.batch),
        kept_(backend, capacity(), largest.batch),
        sort_(backend, capacity()) {}

  /// The most corners that an image can have.
  int capacity() const { return detail::cell_grid::over(strengths_.extent(), options_.spacing).count(); }

  /// Enqueues the search. Each image's list has its strongest corner first, so a short list keeps the best. A corner's
  /// `height` is its `corner_strength`. Throws if the images are too large, or unless there is a list for each.
  void operator()(checked<image_view<const Pixel, space>> images, checked<list_view<peak, space>> corners) {
    require_fits("the image", images, strengths_.shape());
    require_equal("the number of lists", corners.batch(), images.batch());
    const Backend& backend = strengths_.backend();
    const auto strengths = scratch_for(strengths_, images);
    const auto cells = detail::cell_grid::over(images.extent(), options_.spacing);
    const auto kept = kept_.view().lists(0, images.batch());
    apply(backend, corner_strength{}, images.view(), strengths);
    backend.for_each_team(cells.count() * images.batch(),
                          detail::corner_of_cell<space>{strengths, cells, of_cells_.data()});
    backend.for_each_team(images.batch(), detail::thin_corners<space>{cells, of_cells_.data(),
                                                                      static_cast<float>(options_.quality), kept});
    sort_(kept, detail::strongest_first{}, corners);
  }

 private:
  corner_options options_;
  image<float, Backend> strengths_;
  buffer<peak, Backend> of_cells_;
  list<peak, Backend> kept_;
  list_sorter<Backend> sort_;
};

}  // namespace saccade
