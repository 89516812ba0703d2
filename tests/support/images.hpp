// Making and comparing images in host memory.
#pragma once

#include <algorithm>
#include <functional>

#include "saccade/core.hpp"

using grey_image = saccade::image<std::uint8_t>;

/// An image whose pixels are value(x, y).
template <class Pixel = std::uint8_t>
saccade::image<Pixel> draw(saccade::extent size, auto value) {
  auto image = saccade::make_image<Pixel>(saccade::cpu_backend{}, size);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) image(x, y) = static_cast<Pixel>(value(x, y));
  }
  return image;
}

/// Waves, steps and noise in random proportion, so that there are long contours, ties and specks.
inline grey_image random_image(saccade::extent size, std::uint64_t seed) {
  saccade::random_sequence random{seed, 0, 0};
  const int noise = 1 << random.below(9);
  const int step = 1 << random.below(6);
  const double a = random.uniform(0.02, 0.4);
  const double b = random.uniform(0.02, 0.4);
  return draw(size, [&](int x, int y) {
    const auto wave = static_cast<int>(110 + 60 * std::sin(a * x + 3 * std::sin(b * y)) + 50 * std::cos(a * b * y));
    return (wave / step * step + random.below(noise)) % 256;
  });
}

/// Smooth random hills of every width from 3 to 96 pixels, between about 20 and 235. `at` says where each pixel looks,
/// so a moved copy is exact and needs no interpolation.
inline saccade::image<float> random_texture(saccade::extent size, std::uint64_t seed, const auto& at) {
  constexpr int side = 251;
  saccade::random_sequence random{seed, 0, 0};
  std::vector<double> heights(std::size_t{side} * side);
  for (double& height : heights) height = random.uniform(-25, 25);
  return draw<float>(size, [&](int x, int y) {
    saccade::vec2 place = at(saccade::vec2{1.0 * x, 1.0 * y}) / 3.1 + saccade::vec2{4000, 4000};
    double sum = 128;
    for (int octave = 0; octave < 6; ++octave, place = 0.503 * place) {
      const auto corner = place.as<int>();
      const auto eased = [](double t) { return t * t * (3 - 2 * t); };
      const auto row = [&](int dy) {
        const double* const line = &heights[static_cast<std::size_t>((corner.y + dy) % side) * side];
        return std::lerp(line[corner.x % side], line[(corner.x + 1) % side], eased(place.x - corner.x));
      };
      sum += std::lerp(row(0), row(1), eased(place.y - corner.y));
    }
    return std::clamp(sum, 0.0, 255.0);
  });
}
inline saccade::image<float> random_texture(saccade::extent size, std::uint64_t seed) {
  return random_texture(size, seed, std::identity{});
}

/// The same values in another type.
template <class Pixel>
saccade::image<Pixel> as_type(const auto& source, double scale = 1) {
  return draw<Pixel>(source.extent(), [&](int x, int y) { return scale * source(x, y); });
}

using colour_image = saccade::image<saccade::colour<std::uint8_t>>;

inline colour_image random_colours(saccade::extent size, std::uint64_t seed) {
  const grey_image planes[] = {random_image(size, seed), random_image(size, seed + 100),
                               random_image(size, seed + 200)};
  return draw<saccade::colour<std::uint8_t>>(size, [&](int x, int y) {
    return saccade::colour<std::uint8_t>{planes[0](x, y), planes[1](x, y), planes[2](x, y)};
  });
}

/// An anti-aliased disc of grey level 200 on 50.
inline grey_image disc_image(saccade::extent size, saccade::vec2 centre, double radius) {
  return draw(size, [&](int x, int y) {
    return 50.5 + 150 * saccade::clamp(radius + 0.5 - norm(saccade::vec2{1.0 * x, 1.0 * y} - centre), 0.0, 1.0);
  });
}

/// Grey level 200 where `depth`, the distance inside a shape, is positive, and 50 elsewhere.
grey_image shape_image(saccade::extent size, double noise, auto depth, double blur = 0.35, std::uint64_t seed = 0) {
  saccade::random_sequence random{seed, 5, 0};
  return draw(size, [&](int x, int y) {
    const double cover = std::erfc(-depth(saccade::vec2{1.0 * x, 1.0 * y}) / blur / std::numbers::sqrt2) / 2;
    return std::clamp(50.5 + 150 * cover + noise * random.normal(), 0.0, 255.0);
  });
}

/// The number of pixels that differ by more than `tolerance`, or -1 if the sizes differ.
int differences(const auto& first, const auto& second, double tolerance = 0) {
  const auto a = first.view();
  const auto b = second.view();
  if (a.extent() != b.extent() || a.batch() != b.batch()) return -1;
  int count = 0;
  for (int image = 0; image < a.batch(); ++image) {
    for (int y = 0; y < a.height(); ++y) {
      for (int x = 0; x < a.width(); ++x) {
        count += std::abs(static_cast<double>(a(x, y, image)) - b(x, y, image)) <= tolerance ? 0 : 1;
      }
    }
  }
  return count;
}

inline int count_set(const grey_image& image) {
  return differences(image, saccade::make_image<std::uint8_t>(saccade::cpu_backend{}, image.extent(), image.batch()));
}
