// An exact solver that shares nothing with the library's: it cancels negative cycles, which Bellman and Ford's method
// finds, in a dense table of doubles.
#pragma once

#include <cmath>
#include <utility>
#include <vector>

/// cost(row, column) is below `unassigned` for the pairs that are worth joining. Returns the least total.
inline double least_total_cost(std::size_t rows, std::size_t columns, const auto& cost, double unassigned) {
  // A square table, in which a pair that is not worth joining stands for a row that is left alone.
  const std::size_t size = std::max(rows, columns);
  const auto saving = [&](std::size_t row, std::size_t column) {
    return row < rows && column < columns && cost(row, column) < unassigned ? unassigned - cost(row, column) : 0.0;
  };
  std::vector<std::vector<double>> table(size, std::vector<double>(size));
  for (std::size_t k = 0; k < size * size; ++k) table[k / size][k % size] = saving(k / size, k % size);
  std::vector<std::size_t> own(size);
  for (std::size_t row = 0; row < size; ++row) own[row] = row;

  for (bool has_improved = size > 0; has_improved;) {
    // An edge from a to b says that a takes b's column.
    std::vector<double> lengths(size);
    std::vector<std::size_t> before(size, size);
    std::size_t changed = 0;
    for (std::size_t round = 0; round <= size && changed < size; ++round) {
      changed = size;
      for (std::size_t k = 0; k < size * size; ++k) {
        const auto [a, b] = std::pair{k / size, k % size};
        const double length = lengths[a] + table[b][own[b]] - table[a][own[b]];
        if (length > lengths[b] - 1e-11 * unassigned) continue;
        lengths[b] = length;
        before[changed = b] = a;
      }
    }
    has_improved = changed < size;
    for (std::size_t step = 0; step < size && has_improved; ++step) changed = before[changed];
    const std::vector<std::size_t> old = own;
    for (std::size_t b = changed; has_improved && own[before[b]] != old[b]; b = before[b]) own[before[b]] = old[b];
  }
  double total = static_cast<double>(rows) * unassigned;
  for (std::size_t row = 0; row < size; ++row) total -= table[row][own[row]];
  return total;
}
