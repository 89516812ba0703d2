// The pieces that a tree works in, and the planes that it keeps.
#pragma once

#include "saccade/tbd/detail/tree/screen.hpp"

namespace saccade::detail {

/// The planes of one level, for as many nodes as are summed together.
struct level_layout {
  int nodes;
  int planes;
  int rim;  ///< Their first word lies this far left of and above the piece's first cell.
  extent size;

  /// Rows begin on a cache line.
  extent padded() const { return {round_up(size.width, 32), size.height}; }
};

struct tree_layout {
  extent cells;  ///< Of the screen.
  extent piece;
  int strip_height;
  int mark_words;
  std::vector<level_layout> levels;  ///< Without the families', which the screen sums itself.

  /// With a budget of 0, it keeps to about the memory of the frames. `fits` tells whether it could keep to another.
  SACCADE_DETAIL_SET_UP tree_layout(const tree_plan& plan, extent pixels, int strips, std::int64_t budget)
      : cells{divide_up(pixels.width, plan.stride), divide_up(pixels.height, plan.stride)} {
    constexpr std::int64_t negligible = 256 << 20;
    const std::int64_t most = budget > 0 ? budget : max(8 * pixels.area() * plan.frames(), negligible);
    // Marks get a byte for each pixel and frame, so that they do not grow with the velocities.
    const auto affordable = min<std::int64_t>(max(plan.frames() / 4, 12), most / 2 / word_bytes / cells.area());
    mark_words = static_cast<int>(clamp<std::int64_t>(affordable, 1, divide_up(plan.families(), 32)));
    for (extent parts{1, 1};; ++(piece.width > piece.height ? parts.width : parts.height)) {
      piece = {divide_up(cells.width, parts.width), divide_up(cells.height, parts.height)};
      lay_out(plan, strips);
      fits = bytes() <= most && levels[0].padded().area() <= max_pixels;
      // A piece that is smaller than its rim saves little more.
      if (fits || max(piece.width, piece.height) <= max(levels[0].rim / 2, int{screen_tile::width})) break;
    }
  }

  bool fits = false;

  int pieces_across() const { return divide_up(cells.width, piece.width); }
  int pieces() const { return pieces_across() * divide_up(cells.height, piece.height); }
  rectangle piece_at(int index) const {
    return intersection(
        {index % pieces_across() * piece.width, index / pieces_across() * piece.height, piece.width, piece.height},
        {0, 0, cells.width, cells.height});
  }

  std::int64_t bytes() const {
    std::int64_t words = cells.area() * mark_words;
    for (const level_layout& level : levels) words += level.padded().area() * level.planes;
    return word_bytes * words;
  }

 private:
  void lay_out(const tree_plan& plan, int strips) {
    constexpr int most_planes = 128;  // More nodes at once read their parent's planes less often.
    strip_height = divide_up(piece.height, strips);
    const extent tiled{round_up(piece.width, screen_tile::width) + family_probes::spread,
                       round_up(strip_height, screen_tile::height) + screen_tile::stored_rows - screen_tile::height};
    levels.clear();
    int rim = family_probes::reach;
    for (std::size_t index = plan.levels.size(); index-- > 0; rim += plan.levels[index].reach) {
      const tree_level& level = plan.levels[index];
      if (index + 1 == plan.levels.size()) continue;
      const int across = index > 0 ? divide_up(plan.levels[index - 1].families_across, level.families_across) : 1;
      const int nodes = clamp(most_planes / level.size(), 1, square(min(across, most_planes)));
      levels.insert(levels.begin(),
                    {nodes, nodes * level.size(), rim, {tiled.width + 2 * rim, tiled.height + 2 * rim}});
    }
  }
};

}  // namespace saccade::detail
