// The pixels of a warp, a run at a time. Nearly all points have all their taps inside the source, and take a path with
// no branch. The others are done again afterwards, one by one.
#pragma once

#include "saccade/core/views.hpp"
#include "saccade/warp/detail/mixing.hpp"

namespace saccade::detail {

/// One image, and how it is read.
template <class Pixel, class Space, sampler Sampler>
struct resampler {
  using sample = sample_of<Pixel>;
  static constexpr int taps = Sampler::taps;

  image_view<const Pixel, Space> source;
  Sampler weights;
  border_rule border;
  sample outside;  ///< Under the rule `zero`.

  /// The pixels at point_at(0) to point_at(Count - 1).
  template <int Count>
  SACCADE_HOST_DEVICE array<Pixel, Count> run(const auto& point_at) const {
    array<Pixel, Count> pixels;
    array<unsigned, Count> offsets;
    array<unsigned, Count> is_inner;  // All ones or 0.
    array<float, Count> across;
    array<float, Count> down;
    // Offsets have 32 bits. The rare image that is too large for them takes the slow path throughout.
    const auto pitch = static_cast<unsigned>(source.pitch());
    const bool has_room = min(source.width(), source.height()) >= taps && source.pitch() * source.height() >> 32 == 0;
    const auto columns = static_cast<unsigned>(has_room ? source.width() - taps + 1 : 0);
    const auto rows = static_cast<unsigned>(source.height() - taps + 1);
    unsigned are_inner = ~0U;
    for_each_index<Count>([&](int k) {
      const tap_place place = tap_place::of<Sampler>(point_at(k));
      const auto x = static_cast<unsigned>(place.first.x);
      const auto y = static_cast<unsigned>(place.first.y);
      is_inner[k] = -(static_cast<unsigned>(x < columns) & static_cast<unsigned>(y < rows));
      offsets[k] = (y * pitch + x * unsigned{sizeof(Pixel)}) & is_inner[k];
      across[k] = place.fraction.x;
      down[k] = place.fraction.y;
      are_inner &= is_inner[k];
    });
    const auto taps_of = [&offsets, pitch, first = reinterpret_cast<const char*>(source.data())](int k, int row) {
      return reinterpret_cast<const Pixel*>(first + std::size_t{pitch} * static_cast<unsigned>(row) + offsets[k]);
    };
    if (has_room) {
#ifdef __CUDA_ARCH__
      for_each_index<Count>([&](int k) {
        pixels[k] =
            mixed<Pixel>(weights, {across[k], down[k]}, [&](int column, int row) { return taps_of(k, row)[column]; });
      });
#else
      for (int k = 0; k < Count; k += 8) prefetch(*taps_of(k, taps + 1));  // What the next rows will read.
      mix_run(weights, taps_of, across, down, pixels);
#endif
    } else {
      pixels = {};
    }
    if (are_inner == 0) finish_outer(point_at, is_inner, pixels);
    return pixels;
  }

 private:
  template <int Count>
  SACCADE_HOST_DEVICE void finish_outer(const auto& point_at, array<unsigned, Count>& is_done,
                                        array<Pixel, Count>& pixels) const {
    const float reach = border == border_rule::zero ? 0.5F * taps : float{highest<float>};
    const vec2f last = pixel_index{source.width() - 1, source.height() - 1}.as<float>();
    const sample beyond = outside;
    unsigned are_done = ~0U;
    for_each_index<Count>([&](int k) {
      const vec2f point = point_at(k);
      const int is_in_reach = static_cast<int>(point.x >= -reach) & static_cast<int>(point.x < last.x + reach) &
                              static_cast<int>(point.y >= -reach) & static_cast<int>(point.y < last.y + reach);
      const Pixel own = load_pixel(pixels[k]);
      store_pixel(pixels[k],
                  make_pixel<Pixel>([&](int channel) { return is_in_reach != 0 ? channel_of(own, channel) : beyond; }));
      is_done[k] |= static_cast<unsigned>(is_in_reach - 1);
      are_done &= is_done[k];
    });
    if (are_done != 0) return;
#ifdef __CUDA_ARCH__
    // One copy of the slow path serves all, and since registers cannot be indexed, every place for its result is tried.
    SACCADE_DETAIL_ROLLED
    for (int index = 0; index < Count; ++index) {
      bool is_left = false;
      for_each_index<Count>([&](int k) { is_left |= k == index && is_done[k] == 0; });
      if (!is_left) continue;
      const Pixel pixel = at_border(point_at(index));
      for_each_index<Count>([&](int k) { pixels[k] = k == index ? pixel : pixels[k]; });
    }
#else
    for (int k = 0; k < Count; ++k) {
      if (is_done[k] == 0) pixels[k] = at_border(point_at(k));
    }
#endif
  }

  SACCADE_DETAIL_OUT_OF_LINE SACCADE_HOST_DEVICE Pixel at_border(vec2f point) const {
    constexpr float farthest = 0x1p21F;
    const tap_place place =
        tap_place::of<Sampler>({clamp(point.x, -farthest, farthest), clamp(point.y, -farthest, farthest)});
    const extent size = source.extent();
    const auto columns = make_array<taps>([&](int k) { return index_inside(border, place.first.x + k, size.width); });
    const auto rows = make_array<taps>([&](int k) { return index_inside(border, place.first.y + k, size.height); });
    const auto beyond = make_pixel<Pixel>([&](int /*channel*/) { return outside; });
    return mixed<Pixel>(weights, place.fraction, [&](int column, int row) {
      const bool is_beyond = border == border_rule::zero && !size.contains(place.first.x + column, place.first.y + row);
      return is_beyond ? beyond : source(columns[column], rows[row]);
    });
  }
};

}  // namespace saccade::detail
