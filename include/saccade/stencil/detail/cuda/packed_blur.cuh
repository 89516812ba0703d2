// The 8-bit Gaussian of nine taps, with instructions that multiply and add several bytes at once: three of them for a
// pixel along its row, and five along its column.
#pragma once

#include "saccade/stencil/detail/cuda/engine.cuh"
#include "saccade/stencil/gaussian.hpp"

namespace saccade::detail::cuda {

/// The taps as those instructions take them. The middle one along the columns must be below 256.
struct packed_taps {
  static constexpr int radius = 4;
  /// For each pixel of a patch's row: those for its word, and for the words on either side.
  using along_row = array<array<unsigned, 3>, patch_width>;

  array<along_row, 4> rows{};  ///< For a row's first patch, the inner ones, and its last two.
  /// For two rows at a time. The low half serves a result in an even row, and the high half one in an odd row.
  array<unsigned, radius + 1> columns{};
  int last_patch;

  /// A tap beyond the border is added to that of the pixel which it mirrors, so rows need no border of their own.
  packed_taps(const gaussian_stages<radius>& stages, int width) : last_patch((width - 1) / patch_width) {
    for (const int patch : {0, 1, last_patch - 1, last_patch}) {
      if (patch < 0 || patch > last_patch) continue;
      along_row& taps = rows[kind_of(patch)] = {};
      for (int dx = 0, x = patch * patch_width; dx < patch_width && x < width; ++dx, ++x) {
        for (int offset = -radius; offset <= radius; ++offset) {
          const int byte = index_inside(border_rule::mirror, x + offset, width) - x + dx + radius;
          // The pixel itself is also added once as it is, so that its tap always fits a byte.
          taps[dx][byte / 4] += (stages.first.taps.whole[abs(offset)] - (offset == 0 ? 1U : 0U)) << 8 * (byte % 4);
        }
      }
    }
    for (int row = 0; row <= 2 * radius; ++row) {
      const unsigned tap = stages.second.taps.whole[abs(row - radius)];
      columns[row / 2] += tap << 8 * (row % 2);
      columns[(row + 1) / 2] += tap << (16 + 8 * ((row + 1) % 2));
    }
  }

  SACCADE_HOST_DEVICE int kind_of(int patch) const { return patch <= 0 ? 0 : clamp(patch - last_patch + 3, 1, 3); }
};

/// A sweep of the stencil engine.
class packed_blur {
  static constexpr int radius = packed_taps::radius;
  static constexpr int pairs = radius + patch_height / 2;

 public:
  static constexpr int reach_x = radius;
  static constexpr int reach_y = radius;

  /// Mirrors without dividing. Three folds bring the radius into any image.
  __device__ static int row_inside(int y, int height) {
    for (int fold = 0; fold < 3; ++fold) y = min(abs(y), 2 * height - 2 - abs(y));
    return clamp(abs(y), 0, height - 1);
  }

  __device__ packed_blur(const packed_taps& taps, patch_place place)
      : row_taps_(taps.rows[taps.kind_of(place.x / patch_width)]), column_taps_(taps.columns) {}

  __device__ void advance(const packed_patch<std::uint8_t>& pixels, patch_place /*place*/) {
    const auto sums = make_array<patch_height>([&](int dy) {
      const unsigned own = pixels[dy].words[0];
      const unsigned left = from_lane(-1, own);
      const unsigned right = from_lane(1, own);
      return make_array<patch_width>([&](int dx) {
        const auto& taps = row_taps_[dx];
        return __dp4a(left, taps[0], __dp4a(right, taps[2], __dp4a(own, taps[1], __byte_perm(own, 0, 0x4440 + dx))));
      });
    });
    SACCADE_UNROLL
    for (int k = 0; k < pairs; ++k) {
      const int dy = max(2 * (k - radius), 0);
      pairs_[k] = make_array<patch_width>([&](int dx) {
        return k < radius ? pairs_[min(k + patch_height / 2, pairs - 1)][dx]
                          : __byte_perm(sums[dy][dx], sums[dy + 1][dx], 0x5410);
      });
    }
  }

  __device__ packed_patch<std::uint8_t> produce(const packed_patch<std::uint8_t>& /*pixels*/,
                                                patch_place /*place*/) const {
    return make_array<patch_height>([&](int dy) {
      const auto sums = make_array<patch_width>([&](int dx) {
        unsigned sum = 32768;
        SACCADE_UNROLL
        for (int k = 0; k <= radius; ++k) {
          const unsigned pair = pairs_[dy / 2 + k][dx];
          sum = dy % 2 == 0 ? __dp2a_lo(pair, column_taps_[k], sum) : __dp2a_hi(pair, column_taps_[k], sum);
        }
        return sum;
      });
      // Each result is the third byte of its sum.
      return packed_row<std::uint8_t>{
          {{__byte_perm(__byte_perm(sums[0], sums[1], 0x62), __byte_perm(sums[2], sums[3], 0x62), 0x5410)}}};
    });
  }

 private:
  packed_taps::along_row row_taps_;
  array<unsigned, radius + 1> column_taps_;
  array<array<unsigned, patch_width>, pairs> pairs_{};  ///< The sums along two neighbouring rows, side by side.
};

}  // namespace saccade::detail::cuda
