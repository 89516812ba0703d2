// How hysteresis on the GPU cuts an image into tiles, and what its kernels tell each other of them.
#pragma once

#include "saccade/core/bit_mask.hpp"
#include "saccade/core/detail/cuda/warp.cuh"
#include "saccade/primitives/union_find.hpp"

namespace saccade::detail::cuda {

inline constexpr int tile_width = 64;
inline constexpr int tile_height = 64;

/// The pixels of a tile's rim are numbered side by side. A corner has two numbers.
struct rim {
  static constexpr int top = 0;
  static constexpr int left = top + tile_width;
  static constexpr int bottom = left + tile_height;
  static constexpr int right = bottom + tile_width;
  static constexpr int size = right + tile_height;

  __device__ static pixel_index pixel(int number) {
    if (number < left) return {number - top, 0};
    if (number < bottom) return {0, number - left};
    return number < right ? pixel_index{number - bottom, tile_height - 1} : pixel_index{tile_width - 1, number - right};
  }
};

/// A run of weak pixels whose fate depends on other tiles: it is that of a pixel on the rim.
struct open_run {
  std::uint32_t y : 8;
  std::uint32_t first : 6;
  std::uint32_t length : 7;
  std::uint32_t rim_number : 11;
};

struct tile {
  int column;
  int row;
  int image;

  __device__ int left() const { return column * tile_width; }
  __device__ int top() const { return row * tile_height; }
};

/// The scratch of a batch.
struct tile_records {
  /// In the place of a rim pixel's parent, if it is no candidate.
  static constexpr union_find::node absent = ~union_find::node{0};

  extent size;
  extent tiles;
  std::int64_t nodes_per_image;
  std::int64_t runs_per_image;
  union_find::node* parents;  ///< A forest for each image, with a node for each number on each rim.
  int* open_counts;
  open_run* open_runs;

  static extent tiles_in(extent size) {
    return {divide_up(size.width, tile_width), divide_up(size.height, tile_height)};
  }
  static std::int64_t nodes_in(extent tiles) { return 1 + tiles.area() * rim::size; }
  SACCADE_HOST_DEVICE static std::int64_t most_runs_in(extent size) {
    return std::int64_t{divide_up(size.width, 2)} * size.height;
  }

  __device__ int index_of(tile place) const { return place.row * tiles.width + place.column; }
  __device__ union_find::node* parents_of(tile place) const { return parents + place.image * nodes_per_image; }
  __device__ union_find::node node_at(tile place, int rim_number) const {
    return static_cast<union_find::node>(1 + index_of(place) * rim::size + rim_number);
  }
  __device__ int& open_count(tile place) const { return open_counts[place.image * tiles.area() + index_of(place)]; }

  /// Each tile has room for the most runs that its part of the image can hold. They lie column by column.
  __device__ open_run* open_runs_of(tile place) const {
    return open_runs + place.image * runs_per_image + most_runs_in({place.left(), size.height}) +
           most_runs_in({min(size.width - place.left(), tile_width), place.top()});
  }
};

/// Four threads write a row of a tile, each one `quarter` of it: 255 for each set bit, and 0 for each other.
///
/// Think of the row as a ring. From its first address that is a multiple of 16, it has three pieces of 16 bytes and
/// then four words. If one of those words straddles the row's ends, each thread writes a byte of it.
__device__ inline void write_pixels(const image_view<std::uint8_t, device_space>& edges, tile place, int y, int quarter,
                                    std::uint64_t bits) {
  std::uint8_t* const pixels = &edges(place.left(), place.top() + y, place.image);
  const auto spread = [](unsigned four) { return ((four & 15) * 0x00204081 & 0x01010101) * 255; };
  const auto word_at = [&](int x) { return spread(static_cast<unsigned>(bits >> x)); };
  const auto write_byte = [&](int x) { pixels[x] = static_cast<std::uint8_t>(word_at(x)); };
  if (const int inside = edges.width() - place.left(); inside < tile_width) {
    for (int x = quarter; x < inside; x += 4) write_byte(x);
    return;
  }
  const auto start = static_cast<int>(-reinterpret_cast<std::uintptr_t>(pixels) % 16);
  if (const int x = start + 16 * quarter; x + 16 <= tile_width) {
    const auto own = static_cast<unsigned>(bits >> x);
    *reinterpret_cast<uint4*>(pixels + x) = bit_cast<uint4>(make_array<4>([&](int k) { return spread(own >> 4 * k); }));
  }
  if (start == 0) return;
  if (const int x = (start + 48 + 4 * quarter) % tile_width; x + 4 <= tile_width)
    *reinterpret_cast<unsigned*>(pixels + x) = word_at(x);
  if (start % 4 != 0) write_byte((60 + start % 4 + quarter) % tile_width);
}

__device__ inline void write_pixels(const mask_view<device_space>& edges, tile place, int y, int quarter,
                                    std::uint64_t bits) {
  if (quarter == 0) edges.words()(place.column, place.top() + y, place.image) = bits;
}

__device__ inline void add_run(const image_view<std::uint8_t, device_space>& edges, tile place, open_run run) {
  std::uint8_t* const pixels = &edges(place.left() + run.first, place.top() + run.y, place.image);
  for (unsigned k = 0; k < run.length; ++k) pixels[k] = 255;
}

__device__ inline void add_run(const mask_view<device_space>& edges, tile place, open_run run) {
  auto* const word =
      reinterpret_cast<unsigned long long*>(&edges.words()(place.column, place.top() + run.y, place.image));
  atomicOr(word, low_bits(run.length) << run.first);
}

}  // namespace saccade::detail::cuda
