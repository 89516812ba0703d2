// The last step of a tree. It sums a family's four planes along each probe, and marks the cells where one is high.
#pragma once

#include "saccade/tbd/detail/tree/plan.hpp"
#include "saccade/tbd/detail/tree/sums.hpp"

namespace saccade::detail {

/// A bit for each cell and family. If there are more families than bits, several share one.
template <class Space>
struct family_marks {
  static constexpr int word_bits = 32;

  image_view<std::uint32_t, Space> words;

  SACCADE_HOST_DEVICE int bits() const { return word_bits * words.batch(); }
  SACCADE_HOST_DEVICE void set(pixel_index cell, int family) const {
    atomic_or(words(cell.x, cell.y, family % bits() / word_bits), 1U << family % word_bits);
  }
};

/// A tile of a family's four planes, in a team's scratch.
struct screen_tile {
  static constexpr int width = tile_width - family_probes::spread;
  static constexpr int height = 40;
  /// The last columns are worked on but not used. They read into the next row, so there is one more.
  static constexpr int stored_rows = height + family_probes::spread + 1;
  static constexpr int plane_words = tile_width * stored_rows;

  /// Four probes, as places in the tile. They share two of their terms.
  struct alignas(8) sheaf {
    array<int, 2> inner;
    array<array<int, 2>, 4> outer;
  };

  array<sheaf, 4> sheaves;
  array<pixel_index, 4> corners;  ///< Of each plane's part, from the tile's.

  static screen_tile of(const family_probes& probes, const array<int, 4>& by_distance) {
    screen_tile tile{};
    for (int rank = 0; rank < 4; ++rank) {
      const int plane = by_distance[rank];
      tile.corners[plane] = probes.least[plane] + pixel_index{probes.reach, probes.reach};
      for (int probe = 0; probe < probes.offsets.size(); ++probe) {
        const pixel_index offset = probes.offsets[probe][plane] - probes.least[plane];
        sheaf& own = tile.sheaves[probe / 4];
        (rank < 2 ? own.inner : own.outer[probe % 4])[rank % 2] =
            plane * plane_words + offset.y * tile_width + offset.x;
      }
    }
    return tile;
  }
};

/// A team takes one tile of one family. It sums the four planes in its scratch, so they never reach memory.
template <class Space>
struct screen_families {
  using word = screen_word<Space>;
  using scratch = array<word, 4 * screen_tile::plane_words>;

  plane_terms<Space> terms;
  const screen_tile* probes;
  int first_family;
  int families;
  rectangle piece;  ///< In cells.
  int strip_height;
  float threshold;
  family_marks<Space> marks;

  SACCADE_HOST_DEVICE int across() const { return divide_up(piece.width, screen_tile::width); }
  int items() const { return across() * divide_up(strip_height, screen_tile::height) * families; }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int item, scratch& words) const {
    const int family = item % families;
    const int tile = item / families;
    const pixel_index corner{tile % across() * screen_tile::width, tile / across() * screen_tile::height};
    const screen_tile& own = probes[first_family + family];
    team.sync();
    SACCADE_UNROLL
    for (int plane = 0; plane < 4; ++plane)
      stage(team, family, plane, corner + own.corners[plane], &words[plane * screen_tile::plane_words]);
    team.sync();
    for_each_run<screen_tile::height>(team, {tile_width, screen_tile::height}, [&](auto run) {
      mark(run, highest_sums(run, own, &words[run.first.y * tile_width + run.first.x]), corner, first_family + family);
    });
  }

  SACCADE_HOST_DEVICE void stage(const auto& team, int family, int plane, pixel_index corner, word* target) const {
    constexpr extent size{tile_width, screen_tile::stored_rows};
    for_each_run<size.height>(team, size, [&](auto run) {
      const auto sums = terms.add_up(run, family, plane, corner);
      run.for_each([&, held = pixels_of(run, target)](int i) { held[i] = sums[i]; });
    });
  }

  template <class Run>
  SACCADE_HOST_DEVICE static array<word, Run::size> highest_sums(Run run, const screen_tile& own, const word* words) {
    array<word, Run::size> highest;
    run.for_all([&](int i) { highest[i] = {}; });
    for (const screen_tile::sheaf sheaf : own.sheaves) {
      run.for_all([&](int i) {
        const word* const cell = words + i * (Run::step_x + Run::step_y * tile_width);
        const auto sum = [&](const array<int, 2>& places) { return cell[places[0]] + cell[places[1]]; };
        const word outer =
            higher(higher(sum(sheaf.outer[0]), sum(sheaf.outer[1])), higher(sum(sheaf.outer[2]), sum(sheaf.outer[3])));
        highest[i] = higher(highest[i], sum(sheaf.inner) + outer);
      });
    }
    return highest;
  }

  SACCADE_HOST_DEVICE void mark(auto run, const auto& highest, pixel_index corner, int family) const {
    const float least = threshold;
    int passes = 0;
    run.for_all([&](int i) {
      for (int strip = 0; strip < strips<Space>; ++strip) passes |= strip_of(highest[i], strip) > least ? 1 : 0;
    });
    if (passes == 0) return;
    run.for_all([&](int i) {
      for (int strip = 0; strip < strips<Space>; ++strip) {
        const pixel_index cell{corner.x + run.x(i), corner.y + run.y(i) + strip * strip_height};
        if (strip_of(highest[i], strip) > least && run.x(i) < screen_tile::width &&
            corner.y + run.y(i) < strip_height && cell.x < piece.width && cell.y < piece.height)
          marks.set(cell + pixel_index{piece.x, piece.y}, family);
      }
    });
  }
};

}  // namespace saccade::detail
