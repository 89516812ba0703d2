// How the CPU engine's rows reach each kind of target. `begin_row` gives the sink for a row of a strip, and `end_row`
// follows once that is filled.
#pragma once

#include "saccade/core/atomics.hpp"
#include "saccade/core/detail/cpu/bits.hpp"
#include "saccade/stencil/detail/cpu/row_loop.hpp"
#include "saccade/stencil/detail/targets.hpp"

namespace saccade::detail::cpu {

template <class Target, class T>
class row_writer;

template <class T>
class row_writer<image_view<T, host_space>, T> {
 public:
  row_writer(image_view<T, host_space> target, int image) : target_(target.images(image)) {}
  pixel_sink<T> begin_row(int /*left*/, int y) const { return {target_.row(y), 0}; }
  void end_row(int left, int right, int y) const {
    const bool skips_to_next = right - left < target_.width() && y + 1 < target_.height();
    if (skips_to_next) prefetch(&target_(left, y + 1), right - left);
  }

 private:
  image_view<T, host_space> target_;
};

template <int Count, class T>
class row_writer<bit_planes<Count, host_space>, T> {
 public:
  row_writer(const bit_planes<Count, host_space>& target, int image) : target_(target), image_(image) {}
  pixel_sink<T> begin_row(int left, int /*y*/) { return {results_.begin(), left}; }

  void end_row(int left, int right, int y) const {
    const int count = divide_up(right - left, 64);
    SACCADE_UNROLL
    for (int plane = 0; plane < Count; ++plane) {
      std::uint64_t* const words = &target_.masks[plane].words()(left / 64, y, image_);
      for (int k = 0; k < count; ++k) words[k] = gather_bits(&results_[64 * k], plane);
      words[count - 1] &= low_bits(right - left - 64 * (count - 1));
    }
  }

 private:
  alignas(64) array<T, max_strip_width> results_{};
  bit_planes<Count, host_space> target_;
  int image_;
};

/// Counts on its own, and adds that to the image's histogram as it ends.
template <>
class row_writer<histograms<host_space>, std::uint16_t> {
 public:
  row_writer(histograms<host_space> target, int image) : total_(target.of_image[image]) {}
  ~row_writer() {
    for (int bin = 0; bin < histogram_bins; ++bin) {
      const std::uint32_t count = counts_[bin][0] + counts_[bin][1] + counts_[bin][2] + counts_[bin][3];
      if (count != 0) atomic_add(total_[bin], count);
    }
  }

  pixel_sink<std::uint16_t> begin_row(int left, int /*y*/) { return {bins_.begin(), left}; }
  void end_row(int left, int right, int /*y*/) {
    // Neighbours are often equal, so they take turns at several counters, and none waits for the last one's sum.
    for (int k = right - left; k % 4 != 0; ++k) bins_[k] = histogram_bins;
    for (int first = 0; first < right - left; first += 4) {
      SACCADE_UNROLL
      for (int k = 0; k < 4; ++k) {
        if (bins_[first + k] < histogram_bins) ++counts_[bins_[first + k]][k];
      }
    }
  }

 private:
  alignas(64) array<std::uint16_t, max_strip_width> bins_{};
  array<array<std::uint32_t, 4>, histogram_bins> counts_{};
  histogram& total_;
};

}  // namespace saccade::detail::cpu
