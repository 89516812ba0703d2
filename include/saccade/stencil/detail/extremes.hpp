// Erosion and dilation by a shape whose columns get taller toward its middle. From the outermost column inward, the
// extreme of each of the image's columns takes in more rows, and the result takes that in at this distance. So the time
// follows the shape's width plus its height, and not its area.
#pragma once

#include "saccade/core/bit_mask.hpp"
#include "saccade/core/detail/row_pieces.hpp"

namespace saccade::detail {

inline constexpr int max_element_radius = 255;

struct element_outline {
  int radius = 0;
  array<std::uint8_t, max_element_radius + 1> reaches{};  ///< Up and down, in the columns so far from the middle.
};

/// How a result is stored.
enum class then_do : std::uint8_t {
  keep,
  take_from_other,  ///< The other image less the result.
  take_other,       ///< The result less the other image.
};

template <class Pixel, class Space, bool Greatest>
struct extremes_of_pixels : row_pieces<Space> {
  static constexpr int lanes = 64 / sizeof(Pixel);
  struct scratch {
    array<Pixel, row_pieces<Space>::longest + 2 * max_element_radius> columns;
    array<Pixel, row_pieces<Space>::longest> results;
  };

  image_view<const Pixel, Space> source, other;
  image_view<Pixel, Space> target;
  element_outline outline;
  then_do finish;
  Pixel none;  ///< It is never the extreme.

  SACCADE_HOST_DEVICE static Pixel better(Pixel kept, Pixel next) {
    return Greatest ? max(kept, next) : min(kept, next);
  }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& memory) const {
    const row_piece own = this->piece(index);
    const int length = own.right - own.left;
    const int origin = own.left - outline.radius;
    for (const int k : team.share(length + 2 * outline.radius)) memory.columns[k] = none;
    for (const int k : team.share(length)) memory.results[k] = none;
    int rows = -1;
    for (int outer = outline.radius, inner = outer; outer >= 0; outer = --inner) {
      const int reach = outline.reaches[outer];
      while (inner > 0 && outline.reaches[inner - 1] == reach) --inner;
      team.sync();
      for_each_lane_run<lanes>(team, max(origin, 0), min(own.right + outline.radius, source.width()),
                               [&](int x, auto count) {
                                 take_in<count>(&memory.columns[x - origin], rows + 1, reach, [&](int dy) {
                                   return source.row(clamp(own.y + dy, 0, source.height() - 1), own.image) + x;
                                 });
                               });
      team.sync();
      for_each_lane_run<lanes>(team, 0, length, [&](int k, auto count) {
        take_in<count>(&memory.results[k], inner, outer,
                       [&](int dx) { return &memory.columns[k + outline.radius + dx]; });
      });
      rows = reach;
    }
    // Each thread stores the results that it has made itself.
    Pixel* const stored = target.row(own.y, own.image) + own.left;
    const Pixel* const others = finish == then_do::keep ? nullptr : other.row(own.y, own.image) + own.left;
    if (finish == then_do::keep) {
      for (const int k : team.share(length)) stored[k] = memory.results[k];
    } else {
      for (const int k : team.share(length))
        stored[k] = static_cast<Pixel>(finish == then_do::take_other ? memory.results[k] - others[k]
                                                                     : others[k] - memory.results[k]);
    }
  }

  /// Takes in the runs at each distance from `first` to `last`, on both sides. Doing so twice does no harm.
  template <int Lanes>
  SACCADE_HOST_DEVICE static void take_in(Pixel* extremes, int first, int last, const auto& run_at) {
    array<Pixel, Lanes> kept;
    for_each_lane<Lanes>([&](int i) { kept[i] = extremes[i]; });
    for (int distance = first; distance <= last; ++distance) {
      const Pixel* const before = run_at(-distance);
      const Pixel* const after = run_at(distance);
      for_each_lane<Lanes>([&](int i) { kept[i] = better(better(kept[i], before[i]), after[i]); });
    }
    for_each_lane<Lanes>([&](int i) { extremes[i] = kept[i]; });
  }
};

/// A thread takes a word. An erosion is the dilation of the pixels that are not set.
template <class Space>
struct extremes_of_bits {
  const_mask_view<Space> source, other;
  mask_view<Space> target;
  element_outline outline;
  then_do finish;
  bool dilates;

  SACCADE_HOST_DEVICE void operator()(int column, int y, int image) const {
    const int words = divide_up(outline.radius, 64);
    std::uint64_t grown = 0;
    for (int from = max(column - words, 0); from <= min(column + words, source.words().width() - 1); ++from) {
      const std::uint64_t inside = low_bits(source.width() - 64 * from);
      const auto bits = [&](int row) {
        return source.words()(from, clamp(row, 0, source.height() - 1), image) ^ (dilates ? 0 : inside);
      };
      std::uint64_t tall = 0;
      for (int dx = outline.radius, dy = 0; dx >= 0; --dx) {
        for (; dy <= outline.reaches[dx]; ++dy) tall |= bits(y - dy) | bits(y + dy);
        grown |= shifted(tall, 64 * (from - column) + dx) | shifted(tall, 64 * (from - column) - dx);
      }
    }
    std::uint64_t result = (dilates ? grown : ~grown) & low_bits(source.width() - 64 * column);
    if (finish != then_do::keep) result ^= other.words()(column, y, image);  // One of the two holds the other.
    target.words()(column, y, image) = result;
  }

  SACCADE_HOST_DEVICE static std::uint64_t shifted(std::uint64_t word, int up) {
    if (abs(up) >= 64) return 0;
    return up >= 0 ? word << up : word >> -up;
  }
};

}  // namespace saccade::detail
