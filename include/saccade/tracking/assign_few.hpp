// Optimal assignment by one thread, for a handful of rows.
#pragma once

#include "saccade/tracking/detail/augmenting_paths.hpp"

namespace saccade {

/// Gives each of `rows` rows a column of its own or -1, with the least sum of cost(row, column) and of `unassigned` for
/// each -1. `Rows` and `Columns` are the most that there may be. It works on the host and in kernels.
template <int Rows, int Columns>
SACCADE_HOST_DEVICE array<int, Rows> assign_few(int rows, int columns, const auto& cost, float unassigned) {
  const detail::gain_scale gain_of{unassigned};
  const auto for_each_pair = [&](int row, const auto& visit) {
    for (int column = 0; column < columns; ++column) {
      if (const detail::gain_type gain = gain_of(cost(row, column)); gain > 0) visit(column, gain);
    }
  };
  auto column_of_row = detail::make_array<Rows>([](int /*row*/) { return -1; });
  array<int, Columns> row_of_column;
  array<detail::gain_type, Rows> profits;
  array<detail::column_state, Columns> states;
  for (int column = 0; column < columns; ++column) {
    row_of_column[column] = -1;
    states[column] = detail::unvisited_column();
  }
  for (int row = 0; row < rows; ++row) {
    int best = -1;
    profits[row] = 0;
    for_each_pair(row, [&](int column, detail::gain_type gain) {
      best = gain > profits[row] ? column : best;
      profits[row] = max(profits[row], gain);
    });
    if (best < 0) continue;
    if (row_of_column[best] < 0) {
      row_of_column[best] = row;
      column_of_row[row] = best;
      continue;
    }
    array<int, Columns> reached;
    int count = 0;
    detail::matching{column_of_row.begin(), row_of_column.begin(), profits.begin(), states.begin()}.mend(
        solo_team{}, row, for_each_pair, reached.begin(), count);
  }
  return column_of_row;
}

}  // namespace saccade
