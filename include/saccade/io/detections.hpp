// Tables of what a detector has found in each frame: points, and boxes in the columns of MOTChallenge.
#pragma once

#include <map>

#include "saccade/io/csv.hpp"
#include "saccade/io/file.hpp"
#include "saccade/tracking/bounding_box.hpp"

namespace saccade::io {

/// Each frame's detections, in the file's order, by the frame's number.
template <class Detection>
using detections_by_frame = std::map<std::int64_t, std::vector<Detection>>;

struct point_table {
  detections_by_frame<vec3> frames;
  bool has_z = false;  ///< Otherwise each z is 0.
  int missing = 0;     ///< The rows that were left out, since they have no position.
};

/// A box as MOTChallenge gives it.
struct scored_box {
  vec2 corner;  ///< Its left and its top.
  vec2 size;
  double score;  ///< NaN if the file has none.

  bounding_box<2> bounds() const { return {(corner + size / 2).as<float>(), size.as<float>()}; }
};

namespace detail {

inline std::int64_t frame_number(csv_reader& table) {
  const double number = table.present_number(0);
  if (number != std::floor(number) || std::fabs(number) > 1e15)
    table.fail("frame is " + excerpt(table.text(0)) + ", but must be a whole number");
  return static_cast<std::int64_t>(number);
}

/// If the names fail, the first columns are taken from these places, provided that the first has this heading.
inline csv_reader named_or_numbered(const std::filesystem::path& path, std::string_view text,
                                    std::vector<csv_column> columns, const std::vector<std::size_t>& places,
                                    std::string_view heading) {
  try {
    return {path, text, columns};
  } catch (const column_error&) {
    for (std::size_t k = 0; k < places.size(); ++k) columns[k].number = places[k];
    csv_reader table{path, text, columns};
    if (!table.heading(0).starts_with(heading)) throw;
    return table;
  }
}

}  // namespace detail

/// Reads the columns frame, x, y and perhaps z, as trackpy, TrackMate and ThunderSTORM name them. The rows may come in
/// any order. Throws file_error.
inline point_table read_points(const std::filesystem::path& path) {
  const std::string text = read_file(path);
  const auto axis = [](const std::string& name, bool required) {
    return csv_column{name, any_unit, required, {"position_" + name, "*" + name}};
  };
  std::vector<csv_column> columns{{.name = "frame", .aliases = {"frame_number", "frame_index", "slice"}},
                                  axis("x", true),
                                  axis("y", true),
                                  axis("z", false)};
  columns[0].may_repeat = true;  // pandas writes its index too.
  csv_reader table{path, text, columns};
  point_table points{.frames = {}, .has_z = table.has(3)};
  for (const std::size_t column : {2U, 3U}) {
    if (table.has(column) && table.unit(column) != table.unit(1))
      throw file_error(path, "gives x and " + table.heading(column) + " in different units");
  }
  while (table.next_row()) {
    const std::int64_t frame = detail::frame_number(table);
    const vec3 point{table.number(1), table.number(2), points.has_z ? table.number(3) : 0};
    if (std::isnan(point.x + point.y + point.z)) {
      ++points.missing;
    } else {
      points.frames[frame].push_back(point);
    }
  }
  return points;
}

/// Reads frame, id, left, top, width, height and perhaps a score. Without a header those are the first columns, as in
/// MOTChallenge's det.txt. The id is ignored. Throws file_error.
inline detections_by_frame<scored_box> read_boxes(const std::filesystem::path& path) {
  const std::string text = read_file(path);
  std::vector<csv_column> columns{{.name = "frame"},
                                  {"left", any_unit, true, {"bb_left", "x"}},
                                  {"top", any_unit, true, {"bb_top", "y"}},
                                  {"width", any_unit, true, {"bb_width", "w"}},
                                  {"height", any_unit, true, {"bb_height", "h"}},
                                  {"score", "", false, {"conf", "confidence"}}};
  csv_reader table = detail::named_or_numbered(path, text, columns, {1, 3, 4, 5, 6, 7}, "?");
  detections_by_frame<scored_box> frames;
  while (table.next_row()) {
    const auto pair = [&](std::size_t first) {
      return vec2{table.present_number(first), table.present_number(first + 1)};
    };
    const scored_box box{pair(1), pair(3), table.has(5) ? table.number(5) : missing};
    if (!(min(box.size.x, box.size.y) >= 0 && norm(box.corner) + norm(box.size) < 1e15))
      table.fail("a box's width and height must not be negative, and none of its numbers above 1e15");
    frames[detail::frame_number(table)].push_back(box);
  }
  return frames;
}

}  // namespace saccade::io
