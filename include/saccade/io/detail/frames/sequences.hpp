// Which files, and which array of an archive, hold the frames that a user names. Internal.
#pragma once

#include <map>

#include "saccade/io/detail/listing.hpp"
#include "saccade/io/detail/numpy/npz.hpp"

namespace saccade::io::detail {

/// `path` without the ".gz" or ".fz" of a compressed file.
inline std::filesystem::path unpacked_name(std::filesystem::path path) {
  return has_extension(path, {".gz", ".fz"}) ? path.replace_extension() : path;
}

inline bool is_fits_name(const std::filesystem::path& path) {
  return has_extension(path, {".fz"}) || has_extension(unpacked_name(path), {".fits", ".fit", ".fts"});
}

/// Whether a shell may have sorted these: by bytes, or as most locales do, without regard to case and punctuation.
inline bool in_shell_order(const std::vector<std::filesystem::path>& paths) {
  const auto bytes = [](const std::filesystem::path& path) { return path.string(); };
  const auto letters = [](const std::filesystem::path& path) { return folded(path.string(), " ,-./:_()"); };
  return std::ranges::is_sorted(paths, {}, bytes) || std::ranges::is_sorted(paths, {}, letters);
}

inline std::vector<std::filesystem::path> frame_files_in(const std::filesystem::path& directory,
                                                         const std::vector<std::filesystem::path>& except) {
  auto files = list_files(directory, [&](const std::filesystem::path& path) {
    std::error_code absent;
    if (std::ranges::any_of(except, [&](const auto& other) { return equivalent(path, other, absent); })) return false;
    return is_image_name(path) || is_fits_name(path) || has_extension(path, {".npy"});
  });
  // Beside single frames, a video or an archive is something made from them.
  if (files.empty())
    files = list_files(directory, [](const std::filesystem::path& path) {
      return is_video_name(path) || has_extension(path, {".npz"});
    });
  if (files.empty()) throw file_error(directory, "holds no .npy, FITS, image or video files");
  std::map<std::filesystem::path, std::filesystem::path> file_of_stem;
  for (const std::filesystem::path& file : files) {
    const std::filesystem::path name = unpacked_name(file.filename());
    const auto [entry, added] =
        file_of_stem.try_emplace(is_fits_name(name) ? name.stem() : file.stem(), file.filename());
    if (added) continue;
    throw file_error(directory, "holds " + entry->second.string() + " and " + file.filename().string() +
                                    ", which may be the same frames twice: name the files to read");
  }
  return files;
}

inline std::vector<std::filesystem::path> frame_files(std::vector<std::filesystem::path> paths,
                                                      const std::vector<std::filesystem::path>& except = {}) {
  saccade::require_at_least("the number of paths", std::ssize(paths), 1);
  if (in_shell_order(paths)) sort_naturally(paths);
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path& path : paths) {
    if (on_file(path, "read", [&] { return std::filesystem::is_directory(path); })) {
      std::ranges::copy(frame_files_in(path, except), std::back_inserter(files));
    } else {
      files.push_back(path);
    }
  }
  return files;
}

/// The array of that name, or without one the only array that could be frames.
inline npy_array frames_in_archive(const std::filesystem::path& path, const std::string& name) {
  std::map<std::string, npy_array> arrays = arrays_in(path);
  std::erase_if(arrays, [](const auto& entry) { return entry.second.lengths().size() < 2; });
  if (arrays.empty()) throw file_error(path, "holds no array of two or more axes");
  if (arrays.contains(name)) return std::move(arrays.at(name));
  if (name.empty() && arrays.size() == 1) return std::move(arrays.begin()->second);
  std::string list;
  for (const auto& entry : arrays) list += (list.empty() ? "" : ", ") + excerpt(entry.first);
  throw file_error(path, "holds the arrays " + list + ": name the one to read");
}

}  // namespace saccade::io::detail
