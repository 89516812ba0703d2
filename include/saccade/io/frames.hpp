// A sequence of frames, from cubes, single files or directories. Link with saccade::fits.
#pragma once

#include <map>

#include "saccade/io/fits.hpp"
#include "saccade/io/images.hpp"
#include "saccade/io/npy.hpp"

namespace saccade::io {
namespace detail {

/// An image file, with the members of `npy_file` and `fits_file`.
class image_file {
 public:
  explicit image_file(const std::filesystem::path& path) : path_(path), bytes_(read_file(path)) {
    const std::optional<extent> claimed = claimed_extent(path, bytes_);
    size_ = claimed ? *claimed : decode(path, bytes_).size;
  }

  saccade::shape<float> shape() const { return {size_}; }

  void read(float* samples) const {
    const decoded_image decoded = decode(path_, bytes_);
    if (decoded.size != size_) throw file_error(path_, "has a damaged header");
    convert_to_grey(bytes_, decoded, samples);
  }

 private:
  std::filesystem::path path_;
  std::string bytes_;
  extent size_;
};

/// `path` without the ".gz" or ".fz" of a compressed file.
inline std::filesystem::path unpacked_name(std::filesystem::path path) {
  return has_extension(path, {".gz", ".fz"}) ? path.replace_extension() : path;
}

inline bool is_fits_name(const std::filesystem::path& path) {
  return has_extension(path, {".fz"}) || has_extension(unpacked_name(path), {".fits", ".fit", ".fts"});
}

/// Opens a file as its extension says, and returns `use(the file)`.
auto with_frame_file(const std::filesystem::path& path, auto use) {
  if (is_fits_name(path)) return use(fits_file{path});
  // An archive goes to the reader that can say what is wrong with it.
  if (has_extension(path, {".npy", ".npz"})) return use(npy_file{path});
  return use(image_file{path});
}

/// Whether a shell may have sorted these: by bytes, or as most locales do, without regard to case and punctuation.
inline bool in_shell_order(const std::vector<std::filesystem::path>& paths) {
  const auto bytes = [](const std::filesystem::path& path) { return path.string(); };
  const auto letters = [](const std::filesystem::path& path) { return folded(path.string(), " ,-./:_()"); };
  return std::ranges::is_sorted(paths, {}, bytes) || std::ranges::is_sorted(paths, {}, letters);
}

inline std::vector<std::filesystem::path> frame_files_in(const std::filesystem::path& directory) {
  auto files = list_files(directory, [](const std::filesystem::path& path) {
    return is_image_name(path) || is_fits_name(path) || has_extension(path, {".npy"});
  });
  if (files.empty()) throw file_error(directory, "holds no .npy, FITS, PNG, JPEG, BMP, PGM or PPM files");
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

inline std::vector<std::filesystem::path> frame_files(std::vector<std::filesystem::path> paths) {
  if (in_shell_order(paths)) sort_naturally(paths);
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path& path : paths) {
    if (on_file(path, "read", [&] { return std::filesystem::is_directory(path); })) {
      std::ranges::copy(frame_files_in(path), std::back_inserter(files));
    } else {
      files.push_back(path);
    }
  }
  return files;
}

}  // namespace detail

/// Reads .npy, FITS and image files, known by their extensions, and directories of them, as one batch. A directory's
/// files go with frame9 before frame10. So do `paths` if they are sorted as by a shell; else they keep their order.
/// Throws file_error, before it allocates, if frames differ in size or pass `max_batch` or `max_file_samples`, and
/// std::invalid_argument if there are no paths.
inline image<float> read_frames(const std::vector<std::filesystem::path>& paths) {
  saccade::detail::require_at_least("the number of paths", std::ssize(paths), 1);
  const std::vector<std::filesystem::path> files = detail::frame_files(paths);
  if (files.size() == 1) {
    return detail::with_frame_file(files[0], [&](const auto& file) { return detail::read_batch(files[0], file); });
  }

  std::vector<int> counts;
  shape<float> whole{.batch = 0};
  for (const std::filesystem::path& path : files) {
    const shape<float> part = detail::with_frame_file(path, [](const auto& file) { return file.shape(); });
    if (!counts.empty() && part.extent != whole.extent) {
      throw file_error(path, "is " + saccade::detail::describe(part.extent) + ", but " + files[0].string() + " is " +
                                 saccade::detail::describe(whole.extent));
    }
    whole = detail::checked_shape(path, part.extent.width, part.extent.height, whole.batch + part.batch);
    counts.push_back(part.batch);
  }

  image<float> frames = detail::make_batch(files[0], whole);
  float* samples = frames.data();
  for (std::size_t index = 0; index < files.size(); ++index) {
    detail::with_frame_file(files[index], [&](const auto& file) {
      if (file.shape().extent != whole.extent || file.shape().batch != counts[index]) {
        throw file_error(files[index], "changed while it was read");
      }
      file.read(samples);
    });
    samples += whole.extent.area() * counts[index];
  }
  return frames;
}

}  // namespace saccade::io
