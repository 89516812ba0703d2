// How the stencil engine's patches go to each kind of target. All lanes of a warp store together.
#pragma once

#include "saccade/core/detail/cuda/loose_words.cuh"
#include "saccade/stencil/detail/cuda/patch.cuh"
#include "saccade/stencil/detail/targets.hpp"

namespace saccade::detail::cuda {

inline constexpr int stencil_warps = 4;

/// The part of a warp's patches that are results: the rows from `first` to `end` - 1 of each, in the lanes that lie
/// `margin` pixels or more from the warp's ends.
struct wanted_rows {
  int first;
  int end;
  int margin;
  int strip_top;  ///< The first row of the strip's first patches. Those of all others are aligned alike.

  __device__ static int lane() { return static_cast<int>(threadIdx.x % warp_size); }
  __device__ bool has(int dy) const { return dy >= first && dy < end; }

  __device__ void for_each(const auto& visit) const {
    if (lane() * patch_width < margin || (warp_size - lane()) * patch_width <= margin) return;
    SACCADE_UNROLL
    for (int dy = 0; dy < patch_height; ++dy) {
      if (has(dy)) visit(dy);
    }
  }
};

/// The warp's patches, laid out as rows in shared memory.
template <class T>
__device__ const auto& staged_rows(const packed_patch<T>& values) {
  __shared__ array<array<array<packed_row<T>, warp_size + 1>, patch_height>, stencil_warps> staged;
  auto& lines = staged[threadIdx.x / warp_size];
  __syncwarp();
  SACCADE_UNROLL
  for (int dy = 0; dy < patch_height; ++dy) lines[dy][wanted_rows::lane()] = values[dy];
  __syncwarp();
  return lines;
}

/// For pixels that are aligned words, in rows that begin at any of them. Neighbouring lanes store neighbouring pixels.
template <class T>
__device__ void store_words(const image_view<T, device_space>& target, patch_place place, wanted_rows rows,
                            const packed_patch<T>& values) {
  const auto& lines = staged_rows<T>(values);
  const int lane = wanted_rows::lane();
  const int left = place.x - lane * patch_width;
  const int end = min(warp_size * patch_width - rows.margin, target.width() - left);
  const auto words = make_patch<unsigned>(
      [&](int k, int dy) { return reinterpret_cast<const unsigned*>(&lines[dy])[lane + k * warp_size]; });
  auto* const top = reinterpret_cast<char*>(&target(left + lane, place.y, place.image));
  SACCADE_UNROLL
  for (int dy = 0; dy < patch_height; ++dy) {
    if (!rows.has(dy)) continue;
    SACCADE_UNROLL
    for (int k = 0; k < patch_width; ++k) {
      if (const int x = lane + k * warp_size; x >= rows.margin && x < end)
        reinterpret_cast<unsigned*>(top + dy * target.pitch())[k * warp_size] = words[dy][k];
    }
  }
}

/// For rows that begin at any address. The warp stores them as aligned words that lie side by side. Eight lanes for
/// each row then store the bytes that are left at its two ends.
template <class T>
__device__ void store_loose(const image_view<T, device_space>& target, patch_place place, wanted_rows rows,
                            const packed_patch<T>& values) {
  constexpr int size = sizeof(T);
  static_assert(8 * patch_height == warp_size);
  const auto& lines = staged_rows<T>(values);
  const int lane = wanted_rows::lane();
  const int left = place.x - lane * patch_width + rows.margin;
  const int bytes = min(warp_size * patch_width - 2 * rows.margin, target.width() - left) * size;
  const auto from = [&](int dy) { return reinterpret_cast<const std::uint8_t*>(&lines[dy]) + rows.margin * size; };
  const auto at = [&](int y) { return reinterpret_cast<std::uint8_t*>(&target(left, y, place.image)); };
  const auto to = [&, top = at(place.y)](int dy) { return top + dy * target.pitch(); };
  const auto head_of = [&](int dy) { return -misalignment(at(rows.strip_top + dy)) & 3; };
  SACCADE_UNROLL
  for (int dy = 0; dy < patch_height; ++dy) {
    const int head = head_of(dy);
    SACCADE_UNROLL
    for (int k = 0; k < size; ++k) {
      const int index = lane + k * warp_size;
      if (!rows.has(dy) || head + 4 * index + 4 > bytes) continue;
      const auto* const words = reinterpret_cast<const unsigned*>(from(dy)) + index;
      reinterpret_cast<unsigned*>(to(dy) + head)[index] = __funnelshift_r(words[0], words[1], 8 * head);
    }
  }
  // Eight lanes take a row's odd bytes: four those before its first word, and four those after its last.
  const int dy = lane / 8;
  const int head = head_of(dy);
  const bool is_head = lane % 8 < 4;
  const int tail_start = head + (max(bytes - head, 0) & ~3);
  const int byte = (is_head ? 0 : tail_start) + lane % 4;
  if (rows.has(dy) && byte < (is_head ? min(head, bytes) : bytes)) to(dy)[byte] = from(dy)[byte];
}

/// Narrow stores fill only parts of their sectors, so large pixels that are less well aligned take the widest words
/// they can.
template <int Widest = 16, class T>
__device__ void store_patch(const image_view<T, device_space>& target, patch_place place, wanted_rows rows,
                            const packed_patch<T>& values) {
  using packed = packed_row<T, Widest>;
  const auto row = [&, top = reinterpret_cast<char*>(&target(place.x, place.y, place.image))](int dy) {
    return reinterpret_cast<T*>(top + dy * target.pitch());
  };
  const bool is_whole = packed::fits(target, place.x, place.image);
  constexpr bool is_small = sizeof(T) <= 4;
  if (is_small ? __all_sync(all_lanes, is_whole || place.x < 0 || place.x >= target.width()) : is_whole) {
    if (is_whole) rows.for_each([&](int dy) { *reinterpret_cast<packed*>(row(dy)) = bit_cast<packed>(values[dy]); });
  } else if constexpr (is_small && alignof(T) == 4) {
    store_words(target, place, rows, values);
  } else if constexpr (is_small) {
    store_loose(target, place, rows, values);
  } else if constexpr (constexpr int half = packed::word_bytes / 2; half >= 4 && half > alignof(T)) {
    store_patch<half>(target, place, rows, values);
  } else {
    rows.for_each([&](int dy) {
      const auto pixels = bit_cast<patch_row<T>>(values[dy]);
      SACCADE_UNROLL
      for (int dx = 0; dx < patch_width; ++dx) {
        if (place.x + dx < target.width()) row(dy)[dx] = pixels[dx];
      }
    });
  }
}

/// Two lanes make a byte of each row and mask, and the left one stores it.
template <int Count, class T>
__device__ void store_patch(const bit_planes<Count, device_space>& target, patch_place place, wanted_rows rows,
                            const packed_patch<T>& values) {
  static_assert(patch_width == 4 && patch_height <= 4);
  const auto inside = static_cast<unsigned>(low_bits(min(place.size.width - place.x, patch_width)));
  SACCADE_UNROLL
  for (int plane = 0; plane < Count; ++plane) {
    unsigned bytes = 0;
    SACCADE_UNROLL
    for (int dy = 0; dy < patch_height; ++dy) {
      // The product moves one bit of each of four bytes into the top byte.
      bytes |= ((values[dy].words[0] >> plane & 0x01010101) * 0x01020408 >> 24 & inside) << 8 * dy;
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
                                   const packed_patch<std::uint16_t>& values) {
  const auto bins = bit_cast<patch<std::uint16_t>>(values);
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
