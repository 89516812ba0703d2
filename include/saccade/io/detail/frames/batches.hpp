// The limits on frames that come from files, and the memory for them.
#pragma once

#include <cstdint>
#include <new>

#include "saccade/core/image.hpp"
#include "saccade/io/errors.hpp"

namespace saccade::io::detail {

/// The shape that a file claims. Throws if it is empty or passes a limit.
inline shape<float> checked_shape(const std::filesystem::path& path, std::int64_t width, std::int64_t height,
                                  std::int64_t frames) {
  const std::string claim = std::to_string(frames) + (frames == 1 ? " frame of " : " frames of ") +
                            std::to_string(width) + "x" + std::to_string(height);
  if (width <= 0 || height <= 0 || frames <= 0) throw file_error(path, "is empty: it holds " + claim);
  const auto require_at_most = [&](std::int64_t count, std::int64_t limit, const std::string& things) {
    if (count > limit)
      throw file_error(path, "gives " + claim + ", but the limit is " + std::to_string(limit) + things);
  };
  require_at_most(frames, max_batch, " frames");
  require_at_most(std::max(width, height), max_side, " pixels along a side");
  require_at_most(width * height, max_pixels, " pixels in a frame");
  require_at_most(width * height * frames, max_file_samples, " samples");
  return {{static_cast<int>(width), static_cast<int>(height)}, static_cast<int>(frames)};
}

inline image<float> make_batch(const std::filesystem::path& path, shape<float> form) {
  try {
    return {cpu_backend{}, form};
  } catch (const std::bad_alloc&) {
    throw file_error(path, "cannot be read: there is no memory for " + saccade::describe(form.extent, form.batch));
  }
}

}  // namespace saccade::io::detail
