// File names: their extensions, and their order. Internal.
#pragma once

#include <set>
#include <utility>
#include <vector>

#include "saccade/io/detail/posix.hpp"
#include "saccade/io/text.hpp"

namespace saccade::io::detail {

/// Whether `path` ends in one of these lower-case extensions, in any case.
inline bool has_extension(const std::filesystem::path& path, std::initializer_list<std::string_view> extensions) {
  return contains(extensions, folded(path.extension().string()));
}

inline bool is_image_name(const std::filesystem::path& path) {
  return has_extension(path,
                       {".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", ".pnm", ".tif", ".tiff", ".webp", ".gif"});
}

inline bool is_video_name(const std::filesystem::path& path) {
  return has_extension(
      path, {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg",  ".mpeg",  ".mts",  ".m2ts", ".ts",  ".wmv",
             ".flv", ".ogv", ".3gp", ".mxf", ".nut", ".y4m",  ".mjpg", ".mjpeg", ".h264", ".h265", ".hevc"});
}

/// Puts frame9 before frame10, and night9/frame before night10/frame.
inline void sort_naturally(std::vector<std::filesystem::path>& paths) {
  std::multiset<std::pair<std::vector<std::string>, std::filesystem::path>> sorted;
  for (const std::filesystem::path& path : paths) {
    std::vector<std::string> key;
    for (const std::filesystem::path& part : path) {
      key.insert(key.end(), {natural_key(part.stem().string()), natural_key(part.extension().string())});
    }
    sorted.emplace(std::move(key), path);
  }
  paths.clear();
  for (const auto& [key, path] : sorted) paths.push_back(path);
}

/// The files in a directory that are `wanted` and not hidden, in natural order.
std::vector<std::filesystem::path> list_files(const std::filesystem::path& directory, auto wanted) {
  std::vector<std::filesystem::path> files;
  on_file(directory, "listed", [&] {
    for (const auto& entry : std::filesystem::directory_iterator(directory)) {
      const std::filesystem::path& path = entry.path();
      if (wanted(path) && !path.filename().string().starts_with('.') && !entry.is_directory()) files.push_back(path);
    }
  });
  sort_naturally(files);
  return files;
}

}  // namespace saccade::io::detail
