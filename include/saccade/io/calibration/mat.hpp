// Calibration files in MATLAB's binary format, through matio. Internal.
#pragma once

#include <matio.h>

#include <limits>
#include <memory>
#include <vector>

#include "saccade/io/calibration/document.hpp"
#include "saccade/io/posix.hpp"
#include "saccade/io/text.hpp"

namespace saccade::io::detail {

using mat_variable = std::unique_ptr<matvar_t, void (*)(matvar_t*)>;

/// Whether it is a real matrix of at most 16 floating-point numbers. No larger one is unpacked.
inline bool is_small_matrix(const matvar_t& variable) {
  return (variable.class_type == MAT_C_DOUBLE || variable.class_type == MAT_C_SINGLE) && variable.isComplex == 0 &&
         variable.rank == 2 && std::max(variable.dims[0], variable.dims[1]) <= 16 &&
         variable.dims[0] * variable.dims[1] - 1 < 16;
}

/// The numbers of a small matrix, by rows; nothing if it cannot be read.
template <class Real>
std::optional<std::string> mat_text(mat_t* file, matvar_t& matrix) {
  const std::size_t rows = matrix.dims[0];
  const std::size_t columns = matrix.dims[1];
  // matio may leave what it could not read as it was, and report nothing.
  std::vector<Real> values(rows * columns, std::numeric_limits<Real>::quiet_NaN());
  if (Mat_VarReadDataLinear(file, &matrix, values.data(), 0, 1, static_cast<int>(values.size())) != 0) {
    return std::nullopt;
  }
  std::string text;
  for (std::size_t i = 0; i < values.size(); ++i) {
    text += saccade::detail::describe(static_cast<double>(values[i % columns * rows + i / columns])) + ' ';
  }
  return text;
}

/// matio fills a truncated variable with zeros. In level 5, after the header, each starts with its type and its length.
inline void require_whole_variables(const std::filesystem::path& path) {
  const descriptor file = open_to_read(path);
  const bool big_endian = read_at(path, file, 126, 2) == "MI";
  for (off_t end = 128; !read_at(path, file, end, 1).empty();) {
    std::string length = read_at(path, file, end + 4, 4);
    if (!big_endian) std::ranges::reverse(length);
    off_t bytes = 0;
    for (const char digit : length) bytes = 256 * bytes + static_cast<unsigned char>(digit);
    end += 8 + bytes;
    if (read_at(path, file, end - 1, 1).empty()) throw file_error(path, "is truncated");
    if (bytes == 0) return;  // Padding.
  }
}

inline calibration_document read_mat(const std::filesystem::path& path) {
  const std::unique_ptr<mat_t, int (*)(mat_t*)> file{Mat_Open(path.c_str(), MAT_ACC_RDONLY), Mat_Close};
  if (!file) throw file_error(path, "is not a binary MAT-file; in Octave, save it with -v7");
  calibration_document document{path};
  std::vector<mat_variable> matrices;  // Listed first, since reading one loses the place in the file.
  while (mat_variable variable{Mat_VarReadNextInfo(file.get()), Mat_VarFree}) {
    document.admit(256, 0);
    if (variable->name != nullptr && is_small_matrix(*variable)) matrices.push_back(std::move(variable));
  }
  if (Mat_GetVersion(file.get()) == MAT_FT_MAT5) require_whole_variables(path);
  for (const mat_variable& matrix : matrices) {
    const auto text = (matrix->class_type == MAT_C_DOUBLE ? mat_text<double> : mat_text<float>)(file.get(), *matrix);
    if (!text) throw file_error(path, "is damaged at the variable " + excerpt(matrix->name));
    document.entries.emplace(matrix->name, *text);
  }
  return document;
}

}  // namespace saccade::io::detail
