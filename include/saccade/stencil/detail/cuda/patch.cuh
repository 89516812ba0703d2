// The pixels that one thread of the stencil engine holds in its registers, and how it learns of those around them.
#pragma once

#include <numeric>

#include "saccade/core/detail/cuda/warp.cuh"
#include "saccade/core/planes.hpp"
#include "saccade/core/shape.hpp"
#include "saccade/stencil/chain_traits.hpp"

namespace saccade::detail::cuda {

inline constexpr int patch_width = 4;
inline constexpr int patch_height = 4;

template <class T>
using patch_row = array<T, patch_width>;
template <class T>
using patch = array<patch_row<T>, patch_height>;

/// A row of a patch, in the widest words of up to `Widest` bytes that one instruction moves.
template <class T, int Widest = 16>
struct packed_row {
  static constexpr std::size_t bytes = sizeof(patch_row<T>);
  static constexpr int word_bytes = std::gcd(int{bytes}, Widest);
  using word = std::conditional_t<word_bytes == 16, uint4, std::conditional_t<word_bytes == 8, uint2, unsigned>>;
  array<word, bytes / sizeof(word)> words;

  /// Whether every row of the patches at `x` can be moved so.
  __device__ static bool fits(const auto& view, int x, int image) {
    const auto address = reinterpret_cast<std::intptr_t>(view.row(0, image));
    return x >= 0 && x + patch_width <= view.width() && (address | view.pitch()) % word_bytes == 0;
  }
};

template <class Pixel>
using packed_patch = array<packed_row<Pixel>, patch_height>;

/// A patch's top-left pixel, which may lie outside the image.
struct patch_place {
  int x;
  int y;
  int image;
  extent size;

  __device__ patch_place below(int rows) const { return {x, y + rows, image, size}; }
  /// The pixel inside the image that is nearest to one of the patch.
  __device__ window_place nearest(int dx, int dy) const {
    return {clamp(x + dx, 0, size.width - 1), clamp(y + dy, 0, size.height - 1), image};
  }
};

/// The patch whose pixels are compute(dx, dy).
template <class T>
__device__ patch<T> make_patch(const auto& compute) {
  patch<T> values;
  SACCADE_UNROLL
  for (int dy = 0; dy < patch_height; ++dy) {
    SACCADE_UNROLL
    for (int dx = 0; dx < patch_width; ++dx) values[dy][dx] = compute(dx, dy);
  }
  return values;
}

/// Applies a border rule to a line of rows or of columns. Of the image's `size`, it holds those from `first` on, and
/// those that are at least `Radius` from its ends are the patch's own. Registers cannot be indexed at run time, so
/// every place that the border may have is tried. It grows outward a step at a time, so that a tiny image is folded
/// again, and what a step writes further out is overwritten or never read. Patches begin at multiples of `Grain`.
template <border_rule Rule, int Radius, int Grain = 1, class Element, int Length>
__device__ void apply_border(array<Element, Length>& line, int first, int size) {
  const int end = size - first;
  if ((first >= 0 && end >= Length) || end <= Radius || first + Length <= Radius) return;
  SACCADE_UNROLL
  for (int step = 0; step < Radius; ++step) {
    const auto fill = [&](int outside, int direction) {
      const int distance = Rule == border_rule::replicate ? 1 : 2 * step + (Rule == border_rule::mirror ? 2 : 1);
      if (Rule == border_rule::zero) {
        line[outside] = {};
      } else if (const int inside = outside + direction * distance; inside >= 0 && inside < Length) {
        line[outside] = Rule == border_rule::mirror && size == 1 ? line[outside + direction] : line[inside];
      }
    };
    if (first < 0) {
      SACCADE_UNROLL
      for (int start = step + 1; start < Length - Radius; ++start) {
        if ((start - Radius) % Grain == 0 && start <= -first) fill(start - 1 - step, 1);
      }
    }
    if (end < Length) {
      SACCADE_UNROLL
      for (int stop = Radius + 1; stop < Length - step; ++stop) {
        if (stop >= end) fill(stop + step, -1);
      }
    }
  }
}

/// A pass's input around a patch. The lanes of a warp hold patches that lie side by side, and all move down together.
template <class Pass>
class surroundings {
  using input = typename Pass::input;
  /// Narrow integers have a register each, and the compiler need not mask them.
  using held = std::conditional_t<std::integral<input> && sizeof(input) < 4, int, input>;

  static constexpr int width = patch_width + 2 * Pass::radius_x;
  static constexpr int kept = 2 * Pass::radius_y;

 public:
  struct window : window_place {
    const surroundings& around;
    int column;
    int row;

    SACCADE_HOST_DEVICE input operator()(int dx, int dy) const {
      return narrowed<input>(around.rows_[row + Pass::radius_y + dy][column + Pass::radius_x + dx]);
    }
  };

  /// Moves down to the patch at `place`. `fresh` is the input that lies `radius_y` rows below it.
  __device__ void advance(const patch<input>& fresh, patch_place place) {
    array<array<held, patch_height>, width> columns;
    SACCADE_UNROLL
    for (int k = 0; k < width; ++k) {
      const int dx = k - Pass::radius_x;
      const int lanes = (dx + max_chain_radius) / patch_width - max_chain_radius / patch_width;
      SACCADE_UNROLL
      for (int dy = 0; dy < patch_height; ++dy)
        columns[k][dy] = from_lane<held>(lanes, fresh[dy][dx - lanes * patch_width]);
    }
    if constexpr (Pass::radius_x > 0)
      apply_border<Pass::border, Pass::radius_x, patch_width>(columns, place.x - Pass::radius_x, place.size.width);

    SACCADE_UNROLL
    for (int row = 0; row < kept + patch_height; ++row) {
      SACCADE_UNROLL
      for (int k = 0; k < width; ++k)
        rows_[row][k] = row < kept ? rows_[row + patch_height][k] : columns[k][row - kept];
    }
    if constexpr (Pass::radius_y > 0)
      apply_border<Pass::border, Pass::radius_y>(rows_, place.y - Pass::radius_y, place.size.height);
  }

 private:
  array<array<held, width>, kept + patch_height> rows_{};
};

}  // namespace saccade::detail::cuda
