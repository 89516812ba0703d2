// Frames as every program reads them.
#pragma once

#include <iostream>

#include "saccade/io/frames.hpp"
#include "saccade/io/images.hpp"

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
    const bool passes_on = std::uncaught_exceptions() == 0 && std::fseek(store_, 0, SEEK_SET) == 0;
    for (int c = 0; passes_on && (c = std::fgetc(store_)) != EOF;) std::fputc(c, stderr);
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

/// Says on standard error if the numbers in the files' names have shown frames to be missing.
inline void note_gaps(const saccade::io::frame_source& source) {
  const double missing = source.numbers().back() + 1 - source.size();
  if (source.times().empty() && missing > 0)
    std::cerr << "by the numbers in the files' names, " << missing << " frames are missing\n";
}

/// In `-o frames/*.png` the shell makes the first frame the output. It is named like the others, or is of their size.
inline void require_no_frame(const std::filesystem::path& output, const saccade::io::frame_source& source,
                             saccade::extent size) {
  if (!std::filesystem::is_regular_file(output)) return;
  const auto pattern = [](const std::filesystem::path& path) {
    std::string name = path.filename().string();
    std::erase_if(name, [](unsigned char c) { return std::isdigit(c) != 0; });
    return name;
  };
  const auto has_their_size = [&] {
    try {
      return decode([&] { return saccade::io::read_float_image(output); }).extent() == size;
    } catch (const saccade::io::file_error&) {
      return false;
    }
  };
  if (pattern(output) != pattern(source.files().front()) && !has_their_size()) return;
  throw saccade::io::file_error(output, "is not written, since it seems to be one of the frames: name another output");
}

}  // namespace examples
