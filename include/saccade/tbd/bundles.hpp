// Paths that stay close together are summed together: a bundle of them reads one window of each frame.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "saccade/core/image.hpp"

namespace saccade::detail {

inline constexpr int bundle_size = 32;

/// The offsets of a bundle's paths in one frame.
struct bundle_offsets {
  alignas(16) rectangle box;  ///< Holds them all.
  alignas(16) array<pixel_index, bundle_size> offsets;

  SACCADE_HOST_DEVICE void fit_box() {
    box = {offsets[0].x, offsets[0].y, 1, 1};
    for (const pixel_index offset : offsets) box = enclosing(box, {offset.x, offset.y, 1, 1});
  }
};

/// Paths in the order of their bundles. Only the last bundle may have empty slots.
template <class Space>
struct bundled_paths {
  const int* indices;                               ///< Of the path in each slot.
  int count;                                        ///< Of the paths.
  image_view<const bundle_offsets, Space> bundles;  ///< A column for each frame and a row for each bundle.

  SACCADE_HOST_DEVICE int bundle_count() const { return bundles.height(); }
  SACCADE_HOST_DEVICE int paths_in(int bundle) const { return min(count - bundle * bundle_size, int{bundle_size}); }
  /// An empty slot repeats the last path.
  SACCADE_HOST_DEVICE int index(int bundle, int slot) const {
    return indices[min(bundle * bundle_size + slot, count - 1)];
  }

  bundled_paths range(int first, int end) const {
    return {indices + first * bundle_size, min(count, end * bundle_size) - first * bundle_size,
            bundles.region({0, first, bundles.width(), end - first})};
  }
};

/// Halves the paths again and again, across the frame and axis in which they spread most. Bundles come out twice as
/// wide as high, which suits rows of memory. Within one, paths go column by column.
template <class T>
void sort_into_bundles(std::span<int> paths, image_view<const vector2<T>, host_space> table) {
  double widest = -1;
  int frame = 0;
  bool along_x = true;
  std::vector<vector2<T>> least(table.row(paths[0]), table.row(paths[0]) + table.width());
  std::vector<vector2<T>> most = least;
  for (const int path : paths) {
    for (std::size_t k = 0; k < least.size(); ++k) {
      const vector2<T> place = table.row(path)[k];
      least[k] = {min(least[k].x, place.x), min(least[k].y, place.y)};
      most[k] = {max(most[k].x, place.x), max(most[k].y, place.y)};
    }
  }
  for (std::size_t k = 0; k < least.size(); ++k) {
    const vec2 spread = (most[k] - least[k]).template as<double>();
    if (max(spread.x, 1.5 * spread.y) <= widest) continue;
    widest = max(spread.x, 1.5 * spread.y);
    frame = static_cast<int>(k);
    along_x = spread.x == widest || paths.size() <= bundle_size;
  }

  std::ranges::sort(paths, {}, [&](int path) {
    const vector2<T> place = table(frame, path);
    return along_x ? std::tuple{place.x, place.y, path} : std::tuple{place.y, place.x, path};
  });
  if (paths.size() <= bundle_size) return;
  const auto half = round_up<std::size_t>(paths.size() / 2, bundle_size);
  sort_into_bundles(paths.first(half), table);
  sort_into_bundles(paths.subspan(half), table);
}

/// The order in which to sum the rows of `table`, which are paths.
template <class T>
std::vector<int> bundle_order(image_view<const vector2<T>, host_space> table) {
  std::vector<int> order(static_cast<std::size_t>(table.height()));
  std::iota(order.begin(), order.end(), 0);
  sort_into_bundles(std::span{order}, table);
  return order;
}

inline image<bundle_offsets> bundle_table(image_view<const pixel_index, host_space> table,
                                          const std::vector<int>& order) {
  auto bundles = make_image<bundle_offsets>(cpu_backend{}, {table.width(), divide_up(table.height(), bundle_size)});
  const bundled_paths<host_space> paths{order.data(), table.height(), bundles};
  for (int bundle = 0; bundle < bundles.height(); ++bundle) {
    for (int frame = 0; frame < bundles.width(); ++frame) {
      bundle_offsets& each = bundles(frame, bundle);
      for (int slot = 0; slot < bundle_size; ++slot) each.offsets[slot] = table(frame, paths.index(bundle, slot));
      each.fit_box();
    }
  }
  return bundles;
}

/// The cells of `area` from which no path leaves a frame of this size.
inline rectangle cells_that_stay_inside(const image<bundle_offsets>& bundles, extent size, rectangle area) {
  for (const bundle_offsets& each : std::span{bundles.data(), bundles.data() + bundles.extent().area()}) {
    const rectangle box = each.box;
    area = intersection(area, {-box.x, -box.y, size.width - box.width + 1, size.height - box.height + 1});
  }
  return area;
}

}  // namespace saccade::detail
