// Reads the files given as a calibration, each with the library for its syntax. Internal.
#pragma once

#include <zlib.h>

#include "saccade/io/calibration/mat.hpp"
#include "saccade/io/calibration/numpy.hpp"
#include "saccade/io/calibration/toml.hpp"

namespace saccade::io::detail {

inline constexpr std::string_view kinds_that_are_read =
    "holds no camera in a form that is read: OpenCV's YAML, XML or JSON, NumPy's .npz, ROS's camera_info, a Kalibr "
    "camchain, anipose's TOML, or a MAT-file from Bouguet's toolbox or from MATLAB's stereoParametersToOpenCV";

/// The first `count` bytes of a file or a pipe, or fewer where it ends. If it is gzipped, they are unpacked.
inline std::string read_start(const std::filesystem::path& path, unsigned count) {
  std::string bytes(count, 0);
  gzFile file = gzdopen(::dup(open_to_read(path).number()), "rb");
  const int filled = gzread(file, bytes.data(), count);
  if (gzclose(file) != Z_OK || filled <= 0) throw file_error(path, "is empty or damaged");
  return bytes.substr(0, static_cast<std::size_t>(filled));
}

inline void read_entries(calibration_file& file, const std::string& extension) {
  constexpr unsigned longest_text = 1 << 20;
  const std::string bytes = read_start(file.path, longest_text + 1);
  if (extension == ".mat" || bytes.starts_with("MATLAB")) return read_mat(file);
  if (extension == ".npz" || bytes.starts_with("PK\3\4")) return read_numpy(file);
  if (bytes.size() > longest_text) file.fail("is too large for a calibration: it has more than 1 MiB");
  if (extension == ".toml" || bytes.starts_with("[cam")) return read_toml(file, bytes);
  const std::size_t root = bytes.find("<opencv_storage");
  if (root == std::string::npos) return extension == ".xml" || extension == ".m" ? void() : read_yaml(file, bytes);
  if (!read_storage(file, "<?xml version=\"1.0\"?>\n" + bytes.substr(root))) {
    file.fail(std::string("cannot be read as OpenCV's XML") + opencv_advice);
  }
}

/// A folder's other files give no parts, but none may be absent, or have the extension of a calibration and be damaged.
inline calibration_file read_calibration_file(const std::filesystem::path& path) {
  const std::string extension = folded((path.extension() == ".gz" ? path.stem() : path).extension().string());
  calibration_file file{path};
  try {
    read_entries(file, extension);
  } catch (const file_error&) {
    if (::access(path.c_str(), R_OK) != 0 || is_one_of(extension, ".yml .yaml .xml .mat .npz .toml")) throw;
    return {path};
  }
  file.is_of_one_camera = file.has_bare(role::camera_matrix, role::distortion, role::focal_length);
  const bool is_camera_info = file.kind() == calibration_kind::ros && !file.has(role::rectification);
  for (calibration_part& part : file.parts) {  // That message calls its rectification R.
    if (is_camera_info && is_one_of(part.name, role::rotation.keys)) part.name = "rect";
  }
  return file;
}

}  // namespace saccade::io::detail
