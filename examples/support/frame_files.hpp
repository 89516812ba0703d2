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

}  // namespace examples
