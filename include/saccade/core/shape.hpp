// Sizes and places in images.
#pragma once

#include <string>

#include "saccade/core/errors.hpp"
#include "saccade/core/vector.hpp"

namespace saccade {

/// The most pixels along an image's side, the most pixels in an image, and the most images in a batch.
inline constexpr int max_side = 1 << 20;
inline constexpr std::int64_t max_pixels = (std::int64_t{1} << 31) - 1;
inline constexpr int max_batch = 65535;

/// An image's size in pixels.
struct extent {
  int width = 0;
  int height = 0;

  SACCADE_HOST_DEVICE constexpr std::int64_t area() const { return std::int64_t{width} * height; }
  SACCADE_HOST_DEVICE constexpr bool contains(int x, int y) const {
    return x >= 0 && y >= 0 && x < width && y < height;
  }
  SACCADE_HOST_DEVICE friend constexpr bool operator==(extent a, extent b) {
    return a.width == b.width && a.height == b.height;
  }
};

/// The pixels from (x, y) to (x + width - 1, y + height - 1). Those sums must fit an int.
struct rectangle {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  SACCADE_HOST_DEVICE constexpr bool empty() const { return width <= 0 || height <= 0; }
  SACCADE_HOST_DEVICE constexpr vec2 centre() const { return {x + (width - 1) / 2.0, y + (height - 1) / 2.0}; }
  SACCADE_HOST_DEVICE friend constexpr bool operator==(rectangle a, rectangle b) {
    return a.x == b.x && a.y == b.y && a.width == b.width && a.height == b.height;
  }
};

/// The pixels that lie in both. It may be empty.
SACCADE_HOST_DEVICE constexpr rectangle intersection(rectangle a, rectangle b) {
  const int x = max(a.x, b.x);
  const int y = max(a.y, b.y);
  return {x, y, max(min(a.x + a.width, b.x + b.width) - x, 0), max(min(a.y + a.height, b.y + b.height) - y, 0)};
}

/// The least rectangle that holds both.
SACCADE_HOST_DEVICE constexpr rectangle enclosing(rectangle a, rectangle b) {
  const int x = min(a.x, b.x);
  const int y = min(a.y, b.y);
  return {x, y, max(a.x + a.width, b.x + b.width) - x, max(a.y + a.height, b.y + b.height) - y};
}

/// What a constructor needs to size its scratch: the pixel type, the largest extent and the largest batch.
template <class Pixel>
struct shape {
  saccade::extent extent{};
  int batch = 1;
};

/// As in "640x480".
[[gnu::cold, gnu::noinline]] inline std::string describe(extent size) {
  return describe(size.width) + "x" + describe(size.height);
}

/// Requires a size and a batch within the limits above.
inline void require_valid(extent size, int batch) {
  require_between("the width", size.width, 0, max_side);
  require_between("the height", size.height, 0, max_side);
  require_between("the number of pixels", size.area(), 0, max_pixels);
  require_between("the batch size", batch, 0, max_batch);
}

[[gnu::cold, gnu::noinline]] inline std::string describe(extent size, int batch) {
  return batch == 1 ? describe(size) : "a batch of " + describe(batch) + " of " + describe(size);
}

namespace detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void reject_size(const char* name, shape<void> given,
                                                               const char* relation, shape<void> wanted) {
  reject(name, describe(given.extent, given.batch), relation + describe(wanted.extent, wanted.batch));
}

}  // namespace detail

/// Requires `view` to be no larger than the shape that an algorithm was built for.
template <class Pixel>
void require_fits(const char* name, const auto& view, shape<Pixel> limit) {
  const extent size = view.extent();
  if (size.width <= limit.extent.width && size.height <= limit.extent.height && view.batch() <= limit.batch) return;
  detail::reject_size(name, shape<void>{size, view.batch()}, "no larger than the shape given at construction, ",
                      shape<void>{limit.extent, limit.batch});
}

/// Requires an image, a mask or a view to have exactly this size and batch.
void require_size(const char* name, const auto& view, extent size, int batch = 1) {
  if (view.extent() != size || view.batch() != batch)
    detail::reject_size(name, shape<void>{view.extent(), view.batch()}, "", shape<void>{size, batch});
}

/// Requires it to have those of `model`.
void require_same_size(const char* name, const auto& view, const auto& model) {
  require_size(name, view, model.extent(), model.batch());
}

/// For member initialisers: returns `batch` if it is from 1 to `max_batch`.
inline int valid_batch(int batch) {
  require_between("the batch size", batch, 1, max_batch);
  return batch;
}

/// For member initialisers: returns `size` if it is valid and has pixels.
inline extent not_empty(extent size) {
  require_valid(size, 1);
  require_at_least("the number of pixels", size.area(), 1);
  return size;
}

}  // namespace saccade
