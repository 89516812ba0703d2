// Reads the files given as a calibration, each with the library for its syntax. Internal.
#pragma once

#include <zlib.h>

#include "saccade/io/detail/calibration/arrays.hpp"
#include "saccade/io/detail/calibration/trees.hpp"

namespace saccade::io::detail {

inline void read_entries(calibration_file& file, const std::string& extension) {
  constexpr int longest_text = 1 << 20;
  std::string bytes(longest_text + 1, 0);
  gzFile stream = gzdopen(::dup(open_to_read(file.path).number()), "rb");  // zlib passes other files through.
  const int filled = gzread(stream, bytes.data(), longest_text + 1);
  if (gzclose(stream) != Z_OK || filled <= 0) file.fail("is empty or damaged");
  bytes.resize(static_cast<std::size_t>(filled));
  if (extension == ".mat" || bytes.starts_with("MATLAB")) return read_mat(file);
  if (extension == ".npz" || bytes.starts_with("PK\3\4")) return read_numpy(file);
  if (filled > longest_text) file.fail("is too large for a calibration: it has more than 1 MiB");
  if (extension == ".toml" || bytes.starts_with("[cam")) return read_toml(file, bytes);
  if (extension == ".xml" || bytes.find("<opencv_storage") < bytes.size()) return read_xml(file, bytes);
  if (extension != ".m") read_yaml(file, bytes);  // Bouguet's scripts hold the cameras before the pair's fit.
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
