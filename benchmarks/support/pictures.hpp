// The images of the suite.
#pragma once

#include <cstdlib>

#include "saccade/io/images.hpp"
#include "support/data.hpp"
#include "support/masks.hpp"
#include "support/suite.hpp"

inline constexpr sc::extent full_hd{1920, 1080};
inline constexpr sc::extent ultra_hd{3840, 2160};

/// A check by a plain loop is slow, and so looks at only so many rows.
inline constexpr int checked_rows = 33;

/// The share of the pixels at which holds(x, y). It looks at up to `most_rows`, from the first to the last.
double share_where(sc::extent size, const auto& holds, int most_rows = sc::max_side) {
  const int rows = sc::min(most_rows, size.height);
  double count = 0;
  for (int row = 0; row < rows; ++row) {
    for (int x = 0; x < size.width; ++x) count += holds(x, row * (size.height - 1) / (rows - 1)) ? 1 : 0;
  }
  return count / rows / size.width;
}

bool everywhere(sc::extent size, const auto& holds) { return share_where(size, holds) == 1; }

/// Also beyond the image's edge, where the border is replicated or mirrored.
inline int pixel_at(const grey_image& source, int x, int y, sc::border_rule border = sc::border_rule::replicate) {
  const auto inside = [&](int place, int length) {
    const int nearest = sc::clamp(place, 0, length - 1);
    return border == sc::border_rule::mirror ? 2 * nearest - place : nearest;
  };
  return source(inside(x, source.width()), inside(y, source.height()));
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

  bool is_rim(sc::vec2 centre, double found_radius, double tolerance) const {
    return distance(centre) < tolerance && std::abs(found_radius - radius) < tolerance;
  }

  /// The entries for which is_right(entry), as a share of the discs or, if they are more, of all entries.
  double share_found(const auto& entries, auto is_right) const {
    return static_cast<double>(std::ranges::count_if(entries, is_right)) /
           sc::max(count(), static_cast<int>(entries.size()));
  }

  bool are_all(const auto& entries, auto is_right) const { return share_found(entries, is_right) == 1; }

  /// Each pixel is brighter than the background by brightness(its distance).
  grey_image shaded(auto brightness) const {
    sc::random_sequence random{1, 0, 0};
    return draw(size, [&](int x, int y) { return 50 + random.below(4) + brightness(distance({1.0 * x, 1.0 * y})); });
  }

  grey_image picture(double contrast = 150) const {
    return shaded([=](double apart) { return contrast * sc::clamp(radius + 0.5 - apart, 0.0, 1.0); });
  }

  auto mask(const auto& backend) const { return upload_mask(backend, picture(), 125); }
};
