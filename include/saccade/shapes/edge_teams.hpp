// How a task goes through the pixels of a `rim_search`'s edges.
#pragma once

#include "saccade/core/atomics.hpp"
#include "saccade/shapes/rim_edges.hpp"

namespace saccade {

/// A team takes a stretch of a mask's words. It lists their edges first, so that its threads share them evenly.
template <class Space>
struct edge_teams {
  static constexpr int team_size = 128;
  static constexpr bool vectorised = true;
  static constexpr bool on_host = std::same_as<Space, host_space>;
  static constexpr int words = on_host ? 64 : 16;
  static constexpr int slice = on_host ? 64 : 8;  ///< The pixels that a thread lists.

  struct scratch {
    array<pixel_index, 64 * words> pixels;
    int count;
  };

  rim_edges<Space> edges;

  SACCADE_HOST_DEVICE int per_image() const {
    return divide_up(static_cast<int>(edges.mask.words().extent().area()), int{words});
  }
  int teams() const { return per_image() * edges.mask.batch(); }

  /// Lists the team's edges, and returns their number. choose(column, y) gives the bits of a word that may be listed.
  SACCADE_HOST_DEVICE int list_edges(const auto& team, int index, scratch& list, const auto& choose) const {
    if (team.leads()) list.count = 0;
    team.sync();
    const std::uint64_t* const all = edges.mask.words().row(0, index / per_image());
    const int first = index % per_image() * words;
    const int count = min(static_cast<int>(edges.mask.words().extent().area()) - first, int{words});
    for (const int k : team.share(64 / slice * count)) {
      const int word = first + k / (64 / slice);
      std::uint64_t bits = all[word] & low_bits(slice) << (k * slice % 64);
      if (bits == 0) continue;
      const int y = word / edges.mask.words().width();
      const int column = word % edges.mask.words().width();
      bits &= choose(column, y);
      int slot = detail::updater{on_host}.add(list.count, count_bits(bits));
      for_each_bit(bits, [&](int bit) { list.pixels[slot++] = {64 * column + bit, y}; });
    }
    team.sync();
    return list.count;
  }
  SACCADE_HOST_DEVICE int list_edges(const auto& team, int index, scratch& list) const {
    return list_edges(team, index, list, [](int /*column*/, int /*y*/) { return ~std::uint64_t{0}; });
  }
};

}  // namespace saccade
