// Stages that read a second image beside their input: a background, a dark frame, a flat field.
#pragma once

#include "saccade/core/views.hpp"
#include "saccade/stencil/stage.hpp"

namespace saccade {

/// Gives function(pixel, other), where `other` is the pixel at the same place in a second image. That must have the
/// source's extent, and be one image for the whole batch or one for each. The stage holds only a view of it.
template <class Other, class Space, class Function>
struct with_image {
  static constexpr int radius = 0;
  image_view<const Other, Space> second;
  Function function;

  template <viewable Image>
  with_image(const Image& image, Function callable) : second(image.view()), function(callable) {}

  image_view<const Other, Space> reads() const { return second; }

  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    const int image = second.batch() == 1 ? 0 : window.image();
    const Other& other = second(window.x(), window.y(), image);
    if constexpr (detail::is_colour<Other> && requires { window.channel; }) {
      return function(window(0, 0), other[window.channel]);  // Under per_channel.
    } else {
      return function(window(0, 0), detail::load_pixel(other));
    }
  }
};

template <viewable Image, class Function>
with_image(const Image&, Function)
    -> with_image<typename view_of<Image>::value_type, typename view_of<Image>::memory_space, Function>;

namespace detail {

struct difference {
  SACCADE_HOST_DEVICE float operator()(auto pixel, auto other) const {
    return static_cast<float>(pixel) - static_cast<float>(other);
  }
};

struct distance {
  template <class Pixel, class Other>
  SACCADE_HOST_DEVICE auto operator()(Pixel pixel, Other other) const {
    using result = std::conditional_t<std::same_as<Pixel, Other> && std::is_unsigned_v<Pixel>, Pixel, float>;
    const auto a = static_cast<result>(pixel);
    const auto b = static_cast<result>(other);
    return static_cast<result>(a < b ? b - a : a - b);
  }
};

struct quotient {
  float scale;
  SACCADE_HOST_DEVICE float operator()(auto pixel, auto other) const {
    const auto divisor = static_cast<float>(other);
    return scale * static_cast<float>(pixel) / (divisor > 0 ? divisor : static_cast<float>(missing));
  }
};

}  // namespace detail

/// The pixel less a dark frame's or a background's, as float.
auto subtract_image(const viewable auto& dark) { return with_image{dark, detail::difference{}}; }

/// How far the pixel is from a background's: of their own type if they have the same unsigned one, and otherwise float.
auto absolute_difference(const viewable auto& background) { return with_image{background, detail::distance{}}; }

/// `scale` times the pixel over a flat field's, as float. Where the flat field is not positive it is `missing`.
auto flat_field(const viewable auto& flat, double scale = 1) {
  return with_image{flat, detail::quotient{static_cast<float>(scale)}};
}

}  // namespace saccade
