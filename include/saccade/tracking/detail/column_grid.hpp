// Fills a `neighbour_view` with an assignment's columns. A `neighbour_grid` sorts its whole capacity, keeps the
// entries' order and has a fixed radius. An assignment needs no order, so this counts, and it takes its cells from the
// rows' gates.
#pragma once

#include "saccade/primitives/neighbour_grid.hpp"
#include "saccade/primitives/scanner.hpp"
#include "saccade/tracking/detail/item_parts.hpp"

namespace saccade::detail {

/// The places have room for three dimensions, and the rest is for any.
struct grid_memory {
  float* radius;
  int* starts;  ///< First each bin's count.
  int* ranks;   ///< Of each column in its bin.
  int* order;
  vec3f* places;

  /// Two to four for each column.
  SACCADE_HOST_DEVICE static int bins_for(int columns) {
    return 4 << highest_bit(static_cast<std::uint64_t>(max(columns - 1, 1)));
  }
};

template <class Row, class Column, class Cost, class Space>
struct column_grid : grid_memory {
  using point = decltype(std::declval<Cost>().place(std::declval<Column>()));
  using view_type = neighbour_view<sizeof(point) / sizeof(float), Space>;
  static_assert(std::same_as<point, typename view_type::point> && sizeof(point) <= sizeof(vec3f),
                "saccade: a cost's place(column) is a vector of one to three floats");

  list_view<const Row, Space> rows;
  list_view<const Column, Space> columns;
  Cost cost;

  SACCADE_HOST_DEVICE int bins() const { return bins_for(columns.size()); }
  SACCADE_HOST_DEVICE view_type view() const {
    return {reinterpret_cast<const point*>(places), order, starts, 0, bins(), *radius};
  }

  /// -1 if its place is not finite.
  SACCADE_HOST_DEVICE int bin_of(const view_type& layout, int column) const {
    const point place = cost.place(columns.data()[column]);
    return layout.is_usable(place) ? layout.bin_of(layout.cell_of(place), 0) : -1;
  }

  /// By one thread. The radius is the median of a few gates.
  SACCADE_HOST_DEVICE void choose_radius() const {
    constexpr int samples = 7;
    const auto reaches = make_array<samples>([&](int k) {
      const float reach = rows.size() > 0 ? cost.gate(rows.data()[start_of_part(k, samples, rows.size())]).reach : 1;
      return reach > 0 ? clamp(reach, 1e-15F, 1e15F) : 1e15F;
    });
    float median = 1e15F;
    for (const float reach : reaches) {
      int within = 0;
      for (const float other : reaches) within += other <= reach ? 1 : 0;
      if (within > samples / 2) median = min(median, reach);
    }
    *radius = 1.01F * median;
  }
};

template <class Grid>
struct count_columns {
  static constexpr int team_size = 256;
  Grid grid;
  updater update;
  int teams;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int part) const {
    const auto layout = grid.view();
    for_each_in_part(team, part, teams, grid.columns.size(), [&](int column) {
      if (const int bin = grid.bin_of(layout, column); bin >= 0) grid.ranks[column] = update.add(grid.starts[bin], 1);
    });
  }
};

/// A `scanner`'s job, whose items are four bins.
template <class Grid>
struct start_bins {
  Grid grid;

  SACCADE_HOST_DEVICE int size() const { return grid.bins() / 4; }
  SACCADE_HOST_DEVICE int amount(int item) const {
    const int* const counts = grid.starts + 4 * item;
    return counts[0] + counts[1] + counts[2] + counts[3];
  }
  SACCADE_HOST_DEVICE void place(int item, int before) const {
    int* const starts = grid.starts + 4 * item;
    const auto counts = make_array<4>([&](int k) { return starts[k]; });
    for (int k = 0; k < 4; before += counts[k++]) starts[k] = before;
  }
  SACCADE_HOST_DEVICE void finish(int total) const { grid.starts[grid.bins()] = total; }
};

template <class Grid>
struct place_columns {
  static constexpr int team_size = 256;
  Grid grid;
  int teams;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int part) const {
    const auto layout = grid.view();
    for_each_in_part(team, part, teams, grid.columns.size(), [&](int column) {
      const int bin = grid.bin_of(layout, column);
      if (bin < 0) return;
      const int slot = grid.starts[bin] + grid.ranks[column];
      grid.order[slot] = column;
      reinterpret_cast<typename Grid::point*>(grid.places)[slot] = grid.cost.place(grid.columns.data()[column]);
    });
  }
};

}  // namespace saccade::detail
