// Warps of images, of their variances and of their masks.
#pragma once

#include "saccade/stencil/apply.hpp"
#include "saccade/warp/warped_view.hpp"

namespace saccade {
namespace detail {

/// A CPU thread takes runs along a row. A GPU thread takes a few pixels of a column, so that a warp's loads lie close.
template <class Warped>
struct store_warp {
  using pixel = typename Warped::value_type;
  using space = typename Warped::memory_space;
  static constexpr int length = clamp(32 / square(Warped::taps), 1, 8);

  Warped source;
  image_view<pixel, space> target;

  SACCADE_HOST_DEVICE void operator()(int x, int run, int image) const {
    const int top = run * length;
    const auto pixels = source.template run<length, true>(x, top, image);
    const int count = target.height() - top;
    auto* place = reinterpret_cast<char*>(&target(x, top, image));
    SACCADE_UNROLL
    for (int k = 0; k < length; ++k, place += target.pitch()) {
      if (k < count) *reinterpret_cast<pixel*>(place) = pixels[k];
    }
  }

  void enqueue(const auto& backend) const {
    if constexpr (std::same_as<space, device_space>) {
      backend.for_each({target.width(), divide_up(target.height(), length), target.batch()}, *this);
    } else {
      split_rows(backend, target, 1 << 14, [&](int image, int top, int bottom) {
        for (int y = top; y < bottom; ++y)
          cpu::compute_row(backend.instructions, source, 0, target.width(), y, image, target.row(y, image));
      });
    }
  }
};

/// The weights with which a sampler's taps add their variances.
template <sampler Sampler>
struct squared_weights {
  static constexpr int taps = Sampler::taps;
  Sampler weights;

  SACCADE_HOST_DEVICE array<float, taps> operator()(float fraction) const {
    const array<float, taps> plain = call(weights, fraction);
    return make_array<taps>([&](int k) { return square(plain[k]); });
  }
};

/// A thread makes one byte of the target: eight pixels.
template <class Space, class Mapping, sampler Sampler>
struct warp_bits {
  const_mask_view<Space> source;
  Mapping mapping;
  Sampler weights;
  mask_view<Space> target;

  SACCADE_HOST_DEVICE void operator()(int byte, int y, int image) const {
    const auto map = ready_for(mapping, image);
    unsigned bits = 0;
    for (int x = 8 * byte; x < min(8 * byte + 8, target.width()); ++x)
      bits |= (is_touched(call(map, pixel_index{x, y}.as<float>()), image) ? 1U : 0U) << x % 8;
    reinterpret_cast<std::uint8_t*>(target.words().row(y, image))[byte] = static_cast<std::uint8_t>(bits);
  }

  SACCADE_HOST_DEVICE bool is_touched(vec2f point, int image) const {
    if (!(dot(point, point) < 0x1p42F)) return true;
    return interpolate(squared_weights<Sampler>{weights}, point, [&](int x, int y) {
             return !source.extent().contains(x, y) || source(x, y, image) ? 1.0F : 0.0F;
           }) > 0;
  }
};

}  // namespace detail

/// Enqueues setting each pixel p of `target` to the source's at mapping(p). The two have one pixel type, a number or a
/// `colour`, and one batch size, but any extents. `warped` says what a mapping may be, and what is thrown. The target
/// must also lie apart from what is read.
template <backend Backend, in_memory_of<Backend> Source, class Mapping, sampler Sampler = bilinear_sampler>
void warp(const Backend& backend, const Source& source, const Mapping& mapping,
          checked<image_view<typename view_of<const Source>::value_type, space_of<Backend>>> target,
          const Sampler& weights = {}, const warp_options& options = {}) {
  const auto pixels = warped(source, mapping, target.extent(), weights, options);
  require_same_size("the target", target, pixels);
  pixels.for_each_read([&](const auto& read) { detail::require_apart(read, target); });
  if (!pixels.empty()) detail::store_warp<decltype(pixels.view())>{pixels, target}.enqueue(backend);
}

/// Enqueues the variance of each pixel that `warp` gives with the same arguments, from that of independent source
/// pixels. It is NaN wherever a tap lies outside. The noise of neighbouring results is no longer independent.
template <backend Backend, class Mapping, sampler Sampler = bilinear_sampler>
void warp_variance(const Backend& backend, checked<image_view<const float, space_of<Backend>>> variance,
                   const Mapping& mapping, checked<image_view<float, space_of<Backend>>> target,
                   const Sampler& weights = {}) {
  warp(backend, variance.view(), mapping, target, detail::squared_weights<Sampler>{weights});
}

/// Enqueues marking each pixel that `warp`, with the same arguments, takes in part from a marked pixel or from outside.
template <backend Backend, class Mapping, sampler Sampler = bilinear_sampler>
void warp_mask(const Backend& backend, const_mask_view<space_of<Backend>> mask, const Mapping& mapping,
               mask_view<space_of<Backend>> target, const Sampler& weights = {}) {
  const auto map = detail::as_mapping(mapping);
  require_equal("the target's batch size", target.batch(), mask.batch());
  detail::require_mapping_fits<space_of<Backend>>(map, target.extent(), target.batch());
  detail::require_apart(mask.words(), target.words());
  backend.for_each(
      {8 * target.words().width(), target.height(), target.batch()},
      detail::warp_bits<space_of<Backend>, decltype(detail::as_mapping(mapping)), Sampler>{mask, map, weights, target});
}

}  // namespace saccade
