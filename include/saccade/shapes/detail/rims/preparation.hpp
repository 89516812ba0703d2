// From an image to the edges in which rims are sought.
#pragma once

#include "saccade/edges/magnitude.hpp"
#include "saccade/shapes/rim_proposals.hpp"
#include "saccade/stencil/adaptors.hpp"
#include "saccade/stencil/grey_scale_meter.hpp"

namespace saccade::detail {

/// Deep images count in 256ths of a grey level. This stage rescales their gradients to those of an 8-bit image.
struct in_unit_slopes {
  static constexpr int radius = 0;

  SACCADE_HOST_DEVICE gradient<std::int16_t> operator()(auto window) const {
    const auto rounded = [](int slope) { return static_cast<std::int16_t>((slope + 128) >> 8); };
    return {rounded(window(0, 0).x), rounded(window(0, 0).y)};
  }
};

/// The gradient of a colour's grey, or half that of its strongest channel if that is greater. The two are then about
/// equally noisy. The grey weighs the channels 1, 2 and 1, so that it does not matter whether red or blue comes first.
struct colour_gradient {
  static constexpr int radius = 0;

  SACCADE_HOST_DEVICE gradient<std::int16_t> operator()(auto window) const {
    const auto channels = window(0, 0);
    const auto mix = [&](int first, int second, int third) {
      return pixel_index{(first * channels[0].x + second * channels[1].x + third * channels[2].x) / 4,
                         (first * channels[0].y + second * channels[1].y + third * channels[2].y) / 4};
    };
    const auto [x, y] = strongest_channel<gradient_norm::l2>{}(window);
    const pixel_index half{x / 2, y / 2};
    const pixel_index grey = mix(1, 2, 1);
    // Where one channel rises as another falls, noise would choose between them, and the rim would change its polarity
    // from pixel to pixel. So a mix says which way it points: one that tells pure and equally bright colours apart.
    const int sign = dot(half, mix(2, 8, 3)) < 0 ? -1 : 1;
    const bool is_grey = dot(grey, grey) >= dot(half, half);
    return {static_cast<std::int16_t>(is_grey ? grey.x : sign * half.x),
            static_cast<std::int16_t>(is_grey ? grey.y : sign * half.y)};
  }
};

template <class Pixel>
auto rim_gradients([[maybe_unused]] const fine_grey* scales) {
  if constexpr (is_colour<Pixel>) {
    return saccade::fuse(saccade::per_channel(sobel<5>{}), colour_gradient{});
  } else if constexpr (sizeof(Pixel) == 1) {
    return sobel<5>{};
  } else {
    return saccade::fuse(to_grey_levels<std::uint16_t>{scales}, sobel<5>{}, in_unit_slopes{});
  }
}

/// Twice a gradient's length, to within 1%, and in the lowest bit whether it is nearer to the x axis than to the y
/// axis. The length is the gradient's greatest part along three directions 15° apart, which takes only 16-bit lanes. A
/// rougher one would square off the rims of blurred spots.
struct length_and_axis {
  static constexpr int radius = 0;

  SACCADE_HOST_DEVICE std::int16_t operator()(auto window) const {
    using size = lane<std::int16_t>;
    const auto x = size_of<size>(window(0, 0).x);
    const auto y = size_of<size>(window(0, 0).y);
    const auto twice_times = [](size part, unsigned share) {  // In 65536ths.
      return static_cast<size>(static_cast<std::uint16_t>(2 * part) * share >> 16);
    };
    const auto along = [&](unsigned cosine, unsigned sine) {
      return static_cast<size>(twice_times(max(x, y), cosine) + twice_times(min(x, y), sine));
    };
    const size length = max(along(64975, 8554), max(along(60547, 25080), along(51993, 39896)));
    return static_cast<std::int16_t>((length & ~1) | (x >= y ? 1 : 0));
  }
};

/// True where that length peaks along that axis. Of two equal neighbours it keeps the first.
struct axis_maxima {
  static constexpr int radius = 1;
  const int* thresholds;
  std::int16_t least = 0;

  SACCADE_HOST_DEVICE axis_maxima for_image(int image) const {
    return {thresholds, static_cast<std::int16_t>(min(2 * thresholds[image], 32767))};
  }

  SACCADE_HOST_DEVICE bool operator()(auto window) const {
    using level = lane<std::int16_t>;
    const level own = window(0, 0);
    const auto beside = max<level>(window(-1, 0), static_cast<level>(window(1, 0) - 2));
    const auto over = max<level>(window(0, -1), static_cast<level>(window(0, 1) - 2));
    return static_cast<level>(own & ~1) > max<level>((own & 1) != 0 ? beside : over, least);
  }
};

/// An image's first team measures its noise, which sets the threshold for edges. Its others clear the tables.
template <class Pixel, class Space>
struct begin_search {
  static constexpr int team_size = 1024;
  static constexpr bool vectorised = true;
  static constexpr int stretch = 8 * team_size;
  using scratch = array<int, 512>;
  image_view<const Pixel, Space> source;
  const fine_grey* scales;
  rim_proposals proposals;
  std::uint32_t* counters;
  int counters_per_image;
  int* thresholds;
  strict min_slope;

  SACCADE_HOST_DEVICE int per_image() const {
    return 1 + divide_up(max(proposals.capacity, counters_per_image), int{stretch});
  }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& counts) const {
    const int image = index / per_image();
    if (index % per_image() == 0) return choose_threshold(team, image, counts);
    const int first = (index % per_image() - 1) * stretch;
    const auto clear = [&](auto* entries, int size) {
      for (const int k : team.share(min(size - first, int{stretch}))) entries[first + k] = 0;
    };
    clear(proposals.of_image(image).best, proposals.capacity);
    clear(counters + std::int64_t{image} * counters_per_image, counters_per_image);
  }

 private:
  SACCADE_HOST_DEVICE void choose_threshold(const auto& team, int image, scratch& counts) const {
    const fine_grey fine = scale_of<sample_of<Pixel>>(scales, image);
    // The second difference along both axes is blind to shading. Its kernel has a norm of 6, so on noise its median
    // size is 0.67 × 6 = 4 sigmas.
    constexpr float sigmas_per_median = 0.25F;
    const auto roughness = [&](int x, int y) {
      if (x < 1 || y < 1 || x > source.width() - 2 || y > source.height() - 2) return -1;
      const auto level = [&](int dx, int dy) {
        if constexpr (is_colour<Pixel>) {
          const Pixel pixel = source(x + dx, y + dy, image);
          return (fine(pixel[0]) + 2 * fine(pixel[1]) + fine(pixel[2])) / 4;
        } else {
          return fine(source(x + dx, y + dy, image));
        }
      };
      const auto bend = [&](int dy) { return level(-1, dy) - 2 * level(0, dy) + level(1, dy); };
      return divide_up(abs(bend(-1) - 2 * bend(0) + bend(1)), int{fine_grey::per_level});
    };
    const strict noise =
        sigmas_per_median * strict{sampled_median(team, source.extent(), roughness, scratch::size(), 0, counts)};
    constexpr float slope_of_noise = 0.207F;  // The deviation of the gradient along an axis, on noise of one level.
    constexpr float least_sigmas = 2.7F;      // The gradient of noise is longer than this in one pixel of forty.
    const strict slope = max(min_slope, least_sigmas * slope_of_noise * noise);
    if (!team.leads()) return;
    thresholds[image] = nearest(image_edges::unit_slope * slope);
    proposals.statistics[image] = {static_cast<double>(slope)};
  }
};

}  // namespace saccade::detail
