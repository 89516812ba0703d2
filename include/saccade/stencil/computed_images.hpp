// Images whose pixels are computed as they are read, such as a warp's. `apply` takes them as its source.
#pragma once

#include "saccade/core/bit_mask.hpp"
#include "saccade/core/detail/cpu/vectorise.hpp"
#include "saccade/core/math.hpp"

namespace saccade {

/// It has the sizes and types of an `image_view`, and in place of memory:
///   run<Count>(x, y, image)   an `array` of the pixels from (x, y) on, of which those past the row's end are ignored;
///   for_each_read(visit)      which calls visit(view) with each image that it reads.
template <class T>
concept computed_images = requires(const T& images) { images.template run<1>(0, 0, 0); };

namespace detail {

/// A mask as images of `bool`.
template <class Space>
struct mask_pixels : const_mask_view<Space> {
  template <int Count>
  SACCADE_HOST_DEVICE array<bool, Count> run(int x, int y, int image) const {
    array<bool, Count> pixels;
    for (int first = 0; first < Count; first += 64) {
      const std::uint64_t word = this->bits_from(x + first, y, image);
      for (int k = 0; k < min(Count, 64); ++k) pixels[first + k] = (word >> k & 1) != 0;
    }
    return pixels;
  }
  bool empty() const { return this->words().empty(); }
  void for_each_read(const auto& visit) const { visit(this->words()); }
};

/// What the engines read of a source.
template <class Source, class Space = typename view_of<Source>::memory_space>
auto pixels_for_stages(const Source& source) {
  if constexpr (computed_images<Source>) {
    return source;
  } else if constexpr (requires { source.view().words(); }) {
    return mask_pixels<Space>{source.view()};
  } else {
    return image_view<const typename view_of<Source>::value_type, Space>{source.view()};
  }
}

}  // namespace detail

namespace detail::cpu {

/// Stores the pixels of row y from `left` to `right - 1`.
template <computed_images Source>
void compute_row(instruction_set widest, const Source& source, int left, int right, int y, int image,
                 typename Source::value_type* pixels) {
  run_vectorised<instruction_set::avx2>(widest, [&] {
    constexpr int length = 128;
    const Source own = source;  // Which stores to pixels cannot alias.
    for (int x = left; x < right; x += length) {
      const auto run = own.template run<length>(x, y, image);
      if (x + length <= right) {
        memcpy(pixels + (x - left), &run, sizeof run);
      } else {
        memcpy(pixels + (x - left), &run, static_cast<std::size_t>(right - x) * sizeof *pixels);
      }
    }
  });
}

}  // namespace detail::cpu
}  // namespace saccade
