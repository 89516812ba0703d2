// Finds a table's header, and in it the columns that are asked for.
#pragma once

#include <utility>

#include "saccade/io/detail/csv/headings.hpp"
#include "saccade/io/detail/csv/rows.hpp"
#include "saccade/io/errors.hpp"

namespace saccade::io {

/// As a column's unit, accepts whichever the header names.
inline constexpr const char* any_unit = "*";

/// A column to look for, in lower case. A header names it as "x", "x (m)", "x [m]" or "x_m", in any case. Its unit may
/// also stand in a row below the header.
struct csv_column {
  std::string name;
  std::string unit{};
  bool required = true;
  std::vector<std::string>
      aliases{};            ///< Names to take for want of its own, the better first. "*x" is the x of any position.
  std::size_t number = 0;   ///< Its place, counted from 1, if it is to be taken from there whatever its name.
  bool may_repeat = false;  ///< The header may name it twice, if the two cells agree in every row.
};

/// The header lacks a column, or has several that could be it.
class column_error : public file_error {
 public:
  using file_error::file_error;
};

namespace detail {

class csv_header {
  using column_list = std::vector<csv_column>;

 public:
  static constexpr std::size_t absent = std::string::npos;

  csv_rows rows;                                           ///< At the header's last row, with the table's separator.
  std::vector<std::size_t> places;                         ///< Of each column that was asked for, or `absent`.
  std::vector<csv_heading> headings;                       ///< Likewise.
  std::vector<std::pair<std::size_t, std::size_t>> twins;  ///< The places of columns that stand twice.
  std::size_t width = 0;
  std::size_t named_width = 0;  ///< Without the empty cells at the end.

  csv_header(std::filesystem::path path, std::string_view text, const column_list& columns)
      : path_(std::move(path)), text_(text) {
    if (text_.starts_with("\xEF\xBB\xBF")) text_.remove_prefix(3);
    if (text_.empty()) throw file_error(path_, "is empty");
    if (contains(text_, '\0')) throw file_error(path_, "holds NUL bytes: save it as CSV in UTF-8");
    const auto needs_name = [](const csv_column& column) { return column.required && column.number == 0; };
    if (std::ranges::any_of(columns, needs_name) || std::ranges::none_of(columns, &csv_column::number)) {
      find_named(columns);
    } else if (std::ranges::none_of(separators, [&](char separator) { return find_numbered(columns, separator); })) {
      throw file_error(path_, "has no row with numbers in those columns");
    }
    line_ = rows.line;
    width = rows.cells.size();
    named_width = rows.filled();
    for (const csv_column& column : columns) locate(column);
    skip_further_names(columns);
    take_row_of_units(columns);
  }

  std::optional<std::string> stated_above(std::string_view key) const {
    for (csv_rows above{text_, rows.separator}; above.next() && above.line < line_;) {
      const auto cell = std::ranges::find(above.cells, key, [](const std::string& each) { return folded(each); });
      if (cell != above.cells.end()) return cell + 1 == above.cells.end() ? "" : folded(cell[1]);
    }
    return std::nullopt;
  }

 private:
  static constexpr char separators[] = {',', ';', '\t', '|'};
  static constexpr std::size_t last_header_line = 1000;

  template <class Error>
  [[noreturn]] void fail(const std::string& cause) const {
    throw Error(path_, rows.at_line(cause));
  }

  /// Goes to the first row that names every required column.
  void find_named(const column_list& columns) {
    std::string cause = "has no header";
    std::size_t fewest_lacking = absent;
    for (const char separator : separators) {
      for (rows = {text_, separator}; rows.next() && rows.line <= last_header_line && !rows.open_quote;) {
        const auto [lacking, names] = lacking_among(columns);
        if (lacking == 0) return;
        if (lacking < fewest_lacking) cause = rows.at_line("the header has no column " + names);
        fewest_lacking = std::min(fewest_lacking, lacking);
      }
    }
    throw column_error(path_, cause);
  }

  /// How many required columns this row does not name, and which.
  std::pair<std::size_t, std::string> lacking_among(const column_list& columns) const {
    std::size_t lacking = 0;
    std::string names;
    for (const csv_column& column : columns) {
      if (!column.required || !places_of(column).empty()) continue;
      names += (lacking++ > 0 ? ", " : "") + column.name;
      if (!column.unit.empty() && column.unit != any_unit) names += " (" + column.unit + ")";
    }
    return {lacking, names};
  }

  void locate(const csv_column& column) {
    const std::vector<std::size_t> found = places_of(column);
    if (found.empty() && column.required && column.number > 0)
      fail<column_error>("the header has no column number " + std::to_string(column.number));
    if (found.size() == 2 && column.may_repeat) {
      twins.emplace_back(found[0], found[1]);
    } else if (found.size() > 1) {
      fail<column_error>("the header names the column " + column.name + " twice, as number " +
                         std::to_string(found[0] + 1) + " and " + std::to_string(found[1] + 1));
    }
    if (!found.empty() && contains(places, found[0]))
      fail<file_error>("one column cannot be both " + column.name + " and another");
    places.push_back(found.empty() ? absent : found[0]);
    headings.push_back(found.empty() ? csv_heading{} : csv_heading::of(rows.cells[found[0]]));
  }

  /// The cells of this row that name `column` best.
  std::vector<std::size_t> places_of(const csv_column& column) const {
    if (column.number > 0) return std::vector(column.number <= rows.cells.size() ? 1 : 0, column.number - 1);
    std::vector<csv_heading> row(rows.cells.size());
    std::ranges::transform(rows.cells, row.begin(), csv_heading::of);
    std::vector<std::size_t> found;
    std::size_t best = absent;
    for (std::size_t cell = 0; cell < row.size(); ++cell) {
      const std::size_t rank = rank_of(column, row, cell);
      if (rank < best) found.clear();
      best = min(best, rank);
      if (rank == best && rank != absent) found.push_back(cell);
    }
    return found;
  }

  /// Its own name comes first: bare or in seconds or metres, and then in another unit. The aliases follow.
  std::size_t rank_of(const csv_column& column, const std::vector<csv_heading>& row, std::size_t place) const {
    const std::string& name = row[place].name;
    const std::string& named_unit = row[place].unit;
    if (folded(rows.cells[place], " ") == column.name) return 0;
    if (!named_unit.empty() && named_unit != column.unit && column.unit != any_unit) return absent;
    if (name == column.name) return named_unit.empty() || named_unit == "s" || named_unit == "m" ? 1 : 2;
    const auto alias = std::ranges::find_if(column.aliases, [&](const std::string& each) {
      return each.starts_with('*') ? is_axis_of_position(name, each.back(), row) : name == each;
    });
    return alias == column.aliases.end() ? absent : 3 + static_cast<std::size_t>(alias - column.aliases.begin());
  }

  /// TrackMate names its columns twice more, before it gives their units.
  void skip_further_names(const column_list& columns) {
    for (csv_rows below = rows; below.next() && below.line <= line_ + 2; rows = below) {
      const auto names_again = [&](std::size_t column) {
        const std::size_t place = places[column];
        return place == absent || (place < below.cells.size() && folded(below.cells[place]) == columns[column].name);
      };
      for (std::size_t column = 0; column < places.size(); ++column) {
        if (!names_again(column)) return;
      }
    }
  }

  void take_row_of_units(const column_list& columns) {
    csv_rows below = rows;
    while (below.next() && below.filled() == 0) continue;
    const auto cell_of = [&](std::size_t place) { return place < below.cells.size() ? below.cells[place] : ""; };
    const auto is_unit = [&](std::size_t place) { return !lone_unit(cell_of(place)).empty(); };
    const auto is_value = [&](std::size_t place) { return is_number(cell_of(place)); };
    if (below.line == rows.line || std::ranges::none_of(places, is_unit) || std::ranges::any_of(places, is_value))
      return;
    rows = below;
    for (std::size_t column = 0; column < places.size(); ++column) {
      const std::string stated = folded(cell_of(places[column]), " ()[]");
      const std::string& wanted = columns[column].unit == any_unit ? headings[column].unit : columns[column].unit;
      if (stated.empty()) continue;
      if (!wanted.empty() && stated != wanted)
        fail<file_error>(columns[column].name + " is in " + excerpt(stated) + ", but must be in " + wanted);
      headings[column].unit = stated;
    }
  }

  static bool is_number(std::string cell) {
    std::ranges::replace(cell, ',', '.');
    return parse_number(cell).has_value();
  }

  /// For columns that are known only by their numbers. The data begin where the first of them holds a number and none
  /// holds text. The header is the nearest row above that is as wide and is no row of units, or else an empty one.
  bool find_numbered(const column_list& columns, char separator) {
    const auto is_data = [&](const csv_rows& row) {
      bool is_first = true;
      return std::ranges::all_of(columns, [&](const csv_column& column) {
        if (!column.required) return true;
        if (column.number > row.cells.size()) return false;
        const std::string& cell = row.cells[column.number - 1];
        return (!std::exchange(is_first, false) && cell.empty()) || is_number(cell);
      });
    };
    const auto is_unit = [](const std::string& cell) { return !lone_unit(cell).empty(); };
    csv_rows row{text_, separator};
    csv_rows header = row;
    for (csv_rows before = row; row.next() && row.line <= last_header_line; before = row) {
      if (!is_data(row)) {
        if (row.filled() > 0 && std::ranges::count_if(row.cells, is_unit) < 2) header = row;
        continue;
      }
      rows = header.filled() >= row.filled() ? header : before;
      if (header.filled() < row.filled()) {
        if (std::ranges::count_if(before.cells, is_unit) >= 2)
          fail<file_error>("the row of units has no header above it");
        rows.cells.assign(row.filled(), "?");
        rows.cells.resize(row.cells.size());
      }
      return true;
    }
    return false;
  }

  std::filesystem::path path_;
  std::string_view text_;
  std::size_t line_ = 0;
};

}  // namespace detail
}  // namespace saccade::io
