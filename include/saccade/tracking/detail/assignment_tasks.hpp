// The steps of an assignment. Each row claims its best column, and that is all for most. Columns that share a row are
// joined into groups, and a team mends each group in which a row has lost its claim. No pair is ever stored.
#pragma once

#include "saccade/primitives/team_sort.hpp"
#include "saccade/primitives/union_find.hpp"
#include "saccade/tracking/detail/augmenting_paths.hpp"
#include "saccade/tracking/detail/column_grid.hpp"

namespace saccade::detail {

/// Kept at the column that is a group's root.
struct column_group {
  int others;      ///< Its other columns.
  int losers;      ///< Its rows that have lost their claim,
  int last_loser;  ///< which are a chain from this one.
};

struct assignment_counts {
  int contested;  ///< The groups that have losers.
  int room_taken;
};

template <class Grid>
struct assignment_state {
  static constexpr int team_size = 256;

  Grid grid;
  gain_scale gain_of;
  matching match;
  union_find::node* parents;  ///< Column k is the node k + 1.
  column_group* groups;
  int* earlier_loser;
  int* contested;
  int* room;  ///< For the lists that searches keep.
  assignment_counts* counts;
  int max_crowd;
  int* crowded;
  updater update;
  int teams;

  SACCADE_HOST_DEVICE static union_find::node node_of(int column) { return static_cast<union_find::node>(column + 1); }
  SACCADE_HOST_DEVICE int root_of(int column) const {
    return static_cast<int>(union_find{parents}.root(node_of(column))) - 1;
  }

  /// Calls visit(column, gain) on this thread's share of a row's pairs. Returns how many columns the team has looked
  /// at.
  SACCADE_HOST_DEVICE int for_each_pair(const auto& team, const typename Grid::view_type& layout, int row,
                                        const auto& visit) const {
    const auto own = grid.rows.data()[row];
    const auto ball = grid.cost.gate(own);
    const auto try_column = [&](int column, float /*squared_distance*/) {
      const gain_type gain = gain_of(call(grid.cost, own, grid.columns.data()[column]));
      if (gain > 0) visit(column, gain);
    };
    return layout.for_each_within(team, ball.centre, ball.reach, try_column, 0, max_crowd);
  }
};

template <class Grid>
struct begin_assignment : assignment_state<Grid> {
  SACCADE_HOST_DEVICE void operator()(const auto& team, int part) const {
    for_each_in_part(team, part, this->teams, this->grid.bins(), [&](int bin) { this->grid.starts[bin] = 0; });
    for_each_in_part(team, part, this->teams, this->grid.columns.size(), [&](int column) {
      this->match.row_of_column[column] = -1;
      this->match.columns[column] = unvisited_column();
      this->groups[column] = {0, 0, -1};
      union_find{this->parents}.make_root(this->node_of(column));
    });
    if (part != this->teams - 1 || !team.leads()) return;
    this->grid.choose_radius();
    *this->counts = {};
  }
};

/// Of the rows that claim a column, the first gets it.
template <class Grid>
struct claim_columns : assignment_state<Grid>, inlines_functors {
  SACCADE_HOST_DEVICE void operator()(const auto& team, int part) const {
    const auto layout = this->grid.view();
    for_each_in_part(team, part, this->teams, this->grid.rows.size(), [&](int row) {
      int best = -1;
      gain_type most = 0;
      const int seen = this->for_each_pair(solo_team{}, layout, row, [&](int column, gain_type gain) {
        if (best >= 0) union_find{this->parents}.join(this->node_of(best), this->node_of(column));
        if (gain > most || (gain == most && column < best)) best = column;
        most = max(most, gain);
      });
      if (seen > this->max_crowd) {
        *this->crowded = 1;
        best = -1;
      }
      this->match.column_of_row[row] = best;
      this->match.profits[row] = most;
      if (best >= 0)  // Without its sign, -1 comes last.
        this->update.lower(reinterpret_cast<unsigned&>(this->match.row_of_column[best]), static_cast<unsigned>(row));
    });
  }
};

template <class Grid>
struct gather_losers : assignment_state<Grid> {
  SACCADE_HOST_DEVICE void operator()(const auto& team, int part) const {
    for_each_in_part(team, part, this->teams, this->grid.columns.size(), [&](int column) {
      if (const int root = this->root_of(column); root != column) this->update.add(this->groups[root].others, 1);
    });
    for_each_in_part(team, part, this->teams, this->grid.rows.size(), [&](int row) {
      const int claimed = this->match.column_of_row[row];
      if (claimed < 0 || this->match.row_of_column[claimed] == row) return;
      this->match.column_of_row[row] = -1;
      const int root = this->root_of(claimed);
      this->earlier_loser[row] = atomic_exchange(this->groups[root].last_loser, row);
      if (atomic_add(this->groups[root].losers, 1) == 0) this->contested[atomic_add(this->counts->contested, 1)] = root;
    });
  }
};

/// Teams take turns at the groups that have from `least` to `most` columns.
template <class Grid, int TeamSize>
struct mend_groups : assignment_state<Grid>, inlines_functors {
  static constexpr int team_size = TeamSize;
  struct scratch {
    int first;
    int reached;
  };

  int least;
  int most;
  int turns;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int turn, scratch& shared) const {
    for (int index = turn; index < this->counts->contested; index += turns) {
      const column_group group = this->groups[this->contested[index]];
      if (group.others + 1 >= least && group.others < most) mend(team, group, shared);
    }
  }

  SACCADE_HOST_DEVICE void mend(const auto& team, column_group group, scratch& shared) const {
    team.sync();
    if (team.leads()) {
      shared.first = atomic_add(this->counts->room_taken, group.losers + group.others + 1);
      int* loser = this->room + shared.first;
      for (int row = group.last_loser; row >= 0; row = this->earlier_loser[row]) *loser++ = row;
    }
    team.sync();
    int* const losers = this->room + shared.first;
    team_sort(team, losers, group.losers);

    const auto layout = this->grid.view();
    std::int64_t budget = 8 * square<std::int64_t>(this->max_crowd);
    const auto for_each_pair = [&](int row, const auto& visit) {
      constexpr int least_work = 64;  // What a step takes, in the time for looking at a column.
      budget -= least_work + this->for_each_pair(team, layout, row, visit);
    };
    for (int k = 0; k < group.losers; ++k) {
      if (budget < 0) return static_cast<void>(*this->crowded = 1);
      this->match.mend(team, losers[k], for_each_pair, losers + group.losers, shared.reached);
    }
  }
};

}  // namespace saccade::detail
