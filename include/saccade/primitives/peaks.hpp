// Local maxima.
#pragma once

#include "saccade/core/detail/call.hpp"
#include "saccade/core/parameter.hpp"
#include "saccade/primitives/mask_selector.hpp"
#include "saccade/primitives/sort_key.hpp"

namespace saccade {

/// Whether height_at(0, 0, 0) is the highest of height_at(dx, dy, dz) over the offsets from `first` to `last`. Among
/// equals the first in raster order wins, so two neighbours are never both peaks. A NaN beats nothing.
SACCADE_HOST_DEVICE bool is_peak(const auto& height_at, vector3<int> first, vector3<int> last) {
  const auto own = height_at(0, 0, 0);
  bool beaten = false;
  for (int dz = first.z; dz <= last.z; ++dz) {
    for (int dy = first.y; dy <= last.y && !beaten; ++dy) {
      const int earlier_row = dz != 0 ? dz : dy;
      for (int dx = first.x; dx <= last.x; ++dx) {
        const auto other = height_at(dx, dy, dz);
        beaten |= other > own || (other == own && (earlier_row != 0 ? earlier_row : dx) < 0);
      }
    }
  }
  return !beaten;
}

/// How far from the middle of three evenly spaced heights the parabola through them peaks: from -0.5 to 0.5 if the
/// middle one is the highest, and 0 if they do not bend down. Integers give the same bits on both backends.
template <class T>
SACCADE_HOST_DEVICE float peak_offset(T before, T own, T after) {
  using wide = std::conditional_t<std::is_integral_v<T>, std::int64_t, T>;  // Differences must not wrap.
  const auto minus = [](T a, T b) { return static_cast<wide>(a) - static_cast<wide>(b); };
  const auto bend = static_cast<float>(minus(own, before) + minus(own, after));
  return bend > 0 && std::isfinite(bend) ? static_cast<float>(minus(after, before)) / (2 * bend) : 0;
}

struct peak {
  pixel_index pixel;
  vec2f position;  ///< To a fraction of a pixel, by `peak_offset` along each axis that has both neighbours.
  float height;
};

namespace detail {

template <class Cell, class Height, class Space>
struct height_map {
  image_view<const Cell, Space> cells;
  Height height_of;

  SACCADE_HOST_DEVICE float operator()(int x, int y, int image) const {
    return static_cast<float>(detail::call(height_of, cells(x, y, image)));
  }
};

template <class Heights>
struct locate_peak {
  Heights heights;

  SACCADE_HOST_DEVICE peak operator()(pixel_index pixel, int image) const {
    const float own = heights(pixel.x, pixel.y, image);
    const auto offset = [&](pixel_index step) {
      const auto at = [&](pixel_index place) {
        return heights.cells.extent().contains(place.x, place.y) ? heights(place.x, place.y, image)
                                                                 : static_cast<float>(missing);
      };
      return peak_offset(at(pixel - step), own, at(pixel + step));
    };
    return {pixel, pixel.as<float>() + vec2f{offset({1, 0}), offset({0, 1})}, own};
  }
};

/// A task writes a part of a mask's word: a byte on the GPU, and on the CPU enough for a loop that vectorises.
template <class Heights, class Space>
struct mark_high_cells {
  static constexpr bool vectorised = true;
  static constexpr int length = std::same_as<Space, host_space> ? 32 : 8;

  Heights heights;
  per_frame<float, Space> threshold;
  mask_view<Space> above;

  SACCADE_HOST_DEVICE void operator()(int index, int y, int image) const {
    const float least = *threshold;
    const auto bit = [&](int k) { return heights(index * length + k, y, image) > least ? 1U << k : 0; };
    std::uint32_t bits = 0;
    if (const int count = above.width() - index * length; count >= length) {
      for (int k = 0; k < length; ++k) bits |= bit(k);
    } else {
      for (int k = 0; k < count; ++k) bits |= bit(k);
    }
    memcpy(reinterpret_cast<char*>(above.words().row(y, image)) + index * (length / 8), &bits, length / 8);
  }
};

template <class Heights, class Describe, class Space>
struct peak_selection {
  Heights heights;
  const_mask_view<Space> above;
  int radius;
  Describe describe_peak;

  SACCADE_HOST_DEVICE std::uint64_t word(int column, int y, int image) const {
    std::uint64_t peaks = 0;
    for_each_bit(above.word(column, y, image), [&](int bit) {
      const int x = 64 * column + bit;
      const auto leads = [&](int reach) {
        return is_peak([&](int dx, int dy, int /*dz*/) { return heights(x + dx, y + dy, image); },
                       {-min(reach, x), -min(reach, y), 0},
                       {min(reach, above.width() - 1 - x), min(reach, above.height() - 1 - y), 0});
      };
      peaks |= static_cast<std::uint64_t>(leads(1) && leads(radius)) << bit;  // Most fail the quick test.
    });
    return peaks;
  }

  SACCADE_HOST_DEVICE auto entry(pixel_index pixel, int image, int /*slot*/) const {
    return detail::call(describe_peak, pixel, image);
  }
};

}  // namespace detail

/// Lists, in raster order, the pixels above a threshold that are the highest within `radius` pixels along both axes.
template <backend Backend>
class peak_finder {
  using space = space_of<Backend>;

 public:
  /// For up to `batch` images of at most this size. Throws unless the radius is from 1 to 256.
  peak_finder(const Backend& backend, extent largest, int radius = 1, int batch = 1)
      : backend_(backend),
        radius_(radius),
        marks_(backend, largest, batch),
        above_(marks_),
        select_(backend, largest, batch) {
    require_between("the peaks' radius", radius, 1, 256);
  }

  /// Enqueues the search of images of numbers. The threshold may be a `parameter`. Throws if the images are too large,
  /// or unless there is a list for each.
  template <in_memory_of<Backend> Images>
  void operator()(const Images& images, per_frame<float, space> threshold, checked<list_view<peak, space>> peaks) {
    using heights = detail::height_map<entry_of<Images>, own_value, space>;
    (*this)(images, threshold, peaks, detail::locate_peak<heights>{{images.view(), {}}});
  }

  /// The same for pixels of any type, which are compared by height_of(value), and for entries of any type, which
  /// describe_peak(pixel, image) gives.
  template <in_memory_of<Backend> Images, list_in<Backend> Lists, class Describe, class Height = own_value>
  void operator()(const Images& images, per_frame<float, space> threshold, Lists&& peaks, const Describe& describe_peak,
                  const Height& height_of = {}) {
    using heights_type = detail::height_map<entry_of<Images>, Height, space>;
    using mark = detail::mark_high_cells<heights_type, space>;
    const heights_type heights{images.view(), height_of};
    require_fits("the image", heights.cells, marks_.shape());
    require_equal("the number of lists", peaks.batch(), heights.cells.batch());
    above_ = scratch_for(marks_, heights.cells);
    backend_.for_each({above_.words().width() * (64 / mark::length), above_.height(), above_.batch()},
                      mark{.heights = heights, .threshold = threshold, .above = above_});
    select_(
        detail::peak_selection<heights_type, Describe, space>{
            .heights = heights, .above = above_, .radius = radius_, .describe_peak = describe_peak},
        above_.extent(), peaks);
  }

  /// The pixels that were above the last threshold.
  const_mask_view<space> above() const { return above_; }

 private:
  Backend backend_;
  int radius_;
  bit_mask<Backend> marks_;
  mask_view<space> above_;
  mask_selector<Backend> select_;
};

}  // namespace saccade
