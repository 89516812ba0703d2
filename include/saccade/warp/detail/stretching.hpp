// Two common resizes that need far less work than their general forms, and give the same pixels.
#pragma once

#include "saccade/warp/detail/mixing.hpp"

namespace saccade::detail {

/// The means of 2×2 pixels of 8 bits. Halves round to even, as those of floats do.
template <class Pixel, class Space>
struct halve_bytes {
  static constexpr bool vectorised = true;
  image_view<const Pixel, Space> source;
  image_view<Pixel, Space> target;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int image) const {
    const Pixel* const upper = source.row(2 * y, image) + 2 * std::ptrdiff_t{x};
    const Pixel* const lower = source.row(2 * y + 1, image) + 2 * std::ptrdiff_t{x};
    store_pixel(target(x, y, image), make_pixel<Pixel>([&](int channel) {
                  const auto sum =
                      static_cast<std::uint16_t>(channel_of(upper[0], channel) + channel_of(upper[1], channel) +
                                                 channel_of(lower[0], channel) + channel_of(lower[1], channel));
                  return static_cast<std::uint8_t>(static_cast<std::uint16_t>(sum + 1 + (sum >> 2 & 1)) >> 2);
                }));
  }
};

/// A bilinear enlargement of whole numbers on the CPU. A team takes a tile. It stretches each row of the source once,
/// and mixes the two latest for every row of the target between them.
template <class Pixel, class Mapping>
struct enlarge_tiles {
  static constexpr int team_size = 32;
  static constexpr bool vectorised = true;
  static constexpr int tile_width = 1024;
  static constexpr int tile_height = 64;
  static constexpr int channels = pixel_traits<Pixel>::channels;
  using sample = sample_of<Pixel>;
  using line = array<float, tile_width * channels>;
  struct scratch {
    array<int, tile_width> columns;
    array<float, tile_width> fractions;
    array<float, (tile_width + 4) * channels> widened;
    array<float, 2 * tile_width * channels> pairs;
    array<line, 2> lines;
  };

  image_view<const Pixel, host_space> source;
  image_view<Pixel, host_space> target;
  Mapping to_source;

  int across() const { return divide_up(target.width(), +tile_width); }
  int tiles() const { return across() * divide_up(target.height(), +tile_height); }

  void operator()(const auto& /*team*/, int index, scratch& memory) const {
    const int left = index % across() * tile_width;
    const int top = index / across() * tile_height;
    const int width = min(target.width() - left, +tile_width);
    const auto place_of = [map = to_source](int x, int y) {
      return tap_place::of<bilinear_sampler>(map(pixel_index{x, y}.as<float>()));
    };
    const int origin = place_of(left, 0).first.x;
    for (int x = 0; x < width; ++x) {
      const tap_place place = place_of(left + x, 0);
      memory.columns[x] = (place.first.x - origin) * channels;
      memory.fractions[x] = place.fraction.x;
    }
    for (int y = top, next = -1; y < min(top + tile_height, target.height()); ++y) {
      const tap_place place = place_of(0, y);
      for (next = max(next, place.first.y); next <= place.first.y + 1; ++next)
        stretch(source.row(clamp(next, 0, source.height() - 1)), origin, width, memory, memory.lines[next & 1]);
      const float* const upper = memory.lines[place.first.y & 1].begin();
      const float* const lower = memory.lines[~place.first.y & 1].begin();
      auto* const results = reinterpret_cast<sample*>(&target(left, y));
      SACCADE_INDEPENDENT_ITERATIONS
      for (int k = 0; k < width * channels; ++k)
        results[k] = rounded_to<sample, false>(bilinear_sampler::between(upper[k], lower[k], place.fraction.y));
    }
  }

  void stretch(const Pixel* row, int origin, int width, scratch& memory, line& stretched) const {
    const auto* const samples = reinterpret_cast<const sample*>(row);
    const int count = memory.columns[width - 1] + 2 * channels;
    const int begin = max(-origin, 0) * channels;
    const int end = min((source.width() - origin) * channels, count);
    for (int k = begin; k < end; ++k) memory.widened[k] = widened(samples[origin * channels + k]);
    for (int k = 0; k < begin; ++k) memory.widened[k] = memory.widened[begin + k % channels];
    for (int k = end; k < count; ++k) memory.widened[k] = memory.widened[k - channels];
    SACCADE_DETAIL_UNROLL_VECTORS
    for (int x = 0; x < width; ++x)
      memcpy(&memory.pairs[2 * channels * x], &memory.widened[memory.columns[x]], 2 * channels * sizeof(float));
    for (int x = 0; x < width; ++x) {
      SACCADE_UNROLL
      for (int k = 0; k < channels; ++k) {
        stretched[x * channels + k] = bilinear_sampler::between(
            memory.pairs[2 * x * channels + k], memory.pairs[(2 * x + 1) * channels + k], memory.fractions[x]);
      }
    }
  }
};

}  // namespace saccade::detail
