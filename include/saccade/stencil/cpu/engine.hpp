// The CPU's stencil engine. A thread sweeps down a band of rows, strip by strip. Each pass keeps the last few rows of
// its input in a ring on the stack, small enough for the first-level cache, and pulls new rows from the pass before it.
// Borders are written into the ring, so the loop over a row has no branch and vectorises.
#pragma once

#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "saccade/core/bit_mask.hpp"
#include "saccade/core/planes.hpp"
#include "saccade/stencil/plan.hpp"

namespace saccade::detail::cpu {

inline constexpr int strip_width = 1024;

template <class T>
using row_buffer = planar_array<T, strip_width + 2 * max_chain_radius + 64>;

/// The part of one image that a pass must compute: columns `left` to `right - 1`, from row `top` down. It may overhang.
struct strip {
  int left;
  int right;
  int top;
  int image;
};

template <class Pass>
struct ring_window : window_place {
  const row_buffer<typename Pass::input>* const* centre_row;
  int column;

  SACCADE_HOST_DEVICE auto operator()(int dx, int dy) const { return centre_row[dy]->load(column + dx); }
};

/// Calls compute(x) for x from `first` to `end - 1`, in whole blocks so that no scalar tail remains. The last block
/// overlaps the one before it.
template <class Compute>
void sweep(int first, int end, const Compute& compute) {
  constexpr int block = 64;
  if (end - first < block) {
    for (int x = first; x < end; ++x) {
      asm volatile("");  // Not worth the time that vectorising takes to compile.
      compute(x);
    }
    return;
  }
  for (int next = first; next < end; next += block) {
    const int start = min(next, end - block);
    SACCADE_INDEPENDENT_ITERATIONS
    for (int offset = 0; offset < block; ++offset) compute(start + offset);
  }
}

/// Computes a pass's rows, from the top down.
template <class Pass, class Pixel, bool = Pass::is_first>
class row_producer {
 public:
  row_producer(image_view<const Pixel, host_space> source, strip area)
      : size_(source.extent()),
        area_(area),
        input_area_{area.left - Pass::radius_x, area.right + Pass::radius_x, area.top - Pass::radius_y, area.image},
        upstream_(source, input_area_),
        next_row_(max(input_area_.top, 0)) {
    if constexpr (Pass::border == border_rule::zero) ring_[rows] = {};
  }

  /// Calls store(x, value) for the strip's pixels in row y.
  template <class Store>
  void produce(const Pass& pass, int y, const Store& store) {
    for (; next_row_ <= min(y + Pass::radius_y, size_.height - 1); ++next_row_) pull(pass, ring_[next_row_ % rows]);

    const row* window_rows[rows];
    SACCADE_UNROLL
    for (int k = 0; k < rows; ++k) {
      const int wanted = y + k - Pass::radius_y;
      const int inside = index_inside<Pass::border>(wanted, size_.height);
      window_rows[k] = &ring_[Pass::border == border_rule::zero && inside != wanted ? rows : inside % rows];
    }
    const auto stage = pass.stage;  // A copy, which stores to pixels cannot alias.
    const int image = area_.image;
    const int origin = input_area_.left;
    sweep(max(area_.left, 0), min(area_.right, size_.width),
          [&](int x) { store(x, stage(ring_window<Pass>{{x, y, image}, window_rows + Pass::radius_y, x - origin})); });
  }

 private:
  using input = typename Pass::input;
  using row = row_buffer<input>;
  static constexpr int rows = 2 * Pass::radius_y + 1;

  void pull(const Pass& pass, row& target) {
    const int origin = input_area_.left;
    upstream_.produce(pass.upstream, next_row_, [&](int x, const input& value) { target.store(x - origin, value); });
    const auto pad = [&](int x) {
      const int inside = index_inside<Pass::border>(x, size_.width);
      target.store(x - origin, Pass::border == border_rule::zero ? input{} : target.load(inside - origin));
    };
    for (int x = max(origin, -Pass::radius_x); x < 0; ++x) pad(x);
    for (int x = size_.width; x < min(input_area_.right, size_.width + Pass::radius_x); ++x) pad(x);
  }

  extent size_;
  strip area_;
  strip input_area_;
  row_producer<typename Pass::upstream_type, Pixel> upstream_;
  int next_row_;
  alignas(64) row ring_[rows + (Pass::border == border_rule::zero ? 1 : 0)];  // The extra row holds zeros.
};

/// The first pass reads the image itself.
template <class Pass, class Pixel>
class row_producer<Pass, Pixel, true> {
 public:
  row_producer(image_view<const Pixel, host_space> source, strip area) : source_(source), area_(area) {}

  template <class Store>
  void produce(const Pass& pass, int y, const Store& store) const {
    const auto stage = pass.stage;
    const int image = area_.image;
    const Pixel* const pixels = source_.row(y, image);
    sweep(max(area_.left, 0), min(area_.right, source_.width()),
          [&](int x) { store(x, stage(point_window<Pixel>{{x, y, image}, pixels[x]})); });
  }

 private:
  image_view<const Pixel, host_space> source_;
  strip area_;
};

/// Gathers bit `bit` of each of 64 bytes.
inline std::uint64_t gather_bits(const std::uint8_t* bytes, int bit) {
  std::uint64_t word = 0;
#ifdef __SSE2__
  SACCADE_UNROLL
  for (int k = 0; k < 64; k += 16) {
    const __m128i group = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + k));
    word |= static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_slli_epi64(group, 7 - bit))) << k;
  }
#else
  for (int k = 0; k < 64; k += 8) {
    std::uint64_t group = 0;
    std::memcpy(&group, bytes + k, sizeof group);
    word |= ((group >> bit & 0x0101010101010101) * 0x0102040810204080 >> 56) << k;
  }
#endif
  return word;
}

template <class T>
void write_row(image_view<T, host_space> target, auto& producer, const auto& passes, strip area, int y) {
  T* const pixels = target.row(y, area.image);
  producer.produce(passes, y, [pixels](int x, const T& value) { pixels[x] = value; });
}

template <int Count>
void write_row(const bit_planes<Count, host_space>& target, auto& producer, const auto& passes, strip area, int y) {
  alignas(64) std::uint8_t bytes[strip_width];
  const int count = area.right - area.left;
  std::memset(bytes + round_up(count, 64) - 64, 0, 64);
  producer.produce(passes, y, [&](int x, auto value) { bytes[x - area.left] = static_cast<std::uint8_t>(value); });
  for (int plane = 0; plane < Count; ++plane) {
    std::uint64_t* word = &target.masks[plane].words()(area.left / 64, y, area.image);
    for (int x = 0; x < count; x += 64) *word++ = gather_bits(bytes + x, plane);
  }
}

}  // namespace saccade::detail::cpu

namespace saccade::detail {

template <class Chain, class Pixel, class Target>
void run_stencil(const cpu_backend& backend, const Chain& chain, image_view<const Pixel, host_space> source,
                 const Target& target) {
  constexpr std::int64_t pixels_per_thread = 1 << 15;
  const int height = source.height();
  const std::int64_t rows = std::int64_t{height} * source.batch();
  backend.split(rows, rows * source.width() / pixels_per_thread, [&](std::int64_t first, std::int64_t end) {
    run_vectorised(backend.instructions, [&] {
      for (std::int64_t row = first; row < end; row = (row / height + 1) * height) {
        const auto image = static_cast<int>(row / height);
        const auto top = static_cast<int>(row % height);
        const auto bottom = static_cast<int>(min<std::int64_t>(height, top + end - row));
        const auto passes = plan<Pixel>(chain, image);
        for (int left = 0; left < source.width(); left += cpu::strip_width) {
          const cpu::strip area{left, min(left + cpu::strip_width, source.width()), top, image};
          cpu::row_producer<plan_of<Chain, Pixel>, Pixel> producer{source, area};
          for (int y = top; y < bottom; ++y) cpu::write_row(target, producer, passes, area, y);
        }
      }
    });
  });
}

}  // namespace saccade::detail
