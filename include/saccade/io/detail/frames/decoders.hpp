// Opens a file with the reader for its format, for all formats that need no more than OpenCV. Internal.
#pragma once

#include "saccade/io/detail/frames/array_frames.hpp"
#include "saccade/io/detail/listing.hpp"
#ifdef SACCADE_WITH_OPENCV
#include "saccade/io/detail/frames/video.hpp"
#endif

namespace saccade::io::detail {

inline std::unique_ptr<frame_file> open_decoder(const std::filesystem::path& path) {
  if (has_extension(path, {".npy"})) return std::make_unique<array_frames>(path, npy_array{path, stream_of(path)});
#ifdef SACCADE_WITH_OPENCV
  const bool is_pipe = on_file(path, "read", [&] { return std::filesystem::is_other(path); });
  const std::string lead = is_pipe ? "" : read_at(path, open_to_read(path), 0, 128);
  const bool is_gif = lead.starts_with("GIF8");
  const bool is_animated_png = lead.starts_with("\x89PNG") && lead.find("acTL") != std::string::npos;
  if (is_gif && !reaches_gif_end(path)) throw file_error(path, "is truncated");
  if (is_video_name(path) || is_gif || is_animated_png) return std::make_unique<video_file>(path);
  if (is_tiff(lead)) return std::make_unique<tiff_stack>(path);
  return std::make_unique<picture_file>(path);
#else
  open_to_read(path);
  throw file_error(path,
                   "is not read, since this program was built without OpenCV: it reads only NumPy and FITS files");
#endif
}

}  // namespace saccade::io::detail
