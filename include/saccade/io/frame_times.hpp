// When frames were taken, in CSV files with the column t, and optionally dx and dy.
#pragma once

#include <cstdint>

#include "saccade/core/vector.hpp"
#include "saccade/io/csv.hpp"
#include "saccade/io/file.hpp"

namespace saccade::io {

/// One time and one shift for each frame.
struct frame_times {
  std::vector<double> times;  ///< In the file's unit and order.
  std::vector<vec2> shifts;   ///< Of the scene, in pixels. Zero if the file has none.
  bool has_shifts = false;
};

/// Reads t in any unit, and dx and dy in pixels if both are there. Empty rows are passed over, so compare the count
/// with that of the frames. Throws file_error if there are no rows, or a cell is empty, NaN or ambiguous.
/// If `seconds_per_unit` is given and the header names a unit of time, the times are converted from that one.
inline frame_times read_frame_times(const std::filesystem::path& path, double seconds_per_unit = missing) {
  enum column : std::uint8_t { t, dx, dy };
  constexpr std::string_view pixel_units[] = {"", "px", "pix", "pixel", "pixels"};
  const std::string text = read_file(path);
  csv_reader reader{
      path, text, {{"t", any_unit, true, {"time", "timestamp"}}, {"dx", any_unit, false}, {"dy", any_unit, false}}};
  const bool shifted = reader.has(dx);
  if (reader.has(dy) != shifted) reader.fail("the header must name both dx and dy, or neither");
  for (const column axis : {dx, dy}) {
    if (detail::contains(pixel_units, reader.unit(axis))) continue;
    reader.fail("dx and dy must be in px, not " + detail::excerpt(reader.unit(axis)));
  }

  const double ratio = detail::size_among(detail::units_of_time, reader.unit(t)) / seconds_per_unit;
  frame_times result{.has_shifts = shifted};
  while (reader.next_row()) {
    result.times.push_back(reader.present_number(t) * (std::isnan(ratio) ? 1 : ratio));
    result.shifts.push_back(shifted ? vec2{reader.present_number(dx), reader.present_number(dy)} : vec2{});
  }
  if (result.times.empty()) throw file_error(path, "has no rows below its header");
  return result;
}

}  // namespace saccade::io
