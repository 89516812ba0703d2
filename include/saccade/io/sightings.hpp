// Tables of where cameras have seen a ball.
#pragma once

#include <unordered_map>

#include "saccade/flight/sighted_flight.hpp"
#include "saccade/io/csv.hpp"
#include "saccade/io/file.hpp"

namespace saccade::io {

struct sighting_table {
  std::vector<std::string>
      labels;  ///< Of the flights, in the order of their first rows. Without such a column it is "0".
  std::vector<std::vector<pixel_sighting>> flights;
  std::vector<std::size_t> flight_of_row;  ///< For the file's own order.
  bool names_cameras = false;
  bool has_radii = false;
};

namespace detail {

/// A camera goes by its name, by left or right, or by a number. Numbers that reach the count of the cameras, and lack
/// 0, count from 1.
inline void number_cameras(const std::filesystem::path& path, const std::vector<std::string>& given,
                           const std::vector<std::string>& names, sighting_table& table) {
  const auto count = static_cast<double>(names.size());
  const auto has = [&](double number) {
    return std::ranges::any_of(given, [&](const std::string& text) { return parse_number(text) == number; });
  };
  const bool are_all_names = std::ranges::all_of(given, [&](const std::string& text) {
    return std::ranges::any_of(names, [&](const std::string& name) { return folded(name) == text; });
  });
  std::vector<int> indices;
  for (const std::string& text : given) {
    const auto named = std::ranges::find(names, text, [](const std::string& name) { return folded(name); });
    double index = parse_number(text).value_or(missing) - (has(count) && !has(0) ? 1 : 0);
    if (named != names.end() && (std::isnan(index) || are_all_names))
      index = static_cast<double>(named - names.begin());
    if (std::isnan(index) && names.size() == 2 && (text == "left" || text == "right")) index = text == "left" ? 0 : 1;
    if (!(index >= 0 && index < count && index == std::floor(index))) {
      throw file_error(path, "names the camera " + excerpt(text) + ", but the calibration has " + format_number(count) +
                                 (names.size() == 1 ? " camera" : " cameras") + ", numbered from 0");
    }
    indices.push_back(static_cast<int>(index));
  }
  for (std::vector<pixel_sighting>& flight : table.flights) {
    for (pixel_sighting& seen : flight) seen.camera = indices[static_cast<std::size_t>(seen.camera)];
  }
}

}  // namespace detail

/// Reads the columns t, u and v, and perhaps flight, camera and radius. The pixel's may also be named x and y.
/// `cameras` has the name of each camera, which may be empty. Empty cells give missing sightings. Throws file_error.
inline sighting_table read_sightings(const std::filesystem::path& path, const std::vector<std::string>& cameras) {
  enum column : std::uint8_t { label, camera, t, u, v, radius, z };
  const std::string text = read_file(path);
  csv_reader reader{path,
                    text,
                    {{.name = "flight", .required = false},
                     {"camera", "", false, {"cam", "camera_id", "view"}},
                     {"t", any_unit, true, {"time", "timestamp", "time_stamp", "seconds"}},
                     {"u", "px", true, {"x", "pixel_x"}},
                     {"v", "px", true, {"y", "pixel_y"}},
                     {"radius", "px", false},
                     {"z", any_unit, false}}};
  if (reader.has(z) && reader.heading(u) != "u")
    throw file_error(path, "has x, y and z, but sightings are the pixels u and v");
  const double seconds = reader.unit(t).empty() ? 1 : detail::size_among(detail::units_of_time, reader.unit(t));
  if (std::isnan(seconds))
    throw file_error(path, "t is in " + detail::excerpt(reader.unit(t)) + ", which is no unit of time");

  sighting_table table{.names_cameras = reader.has(camera), .has_radii = reader.has(radius)};
  std::unordered_map<std::string, std::size_t> index_of_label;
  std::vector<std::string> given;
  while (reader.next_row()) {
    if (reader.has(label) && reader.text(label).empty()) reader.fail("the row names no flight");
    const auto [entry, is_new] =
        index_of_label.try_emplace(reader.has(label) ? reader.text(label) : "0", table.flights.size());
    if (is_new) {
      table.labels.push_back(entry->first);
      table.flights.emplace_back();
    }
    const std::string name = reader.has(camera) ? detail::folded(reader.text(camera)) : "0";
    const auto index = std::ranges::find(given, name) - given.begin();
    if (index == std::ssize(given)) given.push_back(name);
    if (given.size() > 2 * cameras.size()) reader.fail("it names more cameras than the calibration has");
    table.flight_of_row.push_back(entry->second);
    table.flights[entry->second].push_back({.camera = static_cast<int>(index),
                                            .pixel = {reader.number(u), reader.number(v)},
                                            .time = seconds * reader.number(t),
                                            .radius = reader.has(radius) ? reader.number(radius) : missing});
  }
  if (table.names_cameras) detail::number_cameras(path, given, cameras, table);
  return table;
}

}  // namespace saccade::io
