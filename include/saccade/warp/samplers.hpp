// Samplers: how an image is read between its pixels.
//
// A sampler weighs `taps` pixels along each axis. The point lies `fraction` of a pixel, from 0 to 1, past the pixel
// `(taps - 1) / 2` of them; with an odd number of taps, that is counted from the pixel's edge and not its centre.
//
//   struct my_sampler {
//     static constexpr int taps = 2;
//     SACCADE_HOST_DEVICE array<float, 2> operator()(float fraction) const { return {1 - fraction, fraction}; }
//   };
#pragma once

#include "saccade/core/detail/call.hpp"
#include "saccade/core/vector.hpp"

namespace saccade {

template <class T>
concept sampler = std::is_trivially_copyable_v<T> && requires(const T& weights) {
  { weights(0.0F) } -> std::same_as<array<float, T::taps>>;
};

/// The pixel that the point lies in. It suits labels, which must not be mixed.
struct nearest_sampler {
  static constexpr int taps = 1;
  SACCADE_HOST_DEVICE constexpr array<float, 1> operator()(float /*fraction*/) const { return {{1}}; }
};

struct bilinear_sampler {
  static constexpr int taps = 2;
  SACCADE_HOST_DEVICE constexpr array<float, 2> operator()(float fraction) const { return {{1 - fraction, fraction}}; }
  /// The same along one line. It gives `first` exactly if the two are equal, and goes on straight beyond them.
  SACCADE_HOST_DEVICE static constexpr auto between(auto first, auto second, float fraction) {
    return first + fraction * (second - first);
  }
};

/// Keys's cubic convolution.
struct cubic_sampler {
  static constexpr int taps = 4;
  /// Only -0.5 leaves a slope straight, and so moves nothing. OpenCV sharpens a little, with -0.75.
  float sharpness = -0.5F;

  SACCADE_HOST_DEVICE constexpr array<float, 4> operator()(float t) const {
    const float u = 1 - t;
    const float before = sharpness * t * u * u;
    const float after = sharpness * u * t * t;
    return {{before, u * u * (1 + 2 * t) - after, t * t * (1 + 2 * u) - before, after}};
  }
};

/// The cubic B-spline. It smooths, but unlike an interpolation does not pull peaks toward the pixels' centres.
struct spline_sampler {
  static constexpr int taps = 4;

  SACCADE_HOST_DEVICE constexpr array<float, 4> operator()(float t) const {
    const float u = 1 - t;
    return {{u * u * u / 6, 2.0F / 3 - t * t * (1 - t / 2), 2.0F / 3 - u * u * (1 - u / 2), t * t * t / 6}};
  }
  /// How the weights change with the fraction.
  SACCADE_HOST_DEVICE static constexpr array<float, 4> slopes(float t) {
    const float u = 1 - t;
    return {{-u * u / 2, t * (1.5F * t - 2), u * (2 - 1.5F * u), t * t / 2}};
  }
};

/// A sinc in a window of `Lobes` pixels to each side. It keeps the most detail. OpenCV's has 4 lobes.
template <int Lobes = 3>
struct lanczos_sampler {
  static_assert(Lobes >= 2 && Lobes <= 4, "saccade: a Lanczos sampler has 2, 3 or 4 lobes");
  static constexpr int taps = 2 * Lobes;

  /// The sine of π t is common to all taps, and cancels when they are scaled to a sum of 1. In its place stands
  /// t (1 - t), which likewise takes the poles out of the two middle taps.
  SACCADE_HOST_DEVICE array<float, taps> operator()(float t) const {
    array<float, taps> weights;
    float sum = 0;
    SACCADE_UNROLL
    for (int k = 0; k < taps; ++k) {
      const int pixel = k - (Lobes - 1);
      const float distance = t - static_cast<float>(pixel);
      const float of_outer_tap = (pixel % 2 == 0 ? t : -t) * (1 - t) / distance;
      const float of_middle_tap = pixel == 0 ? 1 - t : t;
      weights[k] = (pixel == 0 || pixel == 1 ? of_middle_tap : of_outer_tap) * sinc(distance * (1.0F / Lobes));
      sum += weights[k];
    }
    SACCADE_UNROLL
    for (int k = 0; k < taps; ++k) weights[k] /= sum;
    return weights;
  }

 private:
  /// sin(π x) / (π x) from -1 to 1, by its series, which vectorises.
  SACCADE_HOST_DEVICE static float sinc(float x) {
    const float angle_squared = square(static_cast<float>(pi) * x);
    float sum = 1;
    SACCADE_UNROLL
    for (int k = 14; k > 0; k -= 2) sum = 1 - sum * angle_squared * (1.0F / static_cast<float>(k * (k + 1)));
    return sum;
  }
};

/// The sum of value(column, row) over a square of taps, each weighted by across[column] × down[row].
template <int Taps>
SACCADE_HOST_DEVICE auto blend(const array<float, Taps>& across, const array<float, Taps>& down, const auto& value) {
  const auto of_row = [&](int row) {
    auto sum = across[0] * value(0, row);
    SACCADE_UNROLL
    for (int column = 1; column < Taps; ++column) sum = sum + across[column] * value(column, row);
    return sum;
  };
  auto sum = down[0] * of_row(0);
  SACCADE_UNROLL
  for (int row = 1; row < Taps; ++row) sum = sum + down[row] * of_row(row);
  return sum;
}

/// Where the taps for a point lie.
struct tap_place {
  pixel_index first;  ///< The top-left one.
  vec2f fraction;     ///< What the sampler is given along each axis.

  /// A coordinate of 2²² or more in size, or NaN, gives a first tap that lies outside every image.
  template <sampler Sampler>
  SACCADE_HOST_DEVICE static tap_place of(vec2f point) {
    constexpr float half = Sampler::taps % 2 == 1 ? 0.5F : 0;
    const auto [x, across] = split<(Sampler::taps - 1) / 2>(half > 0 ? point.x + half : point.x);
    const auto [y, down] = split<(Sampler::taps - 1) / 2>(half > 0 ? point.y + half : point.y);
    return {{x, y}, {across, down}};
  }

 private:
  struct parts {
    int whole;
    float fraction;
  };

  /// Adding `shift` leaves a whole number in a float's last bits. That is faster than converting, and vectorises.
  template <int Less>
  SACCADE_HOST_DEVICE static parts split(float place) {
    constexpr float shift = 0x1.8p23F;
#ifdef __CUDA_ARCH__
    const float shifted = __fadd_rd(place, shift);
#else
    const float nearest = place + shift;
    const float shifted = __builtin_bit_cast(
        float, __builtin_bit_cast(unsigned, nearest) - static_cast<unsigned>(nearest - shift > place));
#endif
    return {static_cast<int>(__builtin_bit_cast(unsigned, shifted) - (__builtin_bit_cast(unsigned, shift) + Less)),
            place - (shifted - shift)};
  }
};

/// Reads value(x, y) at a point. `value` must take every pixel that the taps reach, and give a number or a small
/// vector.
template <sampler Sampler>
SACCADE_HOST_DEVICE auto interpolate(const Sampler& weights, vec2f point, const auto& value) {
  const tap_place place = tap_place::of<Sampler>(point);
  return blend(detail::call(weights, place.fraction.x), weights(place.fraction.y),
               [&](int column, int row) { return 1.0F * value(place.first.x + column, place.first.y + row); });
}

}  // namespace saccade
