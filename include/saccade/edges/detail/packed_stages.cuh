// The usual stages of Canny on 8-bit pixels, sobel<3>, suppress_non_maxima<l1> and a double_threshold, two pixels to an
// instruction. Every value is a whole number below 2048, which half precision holds exactly.
//
// Sobel's kernels are sums of 2×2 boxes. With a = the box below right less the one above left, and b = the box above
// right less the one below left, the gradient is (a + b, a - b), and its magnitude 2 max(|a|, |b|).
#pragma once

#include <cuda_fp16.h>

#include "saccade/core/detail/cuda/warp.cuh"
#include "saccade/edges/double_threshold.hpp"
#include "saccade/edges/suppression.hpp"
#include "saccade/stencil/apply.hpp"

namespace saccade::detail {
namespace cuda {

/// A thread takes this many pixels of a row, as pairs: pixel k and pixel k + 8.
inline constexpr int packed_width = 16;
inline constexpr int packed_pairs = packed_width / 2;

/// Pairs with `Margin` more on each side.
template <int Margin>
using pair_row = array<__half2, packed_pairs + 2 * Margin>;

__device__ inline __half2 both(float value) { return __float2half2_rn(value); }

/// With 0x64 above it, a byte is 1024 plus itself in half precision.
__device__ inline __half2 from_bytes(unsigned bytes, unsigned selector) {
  return bit_cast<__half2>(__byte_perm(bytes, 0x64646464, selector)) - both(1024);
}

/// Reads the pixels from x - 2 to x + 17 with a replicated border, from rows that are whole, aligned words.
struct word_reader {
  static constexpr int unrolled_rows = 3;  ///< The rows rotate through three sets of registers.
  using loaded = array<unsigned, 6>;
  array<int, 6> offsets;
  array<unsigned, 4> selectors;

  __device__ word_reader(int x, int width) {
    offsets = make_array<6>([&](int k) { return clamp(x / 4 - 1 + k, 0, width / 4 - 1); });
    // A word that lies outside the row is one byte of the nearest word inside it, four times.
    const auto bytes_of_word = [&](int k) {
      const unsigned unless_before = x - 4 + 4 * k < width ? 0x3210 : 0x3333;
      return x - 4 + 4 * k < 0 ? 0 : unless_before;
    };
    SACCADE_UNROLL
    for (int k = 0; k < 4; ++k) selectors[k] = __byte_perm(bytes_of_word(k), bytes_of_word(k + 2) + 0x4444, 0x5140);
  }

  __device__ loaded load(const std::uint8_t* row) const {
    return make_array<6>([&](int k) { return reinterpret_cast<const unsigned*>(row)[offsets[k]]; });
  }

  __device__ pair_row<2> unpack(const loaded& words) const {
    return make_array<packed_pairs + 4>([&](int k) {
      const int word = (k + 2) / 4;
      const int byte = (k + 2) % 4;
      const unsigned two_pairs = __byte_perm(words[word], words[word + 2], selectors[word] >> byte / 2 * 16);
      return from_bytes(two_pairs, byte % 2 == 0 ? 0x4240 : 0x4341);
    });
  }
};

/// The same from any rows.
struct byte_reader {
  static constexpr int unrolled_rows = 1;  ///< Its loads bound it, and unrolling would only slow the compiler.
  using loaded = array<unsigned, packed_width + 4>;
  array<int, packed_width + 4> offsets;

  __device__ byte_reader(int x, int width) {
    offsets = make_array<packed_width + 4>([&](int k) { return clamp(x - 2 + k, 0, width - 1); });
  }

  __device__ loaded load(const std::uint8_t* row) const {
    return make_array<packed_width + 4>([&](int k) { return unsigned{row[offsets[k]]}; });
  }

  __device__ static pair_row<2> unpack(const loaded& bytes) {
    return make_array<packed_pairs + 4>(
        [&](int k) { return from_bytes(bytes[k + packed_pairs] * 65536 + bytes[k], 0x4240); });
  }
};

/// Takes rows of pixels from the top down, and judges the row that lies two above the last.
class packed_suppression {
 public:
  __device__ packed_suppression(int x, int width) {
    factors_ = make_array<packed_pairs + 2>([&](int k) {
      const auto factor = [&](int column) { return column >= 0 && column < width ? 2.0F : 0.0F; };
      return __floats2half2_rn(factor(x - 1 + k), factor(x - 1 + k + packed_pairs));
    });
  }

  /// `has_magnitudes` tells whether the row above `pixels` lies inside the image.
  __device__ void advance(const pair_row<2>& pixels, bool has_magnitudes) {
    const auto sums = make_array<corners>([&](int k) { return pixels[k] + pixels[k + 1]; });
    const auto boxes = make_array<corners>([&](int k) { return sums_[k] + sums[k]; });
    above_ = middle_.size;
    middle_ = below_;
    SACCADE_UNROLL
    for (int k = 0; k < packed_pairs + 2; ++k) {
      below_.a[k] = boxes[k + 1] - boxes_[k];
      below_.b[k] = boxes_[k + 1] - boxes[k];
      below_.size[k] = __hmax2(__habs2(below_.a[k]), __habs2(below_.b[k])) * factors_[k];
    }
    if (!has_magnitudes) below_.size = {};
    sums_ = sums;
    boxes_ = boxes;
  }

  /// Bits 0 to 15 are the candidates. Bits 16 to 31 are the pixels above `high`, candidates or not.
  __device__ unsigned judge(const __half2& low, const __half2& high) const {
    // A saturated difference of whole numbers is 0 or 1, and with 1024 added, a sum of bits is its own low byte. So
    // multiply-adds can compare, select and pack, and they run twice as fast as logic does.
    __half2 candidates = both(1024);
    __half2 strong = both(1024);
    SACCADE_UNROLL
    for (int k = 1; k <= packed_pairs; ++k) {
      const __half2 a = middle_.a[k];
      const __half2 b = middle_.b[k];
      const __half2 size = middle_.size[k];
      // Reaching the right or lower neighbour is enough, so that one is lowered by 1.
      const __half2 horizontal = __hmax2(middle_.size[k - 1], middle_.size[k + 1] - both(1));
      const __half2 vertical = __hmax2(above_[k], below_.size[k] - both(1));
      const __half2 falling = __hmax2(above_[k - 1], below_.size[k + 1]);
      const __half2 rising = __hmax2(above_[k + 1], below_.size[k - 1]);
      const __half2 straight = __hfma2(__hmul2_sat(a, b), horizontal - vertical, vertical);
      const __half2 diagonal = if_greater(__habs2(a), __habs2(b), falling, rising);
      // The gradient is within 22.5° of an axis if |a| + |b| > size / √2. For numbers this small, OpenCV's fractions
      // decide alike. The root is split in two, of which the first leaves an exact remainder.
      const __half2 excess = __hfma2(size, both(-0.70703125F), __habs2(a) + __habs2(b));
      const __half2 bound = if_greater(excess, size * both(0.70710678 - 0.70703125), straight, diagonal);
      const __half2 bit = both(static_cast<float>(1 << (k - 1)));
      candidates = __hfma2(__hsub2_sat(size, __hmax2(bound, low)), bit, candidates);
      strong = __hfma2(__hsub2_sat(size, high), bit, strong);
    }
    return __byte_perm(bit_cast<unsigned>(candidates), bit_cast<unsigned>(strong), 0x6420);
  }

 private:
  static constexpr int corners = packed_pairs + 3;

  struct gradients {
    pair_row<1> a, b, size;
  };

  __device__ static __half2 if_greater(const __half2& left, const __half2& right, const __half2& then,
                                       const __half2& otherwise) {
    const unsigned mask = __hgt2_mask(left, right);
    return bit_cast<__half2>((bit_cast<unsigned>(then) & mask) | (bit_cast<unsigned>(otherwise) & ~mask));
  }

  pair_row<1> factors_;  ///< 2 inside the image, and 0 outside.
  array<__half2, corners> sums_{};
  array<__half2, corners> boxes_{};
  pair_row<1> above_{};
  gradients middle_{};
  gradients below_{};
};

inline namespace SACCADE_DETAIL_TARGET {

/// A thread sweeps down `height` rows of 16 pixels, and reads two more pixels all around.
template <int Threads, class Reader, class Space>
__global__ void __launch_bounds__(Threads)
    packed_stages_kernel(const image_view<const std::uint8_t, device_space> source,
                         const double_threshold<Space> thresholds, const bit_planes<2, device_space> target,
                         const int across, const int height) {
  const auto index = static_cast<int>(blockIdx.x * Threads + threadIdx.x);
  const auto image = static_cast<int>(blockIdx.y);
  const int column = index % across;
  const int top = index / across * height;
  const int bottom = min(top + height, source.height());
  const Reader reader{column * packed_width, source.width()};
  packed_suppression rows{column * packed_width, source.width()};
  const auto load = [&](int y) { return reader.load(source.row(clamp(y, 0, source.height() - 1), image)); };
  await_earlier_kernels();
  if (top >= bottom) return;

  const auto first_rows = make_array<4>([&](int k) { return load(top - 2 + k); });
  auto next = load(top + 2);
  const threshold_levels levels = thresholds.for_image(image);
  const auto packed = [](threshold_level level) { return both(static_cast<float>(min(level.wide, 2048))); };
  const __half2 low = packed(levels.low);
  const __half2 high = packed(levels.high);
  SACCADE_UNROLL
  for (int k = 0; k < 4; ++k) rows.advance(reader.unpack(first_rows[k]), top - 3 + k >= 0);
  const auto step = [&](int y, bool has_row_below) {
    const pair_row<2> pixels = reader.unpack(next);
    next = load(y + 3);
    rows.advance(pixels, has_row_below);
    const unsigned bits = rows.judge(low, high);
    SACCADE_UNROLL
    for (int plane = 0; plane < 2; ++plane) {
      reinterpret_cast<std::uint16_t*>(target.masks[plane].words().row(y, image))[column] =
          static_cast<std::uint16_t>(bits >> 16 * plane);
    }
  };
#pragma unroll Reader::unrolled_rows
  for (int y = top; y < bottom - 1; ++y) step(y, true);
  step(bottom - 1, bottom < source.height());
}

}  // namespace SACCADE_DETAIL_TARGET
}  // namespace cuda

/// Takes the place of the stencil engine for this chain.
template <class Space>
void run_stencil(const cuda_backend& backend,
                 const fused<sobel<3>, fused<suppress_non_maxima<gradient_norm::l1>, double_threshold<Space>>>& chain,
                 image_view<const std::uint8_t, device_space> source, const bit_planes<2, device_space>& target) {
  constexpr int threads = 128;
  const int across = round_up(source.width(), 64) / cuda::packed_width;
  const std::int64_t rows = std::int64_t{across} * source.height() * source.batch();
  const std::int64_t enough_threads = backend.multiprocessors() * 2 * threads;
  const auto height = static_cast<int>(clamp<std::int64_t>(divide_up(rows, enough_threads), 2, 32));
  const auto address = reinterpret_cast<std::intptr_t>(source.data());
  const bool has_words = (address | source.pitch() | source.image_pitch() | source.width()) % 4 == 0;
  launch(backend,
         has_words ? cuda::packed_stages_kernel<threads, cuda::word_reader, Space>
                   : cuda::packed_stages_kernel<threads, cuda::byte_reader, Space>,
         {divide_up(across * divide_up(source.height(), height), threads), source.batch()}, {threads}, source,
         chain.second.second, target, across, height);
}

}  // namespace saccade::detail
