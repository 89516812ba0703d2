// How the stencil engine's patches come from global memory, and go to each kind of target.
#pragma once

#include <numeric>

#include "saccade/stencil/computed_images.hpp"
#include "saccade/stencil/detail/cuda/patch.cuh"
#include "saccade/stencil/detail/targets.hpp"

namespace saccade::detail::cuda {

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
    return x >= 0 && x + patch_width <= view.width() && (address | view.pitch()) % bytes_of<word> == 0;
  }
};

template <class Pixel>
using packed_patch = array<packed_row<Pixel>, patch_height>;

/// Places outside the image give zeros, or a pixel near them.
template <class Pixel>
__device__ packed_patch<Pixel> load_patch(const image_view<const Pixel, device_space>& source, patch_place place) {
  packed_patch<Pixel> rows{};
  const auto row = [&](int dy) { return source.row(place.nearest(0, dy).y(), place.image); };
  if (packed_row<Pixel>::fits(source, place.x, place.image)) {
    SACCADE_UNROLL
    for (int dy = 0; dy < patch_height; ++dy) rows[dy] = *reinterpret_cast<const packed_row<Pixel>*>(row(dy) + place.x);
  } else if (place.x >= 0 && place.x < source.width()) {
    rows = bit_cast<packed_patch<Pixel>>(
        make_patch<Pixel>([&](int dx, int dy) { return row(dy)[place.nearest(dx, 0).x()]; }));
  }
  return rows;
}

template <computed_images Source, class Pixel = typename Source::value_type>
__device__ patch<Pixel> load_patch(const Source& source, patch_place place) {
  if (place.x < 0 || place.x >= source.width()) return {};
  return make_array<patch_height>(
      [&](int dy) { return source.template run<patch_width>(place.x, place.nearest(0, dy).y(), place.image); });
}

/// The rows of a patch that are results: from `first` to `end - 1`, and none in a lane that only serves its neighbours.
struct wanted_rows {
  int first;
  int end;

  __device__ void for_each(const auto& visit) const {
    SACCADE_UNROLL
    for (int dy = 0; dy < patch_height; ++dy) {
      if (dy >= first && dy < end) visit(dy);
    }
  }
};

/// Narrow stores fill only parts of their sectors, so rows that are less well aligned take the widest words they can.
template <int Widest = 16, class T>
__device__ void store_patch(const image_view<T, device_space>& target, patch_place place, wanted_rows rows,
                            const patch<T>& values) {
  using packed = packed_row<T, Widest>;
  const auto row = [&](int dy) { return &target(place.x, place.y + dy, place.image); };
  if (packed::fits(target, place.x, place.image)) {
    rows.for_each([&](int dy) { *reinterpret_cast<packed*>(row(dy)) = bit_cast<packed>(values[dy]); });
  } else if constexpr (constexpr int half = packed::word_bytes / 2; half >= 4 && half > alignof(T)) {
    store_patch<half>(target, place, rows, values);
  } else {
    rows.for_each([&](int dy) {
      SACCADE_UNROLL
      for (int dx = 0; dx < patch_width; ++dx) {
        if (place.x + dx < target.width()) row(dy)[dx] = values[dy][dx];
      }
    });
  }
}

/// Two lanes make a byte of each row and mask, and the left one stores it.
template <int Count, class T>
__device__ void store_patch(const bit_planes<Count, device_space>& target, patch_place place, wanted_rows rows,
                            const patch<T>& values) {
  static_assert(patch_width == 4 && patch_height <= 4);
  const auto inside = static_cast<unsigned>(low_bits(min(place.size.width - place.x, patch_width)));
  SACCADE_UNROLL
  for (int plane = 0; plane < Count; ++plane) {
    unsigned bytes = 0;
    SACCADE_UNROLL
    for (int dy = 0; dy < patch_height; ++dy) {
      // The product moves one bit of each of four bytes into the top byte.
      bytes |= ((bit_cast<unsigned>(values[dy]) >> plane & 0x01010101) * 0x01020408 >> 24 & inside) << 8 * dy;
    }
    bytes |= from_lane(1, bytes) << 4;
    const auto& words = target.masks[plane].words();
    if (place.x % 8 != 0 || place.x >= 64 * words.width()) continue;
    rows.for_each([&](int dy) {
      auto* const row = reinterpret_cast<std::uint8_t*>(words.row(place.y + dy, place.image));
      row[place.x / 8] = static_cast<std::uint8_t>(bytes >> 8 * dy);
    });
  }
}

__device__ inline void store_patch(histogram* counts, patch_place place, wanted_rows rows,
                                   const patch<std::uint16_t>& bins) {
  rows.for_each([&](int dy) {
    SACCADE_UNROLL
    for (int dx = 0; dx < patch_width; ++dx) {
      if (place.x + dx < place.size.width && bins[dy][dx] < histogram_bins) atomicAdd(&(*counts)[bins[dy][dx]], 1U);
    }
  });
}

/// Calls write(destination) with what `store_patch` takes for this target. All of a block's threads must call it.
__device__ void write_to(const auto& target, int /*image*/, const auto& write) { write(target); }

/// A block counts in shared memory first.
__device__ void write_to(const histograms<device_space>& target, int image, const auto& write) {
  __shared__ histogram counts;
  const auto for_each_bin = [](const auto& visit) {
    for (auto bin = static_cast<int>(threadIdx.x); bin < histogram_bins; bin += static_cast<int>(blockDim.x))
      visit(bin);
  };
  for_each_bin([&](int bin) { counts[bin] = 0; });
  __syncthreads();
  write(&counts);
  __syncthreads();
  for_each_bin([&](int bin) {
    if (counts[bin] != 0) atomicAdd(&target.of_image[image][bin], counts[bin]);
  });
}

/// The columns that must be written: a mask's bits past the width are cleared.
int columns_of(const auto& /*target*/, int width) { return width; }
template <int Count>
int columns_of(const bit_planes<Count, device_space>& /*target*/, int width) {
  return round_up(width, 64);
}

}  // namespace saccade::detail::cuda
