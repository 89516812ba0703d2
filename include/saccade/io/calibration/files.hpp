// Reads the files given as a calibration, each with the parser for its syntax. Internal.
#pragma once

#include "saccade/io/calibration/mat.hpp"
#include "saccade/io/calibration/parts.hpp"
#include "saccade/io/calibration/xml.hpp"
#include "saccade/io/calibration/yaml.hpp"
#include "saccade/io/posix.hpp"

namespace saccade::io::detail {

/// The first `count` bytes of a file or a pipe, or fewer where it ends.
inline std::string read_start(const std::filesystem::path& path, std::size_t count) {
  const descriptor file = open_to_read(path);
  return on_file(path, "read", [&] {
    std::string bytes(count, 0);
    std::size_t filled = 0;
    while (const auto more = checked([&] { return ::read(file.number(), bytes.data() + filled, count - filled); })) {
      filled += static_cast<std::size_t>(more);
    }
    return bytes.substr(0, filled);
  });
}

inline calibration_document read_document(const std::filesystem::path& path) {
  constexpr std::size_t longest_text = 1 << 20;
  const std::string extension = folded(path.extension().string());
  const std::string bytes = read_start(path, longest_text + 1);
  if (bytes.empty()) throw file_error(path, "is empty");
  if (extension == ".m") throw file_error(path, "is a MATLAB script, which is not read: give Calib_Results_stereo.mat");
  if (extension == ".mat" || bytes.starts_with("MATLAB")) return read_mat(path);
  if (bytes.size() > longest_text) throw file_error(path, "is too large for a calibration: it has more than 1 MiB");
  // A tag comes first in XML, after any byte-order mark and spaces.
  const auto first = std::ranges::find_if(bytes, [](unsigned char c) { return c > ' ' && c < 128; });
  return first != bytes.end() && *first == '<' ? read_xml(path, bytes) : read_yaml(path, bytes);
}

/// The files that hold parts of a calibration. A folder's other files are passed over, but none that is absent, or has
/// the extension of a calibration and is damaged. If none is left, the first one's fault is thrown.
inline std::vector<calibration_file> read_calibration_files(const std::vector<std::filesystem::path>& paths) {
  std::vector<calibration_file> files;
  std::exception_ptr first_fault;
  for (const std::filesystem::path& path : paths) {
    bool must_read =
        ::access(path.c_str(), R_OK) != 0 || is_one_of(folded(path.extension().string()), ".yml .yaml .xml .mat");
    try {
      const calibration_document document = read_document(path);
      must_read = false;
      files.push_back(parts_of(document));
    } catch (const file_error&) {
      if (must_read) throw;
      if (!first_fault) first_fault = std::current_exception();
    }
  }
  if (files.empty()) std::rethrow_exception(first_fault);
  return files;
}

}  // namespace saccade::io::detail
