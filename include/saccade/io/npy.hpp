// NumPy's .npy files.
#pragma once

#include "saccade/io/detail/frames/array_frames.hpp"

namespace saccade::io {

/// Reads a (T, H, W) or (H, W) array of bool, integers or floats as a batch, each sample rounded to float. NaN is kept.
/// A last axis of channels becomes grey. Throws file_error, before it allocates, if the file holds anything else, is
/// truncated, or passes a limit.
inline image<float> read_npy(const std::filesystem::path& path) {
  detail::array_frames file{path, {path, detail::stream_of(path)}};
  return detail::read_batch(file);
}

}  // namespace saccade::io
