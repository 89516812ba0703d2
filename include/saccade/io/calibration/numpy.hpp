// Calibration files that numpy.savez wrote. Internal.
#pragma once

#include "saccade/io/calibration/parts.hpp"
#include "saccade/io/npz.hpp"

namespace saccade::io::detail {

inline void read_numpy(calibration_file& file) {
  for (auto& [name, array] : arrays_in(file.path)) {
    double count = 1;
    for (const std::int64_t length : array.lengths()) count *= static_cast<double>(length);
    if (!array.holds_numbers() || !(count <= 16)) continue;  // No larger array is unpacked.
    array.require_numbers();
    std::string text;
    for (const double number : array.take(static_cast<std::int64_t>(count)))
      text += saccade::detail::describe(number) + ' ';
    file.add(name, text);
  }
}

}  // namespace saccade::io::detail
