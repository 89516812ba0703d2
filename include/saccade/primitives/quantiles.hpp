// Quantiles and medians: on the host, by a team, and from a histogram. `quantile_finder` takes whole lists and images.
#pragma once

#include <algorithm>
#include <vector>

#include "saccade/core/shape.hpp"
#include "saccade/core/team.hpp"
#include "saccade/primitives/sort_key.hpp"

namespace saccade {

/// The index, among `count` rising values, of the one that `share` of them lie below. A half rounds up. A share
/// outside 0 to 1 counts as the nearer of those, and NaN as 0.
SACCADE_HOST_DEVICE inline int quantile_rank(double share, int count) {
  return static_cast<int>(std::round((share > 0 ? min(share, 1.0) : 0) * max(count - 1, 0)));
}

/// On the host: the value of that rank. NaNs are left out, and no values give NaN. Throws unless 0 ≤ share ≤ 1.
inline double quantile(std::vector<double> values, double share) {
  require_between("the quantile's share", share, 0, 1);
  require_between("the number of values", values.size(), 0, INT32_MAX);
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) return missing;
  const auto place = values.begin() + quantile_rank(share, static_cast<int>(values.size()));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

/// What stands for a value that is left out of a selection. It comes after all others.
inline constexpr int absent_key = 0x7fffffff;

/// The `ordered_bits` of a finite value, and otherwise `absent_key`.
SACCADE_HOST_DEVICE inline int finite_key(float value) {
  const int key = ordered_bits(value);
  return std::fabs(value) <= 0x1.fffffep127F ? key : absent_key;
}

/// Finds the keys of `Count` ranks at once, with no memory and no sorting. count_below(limits) returns an array with
/// the number of keys below each limit. It is called 32 times, and each call settles one more bit of every answer: the
/// key of rank r is the greatest that has at most r below it.
template <int Count>
SACCADE_HOST_DEVICE array<int, Count> select_keys(const array<int, Count>& ranks, const auto& count_below) {
  array<int, Count> found;
  for (int& key : found) key = -absent_key - 1;
  for (int bit = 31; bit >= 0; --bit) {
    array<int, Count> tried;
    for (int k = 0; k < Count; ++k) tried[k] = static_cast<int>(static_cast<unsigned>(found[k]) + (1U << bit));
    const array<int, Count> below = count_below(tried);
    for (int k = 0; k < Count; ++k) found[k] = below[k] <= ranks[k] ? tried[k] : found[k];
  }
  return found;
}

/// By a team: for each of `Count` limits, how many of key_at(0) to key_at(count - 1) lie below it.
template <int Count>
SACCADE_HOST_DEVICE array<int, Count> team_count_below(const auto& team, int count, const auto& key_at,
                                                       const array<int, Count>& limits) {
  array<int, Count> below{};
  for (const int index : team.share(count)) {
    const int key = key_at(index);
    SACCADE_UNROLL
    for (int k = 0; k < Count; ++k) below[k] += key < limits[k] ? 1 : 0;
  }
  return team.sum_each(below);
}

/// By a team: the quantile of the finite ones among value_at(0) to value_at(count - 1), or NaN if there are none or
/// the share is not from 0 to 1. It reads each value 33 times, so keep them in scratch memory.
SACCADE_HOST_DEVICE float team_quantile(const auto& team, int count, const auto& value_at, double share) {
  const auto count_below = [&](const array<int, 1>& limit) {
    return team_count_below(team, count, [&](int k) { return finite_key(value_at(k)); }, limit);
  };
  const int present = count_below({{absent_key}})[0];
  const int key = select_keys<1>({{quantile_rank(share, present)}}, count_below)[0];
  return present > 0 && share >= 0 && share <= 1 ? from_ordered_bits(key) : static_cast<float>(missing);
}

/// Where a value lies in a histogram.
struct histogram_place {
  int bin;    ///< 0 if the histogram is empty.
  int rank;   ///< Among the values in that bin.
  int total;  ///< The number of values in all bins.
};

/// By a team: the place of the value whose rank is rank_of(total), from 0 to total - 1. The counts must be complete.
template <class Team, std::integral Counter>
SACCADE_HOST_DEVICE histogram_place find_in_histogram(const Team& team, const Counter* counts, int bins,
                                                      const auto& rank_of) {
  const int first = team.rank() * bins / Team::size;
  const int end = (team.rank() + 1) * bins / Team::size;
  int own = 0;
  for (int bin = first; bin < end; ++bin) own += static_cast<int>(counts[bin]);
  const auto [before, total] = team.scan(own);
  int rank = static_cast<int>(rank_of(total)) - before;
  std::uint64_t found = sort_key::none;
  if (rank >= 0 && rank < own) {
    int bin = first;
    for (; rank >= static_cast<int>(counts[bin]); ++bin) rank -= static_cast<int>(counts[bin]);
    found = sort_key::joined(static_cast<std::uint32_t>(bin), rank);
  }
  found = team_min(team, found);
  if (found == sort_key::none) return {0, 0, total};
  return {static_cast<int>(found >> 32), sort_key::index(found), total};
}

/// By a team: a quick median of the integers measure(x, y), over a grid of 32×32 of an image's pixels. Negative ones
/// are left out, and the others are capped at `bins` - 1. If under a sixteenth remain, it is `if_none`. `counts` is
/// scratch memory, an `array` of at least `bins` ints.
SACCADE_HOST_DEVICE int sampled_median(const auto& team, extent size, auto measure, int bins, int if_none,
                                       auto& counts) {
  constexpr int side = 32;
  // A GPU's thread measures all its pixels before it counts any, so that their loads wait together.
  constexpr int each = divide_up(side * side, int{std::remove_cvref_t<decltype(team)>::size});
  array<int, each> values;
  SACCADE_DETAIL_UNROLL_ON_GPU
  for (int j = 0; j < each; ++j) {
    const int k = min(team.rank() * each + j, side * side - 1);
    values[j] =
        measure((2 * (k % side) + 1) * size.width / (2 * side), (2 * (k / side) + 1) * size.height / (2 * side));
  }
  for (const int bin : team.share(bins)) counts[bin] = 0;
  team.sync();
  SACCADE_DETAIL_UNROLL_ON_GPU
  for (int j = 0; j < each; ++j) {
    if (values[j] >= 0 && team.rank() * each + j < side * side) team.add(counts[min(values[j], bins - 1)], 1);
  }
  team.sync();
  const histogram_place median =
      find_in_histogram(team, counts.begin(), bins, [](int total) { return (total - 1) / 2; });
  return median.total < side * side / 16 ? if_none : median.bin;
}

}  // namespace saccade
