// The Hungarian method for sparse pairs, by shortest augmenting paths.
//
// A pair's gain is what it saves over leaving its row alone. Gains are integers, so sums and ties are exact. Each row
// has a profit and each column a price. A matching has the most gain if no pair's gain exceeds its profit plus its
// price, every joined pair's equals that, and whatever is alone has 0. Giving each row its best column meets all of
// this, but for the rows that lose theirs to another. Each of those is then mended by one search.
#pragma once

#include "saccade/core/atomics.hpp"
#include "saccade/core/team.hpp"
#include "saccade/primitives/sort_key.hpp"

namespace saccade::detail {

using gain_type = std::int64_t;

/// Turns costs into gains. The scale is a power of two, so a float loses nothing unless it is 2⁻²⁰ of `unassigned`.
class gain_scale {
 public:
  SACCADE_HOST_DEVICE explicit gain_scale(float unassigned) : unassigned_(unassigned) {
    int exponent = 0;
    std::frexp(unassigned, &exponent);
    scale_ = std::ldexp(1.0F, min(44 - exponent, 127));
    whole_ = static_cast<gain_type>(unassigned * scale_);
  }

  /// It is 0 for a pair that does not pay.
  SACCADE_HOST_DEVICE gain_type operator()(float cost) const {
    return cost < unassigned_ ? whole_ - static_cast<gain_type>(max(cost * scale_, -0x1p59F)) : 0;
  }

 private:
  float unassigned_;
  float scale_;
  gain_type whole_;
};

struct column_state {
  static constexpr gain_type unreached = gain_type{1} << 61;

  gain_type price;
  gain_type distance;  ///< In a search, the least gain that is given up to reach it,
  int from;            ///< and the row before it on that way.
};

SACCADE_HOST_DEVICE inline column_state unvisited_column() { return {0, column_state::unreached, -1}; }

/// Teams may work on one of these at once, if no chain of pairs joins their rows.
struct matching {
  int* column_of_row;  ///< -1 for none,
  int* row_of_column;  ///< and likewise.
  gain_type* profits;
  column_state* columns;

  /// By a team: Dijkstra's search from a row that is alone, to a free column or to a row that is better left alone.
  /// for_each_pair(row, visit) must call visit(column, gain) for this thread's share of the row's pairs. `reached` has
  /// room for all their columns, and the team shares `count`.
  template <class Team>
  SACCADE_HOST_DEVICE void mend(const Team& team, int root, const auto& for_each_pair, int* reached, int& count) const {
    if (team.leads()) count = 0;
    team.sync();
    gain_type length = profits[root];
    int leaver = root;  // Who ends up alone, or -1.
    int settled = 0;
    int last = -1;
    gain_type so_far = 0;
    for (int row = root; row >= 0;) {
      const gain_type base = so_far + profits[row];
      leaver = base < length ? row : leaver;
      length = min(length, base);
      for_each_pair(row, [&](int column, gain_type gain) {
        column_state& state = columns[column];
        const gain_type distance = base + state.price - gain;
        if (distance >= min(length, state.distance)) return;
        if (state.distance == column_state::unreached)
          reached[Team::size == 1 ? count++ : atomic_add(count, 1)] = column;
        state.distance = distance;
        state.from = row;
      });
      last = settle_nearest(team, reached, settled, count, length);
      if (last < 0) break;
      ++settled;
      so_far = columns[last].distance;
      row = row_of_column[last];
      if (row >= 0) continue;
      length = so_far;
      leaver = -1;
    }

    team.sync();
    for (const int k : team.share(count)) {
      column_state& state = columns[reached[k]];
      if (const int owner = row_of_column[reached[k]]; k < settled && owner >= 0) {
        state.price += length - state.distance;
        profits[owner] -= length - state.distance;
      }
      state.distance = column_state::unreached;
    }
    team.sync();
    if (!team.leads()) return;
    profits[root] -= length;
    if (leaver >= 0) last = exchanged(column_of_row[leaver], -1);
    while (last >= 0) {
      row_of_column[last] = columns[last].from;
      last = exchanged(column_of_row[columns[last].from], last);
    }
  }

 private:
  SACCADE_HOST_DEVICE static int exchanged(int& target, int value) {
    const int before = target;
    target = value;
    return before;
  }

  /// Moves the nearest column after the `settled` ones to their end, and returns it, or -1 if none is nearer than
  /// `limit`. Among equals a free one comes first, and then the lowest, so the order of the list does not matter.
  SACCADE_HOST_DEVICE int settle_nearest(const auto& team, int* reached, int settled, const int& count,
                                         gain_type limit) const {
    team.sync();
    gain_type least = 2 * limit;
    std::uint64_t best = sort_key::none;
    for (const int k : team.share(count - settled)) {
      const int column = reached[settled + k];
      if (2 * columns[column].distance > least) continue;
      const gain_type key = 2 * columns[column].distance + (row_of_column[column] >= 0 ? 1 : 0);
      const std::uint64_t which = sort_key::joined(static_cast<std::uint32_t>(column), settled + k);
      if (key < least || (key == least && which < best)) best = which;
      least = min(least, key);
    }
    const gain_type of_all = team_min(team, least);
    if (of_all >= 2 * limit) return -1;
    best = team_min(team, least == of_all ? best : std::uint64_t{sort_key::none});
    const auto column = static_cast<int>(best >> 32);
    if (team.leads()) reached[sort_key::index(best)] = exchanged(reached[settled], column);
    return column;
  }
};

}  // namespace saccade::detail
