// A bar on standard error.
#pragma once

#include <iostream>
#include <string>

namespace examples {

class progress_bar {
 public:
  /// Draws the bar anew if it has grown, and ends its line when `share` reaches 1.
  void show(double share) {
    const auto filled = static_cast<std::size_t>(share * width);
    if (filled < next_) return;
    next_ = filled + 1;
    std::cerr << "\r[" << std::string(filled, '#') << std::string(width - filled, ' ') << "] " << 100 * filled / width
              << (filled == width ? "%\n" : "%") << std::flush;
  }

 private:
  static constexpr std::size_t width = 25;
  std::size_t next_ = 0;
};

}  // namespace examples
