// Small stages that look at one pixel.
#pragma once

#include <limits>

#include "saccade/stencil/stage.hpp"

namespace saccade {

namespace detail {

template <class T>
inline constexpr T lowest = std::numeric_limits<T>::lowest();
template <class T>
inline constexpr T highest = std::numeric_limits<T>::max();

template <class T, class From>
SACCADE_HOST_DEVICE T convert_to(From value) {
  if constexpr (std::floating_point<T> || std::same_as<T, bool> || std::same_as<T, From>) {
    return static_cast<T>(value);
  } else {
    static_assert(sizeof(T) <= 4, "saccade: convert gives integers of at most 32 bits");
    using real = std::conditional_t<sizeof(T) <= 2 && sizeof(value) <= 4, float, double>;
    const real inside = min(max(static_cast<real>(lowest<T>), static_cast<real>(value)), static_cast<real>(highest<T>));
    return static_cast<T>(std::rint(inside));
  }
}

/// The greatest float that is at most `value`. A float exceeds the one if it exceeds the other.
SACCADE_HOST_DEVICE inline float float_below(double value) {
#ifdef __CUDA_ARCH__
  return __double2float_rd(value);
#else
  if (value == infinity) return static_cast<float>(infinity);
  const auto near = static_cast<float>(clamp<double>(value, lowest<float>, highest<float>));
  return near > value ? std::nextafter(near, -static_cast<float>(infinity)) : near;
#endif
}

struct above_level {
  static constexpr int radius = 0;
  double level;
  float single;
  // Bytes are compared as bytes, so that a vector holds the most of them.
  std::uint8_t for_bytes = static_cast<std::uint8_t>(single < 255 ? max(single, 0.0F) : 255);
  std::uint8_t is_negative = single < 0 ? 1 : 0;

  SACCADE_HOST_DEVICE bool operator()(auto window) const {
    using pixel = decltype(window(0, 0));
    if constexpr (std::same_as<pixel, std::uint8_t>) {
      return (window(0, 0) > for_bytes) | (is_negative != 0);
    } else if constexpr (sizeof(pixel) < 4 || std::same_as<pixel, float>) {
      return static_cast<float>(window(0, 0)) > single;
    } else {
      return static_cast<double>(window(0, 0)) > level;
    }
  }
};

}  // namespace detail

/// Converts pixels to `T`. For an integer `T` it rounds to the nearest and saturates, and NaN gives the lowest value.
template <class T>
struct convert {
  static constexpr int radius = 0;
  SACCADE_HOST_DEVICE T operator()(auto window) const { return detail::convert_to<T>(window(0, 0)); }
};

/// True where a pixel exceeds `level`. Apply it to make a bit mask.
struct threshold {
  static constexpr int radius = 0;
  double level = 0;

  SACCADE_HOST_DEVICE detail::above_level for_image(int /*image*/) const { return {level, detail::float_below(level)}; }
};

}  // namespace saccade
