// The images of the suite.
#pragma once

#include <cstdlib>

#include "saccade/io/images.hpp"
#include "support/data.hpp"
#include "support/masks.hpp"
#include "support/suite.hpp"

/// Whether holds(x, y) at every pixel.
bool everywhere(sc::extent size, auto holds) {
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      if (!holds(x, y)) return false;
    }
  }
  return true;
}

/// Photographs, repeated to fill the size, if SACCADE_DATA_DIR has them. Otherwise waves and noise.
inline grey_image busy_picture(sc::extent size) {
  if (const char* data = std::getenv("SACCADE_DATA_DIR")) {
    static const grey_image mosaic =
        sc::io::read_grey_image(readable(std::filesystem::path{data} / "edges/mosaic_4k.png"));
    return draw(size, [&](int x, int y) { return mosaic(x % mosaic.width(), y % mosaic.height()); });
  }
  sc::random_sequence random{1, 0, 0};
  return draw(size,
              [&](int x, int y) { return 120 + 90 * std::sin(0.2 * x + 3 * std::sin(0.07 * y)) + random.below(8); });
}

/// The same photographs or, without them, a pattern that never repeats.
inline grey_image textured_picture(sc::extent size) {
  return std::getenv("SACCADE_DATA_DIR") != nullptr ? busy_picture(size)
                                                    : as_type<std::uint8_t>(random_texture(size, 1));
}

/// Bright discs on a square lattice, with a little noise.
struct disc_lattice {
  static constexpr int step = 100;
  static constexpr double radius = 20;
  sc::extent size;

  int count() const { return size.width / step * (size.height / step); }

  /// From the nearest disc's centre.
  double distance(sc::vec2 point) const {
    const auto off = [](double place, int length) {
      return place - (sc::clamp(static_cast<int>(place) / step, 0, length / step - 1) + 0.503) * step;
    };
    return std::hypot(off(point.x, size.width), off(point.y, size.height));
  }

  grey_image picture(double contrast = 150) const {
    sc::random_sequence random{1, 0, 0};
    return draw(size, [&](int x, int y) {
      return 50 + random.below(4) + contrast * sc::clamp(radius + 0.5 - distance({1.0 * x, 1.0 * y}), 0.0, 1.0);
    });
  }
};
