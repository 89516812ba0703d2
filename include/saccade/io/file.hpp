// Whole files and directories. Every failure is a file_error.
#pragma once

#include <array>
#include <vector>

#include "saccade/io/detail/listing.hpp"
#include "saccade/io/detail/posix.hpp"
#include "saccade/io/errors.hpp"
#include "saccade/io/text.hpp"

namespace saccade::io {

/// The bytes of a file or a pipe.
inline std::string read_file(const std::filesystem::path& path) {
  return detail::on_file(path, "read", [&] {
    const detail::descriptor file{path, O_RDONLY};
    std::string bytes;
    std::array<char, 1 << 16> block;
    while (const auto count = detail::checked([&] { return ::read(file.number(), block.data(), block.size()); })) {
      bytes.append(block.data(), static_cast<std::size_t>(count));
    }
    return bytes;
  });
}

/// Creates or replaces a file in one step, so that it is never seen half written. It keeps its permissions, and links
/// to it are followed. Devices, pipes and the standard streams are simply written to. produce(write) calls
/// write(bytes) with each part in turn; if it throws, the file stays as it was.
void write_file_in_parts(const std::filesystem::path& path, const auto& produce) {
  const auto write_to = [&](int file) { produce([file](std::string_view bytes) { detail::write_all(file, bytes); }); };
  detail::on_file(path, "written", [&] {
    if (const int stream = detail::standard_stream_at(path); stream >= 0) {
      std::fflush(stdout);
      write_to(stream);
    } else if (std::filesystem::is_other(path)) {
      write_to(detail::descriptor{path, O_WRONLY}.number());
    } else {
      detail::replace_file(detail::replaceable_target(path), write_to);
    }
  });
}

/// The same for bytes that are all at hand.
inline void write_file(const std::filesystem::path& path, std::string_view bytes) {
  write_file_in_parts(path, [&](const auto& write) { write(bytes); });
}

/// Throws if `write_file` would be refused, so that a program can fail before long work. Changes nothing.
inline void require_writable(const std::filesystem::path& path) {
  detail::on_file(path, "written", [&] {
    if (detail::standard_stream_at(path) >= 0) return;
    if (std::filesystem::is_other(path)) {
      detail::checked([&] { return ::access(path.c_str(), W_OK); });
    } else {
      detail::replaceable_target(path);
    }
  });
}

/// Whether two paths lead to one file, by any links or spelling, whether it is there yet or not.
inline bool is_same_file(const std::filesystem::path& first, const std::filesystem::path& second) {
  std::error_code ignored;
  if (std::filesystem::exists(first, ignored)) return std::filesystem::equivalent(first, second, ignored);
  const auto place = [](const std::filesystem::path& path) {
    return detail::on_file(path, "found", [&] { return std::filesystem::weakly_canonical(detail::link_target(path)); });
  };
  return place(first) == place(second);
}

/// Throws if writing `output` would replace one of the `others`: a program's inputs, or its other outputs. Empty paths
/// are passed over.
inline void require_distinct(const std::filesystem::path& output, const std::vector<std::filesystem::path>& others) {
  for (const std::filesystem::path& other : others) {
    if (output.empty() || other.empty() || !is_same_file(output, other)) continue;
    throw file_error(output, "is not written, since it would replace " + other.string() + ", which this run also uses");
  }
}

/// Replaces a file, as `write_file` does, with `change(its bytes)`; an absent file has none. Threads and processes that
/// update one file take turns.
void update_file(const std::filesystem::path& path, auto change) {
  detail::on_file(path, "written", [&] {
    if (std::filesystem::is_other(path)) throw file_error(path, "cannot be updated: it is a device or a pipe");
    const std::filesystem::path target = detail::replaceable_target(path);
    // The lock is on the directory, which unlike the file is there before the update and is the same one after it.
    const detail::descriptor directory{target.parent_path(), O_RDONLY};
    detail::checked([&] { return ::flock(directory.number(), LOCK_EX); });
    const std::string bytes = change(std::filesystem::exists(target) ? read_file(path) : std::string{});
    detail::replace_file(target, [&](int file) { detail::write_all(file, bytes); });
  });
}

/// The images in a directory, known by their extensions, with frame9 before frame10. Hidden files are left out.
/// Throws if there are none.
inline std::vector<std::filesystem::path> list_frames(const std::filesystem::path& directory) {
  std::vector<std::filesystem::path> frames = detail::list_files(directory, detail::is_image_name);
  if (frames.empty()) throw file_error(directory, "holds no PNG, JPEG, TIFF, WebP, BMP, GIF, PGM or PPM images");
  return frames;
}

}  // namespace saccade::io
