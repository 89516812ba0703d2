// The pixels that one thread of the stencil engine computes, and how they come from and go to global memory.
#pragma once

#include "saccade/core/bit_mask.hpp"

namespace saccade::detail::cuda {

// A row of a patch fills one byte of a mask.
inline constexpr int patch_width = 8;
inline constexpr int patch_height = 2;

template <class T>
using patch_row = array<T, patch_width>;

/// The pixels from (x, y) on. Places outside the image give the nearest pixel inside it.
template <class Pixel>
__device__ patch_row<Pixel> load_row(const image_view<const Pixel, device_space>& source, int x, int y, int image) {
  const Pixel* const row = source.row(clamp(y, 0, source.height() - 1), image);
  if constexpr (sizeof(Pixel) == 1) {
    // Three aligned words hold any eight bytes. They are read only where all of them belong to the row.
    if (x >= 3 && x + 12 <= source.width()) {
      const auto skew = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(row + x) % 4);
      const auto* const words = reinterpret_cast<const std::uint32_t*>(row + x - skew);
      return bit_cast<patch_row<Pixel>>(
          uint2{__funnelshift_r(words[0], words[1], 8 * skew), __funnelshift_r(words[1], words[2], 8 * skew)});
    }
  }
  patch_row<Pixel> pixels;
  SACCADE_UNROLL
  for (int k = 0; k < patch_width; ++k) pixels[k] = row[clamp(x + k, 0, source.width() - 1)];
  return pixels;
}

/// Stores the pixels from (x, y) on, as far as they lie inside the row.
template <class T>
__device__ void store_row(const image_view<T, device_space>& target, int x, int y, int image,
                          const patch_row<T>& values) {
  using chunk = std::conditional_t<sizeof(values) % sizeof(uint4) == 0, uint4, uint2>;
  using chunks = array<chunk, sizeof(values) / sizeof(chunk)>;
  T* const pixels = target.row(y, image) + x;
  if (x + patch_width <= target.width() && reinterpret_cast<std::uintptr_t>(pixels) % sizeof(chunk) == 0) {
    *reinterpret_cast<chunks*>(pixels) = bit_cast<chunks>(values);
    return;
  }
  SACCADE_UNROLL
  for (int k = 0; k < patch_width; ++k) {
    if (x + k < target.width()) pixels[k] = values[k];
  }
}

template <int Count, class T>
__device__ void store_row(const bit_planes<Count, device_space>& target, int x, int y, int image,
                          const patch_row<T>& values) {
  const auto halves = bit_cast<uint2>(values);
  const auto inside = static_cast<unsigned>(low_bits(min(target.masks[0].width() - x, patch_width)));
  SACCADE_UNROLL
  for (int plane = 0; plane < Count; ++plane) {
    // The product moves one bit of each of the eight bytes into the top byte.
    const unsigned spread = (halves.x >> plane & 0x01010101) | (halves.y >> plane & 0x01010101) << 4;
    auto* const bytes = reinterpret_cast<std::uint8_t*>(target.masks[plane].words().row(y, image));
    bytes[x / patch_width] = static_cast<std::uint8_t>(spread * 0x01020408 >> 24 & inside);
  }
}

}  // namespace saccade::detail::cuda
