// Flights in CSV files, with the columns flight, t, x, y and z, and as motion capture and ROS export them.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "saccade/flight/trajectory.hpp"
#include "saccade/io/csv.hpp"
#include "saccade/io/file.hpp"

namespace saccade::io {

/// For a file that does not say enough by itself.
struct table_options {
  /// The columns of t, x, y and z, each by its name or by its number from 1. Empty finds them by their usual names.
  std::vector<std::string> columns{};
  double metres_per_unit = 1;  ///< Of lengths whose unit the file does not state.
};

namespace detail {

/// A table of flights that has been read to its end.
struct flight_table {
  enum column : std::uint8_t { label, t, x, y, z };

  csv_reader reader;
  array<double, 5> scales{};  ///< Each column's unit, in seconds or metres.
  std::vector<trajectory> flights;
  std::unordered_map<std::string, std::size_t> index_of_label;

  flight_table(const std::filesystem::path& path, std::string_view text, const table_options& options = {})
      : reader(path, text, columns_for(options.columns)) {
    saccade::require_positive("metres_per_unit", options.metres_per_unit);
    if (options.columns.empty() && ((reader.heading(x) == "x") != (reader.heading(z) == "z") ||
                                    (reader.heading(y) == "y") != (reader.heading(z) == "z"))) {
      throw column_error(path, "has the columns " + reader.heading(x) + ", " + reader.heading(y) + " and " +
                                   reader.heading(z) + ", which may not be one position");
    }
    scales[t] = time_scale();
    for (const column axis : {x, y, z}) scales[axis] = length_scale(axis, options.metres_per_unit);
    std::vector<double> latest_times;
    while (reader.next_row()) {
      if (reader.has(label) && reader.text(label).empty()) reader.fail("the row names no flight");
      const auto [entry, added] =
          index_of_label.try_emplace(reader.has(label) ? reader.text(label) : "", flights.size());
      if (added) {
        flights.emplace_back();
        latest_times.push_back(missing);
      }
      const observation sample{value(t), {value(x), value(y), value(z)}};
      double& latest = latest_times[entry->second];
      if (sample.time < latest) {
        reader.fail("t goes back from " + format_number(latest) + " to " + format_number(sample.time) +
                    ": sort the rows by time, or give each flight its own label in a column named flight");
      }
      latest = std::fmax(latest, sample.time);
      flights[entry->second].push_back(sample);
    }
  }

  double unused_label() const {
    auto number = static_cast<double>(flights.size());
    while (index_of_label.contains(format_number(number))) ++number;
    return number;
  }

 private:
  static std::vector<csv_column> columns_for(const std::vector<std::string>& chosen) {
    std::vector<csv_column> columns{
        {.name = "flight", .required = false},
        {"t", any_unit, true, {"field.header.stamp", "time", "timestamp", "time_stamp", "stamp", "seconds"}}};
    for (const std::string axis : {"x", "y", "z"}) columns.push_back({axis, any_unit, true, {"*" + axis}});
    if (!chosen.empty()) saccade::require_equal("the number of columns", chosen.size(), 4);
    for (std::size_t k = 0; k < chosen.size(); ++k) {
      const double number = parse_number(chosen[k]).value_or(missing);
      if (std::isnan(number)) {
        columns[t + k] = {csv_heading::of(chosen[k]).name, any_unit};
      } else {
        saccade::require_between("a column's number", number, 1, 1e6);
        columns[t + k].number = static_cast<std::size_t>(number);
      }
    }
    return columns;
  }

  /// `rostopic echo -p` writes nanoseconds.
  double time_scale() const {
    const bool is_from_ros = reader.heading(t).starts_with("field.") ||
                             (reader.heading(t) == "time" && reader.heading(x).starts_with("field."));
    return scale_of(units_of_time, reader.unit(t), is_from_ros ? 1e-9 : 1, "t");
  }

  /// Motive states its unit above the header. Qualisys begins with NO_OF_FRAMES, and writes millimetres. A unit that
  /// only one of the three columns names is taken for a slip.
  double length_scale(column axis, double otherwise) const {
    if (reader.unit(axis).empty() && !(reader.unit(x) + reader.unit(y) + reader.unit(z)).empty()) {
      for (const column other : {x, y, z}) {
        if (scale_of(units_of_length, reader.unit(other), otherwise, "a length") != otherwise)
          reader.fail("x, y and z must all name their unit, or none");
      }
    }
    const std::string above =
        reader.stated_above("length units").value_or(reader.stated_above("no_of_frames") ? "mm" : "");
    return scale_of(units_of_length, reader.unit(axis).empty() ? above : reader.unit(axis), otherwise, "a length");
  }

  double scale_of(const auto& units, const std::string& unit, double otherwise, const std::string& what) const {
    const double scale = unit.empty() ? otherwise : size_among(units, unit);
    if (std::isnan(scale)) reader.fail(what + " is in " + excerpt(unit) + ", which is no unit that is known for it");
    return scale;
  }

  /// A division by 1000 is exact where a product with 0.001 is not.
  double value(column which) {
    const double scale = scales[which];
    const double inverse = std::round(1 / scale);
    const double result =
        std::fabs(inverse * scale - 1) < 1e-12 ? reader.number(which) / inverse : reader.number(which) * scale;
    if (std::isinf(result)) reader.fail(excerpt(reader.text(which)) + " is too large");
    return result;
  }
};

}  // namespace detail

/// The flights in a file, in seconds and metres, and in the order of their first rows. Without a flight column the file
/// is one flight. Empty and NaN cells give missing samples. Throws file_error if a row is damaged or ambiguous, or time
/// runs back in a flight.
inline std::vector<trajectory> read_trajectories(const std::filesystem::path& path, const table_options& options = {}) {
  const std::string text = read_file(path);
  return detail::flight_table{path, text, options}.flights;
}

/// Adds a flight under an unused label, after the file's bytes and in its dialect and units. An absent or empty file
/// gets a header. The file is updated as by `update_file`: a kill cannot damage it, and appends at the same time all
/// arrive. Throws file_error, and changes nothing, if the file has no flight column or would not read back.
inline void append_trajectory(const std::filesystem::path& path, const trajectory& flight) {
  update_file(path, [&](const std::string& old_text) {
    const std::string_view text = old_text.empty() ? std::string_view{"flight,t,x,y,z\n"} : old_text;
    const detail::flight_table table{path, text};
    if (!table.reader.has(table.label)) throw file_error(path, "has no flight column, so it holds only one flight");
    std::string result{text};
    if (!text.ends_with('\n') && !text.ends_with('\r')) result += table.reader.line_end();
    const double label = table.unused_label();
    for (const auto& [time, position, error] : flight) {
      result += table.reader.format_row({label, time / table.scales[table.t], position.x / table.scales[table.x],
                                         position.y / table.scales[table.y], position.z / table.scales[table.z]});
    }
    [[maybe_unused]] const detail::flight_table read_back{path.string() + " with the new flight", result};
    return result;
  });
}

}  // namespace saccade::io
