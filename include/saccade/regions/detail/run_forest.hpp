// Union-find over the runs of a bit mask, which joins 8-connected pixels in a fixed number of launches, however long
// and winding their region is.
#pragma once

#include "saccade/core/bit_mask.hpp"
#include "saccade/core/detail/bit_runs.hpp"
#include "saccade/primitives/union_find.hpp"

namespace saccade::detail {

/// The pixels of a word that one task takes. Joins wait on memory, so the GPU spreads a word's over several threads.
template <class Space>
inline constexpr int slice_bits = std::same_as<Space, device_space> ? 16 : 64;

/// One task's share of a word.
template <class Space>
struct word_slice {
  static constexpr int per_word = 64 / slice_bits<Space>;
  int column;
  int first_bit;

  SACCADE_HOST_DEVICE explicit word_slice(int index)
      : column(index / per_word), first_bit(index % per_word * slice_bits<Space>) {}
  SACCADE_HOST_DEVICE std::uint64_t bits() const { return low_bits(slice_bits<Space>) << first_bit; }

  static grid all_of(const auto& mask) { return {mask.words().width() * per_word, mask.height(), mask.batch()}; }
};

/// One image's forest. Runs are numbered in raster order from 1.
class run_forest : public union_find {
 public:
  /// Runs begin at least two pixels apart, so a word needs 32 nodes.
  SACCADE_HOST_DEVICE static std::int64_t nodes_for(extent words) { return 1 + words.area() * 32; }

  SACCADE_HOST_DEVICE run_forest(node* parents, extent words, int image)
      : union_find(parents + image * nodes_for(words)), columns_(words.width) {}

  SACCADE_HOST_DEVICE node node_at(int column, int y, int start) const {
    return 1 + static_cast<node>(y * columns_ + column) * 32 + static_cast<node>(start / 2);
  }

  /// Makes each run of a word a tree of its own.
  SACCADE_HOST_DEVICE void plant(int column, int y, std::uint64_t word) const {
    for_each_bit(run_starts(word), [&](int start) { make_root(node_at(column, y, start)); });
  }

  /// Joins the runs that touch in this slice, looking left and up. Two runs that touch are joined once, where the later
  /// of them begins.
  template <class Space>
  SACCADE_HOST_DEVICE void join_neighbours(const const_mask_view<Space>& mask, word_slice<Space> slice, int y,
                                           int image) const {
    const int column = slice.column;
    const std::uint64_t here = mask.word(column, y, image);
    const std::uint64_t left = mask.word(column - 1, y, image);
    const std::uint64_t here_before = here << 1 | left >> 63;  // Bit x tells of pixel x - 1.
    if (((here | here_before) & slice.bits()) == 0) return;
    const std::uint64_t above = mask.word(column, y - 1, image);
    const std::uint64_t above_left = mask.word(column - 1, y - 1, image);
    const std::uint64_t above_before = above << 1 | above_left >> 63;

    const auto run_at = [&](int row, std::uint64_t word, std::uint64_t word_before, int bit) {
      return bit < 0 ? node_at(column - 1, row, start_of_run(word_before, 63))
                     : node_at(column, row, start_of_run(word, bit));
    };
    if ((here & here_before & slice.bits() & 1) != 0) join(run_at(y, here, left, 0), run_at(y, here, left, -1));
    const std::uint64_t begins_here = here & ~here_before & (above | above_before);
    const std::uint64_t begins_above = above & ~above_before & here_before;
    for_each_bit((begins_here | begins_above) & slice.bits(), [&](int bit) {
      const auto set_bit = [bit](std::uint64_t word) { return (word >> bit & 1) != 0 ? bit : bit - 1; };
      join(run_at(y, here, left, set_bit(here)), run_at(y - 1, above, above_left, set_bit(above)));
    });
  }

 private:
  int columns_;
};

/// Room for one `T` per node, for every image of a shape.
template <class T = run_forest::node, class Backend, class Pixel>
buffer<T, Backend> make_nodes(const Backend& backend, shape<Pixel> largest) {
  require_valid(largest.extent, largest.batch);
  return {backend, run_forest::nodes_for(words_in(largest.extent)) * largest.batch};
}

}  // namespace saccade::detail
