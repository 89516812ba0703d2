// Paths that stay close together are summed together: a group of them reads one window of each frame.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "saccade/core/image.hpp"

namespace saccade::detail {

inline constexpr int paths_per_group = 32;

/// The offsets of a group's paths in one frame.
struct group_offsets {
  alignas(16) rectangle box;  ///< Holds them all.
  alignas(16) array<pixel_index, paths_per_group> offsets;

  SACCADE_HOST_DEVICE void fit_box() {
    box = {offsets[0].x, offsets[0].y, 1, 1};
    for (const pixel_index offset : offsets) box = enclosing(box, {offset.x, offset.y, 1, 1});
  }
};

/// Paths in the order of their groups. Only the last group may have empty slots.
template <class Space>
struct grouped_paths {
  const int* indices;                             ///< Of the path in each slot.
  int count;                                      ///< Of the paths.
  image_view<const group_offsets, Space> groups;  ///< A column for each frame and a row for each group.

  SACCADE_HOST_DEVICE int group_count() const { return groups.height(); }
  SACCADE_HOST_DEVICE int paths_in(int group) const {
    return min(count - group * paths_per_group, int{paths_per_group});
  }
  /// An empty slot repeats the last path.
  SACCADE_HOST_DEVICE int index(int group, int slot) const {
    return indices[min(group * paths_per_group + slot, count - 1)];
  }

  grouped_paths range(int first, int end) const {
    return {indices + first * paths_per_group, min(count, end * paths_per_group) - first * paths_per_group,
            groups.region({0, first, groups.width(), end - first})};
  }
};

/// Halves the paths again and again, across the frame and axis in which they spread most. Groups come out twice as
/// wide as high, which suits rows of memory. Within one, paths go column by column.
template <class T>
void sort_into_groups(std::span<int> paths, image_view<const vector2<T>, host_space> table) {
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
    along_x = spread.x == widest || paths.size() <= paths_per_group;
  }

  std::ranges::sort(paths, {}, [&](int path) {
    const vector2<T> place = table(frame, path);
    return along_x ? std::tuple{place.x, place.y, path} : std::tuple{place.y, place.x, path};
  });
  if (paths.size() <= paths_per_group) return;
  const auto half = round_up<std::size_t>(paths.size() / 2, paths_per_group);
  sort_into_groups(paths.first(half), table);
  sort_into_groups(paths.subspan(half), table);
}

/// The order in which to sum the rows of `table`, which are paths.
template <class T>
std::vector<int> group_order(image_view<const vector2<T>, host_space> table) {
  std::vector<int> order(static_cast<std::size_t>(table.height()));
  std::iota(order.begin(), order.end(), 0);
  sort_into_groups(std::span{order}, table);
  return order;
}

inline image<group_offsets> group_table(image_view<const pixel_index, host_space> table,
                                        const std::vector<int>& order) {
  auto groups = make_image<group_offsets>(cpu_backend{}, {table.width(), divide_up(table.height(), paths_per_group)});
  const grouped_paths<host_space> paths{order.data(), table.height(), groups};
  for (int group = 0; group < groups.height(); ++group) {
    for (int frame = 0; frame < groups.width(); ++frame) {
      group_offsets& each = groups(frame, group);
      for (int slot = 0; slot < paths_per_group; ++slot) each.offsets[slot] = table(frame, paths.index(group, slot));
      each.fit_box();
    }
  }
  return groups;
}

/// The cells of `area` from which no path leaves a frame of this size.
inline rectangle cells_that_stay_inside(const image<group_offsets>& groups, extent size, rectangle area) {
  for (const group_offsets& each : std::span{groups.data(), groups.data() + groups.extent().area()}) {
    const rectangle box = each.box;
    area = intersection(area, {-box.x, -box.y, size.width - box.width + 1, size.height - box.height + 1});
  }
  return area;
}

}  // namespace saccade::detail
