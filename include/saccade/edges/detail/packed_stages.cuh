// The usual stages of Canny on 8-bit pixels, sobel<3>, suppress_non_maxima<l1> and a double_threshold, two pixels to an
// instruction. Every value is a whole number below 2048, which half precision holds exactly.
//
// Sobel's kernels are sums of 2×2 boxes. With a = the box below right less the one above left, and b = the box above
// right less the one below left, the gradient is (a + b, a - b), and its magnitude 2 max(|a|, |b|).
#pragma once

#include <cuda_fp16.h>

#include "saccade/core/detail/cuda/loose_words.cuh"
#include "saccade/edges/detail/hysteresis/follow.cuh"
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

/// Reads the pixels from x - 2 to x + 17 of rows that begin at any address. The one just beyond each end of the row
/// repeats its neighbour, and those further out mean nothing.
class row_reader {
 public:
  using loaded = loose_words<5>;

  __device__ row_reader(const image_view<const std::uint8_t, device_space>& source, int x, int image)
      : reader_(source, image),
        top_(source.row(0, image) + min(x, source.width()) - 3),
        pitch_(source.pitch()),
        last_row_(source.height() - 1) {
    // A selector names, for each byte of a word, one of the eight that begin a pixel before it.
    selectors_ = make_array<5>([&](int k) {
      const int last = source.width() - 1 - (x - 2 + 4 * k);
      const unsigned repeats_last = last >= -1 && last < 3 ? 1U << 4 * (last + 1) : 0;
      return 0x4321 + (x == 0 && k == 0 ? 0x10 : 0) - repeats_last;
    });
  }

  /// Whether `load_inner` serves for the rows from `top` to `bottom` - 1.
  __device__ bool are_inner(int top, int bottom) const { return reader_.are_inner(top, bottom); }
  __device__ int inner_end() const { return reader_.inner_end(); }
  __device__ loaded load_inner(int y) const {
    return reader_.load_inner(top_ + y * pitch_, misalignment(top_ + y * pitch_));
  }
  __device__ loaded load(int y) const { return reader_.load(top_ + clamp(y, 0, last_row_) * pitch_); }

  __device__ pair_row<2> unpack(const loaded& row) const {
    const auto words = make_array<5>(
        [&](int k) { return __byte_perm(row.words[k], row.words[k + 1], selectors_[k] + 0x1111 * row.skipped); });
    return make_array<packed_pairs + 4>([&](int k) {
      const unsigned two_pairs = __byte_perm(words[k / 4], words[k / 4 + 2], k % 4 < 2 ? 0x5140 : 0x7362);
      return from_bytes(two_pairs, k % 2 == 0 ? 0x4140 : 0x4342);
    });
  }

 private:
  loose_reader<5> reader_;
  const std::uint8_t* top_;
  std::int64_t pitch_;
  int last_row_;
  array<unsigned, 5> selectors_;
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

/// Calls take(y, bits) with what `judge` gives for 16 pixels of each row from `top` to `bottom` - 1. It reads two more
/// pixels all around. Unless it is `Long`, there is one row at most.
template <bool Long, class Space>
__device__ void judge_rows(const image_view<const std::uint8_t, device_space>& source,
                           const double_threshold<Space>& thresholds, int x, int top, int bottom, int image,
                           const auto& take) {
  packed_suppression rows{x, source.width()};
  await_earlier_kernels();
  if (top >= bottom) return;

  const row_reader reader{source, x, image};
  const auto first_rows = reader.are_inner(top - 2, top + 3)
                              ? make_array<5>([&](int k) { return reader.load_inner(top - 2 + k); })
                              : make_array<5>([&](int k) { return reader.load(top - 2 + k); });
  auto next = first_rows[4];
  const threshold_levels levels = thresholds.for_image(image);
  const auto packed = [](threshold_level level) { return both(static_cast<float>(min(level.wide, 2048))); };
  const __half2 low = packed(levels.low);
  const __half2 high = packed(levels.high);
  SACCADE_UNROLL
  for (int k = 0; k < 4; ++k) rows.advance(reader.unpack(first_rows[k]), top - 3 + k >= 0);
  int y = top;
  const auto step = [&](const auto& load, bool has_row_below) {
    const pair_row<2> pixels = reader.unpack(next);
    next = load();
    rows.advance(pixels, has_row_below);
    take(y++, rows.judge(low, high));
  };
  // The rows rotate through three sets of registers.
  if constexpr (!Long) return step([&] { return next; }, y + 1 < source.height());
  const int inner_end = min(bottom, reader.inner_end() - 3);
#pragma unroll 3
  for (int row = top; row < inner_end; ++row) step([&] { return reader.load_inner(y + 3); }, true);
  // NOLINTBEGIN(bugprone-infinite-loop): each step counts y up
#pragma unroll 1
  while (y < bottom) step([&] { return reader.load(y + 3); }, y + 1 < source.height());
  // NOLINTEND(bugprone-infinite-loop)
}

/// The chain that this file stands in for.
template <class Space>
using usual_stages = fused<sobel<3>, fused<suppress_non_maxima<gradient_norm::l1>, double_threshold<Space>>>;

/// A source for hysteresis that judges its own tile, in which each thread takes 16 pixels.
template <class Space>
struct judged_strengths {
  image_view<const std::uint8_t, device_space> source;
  double_threshold<Space> thresholds;

  __device__ auto rows(tile place) const {
    __shared__ array<vector2<std::uint64_t>, tile_height> words;
    const auto quarter = static_cast<int>(threadIdx.x % 4);
    const int top = place.top() + static_cast<int>(threadIdx.x / 4);
    const int bottom = min(top + 1, source.height());
    const auto keep = [&](int y, unsigned bits) {
      auto* const parts = reinterpret_cast<std::uint16_t*>(&words[y - place.top()]);
      parts[quarter] = static_cast<std::uint16_t>(bits);
      parts[4 + quarter] = static_cast<std::uint16_t>(bits >> 16);
    };
    judge_rows<false>(source, thresholds, place.left() + quarter * packed_width, top, bottom, place.image, keep);
    __syncthreads();
    return [](int y) { return words[y]; };
  }
};

inline namespace SACCADE_DETAIL_TARGET {

/// A thread sweeps down `height` rows.
template <int Threads, class Space>
__global__ void __launch_bounds__(Threads)
    packed_stages_kernel(const image_view<const std::uint8_t, device_space> source,
                         const double_threshold<Space> thresholds, const bit_planes<2, device_space> target,
                         const int across, const int height) {
  const auto index = static_cast<int>(blockIdx.x * Threads + threadIdx.x);
  const auto image = static_cast<int>(blockIdx.y);
  const int column = index % across;
  const int top = index / across * height;
  const int bottom = min(top + height, source.height());
  judge_rows<true>(source, thresholds, column * packed_width, top, bottom, image, [&](int y, unsigned bits) {
    SACCADE_UNROLL
    for (int plane = 0; plane < 2; ++plane) {
      reinterpret_cast<std::uint16_t*>(target.masks[plane].words().row(y, image))[column] =
          static_cast<std::uint16_t>(bits >> 16 * plane);
    }
  });
}

}  // namespace SACCADE_DETAIL_TARGET
}  // namespace cuda

/// Judges the pixels in hysteresis' first kernel, and returns true, if the images are so small that a launch takes
/// longer than that, and the edges lie apart from them.
template <class Space>
bool trace_at_once(contour_follower<cuda_backend>& follow, const cuda::usual_stages<Space>& chain,
                   image_view<const std::uint8_t, device_space> source, const auto& edges, everywhere within) {
  if (!follow.has_few_tiles(source)) return false;
  if constexpr (requires { edges.pitch(); }) {
    if (!are_apart(source, edges)) return false;
  }
  follow.follow(cuda::judged_strengths<Space>{source, chain.second.second}, edges, within);
  return true;
}

/// Takes the place of the stencil engine for this chain.
template <class Space>
void run_stencil(const cuda_backend& backend, const cuda::usual_stages<Space>& chain,
                 image_view<const std::uint8_t, device_space> source, const bit_planes<2, device_space>& target) {
  constexpr int threads = 128;
  const int across = round_up(source.width(), 64) / cuda::packed_width;
  const std::int64_t rows = std::int64_t{across} * source.height() * source.batch();
  const std::int64_t enough_threads = backend.multiprocessors() * 2 * threads;
  const auto height = static_cast<int>(clamp<std::int64_t>(divide_up(rows, enough_threads), 2, 32));
  launch(backend, cuda::packed_stages_kernel<threads, Space>,
         {divide_up(across * divide_up(source.height(), height), threads), source.batch()}, {threads}, source,
         chain.second.second, target, across, height);
}

}  // namespace saccade::detail
