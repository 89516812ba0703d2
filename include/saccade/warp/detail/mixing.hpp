// How a sampler's taps are mixed into a pixel: one at a time, and on a CPU for a whole run.
#pragma once

#include "saccade/core/detail/cpu/vectorise.hpp"
#include "saccade/stencil/pointwise.hpp"
#include "saccade/warp/samplers.hpp"

namespace saccade::detail {

/// On a GPU, small integers pass through a float's last bits, which is faster than converting them.
template <class T>
SACCADE_HOST_DEVICE float widened(T sample) {
  static_assert(std::same_as<T, float> || (std::integral<T> && sizeof(T) <= 2),
                "saccade: pixels are mixed in floats, which would round these; convert them, or use nearest_sampler");
#ifdef __CUDA_ARCH__
  if constexpr (std::is_unsigned_v<T> && sizeof(T) <= 2) return __uint_as_float(0x4b000000U | sample) - 0x1p23F;
#endif
  return static_cast<float>(sample);
}

/// As `convert` does, for a value that is not NaN unless `T` has one. `MayOvershoot` is whether it may not fit.
template <class T, bool MayOvershoot = true>
SACCADE_HOST_DEVICE T rounded_to(float value) {
  if constexpr (std::integral<T>) {
    if constexpr (MayOvershoot) value = clamp(value, float{lowest<T>}, float{highest<T>});
    return static_cast<T>(__builtin_bit_cast(int, value + 0x1.8p23F));
  } else {
    return value;
  }
}

/// A sample in a weighted sum. If it `MayBeGap`, it adds nothing under a weight of 0 even if it is NaN, and so a shift
/// by whole pixels spreads no gaps.
template <bool MayBeGap>
struct weighable {
  float value;
  SACCADE_HOST_DEVICE friend weighable operator+(weighable a, weighable b) { return {a.value + b.value}; }
  SACCADE_HOST_DEVICE friend weighable operator*(float weight, weighable a) {
    const float product = weight * a.value;
    return {!MayBeGap || weight != 0 ? product : 0};
  }
};

template <class Pixel>
SACCADE_HOST_DEVICE auto channel_of(const Pixel& pixel, [[maybe_unused]] int channel) {
  if constexpr (is_colour<Pixel>) {
    return pixel[channel];
  } else {
    return pixel;
  }
}

/// The pixel whose channels are compute(channel).
template <class Pixel>
SACCADE_HOST_DEVICE Pixel make_pixel(const auto& compute) {
  if constexpr (is_colour<Pixel>) {
    return make_array<Pixel::size()>(compute);
  } else {
    return compute(0);
  }
}

/// A loop of independent steps: unrolled on a GPU, and vectorised on a CPU.
template <int Count>
SACCADE_HOST_DEVICE void for_each_index(const auto& visit) {
#ifdef __CUDA_ARCH__
#pragma unroll
#else
  SACCADE_INDEPENDENT_ITERATIONS
#endif
  for (int k = 0; k < Count; ++k) visit(k);
}

/// The pixel that a sampler makes of tap(column, row).
template <class Pixel, sampler Sampler>
SACCADE_HOST_DEVICE Pixel mixed([[maybe_unused]] const Sampler& weights, [[maybe_unused]] vec2f fraction,
                                const auto& tap) {
  using sample = sample_of<Pixel>;
  if constexpr (std::same_as<Sampler, nearest_sampler>) {
    return load_pixel<Pixel>(tap(0, 0));
  } else if constexpr (std::integral<sample> && std::same_as<Sampler, bilinear_sampler>) {
    return make_pixel<Pixel>([&](int channel) {
      const auto value = [&](int column, int row) { return widened(channel_of<Pixel>(tap(column, row), channel)); };
      const auto of_row = [&](int row) { return Sampler::between(value(0, row), value(1, row), fraction.x); };
      return rounded_to<sample, false>(Sampler::between(of_row(0), of_row(1), fraction.y));
    });
  } else {
    const array<float, Sampler::taps> across = call(weights, fraction.x);
    const array<float, Sampler::taps> down = weights(fraction.y);
    return make_pixel<Pixel>([&](int channel) {
      return rounded_to<sample>(blend(across, down, [&](int column, int row) {
                                  return weighable<std::floating_point<sample>>{
                                      widened(channel_of<Pixel>(tap(column, row), channel))};
                                }).value);
    });
  }
}

/// One row of taps for each pixel of a run, with each of its 32-bit words in a plane of its own. A vector instruction
/// then takes the same tap of many pixels by a shift.
template <class Pixel, int Taps, int Count>
class row_of_taps {
  using sample = sample_of<Pixel>;
  static constexpr int bytes = Taps * int{sizeof(Pixel)};

 public:
  SACCADE_HOST_DEVICE void fetch(int pixel, const Pixel* taps) {
    const auto* const first = reinterpret_cast<const char*>(taps);
    SACCADE_UNROLL
    for (int word = 0; word < bytes / 4; ++word) memcpy(&words_[word][pixel], first + 4 * word, 4);
    if constexpr (bytes % 4 != 0) {
      std::conditional_t<bytes % 4 == 2, std::uint16_t, unsigned> rest = 0;
      memcpy(&rest, first + (bytes - bytes % 4), bytes % 4);
      words_[bytes / 4][pixel] = rest;
    }
  }

  SACCADE_HOST_DEVICE float operator()(int pixel, int tap, int channel) const {
    constexpr int size = sizeof(sample);
    const int byte = (tap * pixel_traits<Pixel>::channels + channel) * size;
    const unsigned word = words_[byte / 4][pixel];
    if constexpr (std::floating_point<sample>) {
      return __builtin_bit_cast(float, word);
    } else {
      using lane = std::conditional_t<std::is_signed_v<sample>, int, unsigned>;
      return static_cast<float>(
          static_cast<int>(static_cast<lane>(word << 8 * (4 - size - byte % 4)) >> 8 * (4 - size)));
    }
  }

 private:
  array<array<unsigned, Count>, divide_up(bytes, 4)> words_;
};

/// `mixed` for a run with many taps or channels, one row of taps after the other.
template <class Pixel, int Count, sampler Sampler>
SACCADE_HOST_DEVICE void mix_by_rows(const Sampler& weights, const auto& taps_of, const array<float, Count>& across,
                                     const array<float, Count>& down, array<Pixel, Count>& pixels) {
  constexpr int taps = Sampler::taps;
  constexpr int channels = pixel_traits<Pixel>::channels;
  using summand = weighable<std::floating_point<sample_of<Pixel>>>;
  const auto planes_of = [&](const array<float, Count>& fractions) {
    array<array<float, Count>, taps> planes;
    for_each_index<Count>([&](int k) {
      const array<float, taps> own = weights(fractions[k]);
      SACCADE_UNROLL
      for (int tap = 0; tap < taps; ++tap) planes[tap][k] = own[tap];
    });
    return planes;
  };
  const auto of_columns = planes_of(across);
  const auto of_rows = planes_of(down);
  array<array<float, Count>, channels> sums{};
  for (int row = 0; row < taps; ++row) {
    row_of_taps<Pixel, taps, Count> near;
    for (int k = 0; k < Count; ++k) near.fetch(k, taps_of(k, row));
    for_each_index<Count>([&](int k) {
      SACCADE_UNROLL
      for (int channel = 0; channel < channels; ++channel) {
        summand sum = of_columns[0][k] * summand{near(k, 0, channel)};
        SACCADE_UNROLL
        for (int tap = 1; tap < taps; ++tap) sum = sum + of_columns[tap][k] * summand{near(k, tap, channel)};
        sums[channel][k] += (of_rows[row][k] * sum).value;
      }
    });
  }
  for_each_index<Count>([&](int k) {
    store_pixel(pixels[k],
                make_pixel<Pixel>([&](int channel) { return rounded_to<sample_of<Pixel>>(sums[channel][k]); }));
  });
}

/// `mixed` for a run on a CPU, whose rows of taps begin at taps_of(pixel, row). They are all fetched first, so that the
/// mixing vectorises.
template <class Pixel, int Count, sampler Sampler>
SACCADE_HOST_DEVICE void mix_run(const Sampler& weights, const auto& taps_of, const array<float, Count>& across,
                                 const array<float, Count>& down, array<Pixel, Count>& pixels) {
  constexpr int taps = Sampler::taps;
  if constexpr (taps > (is_colour<Pixel> ? 1 : 2)) {
    mix_by_rows(weights, taps_of, across, down, pixels);
  } else {
    array<array<Pixel, Count * taps>, taps> near;
    constexpr int together = Count % 4 == 0 ? 4 : 1;
    for (int k = 0; k < Count; k += together) {
      SACCADE_UNROLL
      for (int i = 0; i < together * taps; ++i)
        memcpy(&near[i % taps][(k + i / taps) * taps], taps_of(k + i / taps, i % taps), sizeof(Pixel) * taps);
    }
    for_each_index<Count>([&](int k) {
      const auto tap = [&](int column, int row) -> const Pixel& { return near[row][k * taps + column]; };
      store_pixel(pixels[k], mixed<Pixel>(weights, {across[k], down[k]}, tap));
    });
  }
}

}  // namespace saccade::detail
