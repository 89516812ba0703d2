// A sequence of frames as one batch. Link with saccade::fits.
#pragma once

#include "saccade/io/fits.hpp"
#include "saccade/io/frame_source.hpp"
#include "saccade/io/images.hpp"
#include "saccade/io/npy.hpp"

namespace saccade::io {

/// All frames of a source that has given none yet, grey and in the files' own values. Throws file_error, before it
/// allocates the batch, if they pass `max_batch` or `max_file_samples`.
inline image<float> read_all(frame_source& source) {
  std::optional<frame> first = source.next();
  const auto [width, height] = first->extent();
  const std::filesystem::path& last = source.files().back();
  return detail::read_batch(last, detail::checked_shape(last, width, height, source.size()),
                            [&] { return first ? *std::exchange(first, std::nullopt) : source.next(); });
}

/// The same for the files and directories that a `frame_source` takes.
inline image<float> read_frames(const std::vector<std::filesystem::path>& paths) {
  frame_source source{paths};
  return read_all(source);
}

}  // namespace saccade::io
