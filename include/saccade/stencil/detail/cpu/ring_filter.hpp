// The CPU's separable filter with taps chosen at run time. A thread sweeps down a strip of the image. It filters each
// row once, into a ring that is small enough for the first-level cache, and then filters the ring's columns.
#pragma once

#include <vector>

#include "saccade/core/cpu_backend.hpp"
#include "saccade/stencil/detail/cpu/line_weigher.hpp"
#include "saccade/stencil/pointwise.hpp"
#include "saccade/stencil/separable.hpp"

namespace saccade::detail::cpu {

/// With whole taps, the arithmetic is that of OpenCV's 8-bit Gaussian.
template <class Tap, class Pixel, class Result>
class ring_filter {
  static constexpr int channels = pixel_traits<Pixel>::channels;
  static constexpr int block = line_weigher<Tap>::block;
  static constexpr std::size_t most_stack_bytes = 64 << 10;
  using sample = sample_of<Pixel>;
  using result = sample_of<Result>;

 public:
  explicit ring_filter(const separable_job<Tap, Pixel, Result, host_space>& job)
      : source_(job.source), target_(job.target), rows_(job.row_taps), columns_(job.column_taps), border_(job.border) {
    // A few taps wait for memory, which streams best in long rows. Many wait for the ring, which should stay in the
    // first-level cache, unless rows get very short for that.
    const int taps = columns_.taps();
    const int most = taps <= 5 ? 64 : max(96 / taps, clamp(512 / taps, 1, 4));
    const int blocks = divide_up(source_.width() * channels, +block);
    strip_ = block * divide_up(blocks, divide_up(blocks, most));
  }

  void run(const cpu_backend& backend) const {
    constexpr std::int64_t taps_per_thread = 1 << 18;
    const std::int64_t work = source_.extent().area() * source_.batch() * channels * (rows_.taps() + columns_.taps());
    const int strips = divide_up(source_.width() * channels, strip_);
    const std::int64_t rows = std::int64_t{source_.height()} * strips * source_.batch();
    backend.split(rows, work / taps_per_thread, [&](std::int64_t first, std::int64_t end) {
      // The stack gives what the taps need, unless a column has very many.
      const int count = (columns_.taps() + 1) * pitch() + strip_ + reach();
      const int pointed_at = rows_.taps() + 2 * columns_.taps();
      const auto samples = static_cast<std::size_t>(count);
      const auto lines = static_cast<std::size_t>(pointed_at);
      const bool is_large = samples * sizeof(Tap) > most_stack_bytes;
      std::vector<Tap> heap(is_large ? samples : 0);
      void* const stack = __builtin_alloca_with_align(is_large ? 1 : samples * sizeof(Tap), 512);
      Tap* const memory = is_large ? heap.data() : static_cast<Tap*>(stack);
      auto** const pointers = static_cast<const Tap**>(__builtin_alloca(lines * sizeof(Tap*)));
      for (std::int64_t row = first; row < end;) {
        const std::int64_t strip = row / source_.height();
        const auto top = static_cast<int>(row % source_.height());
        const auto bottom = static_cast<int>(min<std::int64_t>(source_.height(), top + end - row));
        run_with_vectors(backend.instructions, [&](auto bytes) {
          sweep<decltype(bytes)::value>(static_cast<int>(strip % strips) * strip_, top, bottom,
                                        static_cast<int>(strip / strips), memory, pointers);
        });
        row += bottom - top;
      }
    });
  }

 private:
  const sample* row(int y, int image) const { return reinterpret_cast<const sample*>(source_.row(y, image)); }
  result* results_in(int y, int image) const { return reinterpret_cast<result*>(target_.row(y, image)); }
  int reach() const { return (rows_.taps() - 1) * channels; }
  /// A cache line between the ring's rows keeps them from competing for the same places.
  int pitch() const { return strip_ + block / 4; }

  /// `left` counts samples. The memory holds the sums of the columns, the ring, and the row that is being read.
  template <int Bytes>
  void sweep(int left, int top, int bottom, int image, Tap* sums, const Tap** along) const {
    const int length = min(source_.width() * channels - left, strip_);
    const int stride = round_up(length, +block);
    const int depth = columns_.taps();
    Tap* const ring = sums + pitch();
    Tap* const line = ring + depth * pitch();
    const Tap** const down = along + rows_.taps();
    for (int k = 0; k < rows_.taps(); ++k) along[k] = line + k * channels;
    for (int k = 0; k < 2 * depth; ++k) down[k] = ring + k % depth * pitch();
    std::fill(line + length + reach(), line + stride + reach(), Tap{});

    for (int step = 0, slot = 0; step < bottom - top + depth - 1; ++step) {
      Tap* const fresh = ring + slot * pitch();
      read(left - rows_.taps() / 2 * channels, length + reach(), top - depth / 2 + step, image, line);
      // The next rows are asked for bit by bit, so that they arrive during the work.
      const sample* const coming = row(clamp(top - depth / 2 + step + 1, 0, source_.height() - 1), image) + left;
      const result* const next = results_in(clamp(top + step + 2 - depth, top, bottom - 1), image) + left;
      rows_.template weigh<Bytes>(along, stride, fresh, [&](int first) { prefetch(coming + first, block); });
      slot = slot + 1 < depth ? slot + 1 : 0;
      if (step + 1 < depth) continue;
      const int y = top + step + 1 - depth;
      result* const results = results_in(y, image) + left;
      const auto ask = [&](int first) { prefetch(next + first, block); };
      if constexpr (std::same_as<result, float>) {
        if (length >= block) {
          columns_.template weigh<Bytes>(down + slot, length, results, ask);
          continue;
        }
      }
      columns_.template weigh<Bytes, std::integral<Tap>>(down + slot, stride, sums, ask);
      for_each_sample(length, [results, sums](int k) {
        if constexpr (std::integral<Tap>) {
          results[k] = static_cast<result>(sums[k]);
        } else {
          results[k] = convert_to<result>(sums[k]);
        }
      });
    }
  }

  /// So many samples of row y, from `first` on, of which any may lie outside the image.
  void read(int first, int count, int y, int image, Tap* line) const {
    const int inside = index_inside(border_, y, source_.height());
    if (border_ == border_rule::zero && inside != y) return void(std::fill_n(line, count, Tap{}));
    const int begin = clamp(-first, 0, count);
    const int end = clamp(source_.width() * channels - first, begin, count);
    for_each_sample(end - begin, [from = row(inside, image) + (first + begin), to = line + begin](int k) {
      to[k] = static_cast<Tap>(from[k]);
    });
    for (int k = begin > 0 ? 0 : end; k < count; k = k + 1 == begin ? end : k + 1) {
      const int place = sample_inside<channels>(border_, first + k, source_.width());
      line[k] = border_ == border_rule::zero ? Tap{} : static_cast<Tap>(row(inside, image)[place]);
    }
  }

  /// In whole blocks, which leave no scalar tail. The last overlaps the one before it, unless `count` is a multiple.
  static void for_each_sample(int count, const auto visit) {
    constexpr int run = 64;
    for (int k = 0; count < run && k < count; ++k) {
      keep_scalar();
      visit(k);
    }
    for (int next = 0; count >= run && next < count; next += run) {
      const int first = min(next, count - run);
      SACCADE_INDEPENDENT_ITERATIONS
      SACCADE_DETAIL_UNROLL_VECTORS
      for (int k = 0; k < run; ++k) visit(first + k);
    }
  }

  image_view<const Pixel, host_space> source_;
  image_view<Result, host_space> target_;
  line_weigher<Tap> rows_;
  line_weigher<Tap> columns_;
  border_rule border_;
  int strip_;  ///< In samples.
};

}  // namespace saccade::detail::cpu
