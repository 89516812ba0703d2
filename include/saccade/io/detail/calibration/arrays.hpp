// Calibration files of named arrays: MATLAB's through matio, and NumPy's through libzip. Internal.
#pragma once

#include <matio.h>

#include "saccade/io/detail/calibration/parts.hpp"
#include "saccade/io/detail/numpy/npz.hpp"

namespace saccade::io::detail {

inline std::string element_text(double number) { return saccade::describe(number) + ' '; }

/// The numbers of a real matrix, by rows.
inline std::string mat_text(const calibration_file& file, mat_t* mat, matvar_t& matrix) {
  const auto [rows, columns] = std::pair{matrix.dims[0], matrix.dims[1]};
  std::vector<double> values(rows * columns, NAN);  // matio may leave what it could not read, and report nothing.
  matrix.class_type = MAT_C_DOUBLE;                 // It converts what is stored to this.
  const int fault = Mat_VarReadDataLinear(mat, &matrix, values.data(), 0, 1, static_cast<int>(values.size()));
  if (fault != 0) file.fail("is damaged at the variable " + excerpt(matrix.name));
  std::string text;
  for (std::size_t i = 0; i < values.size(); ++i) text += element_text(values[i % columns * rows + i / columns]);
  return text;
}

/// Whether it is a real matrix of at most 16 numbers. No larger one is unpacked.
inline bool is_small_matrix(const matvar_t& variable) {
  return variable.class_type >= MAT_C_DOUBLE && variable.class_type <= MAT_C_UINT64 && variable.isComplex == 0 &&
         variable.rank == 2 && std::max(variable.dims[0], variable.dims[1]) <= 16 &&
         variable.dims[0] * variable.dims[1] - 1 < 16;
}

/// matio fills a truncated variable with zeros. In level 5, after the header, each starts with its type and its length.
inline void require_whole_variables(const std::filesystem::path& path) {
  const descriptor file = open_to_read(path);
  const std::endian order = read_at(path, file, 126, 2) == "MI" ? std::endian::big : std::endian::little;
  for (off_t end = 128; !read_at(path, file, end, 1).empty();) {
    const auto bytes = static_cast<off_t>(unsigned_from(read_at(path, file, end + 4, 4), order));
    end += 8 + bytes;
    if (end > size_of(path, file)) throw file_error(path, "is truncated");
    if (bytes == 0) return;  // Padding.
  }
}

inline void read_mat(calibration_file& file) {
  const std::unique_ptr<mat_t, int (*)(mat_t*)> mat{Mat_Open(file.path.c_str(), MAT_ACC_RDONLY), Mat_Close};
  if (!mat) file.fail("is not a binary MAT-file; in Octave, save it with -v7");
  std::vector<std::shared_ptr<matvar_t>> matrices;  // Listed first, since reading one loses the place in the file.
  while (const std::shared_ptr<matvar_t> variable{Mat_VarReadNextInfo(mat.get()), Mat_VarFree}) {
    file.admit(256, 0);
    if (variable->name != nullptr && is_small_matrix(*variable)) matrices.push_back(variable);
  }
  if (Mat_GetVersion(mat.get()) == MAT_FT_MAT5) require_whole_variables(file.path);
  for (const auto& matrix : matrices) file.add(matrix->name, mat_text(file, mat.get(), *matrix));
}

inline void read_numpy(calibration_file& file) {
  for (auto& [name, array] : arrays_in(file.path)) {
    double count = 1;
    for (const std::int64_t length : array.lengths()) count *= static_cast<double>(length);
    if (!array.holds_numbers() || !(count <= 16)) continue;  // No larger array is unpacked.
    array.require_numbers();
    std::string text;
    for (const double number : array.take(static_cast<std::int64_t>(count))) text += element_text(number);
    file.add(name, text);
  }
}

}  // namespace saccade::io::detail
