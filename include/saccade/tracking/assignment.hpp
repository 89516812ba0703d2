// Joins the entries of two lists in pairs, at the least total cost.
#pragma once

#include "saccade/core/overflow.hpp"
#include "saccade/core/parameter.hpp"
#include "saccade/tracking/costs.hpp"
#include "saccade/tracking/detail/assignment_tasks.hpp"

namespace saccade {

struct assignment_options {
  /// Bounds the time. A row may look at so many columns around its gate, and the rows that compete with each other at
  /// eight times its square. Beyond that some are left alone, and there is a `capacity_error`.
  int max_crowd = 1 << 14;

  void validate() const { require_between("max_crowd", max_crowd, 64, 1 << 29); }
};

/// Each row gets one column or none, and no column serves two rows. The sum of the pairs' costs, and of
/// `cost.unassigned()` for each row that is left alone, is the least that it can be. The same input always gives the
/// same pairs. It takes 12 bytes for a row and about 80 for a column, however many pairs are possible.
template <backend Backend>
class assignment {
  using space = space_of<Backend>;

 public:
  /// For lists of up to these capacities.
  SACCADE_DETAIL_SET_UP assignment(const Backend& backend, int rows, int columns,
                                   const assignment_options& options = {})
      : options_(validated(options)),
        profits_(backend, valid_capacity(rows)),
        earlier_loser_(backend, rows),
        columns_(backend, valid_capacity(columns)),
        parents_(backend, columns + 1),
        groups_(backend, columns),
        contested_(backend, min(rows, columns)),
        room_(backend, rows + columns),
        starts_(backend, detail::grid_memory::bins_for(columns) + 1),
        order_(backend, columns),
        places_(backend, columns),
        radius_(backend),
        counts_(backend),
        scan_(backend),
        alarm_(backend,
               "too many entries lie within each other's gates, and some were left unassigned: narrow the gate, "
               "or raise max_crowd from " +
                   describe(options.max_crowd)) {}

  /// Enqueues the work. The two results hold indices, or -1 for none, and each needs room for its list's capacity.
  template <list_in<Backend> Rows, list_in<Backend> Columns, class Cost>
  void operator()(const Rows& rows, const Columns& columns, const Cost& cost, span<int, space> column_of_row,
                  span<int, space> row_of_column) {
    enqueue(rows, columns, cost, column_of_row, row_of_column);
    check();
  }

  /// The same in two halves, for an algorithm that must finish its own work before a `capacity_error` is thrown.
  template <list_in<Backend> Rows, list_in<Backend> Columns, class Cost>
  void enqueue(const Rows& rows, const Columns& columns, const Cost& cost, span<int, space> column_of_row,
               span<int, space> row_of_column);
  void check() const { alarm_.check(); }

 private:
  static int valid_capacity(int capacity) {
    require_between("the capacity", capacity, 1, 1 << 27);
    return capacity;
  }

  assignment_options options_;
  buffer<detail::gain_type, Backend> profits_;
  buffer<int, Backend> earlier_loser_;
  buffer<detail::column_state, Backend> columns_;
  buffer<union_find::node, Backend> parents_;
  buffer<detail::column_group, Backend> groups_;
  buffer<int, Backend> contested_;
  buffer<int, Backend> room_;  ///< First the columns' ranks in the grid.
  buffer<int, Backend> starts_;
  buffer<int, Backend> order_;
  buffer<vec3f, Backend> places_;
  result<float, Backend> radius_;
  result<detail::assignment_counts, Backend> counts_;
  scanner<int, Backend> scan_;
  overflow_alarm<Backend> alarm_;
};

template <backend Backend>
template <list_in<Backend> Rows, list_in<Backend> Columns, class Cost>
void assignment<Backend>::enqueue(const Rows& rows, const Columns& columns, const Cost& cost,
                                  span<int, space> column_of_row, span<int, space> row_of_column) {
  require_equal("the number of lists of rows", rows.batch(), 1);
  require_equal("the number of lists of columns", columns.batch(), 1);
  require_between("the rows' capacity", std::int64_t{rows.capacity()}, 0, min(profits_.size(), column_of_row.size()));
  require_between("the columns' capacity", std::int64_t{columns.capacity()}, 0,
                  min(columns_.size(), row_of_column.size()));
  require_between("the cost of leaving a row unassigned", double{detail::checked_functor(cost).unassigned()}, 1e-31,
                  1e31);

  using grid_type = detail::column_grid<entry_of<Rows>, entry_of<Columns>, Cost, space>;
  const Backend& backend = room_.backend();
  const int teams = detail::teams_for_items(backend, max(rows.capacity(), columns.capacity()));
  const grid_type cells{
      {radius_.data(), starts_.data(), room_.data(), order_.data(), places_.data()}, rows.view(), columns.view(), cost};
  const detail::assignment_state<grid_type> state{
      .grid = cells,
      .gain_of = detail::gain_scale{cost.unassigned()},
      .match = {column_of_row.data(), row_of_column.data(), profits_.data(), columns_.data()},
      .parents = parents_.data(),
      .groups = groups_.data(),
      .earlier_loser = earlier_loser_.data(),
      .contested = contested_.data(),
      .room = room_.data(),
      .counts = counts_.data(),
      .max_crowd = options_.max_crowd,
      .crowded = alarm_.word(),
      .update = {.is_alone = teams == 1},
      .teams = teams};
  backend.for_each_team(teams, detail::begin_assignment<grid_type>{state});
  backend.for_each_team(teams, detail::count_columns<grid_type>{cells, state.update, teams});
  scan_(columns.capacity(), detail::start_bins<grid_type>{cells});
  backend.for_each_team(teams, detail::place_columns<grid_type>{cells, teams});
  backend.for_each_team(teams, detail::claim_columns<grid_type>{state, {}});
  backend.for_each_team(teams, detail::gather_losers<grid_type>{state});

  constexpr int most_for_a_warp = std::same_as<space, host_space> ? 1 << 30 : 128;
  const int turns = std::same_as<space, host_space> ? teams : min(8 * teams, 2 * detail::concurrent_teams(backend));
  backend.for_each_team(turns, detail::mend_groups<grid_type, 32>{state, {}, 1, most_for_a_warp, turns});
  if constexpr (std::same_as<space, device_space>) {
    if (columns.capacity() <= most_for_a_warp) return;
    const int large = min(teams, backend.multiprocessors());
    backend.for_each_team(large, detail::mend_groups<grid_type, 512>{state, {}, most_for_a_warp + 1, 1 << 30, large});
  }
}

}  // namespace saccade
