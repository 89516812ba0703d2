// NumPy's .npy files.
#pragma once

#include "saccade/io/detail/frames/array_frames.hpp"
#include "saccade/io/file.hpp"

namespace saccade::io {

/// Reads a (T, H, W) or (H, W) array of bool, integers or floats as a batch, each sample rounded to float. NaN is kept.
/// A last axis of channels becomes grey. Throws file_error, before it allocates, if the file holds anything else, is
/// truncated, or passes a limit.
inline image<float> read_npy(const std::filesystem::path& path) {
  detail::array_frames file{path, {path, detail::stream_of(path)}};
  return detail::read_batch(file);
}

/// Writes a (T, H, W) array of floats, in one step as `write_file` does. frame_at(index) gives each image in turn, so
/// only one need be in memory. Throws std::invalid_argument if one has another size.
void write_npy(const std::filesystem::path& path, shape<float> frames, const auto& frame_at) {
  constexpr std::size_t header_length = 118;  // With the ten bytes before it, a multiple of 64.
  std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (" + describe(frames.batch) + ", " +
                       describe(frames.extent.height) + ", " + describe(frames.extent.width) + "), }";
  header.resize(header_length - 1, ' ');
  write_file_in_parts(path, [&](const auto& write) {
    write(std::string{"\x93NUMPY\1"} + '\0' + char{header_length} + '\0' + header + '\n');
    for (int index = 0; index < frames.batch; ++index) {
      const image<float>& frame = frame_at(index);
      require_size("the frame", frame, frames.extent);
      write({reinterpret_cast<const char*>(frame.data()),
             static_cast<std::size_t>(frames.extent.area()) * sizeof(float)});
    }
  });
}

}  // namespace saccade::io
