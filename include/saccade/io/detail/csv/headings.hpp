// What the cells of a table's header mean: names and units. Internal.
#pragma once

#include <vector>

#include "saccade/core/math.hpp"
#include "saccade/io/text.hpp"

namespace saccade::io::detail {

struct named_unit {
  std::string_view spellings;  ///< In lower case, each between spaces.
  double size;
};

inline constexpr named_unit units_of_time[] = {{" s sec secs second seconds ", 1},
                                               {" ms msec millisecond milliseconds ", 1e-3},
                                               {" us µs μs usec microsecond microseconds ", 1e-6},
                                               {" ns nsec nanosecond nanoseconds ", 1e-9},
                                               {" min mins minute minutes ", 60},
                                               {" h hr hrs hour hours ", 3600},
                                               {" d day days jd mjd ", 86400}};

inline constexpr named_unit units_of_length[] = {
    {" m metre metres meter meters ", 1},
    {" cm centimetre centimetres centimeter centimeters ", 0.01},
    {" mm millimetre millimetres millimeter millimeters ", 0.001},
    {" um µm μm micron microns micrometre micrometres micrometer micrometers ", 1e-6},
    {" nm nanometre nanometres nanometer nanometers ", 1e-9},
    {" km kilometre kilometres kilometer kilometers ", 1000},
    {" in inch inches ", 0.0254},
    {" ft foot feet ", 0.3048}};

/// In seconds or metres; NaN if it is not among the units.
double size_among(const auto& units, const std::string& unit) {
  for (const auto& [spellings, size] : units) {
    if (!unit.empty() && spellings.find(' ' + unit + ' ') != std::string_view::npos) return size;
  }
  return missing;
}

inline bool is_unit(const std::string& text) {
  return size_among(units_of_time, text) > 0 || size_among(units_of_length, text) > 0 || text == "px" ||
         text == "pixel" || text == "pixels";
}

/// In lower case.
struct csv_heading {
  std::string name;  ///< Without spaces.
  std::string unit{};

  /// Reads "x", "x (mm)", "x [mm]", "x_mm" and "x/mm". NumPy puts "#" before the first heading, and ROS "%".
  static csv_heading of(std::string_view cell) {
    std::string text = folded(cell.substr(std::min(cell.find_first_not_of("#% "), cell.size())));
    csv_heading heading;
    const std::size_t open = text.find_first_of("([");
    if (open != std::string::npos && text.find(text[open] == '(' ? ')' : ']', open) == text.size() - 1) {
      heading.unit = folded(text.substr(open + 1, text.size() - open - 2), " ");
      text.erase(open);
    } else if (const std::size_t gap = text.find_last_of(" _/");
               gap != std::string::npos && is_unit(text.substr(gap + 1))) {
      heading.unit = text.substr(gap + 1);
      text.erase(gap);
    }
    heading.name = folded(text, " ");
    return heading;
  }
};

/// Whether `name` is the axis x, y or z of a position, as "ballx", "x_pos" and "field.point.x" are: it begins or ends
/// with that letter, the row has the same name with the other two, and it speaks of nothing else.
inline bool is_axis_of_position(const std::string& name, char axis, const std::vector<csv_heading>& row) {
  constexpr std::string_view others[] = {"vel", "acc",   "rot", "orient", "quat",  "angular", "twist",
                                         "err", "sigma", "std", "gyr",    "force", "torque",  "mag"};
  if (name.size() < 2 ||
      std::ranges::any_of(others, [&](std::string_view word) { return name.find(word) != std::string::npos; }))
    return false;
  const std::string rest = folded(name, "xyz_");
  if (rest.size() == 1 && rest != "p") return false;  // Such as vx, ax and qx.
  const auto has_all_axes_at = [&](std::size_t place) {
    return name[place] == axis && std::ranges::all_of(std::string_view{"xyz"}, [&](char other) {
             return std::ranges::find(row, std::string{name}.replace(place, 1, 1, other), &csv_heading::name) !=
                    row.end();
           });
  };
  return has_all_axes_at(0) || has_all_axes_at(name.size() - 1);
}

/// The unit that a cell holds alone, as "mm" or "[mm]" in a row of units. Otherwise an empty text.
inline std::string lone_unit(std::string_view cell) {
  const std::string text = folded(cell, " ()[]");
  return is_unit(text) ? text : "";
}

}  // namespace saccade::io::detail
