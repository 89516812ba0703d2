// The system calls behind the readers and writers. Internal.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <string_view>
#include <system_error>

#include "saccade/io/errors.hpp"

namespace saccade::io::detail {

/// Makes a system call, again if a signal interrupts it. Throws std::system_error if it fails.
auto checked(auto call) {
  while (true) {
    if (const auto result = call(); result >= 0) return result;
    if (errno != EINTR) throw std::system_error(errno, std::generic_category());
  }
}

/// Runs `work`, and turns what the system refuses into a file_error: "cannot be <participle>: <reason>".
auto on_file(const std::filesystem::path& path, const std::string& participle, auto work) {
  try {
    return work();
  } catch (const std::system_error& error) {
    throw file_error(path, "cannot be " + participle + ": " + error.code().message());
  }
}

/// An open file or directory.
class descriptor {
 public:
  descriptor(const std::filesystem::path& path, int flags)
      : number_(checked([&] { return ::open(path.c_str(), flags | O_CLOEXEC, 0666); })) {}
  descriptor(const descriptor&) = delete;
  descriptor& operator=(const descriptor&) = delete;
  ~descriptor() { ::close(number_); }

  int number() const { return number_; }

 private:
  int number_;
};

inline descriptor open_to_read(const std::filesystem::path& path) {
  return on_file(path, "read", [&] { return descriptor{path, O_RDONLY}; });
}

inline off_t size_of(const std::filesystem::path& path, const descriptor& file) {
  return on_file(path, "read", [&] { return checked([&] { return ::lseek(file.number(), 0, SEEK_END); }); });
}

/// `count` bytes from `offset`, or fewer where the file ends. `path` is for messages.
inline std::string read_at(const std::filesystem::path& path, const descriptor& file, off_t offset, std::size_t count) {
  std::string bytes(count, 0);
  std::size_t filled = 0;
  const auto read_more = [&] {
    return ::pread(file.number(), bytes.data() + filled, count - filled, offset + static_cast<off_t>(filled));
  };
  on_file(path, "read", [&] {
    while (const auto more = checked(read_more)) filled += static_cast<std::size_t>(more);
  });
  bytes.resize(filled);
  return bytes;
}

inline void write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    bytes.remove_prefix(static_cast<std::size_t>(checked([&] { return ::write(file, bytes.data(), bytes.size()); })));
  }
}

/// The descriptor of standard output or error if `path` leads to where that goes, and otherwise -1.
inline int standard_stream_at(const std::filesystem::path& path) {
  struct stat file = {};
  struct stat stream = {};
  if (::stat(path.c_str(), &file) != 0) return -1;
  for (const int number : {STDOUT_FILENO, STDERR_FILENO}) {
    if (::fstat(number, &stream) == 0 && stream.st_dev == file.st_dev && stream.st_ino == file.st_ino) return number;
  }
  return -1;
}

/// The absolute path that symbolic links lead to, whether a file is there yet or not.
inline std::filesystem::path link_target(const std::filesystem::path& path) {
  std::filesystem::path target = std::filesystem::absolute(path);
  [[maybe_unused]] const auto status = std::filesystem::status(target);  // Throws at a loop of links.
  while (std::filesystem::is_symlink(target)) target = target.parent_path() / std::filesystem::read_symlink(target);
  return target;
}

/// The same, and throws unless it may be replaced.
inline std::filesystem::path replaceable_target(const std::filesystem::path& path) {
  std::filesystem::path target = link_target(path);
  if (std::filesystem::is_directory(target)) throw std::system_error(EISDIR, std::generic_category());
  if (std::filesystem::exists(target)) checked([&] { return ::access(target.c_str(), W_OK); });
  checked([&] { return ::access((target.parent_path() / ".").c_str(), W_OK); });
  return target;
}

/// Writes a hidden file beside `target`, and renames it once it is on the disk.
void replace_file(const std::filesystem::path& target, const auto& write) {
  const auto temporary = target.parent_path() / (".saccade-" + std::to_string(std::random_device{}()) + ".tmp");
  const descriptor file{temporary, O_WRONLY | O_CREAT | O_EXCL};
  try {
    if (struct stat old = {}; ::stat(target.c_str(), &old) == 0) {
      // Only root may keep another's ownership, and some file systems have neither owners nor modes.
      [[maybe_unused]] const bool kept =
          ::fchown(file.number(), old.st_uid, old.st_gid) == 0 || ::fchown(file.number(), ::geteuid(), old.st_gid) == 0;
      ::fchmod(file.number(), old.st_mode & 07777);
    }
    write(file.number());
    checked([&] { return ::fsync(file.number()); });
    std::filesystem::rename(temporary, target);
  } catch (...) {
    ::unlink(temporary.c_str());
    throw;
  }
}

}  // namespace saccade::io::detail
