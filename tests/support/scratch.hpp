// Files for one test.
#pragma once

#include <cstdlib>
#include <fstream>
#include <iterator>

#include "saccade/io/errors.hpp"
#include "support/catch.hpp"

/// A new directory, removed with all that is in it.
class scratch_directory {
 public:
  scratch_directory() {
    std::string name = (std::filesystem::temp_directory_path() / "saccade-XXXXXX").string();
    REQUIRE(::mkdtemp(name.data()) != nullptr);
    path_ = name;
  }
  scratch_directory(const scratch_directory&) = delete;
  scratch_directory& operator=(const scratch_directory&) = delete;
  ~scratch_directory() { std::filesystem::remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  auto entries() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }

  std::filesystem::path file(const std::string& name, const std::string& bytes = "") const {
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

/// The message of the file_error that `action` throws, which must be one line that starts with `path`.
std::string refusal(const std::filesystem::path& path, auto action) {
  try {
    action(path);
  } catch (const saccade::io::file_error& error) {
    const std::string message = error.what();
    CHECK(message.starts_with(path.string()));
    CHECK(message.find('\n') == std::string::npos);
    return message;
  }
  return "nothing was thrown";
}

/// `text` with the first `from` changed to `to`.
inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}
