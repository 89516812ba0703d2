// Frames as every program reads them.
#pragma once

#include <iostream>

#include "saccade/io/frames.hpp"

namespace examples {

/// The libraries behind OpenCV write to standard error by themselves. This holds their words back while it lives, and
/// drops them if an exception is on its way to say the same in one line.
class held_messages {
 public:
  held_messages() { ::dup2(store_ != nullptr ? ::fileno(store_) : STDERR_FILENO, STDERR_FILENO); }
  held_messages(const held_messages&) = delete;
  held_messages& operator=(const held_messages&) = delete;
  ~held_messages() {
    ::dup2(terminal_, STDERR_FILENO);
    ::close(terminal_);
    if (store_ == nullptr) return;
    std::rewind(store_);
    for (int c = 0; std::uncaught_exceptions() == 0 && (c = std::fgetc(store_)) != EOF;) std::fputc(c, stderr);
    std::fclose(store_);
  }

 private:
  int terminal_ = ::dup(STDERR_FILENO);
  std::FILE* store_ = std::tmpfile();
};

auto decode(auto work) {
  const held_messages held;
  return work();
}

inline constexpr const char* picture_formats =
    "An image, or a .npy or FITS file, of any depth; colour is turned to grey";

/// The one picture that a program takes.
struct picture {
  saccade::io::frame frame;
  saccade::io::frame_depth depth;
  int frames_in_file;

  /// Of a stack or a video, that is the first frame.
  static picture read(const std::filesystem::path& path, const std::string& extension) {
    if (std::filesystem::is_directory(path)) throw saccade::io::file_error(path, "is a directory, and not one image");
    return decode([&] {
      saccade::io::frame_source source{{path}, {.extension = extension, .is_one_picture = true}};
      saccade::io::frame first = source.next().value();
      saccade::io::depth_survey survey;
      survey.add(first);
      return picture{std::move(first), survey.depth(), source.size()};
    });
  }

  saccade::image<std::uint8_t> in_8_bits() const { return frame.grey(depth.scale); }

  /// Says on standard error what was not plain about it.
  void describe() const {
    if (frames_in_file > 1) std::cerr << "took the first of " << frames_in_file << " frames\n";
    if (frame.has_8_bits) return;
    std::cerr << "grey levels 0 to 255 are the values " << depth.scale.black << " to " << depth.scale.white << '\n';
  }
};

}  // namespace examples
