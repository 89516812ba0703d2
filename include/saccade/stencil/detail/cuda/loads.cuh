// How the stencil engine's patches come from global memory. A lane's reader goes down a column of patches. It loads
// each a step before its `pixels` are used. `Sweep::row_inside` says which row stands in for one outside the image, and
// the places beside the image give zeros, or a pixel near them.
#pragma once

#include "saccade/core/detail/cuda/loose_words.cuh"
#include "saccade/stencil/computed_images.hpp"
#include "saccade/stencil/detail/cuda/patch.cuh"

namespace saccade::detail::cuda {

template <class Sweep, class Source>
class patch_reader {
  using pixel = typename Source::value_type;

 public:
  __device__ patch_reader(const Source& source, patch_place /*first*/) : source_(source) {}

  __device__ void load(patch_place place) {
    const auto y = [&](int dy) { return Sweep::row_inside(place.y + dy, source_.height()); };
    if (place.x < 0 || place.x >= source_.width()) return;
    if constexpr (computed_images<Source>) {
      rows_ = bit_cast<packed_patch<pixel>>(make_array<patch_height>(
          [&](int dy) { return source_.template run<patch_width>(place.x, y(dy), place.image); }));
    } else if (packed_row<pixel>::fits(source_, place.x, place.image)) {
      rows_ = make_array<patch_height>(
          [&](int dy) { return *reinterpret_cast<const packed_row<pixel>*>(&source_(place.x, y(dy), place.image)); });
    } else {
      rows_ = bit_cast<packed_patch<pixel>>(
          make_patch<pixel>([&](int dx, int dy) { return source_(place.nearest(dx, 0).x(), y(dy), place.image); }));
    }
  }

  __device__ packed_patch<pixel> pixels() const { return rows_; }

 private:
  const Source& source_;
  packed_patch<pixel> rows_{};
};

/// For pixels of an odd number of bytes, whose rows begin at any address. A patch's row has a word for each of those
/// bytes. Four rows further down, each is misaligned as before.
template <class Sweep, class Pixel>
  requires(sizeof(Pixel) == 1 || sizeof(Pixel) == 3)
class patch_reader<Sweep, image_view<const Pixel, device_space>> {
  static constexpr int words = sizeof(Pixel);
  static_assert(patch_width == 4 && patch_height % 4 == 0);

 public:
  __device__ patch_reader(const image_view<const Pixel, device_space>& source, patch_place first)
      : reader_(source, first.image),
        top_(reinterpret_cast<const std::uint8_t*>(source.row(0, first.image) + clamp(first.x, 0, source.width()))),
        pitch_(source.pitch()),
        skipped_(make_array<patch_height>([&](int dy) { return misalignment(top_ + (first.y + dy) * pitch_); })),
        inside_(clamp(source.width() - first.x, 0, patch_width) * words) {}

  __device__ void load(patch_place place) {
    if (reader_.are_inner(place.y, place.y + patch_height)) {
      const std::uint8_t* row = top_ + place.y * pitch_;
      SACCADE_UNROLL
      for (int dy = 0; dy < patch_height; ++dy, row += pitch_) rows_[dy] = reader_.load_inner(row, skipped_[dy]);
    } else {
      rows_ = make_array<patch_height>(
          [&](int dy) { return reader_.load(top_ + Sweep::row_inside(place.y + dy, place.size.height) * pitch_); });
    }
  }

  __device__ packed_patch<Pixel> pixels() const {
    return make_array<patch_height>([&](int dy) {
      return packed_row<Pixel>{make_array<words>(
          [&](int k) { return rows_[dy][k] & __funnelshift_lc(~0U, 0, 8 * max(inside_ - 4 * k, 0)); })};
    });
  }

 private:
  loose_reader<words> reader_;
  const std::uint8_t* top_;
  std::int64_t pitch_;
  array<int, patch_height> skipped_;
  int inside_;  ///< The bytes of a patch's row that lie in the image.
  array<loose_words<words>, patch_height> rows_;
};

}  // namespace saccade::detail::cuda
