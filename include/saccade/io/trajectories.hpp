// Flights in CSV files, with the columns flight, t, x, y and z in seconds and metres.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "saccade/flight/trajectory.hpp"
#include "saccade/io/csv.hpp"
#include "saccade/io/file.hpp"

namespace saccade::io {
namespace detail {

/// A table of flights that has been read to its end.
struct flight_table {
  enum column : std::uint8_t { label, t, x, y, z };

  csv_reader reader;
  std::vector<trajectory> flights;
  std::unordered_map<std::string, std::size_t> index_of_label;

  flight_table(const std::filesystem::path& path, std::string_view text)
      : reader(path, text, {{.name = "flight", .required = false}, {"t", "s"}, {"x", "m"}, {"y", "m"}, {"z", "m"}}) {
    std::vector<double> latest_times;
    while (reader.next_row()) {
      if (reader.has(label) && reader.text(label).empty()) reader.fail("the row names no flight");
      const auto [entry, added] =
          index_of_label.try_emplace(reader.has(label) ? reader.text(label) : "", flights.size());
      if (added) {
        flights.emplace_back();
        latest_times.push_back(missing);
      }
      const observation sample{reader.number(t), {reader.number(x), reader.number(y), reader.number(z)}};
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
};

}  // namespace detail

/// The flights in a file, in the order of their first rows. Without a flight column the file is one flight. Empty and
/// NaN cells give missing samples. Throws file_error if a row is damaged or ambiguous, or time runs back in a flight.
inline std::vector<trajectory> read_trajectories(const std::filesystem::path& path) {
  const std::string text = read_file(path);
  return detail::flight_table{path, text}.flights;
}

/// Adds a flight under an unused label, after the file's bytes and in its dialect. An absent or empty file gets a
/// header. The file is updated as by `update_file`: a kill cannot damage it, and appends at the same time all arrive.
/// Throws file_error, and changes nothing, if the file has no flight column or would not read back.
inline void append_trajectory(const std::filesystem::path& path, const trajectory& flight) {
  update_file(path, [&](const std::string& old_text) {
    const std::string_view text = old_text.empty() ? std::string_view{"flight,t,x,y,z\n"} : old_text;
    const detail::flight_table table{path, text};
    if (!table.reader.has(table.label)) throw file_error(path, "has no flight column, so it holds only one flight");
    std::string result{text};
    if (!text.ends_with('\n') && !text.ends_with('\r')) result += table.reader.line_end();
    const double label = table.unused_label();
    for (const auto& [time, position, error] : flight) {
      result += table.reader.format_row({label, time, position.x, position.y, position.z});
    }
    [[maybe_unused]] const detail::flight_table read_back{path.string() + " with the new flight", result};
    return result;
  });
}

}  // namespace saccade::io
