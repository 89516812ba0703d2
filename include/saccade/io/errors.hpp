// What every reader and writer throws.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>

namespace saccade::io {

/// The most samples in a batch that is read from files. `max_side`, `max_pixels` and `max_batch` hold too.
inline constexpr std::int64_t max_file_samples = std::int64_t{1} << 34;

/// A file that cannot be read or written. The message is one line: "<path>: <cause>".
class file_error : public std::runtime_error {
 public:
  file_error(const std::filesystem::path& path, const std::string& cause)
      : std::runtime_error(one_line(path.string() + ": " + cause)) {}

 private:
  static std::string one_line(std::string text) {
    std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
    return text;
  }
};

}  // namespace saccade::io
