// Pixels with several channels.
#pragma once

#include "saccade/core/vector.hpp"

namespace saccade {

/// Interleaved channels in any order. `colour<std::uint8_t>` lies in memory as OpenCV's CV_8UC3 does.
template <class T, int Channels = 3>
using colour = array<T, Channels>;

/// The grey of a colour, weighed as in cv::cvtColor. Integers have up to 16 bits, and are rounded.
template <class T>
SACCADE_HOST_DEVICE constexpr T luminance(T red, T green, T blue) {
  const auto sum = 9798 * red + 19235 * green + 3735 * blue;
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>((sum + 16384) >> 15);
  } else {
    return sum / 32768;
  }
}

namespace detail {

template <class Pixel>
struct pixel_traits {
  using sample = Pixel;
  static constexpr int channels = 1;
  static constexpr bool is_colour = false;
};

template <class T, int Channels>
struct pixel_traits<colour<T, Channels>> {
  using sample = T;
  static constexpr int channels = Channels;
  static constexpr bool is_colour = true;
};

template <class Pixel>
using sample_of = typename pixel_traits<Pixel>::sample;
template <class Pixel>
concept is_colour = pixel_traits<Pixel>::is_colour;

// These copy a colour channel by channel: a loop that copies whole structs does not vectorise.

template <class Pixel>
SACCADE_HOST_DEVICE Pixel load_pixel(const Pixel& pixel) {
  if constexpr (is_colour<Pixel>) {
    return make_array<Pixel::size()>([&](int channel) { return pixel[channel]; });
  } else {
    return pixel;
  }
}

template <class Pixel>
SACCADE_HOST_DEVICE void store_pixel(Pixel& pixel, const Pixel& value) {
  if constexpr (is_colour<Pixel>) {
    SACCADE_UNROLL
    for (int channel = 0; channel < pixel_traits<Pixel>::channels; ++channel) pixel[channel] = value[channel];
  } else {
    pixel = value;
  }
}

/// Each channel has a plane of its own.
template <class T, int Channels, int Count>
struct planar_array<colour<T, Channels>, Count> {
  array<planar_array<T, Count>, Channels> channels;

  SACCADE_HOST_DEVICE colour<T, Channels> load(int index) const {
    return make_array<Channels>([&](int channel) { return channels[channel].load(index); });
  }
  SACCADE_HOST_DEVICE void store(int index, const colour<T, Channels>& value) {
    SACCADE_UNROLL
    for (int channel = 0; channel < Channels; ++channel) channels[channel].store(index, value[channel]);
  }
};

}  // namespace detail
}  // namespace saccade
