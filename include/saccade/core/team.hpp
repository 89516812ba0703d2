// Cooperation within a team of threads. All of a team's threads must make the same calls to `sync`, `reduce`, `any`,
// `sum_each`, `scan`, `team_sum`, `team_min` and `team_max`. Each of them is a barrier: no thread returns from it
// before all have called it, and each then sees what the others wrote before.
#pragma once

#include "saccade/core/detail/cpu/vectorise.hpp"
#include "saccade/core/vector.hpp"

namespace saccade {

/// The indices below `count` that fall to one of `Stride` threads.
template <int Stride>
struct strided_range {
  struct iterator {
    int index;
    SACCADE_HOST_DEVICE int operator*() const { return index; }
    SACCADE_HOST_DEVICE void operator++() { index += Stride; }
    SACCADE_HOST_DEVICE bool operator!=(iterator end) const { return index < end.index; }
  };

  int first;
  int count;

  SACCADE_HOST_DEVICE iterator begin() const { return {first}; }
  SACCADE_HOST_DEVICE iterator end() const { return {count}; }
};

template <class T>
struct scan_result {
  T before;  ///< The sum over threads of lower rank.
  T total;
};

/// A team of one: the CPU's team, and the way to call a team's function from a single GPU thread.
struct solo_team {
  static constexpr int size = 1;

  SACCADE_HOST_DEVICE static int rank() { return 0; }
  /// Whether this is the one thread that writes the team's results.
  SACCADE_HOST_DEVICE static bool leads() { return true; }
  /// This thread's share of the indices from 0 to count - 1.
  SACCADE_HOST_DEVICE static strided_range<1> share(int count) { return {0, count}; }
  /// Waits for the team, and makes its writes visible to it.
  SACCADE_HOST_DEVICE static void sync() {}
  /// Adds to a number that the team shares.
  SACCADE_HOST_DEVICE static void add(int& total, int value) { total += value; }
  /// Combines the threads' values, and gives each thread the result. `combine` must be associative and have no side
  /// effects: a GPU also calls it on pairs whose result it drops.
  template <class T, class Combine>
  SACCADE_HOST_DEVICE static T reduce(const T& value, Combine /*combine*/) {
    return value;
  }
  /// Whether any thread's `condition` holds.
  SACCADE_HOST_DEVICE static bool any(bool condition) { return condition; }
  /// Adds up the threads' arrays of ints or floats, element by element, and gives each thread the result.
  template <class T, int Count>
  SACCADE_HOST_DEVICE static array<T, Count> sum_each(const array<T, Count>& values) {
    return values;
  }
  template <class T>
  SACCADE_HOST_DEVICE static scan_result<T> scan(T value) {
    return {T{}, value};
  }
};

template <class Team, class T>
SACCADE_HOST_DEVICE T team_sum(const Team& team, const T& value) {
  if constexpr (requires { team.sum(value); }) {
    return team.sum(value);
  } else {
    return team.reduce(value, [](const T& a, const T& b) { return a + b; });
  }
}

template <class Team, class T>
SACCADE_HOST_DEVICE T team_min(const Team& team, const T& value) {
  if constexpr (requires { team.least(value); }) {
    return team.least(value);
  } else {
    return team.reduce(value, [](const T& a, const T& b) { return b < a ? b : a; });
  }
}

/// Of numbers. It mirrors them, so that a GPU's instruction for the least serves here too.
template <class T>
SACCADE_HOST_DEVICE T team_max(const auto& team, T value) {
  static_assert(!std::same_as<T, bool>, "saccade: for the greatest of bools, call the team's any");
  if constexpr (std::integral<T>) {
    return static_cast<T>(~team_min(team, static_cast<T>(~value)));
  } else {
    return -team_min(team, -value);
  }
}

namespace detail {

/// Copies an object word by word. The team must `sync` before it reads the copy.
template <class Team, class T>
SACCADE_HOST_DEVICE void team_copy(const Team& team, const T& source, T& target) {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) >= 8);
  if constexpr (Team::size == 1) {
    target = source;
  } else {
    constexpr int words = sizeof(T) / 8;
    SACCADE_UNROLL
    for (int first = 0; first < words; first += Team::size) {
      const int k = first + team.rank();
      if (k < words) reinterpret_cast<std::uint64_t*>(&target)[k] = reinterpret_cast<const std::uint64_t*>(&source)[k];
    }
  }
}

/// How many neighbouring items one thread takes at once: `Wide` on the CPU, whose loops over them vectorise.
template <class Team, int Wide>
inline constexpr int lanes_of = std::remove_cvref_t<Team>::size == 1 ? Wide : 1;

template <int Lanes>
SACCADE_HOST_DEVICE void for_each_lane(const auto& visit) {
  SACCADE_INDEPENDENT_ITERATIONS
  SACCADE_DETAIL_UNROLL_VECTORS
  for (int lane = 0; lane < Lanes; ++lane) visit(lane);
}

/// Shares out the items from `first` to `end` - 1, and calls visit(item, lanes) on runs of them, where `lanes` is an
/// integral constant. The last run may overlap the one before it.
template <int Wide>
SACCADE_HOST_DEVICE void for_each_lane_run(const auto& team, int first, int end, const auto& visit) {
  constexpr int lanes = lanes_of<decltype(team), Wide>;
  if constexpr (lanes > 1) {
    for (int item = first; item < end && end - first >= lanes; item += lanes)
      visit(min(item, end - lanes), std::integral_constant<int, lanes>{});
    if (end - first >= lanes) return;
  }
  for (const int k : team.share(end - first)) visit(first + k, std::integral_constant<int, 1>{});
}

/// Shares out the cells of a table, and calls visit(row, column) on each. On the CPU a row's calls are vectorised.
template <int Columns, class Team>
SACCADE_HOST_DEVICE void for_each_cell(const Team& team, int rows, const auto& visit) {
  if constexpr (Team::size > 1) {
    for (const int cell : team.share(rows * Columns)) visit(cell / Columns, cell % Columns);
  } else {
    for (int row = 0; row < rows; ++row) {
      SACCADE_INDEPENDENT_ITERATIONS
      for (int column = 0; column < Columns; ++column) visit(row, column);
    }
  }
}

}  // namespace detail
}  // namespace saccade
