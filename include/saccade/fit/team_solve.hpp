// Symmetric systems that are too large for one thread's registers, or whose size is known only at run time.
#pragma once

#include "saccade/core/team.hpp"

namespace saccade {

/// By a team: Gauss-Jordan elimination on columns of `Rows` numbers. The team has one thread, or a multiple of `Rows`.
/// The first `size` of the `count` columns hold a positive semidefinite matrix, and each of the others is replaced by
/// its solution. An unknown whose diagonal element is 0 is given 0.
template <int Rows, class Column>
SACCADE_HOST_DEVICE void solve_symmetric(const auto& team, Column* columns, int size, int count) {
  const auto reciprocal_pivot = [&](int k) { return columns[k][k] > 0 ? 1 / columns[k][k] : 0; };
  for (int k = 0; k < size; ++k) {
    team.sync();
    const auto scale = reciprocal_pivot(k);
    if constexpr (std::remove_cvref_t<decltype(team)>::size == 1) {
      Column ratios = columns[k];
      ratios[k] = 0;
      for (int column = k + 1; column < count; ++column) {
        const auto factor = scale * columns[column][k];
        for (int row = 0; row < Rows; ++row) columns[column][row] -= factor * ratios[row];
      }
    } else {
      // A thread keeps to one row, and reads a few columns before it writes any, so that the reads wait together.
      constexpr int stride = std::remove_cvref_t<decltype(team)>::size / Rows;
      constexpr int together = 4;
      const int row = team.rank() % Rows;
      const auto ratio = scale * columns[k][row];
      for (int first = k + 1 + team.rank() / Rows; first < count && row != k; first += together * stride) {
        const auto reduced = detail::make_array<together>([&](int step) {
          const Column& column = columns[first + step * stride < count ? first + step * stride : first];
          return column[row] - ratio * column[k];
        });
        SACCADE_UNROLL
        for (int step = 0; step < together; ++step) {
          if (first + step * stride < count) columns[first + step * stride][row] = reduced[step];
        }
      }
    }
  }
  team.sync();
  for (const int row : team.share(size)) {
    for (int column = size; column < count; ++column) columns[column][row] *= reciprocal_pivot(row);
  }
  team.sync();
}

}  // namespace saccade
