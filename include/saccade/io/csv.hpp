// Tables of numbers, as spreadsheets and scripts save them.
#pragma once

#include <utility>

#include "saccade/core/math.hpp"
#include "saccade/io/csv_headings.hpp"
#include "saccade/io/csv_rows.hpp"
#include "saccade/io/errors.hpp"
#include "saccade/io/text.hpp"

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
      aliases{};           ///< Names to take for want of its own, the better first. "*x" is the x of any position.
  std::size_t number = 0;  ///< Its place, counted from 1, if it is to be taken from there whatever its name.
};

/// The header lacks a column, or has several that could be it.
class column_error : public file_error {
 public:
  using file_error::file_error;
};

/// Reads a table row by row. A column is known by its index in the constructor's list. Every failure is a file_error.
class csv_reader {
 public:
  /// Finds the header, which is the first row that names every required column, and from it the separator. `text` must
  /// outlive the reader; `path` is for messages.
  csv_reader(std::filesystem::path path, std::string_view text, std::vector<csv_column> columns)
      : path_(std::move(path)), columns_(std::move(columns)) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    if (text.empty()) throw file_error(path_, "is empty");
    if (detail::contains(text, '\0')) throw file_error(path_, "holds NUL bytes: save it as CSV in UTF-8");
    text_ = text;
    find_header();
    header_line_ = rows_.line;
    width_ = rows_.cells.size();
    named_width_ = rows_.filled();
    if (width_ == 1) rows_.separator = '\t';  // In a table of one column, a comma can only be part of a number.
    if (!rows_.line_end.empty()) line_end_ = rows_.line_end;
    for (const csv_column& column : columns_) {
      const std::vector<std::size_t> places = places_of(column);
      if (places.size() > 1) {
        fail_columns("the header names the column " + column.name + " twice, as number " +
                     std::to_string(places[0] + 1) + " and " + std::to_string(places[1] + 1));
      }
      if (!places.empty() && detail::contains(places_, places[0]))
        fail("one column cannot be both " + column.name + " and another");
      places_.push_back(places.empty() ? absent : places[0]);
      headings_.push_back(places.empty() ? detail::csv_heading{} : detail::csv_heading::of(rows_.cells[places[0]]));
    }
    take_row_of_units();
  }

  bool has(std::size_t column) const { return places_[column] != absent; }

  /// The unit that the header gives a column, in lower case, or an empty text.
  const std::string& unit(std::size_t column) const { return headings_[column].unit; }
  /// Likewise its name there.
  const std::string& heading(std::size_t column) const { return headings_[column].name; }

  /// The cell after the one that is `key`, in the rows above the header. Both are in lower case.
  std::optional<std::string> stated_above(std::string_view key) const {
    for (detail::csv_rows above{text_, rows_.separator}; above.next() && above.line < header_line_;) {
      const auto cell =
          std::ranges::find(above.cells, key, [](const std::string& each) { return detail::folded(each); });
      if (cell != above.cells.end()) return cell + 1 == above.cells.end() ? "" : detail::folded(cell[1]);
    }
    return std::nullopt;
  }

  /// Moves past empty rows and comments to the next row, or returns false at the end.
  bool next_row() {
    while (rows_.next()) {
      if (rows_.open_quote) fail("a quote is never closed");
      const std::size_t count = rows_.cells.size();
      const std::string& first = rows_.cells[0];
      const bool lone_remark = first.starts_with('#') && rows_.filled() == 1 && named_width_ > 1;  // Else "#N/A".
      if (rows_.filled() == 0 || first.starts_with("# ") || lone_remark) continue;
      if (count >= named_width_ && rows_.filled() <= width_) return true;
      fail(std::string(count < named_width_ ? "the row is truncated" : "the row is too long") + ": it has " +
           std::to_string(count) + " cells, and the header " + std::to_string(named_width_));
    }
    if (!mark_is_certain_ && !doubt_.empty()) throw file_error(path_, doubt_);
    return false;
  }

  /// This row's cell in a column that the table has.
  const std::string& text(std::size_t column) const { return rows_.cells[places_[column]]; }

  /// That cell as a finite number, or NaN if it is empty or marked as missing.
  double number(std::size_t column) {
    constexpr std::string_view missing_marks[] = {"", "na", "n/a", "#n/a", "null", "none"};
    std::string cell = text(column);
    if (places_[column] + 1 == named_width_) require_whole(cell);
    std::ranges::replace(cell, ',', '.');
    const std::optional<double> value = parse_number(cell);
    if (!value && detail::contains(missing_marks, detail::folded(cell))) return missing;
    if (!value || std::isinf(*value)) fail(describe(column) + ", which is not a finite number");
    note_decimal_mark(column);
    return *value;
  }

  /// That cell as a finite number, which must not be missing.
  double present_number(std::size_t column) {
    const double value = number(column);
    if (std::isnan(value)) fail(describe(column) + ", but must be a number");
    return value;
  }

  /// Throws a file_error that names this row's line.
  [[noreturn]] void fail(const std::string& cause) const { throw file_error(path_, at_line(cause)); }

  /// The header's line end.
  std::string_view line_end() const { return line_end_; }

  /// A line in the dialect and column order of the rows read so far, from one value for each column of the list.
  std::string format_row(const std::vector<double>& values) const {
    const bool decimal_comma = decimal_mark_ == ',' || (decimal_mark_ == 0 && rows_.separator == ';');
    std::string row;
    for (std::size_t place = 0; place < width_; ++place) {
      const auto column = static_cast<std::size_t>(std::ranges::find(places_, place) - places_.begin());
      std::string cell = column < places_.size() ? format_number(values.at(column)) : "";
      if (decimal_comma) std::ranges::replace(cell, '.', ',');
      if (place > 0) row += rows_.separator;
      row += detail::contains(cell, rows_.separator) ? '"' + cell + '"' : cell;
    }
    return row.append(line_end_);
  }

 private:
  static constexpr std::size_t absent = std::string::npos;
  static constexpr std::size_t last_header_line = 1000;

  [[noreturn]] void fail_columns(const std::string& cause) const { throw column_error(path_, at_line(cause)); }

  std::string at_line(const std::string& cause) const { return "line " + std::to_string(rows_.line) + ": " + cause; }
  std::string describe(std::size_t column) const {
    return columns_[column].name + " is " + detail::excerpt(text(column));
  }

  /// The cells of this row that name `column` best.
  std::vector<std::size_t> places_of(const csv_column& column) const {
    if (column.number > 0) return std::vector(column.number <= rows_.cells.size() ? 1 : 0, column.number - 1);
    std::vector<detail::csv_heading> row;
    for (const std::string& cell : rows_.cells) row.push_back(detail::csv_heading::of(cell));
    std::vector<std::size_t> places;
    std::size_t best = absent;
    for (std::size_t place = 0; place < row.size(); ++place) {
      const std::size_t rank = rank_of(column, row, place);
      if (rank < best) places.clear();
      best = min(best, rank);
      if (rank == best && rank != absent) places.push_back(place);
    }
    return places;
  }

  /// Its own name comes first: bare or in seconds or metres, and then in another unit. The aliases follow.
  std::size_t rank_of(const csv_column& column, const std::vector<detail::csv_heading>& row, std::size_t place) const {
    const std::string& name = row[place].name;
    const std::string& named_unit = row[place].unit;
    if (detail::folded(rows_.cells[place], " ") == column.name) return 0;
    if (!named_unit.empty() && named_unit != column.unit && column.unit != any_unit) return absent;
    if (name == column.name) return named_unit.empty() || named_unit == "s" || named_unit == "m" ? 1 : 2;
    const auto alias = std::ranges::find_if(column.aliases, [&](const std::string& each) {
      return each.starts_with('*') ? detail::is_axis_of_position(name, each.back(), row) : name == each;
    });
    return alias == column.aliases.end() ? absent : 3 + static_cast<std::size_t>(alias - column.aliases.begin());
  }

  void take_row_of_units() {
    detail::csv_rows below = rows_;
    while (below.next() && below.filled() == 0) continue;
    const auto cell_of = [&](std::size_t place) { return place < below.cells.size() ? below.cells[place] : ""; };
    const auto is_unit = [&](std::size_t place) { return !detail::lone_unit(cell_of(place)).empty(); };
    const auto is_value = [&](std::size_t place) { return is_number(cell_of(place)); };
    if (below.line == rows_.line || std::ranges::none_of(places_, is_unit) || std::ranges::any_of(places_, is_value))
      return;
    rows_ = below;
    for (std::size_t column = 0; column < places_.size(); ++column) {
      const std::string stated = detail::folded(cell_of(places_[column]), " ()[]");
      const std::string& wanted = columns_[column].unit == any_unit ? unit(column) : columns_[column].unit;
      if (stated.empty()) continue;
      if (!wanted.empty() && stated != wanted)
        fail(columns_[column].name + " is in " + detail::excerpt(stated) + ", but must be in " + wanted);
      headings_[column].unit = stated;
    }
  }

  static bool is_number(std::string cell) {
    std::ranges::replace(cell, ',', '.');
    return parse_number(cell).has_value();
  }

  /// For columns that are known only by their numbers. The data begin where the first of them holds a number and none
  /// holds text. The header is the nearest row above that is as wide and is no row of units, or else an empty one.
  bool find_numbered_header(char separator) {
    const auto is_data = [&](const detail::csv_rows& row) {
      bool is_first = true;
      return std::ranges::all_of(columns_, [&](const csv_column& column) {
        if (!column.required) return true;
        if (column.number > row.cells.size()) return false;
        const std::string& cell = row.cells[column.number - 1];
        return (!std::exchange(is_first, false) && cell.empty()) || is_number(cell);
      });
    };
    const auto is_unit = [](const std::string& cell) { return !detail::lone_unit(cell).empty(); };
    detail::csv_rows row{text_, separator};
    detail::csv_rows header = row;
    for (detail::csv_rows before = row; row.next() && row.line <= last_header_line; before = row) {
      if (!is_data(row)) {
        if (row.filled() > 0 && std::ranges::count_if(row.cells, is_unit) < 2) header = row;
        continue;
      }
      rows_ = header.filled() >= row.filled() ? header : before;
      if (header.filled() < row.filled()) {
        if (std::ranges::count_if(before.cells, is_unit) >= 2) fail("the row of units has no header above it");
        rows_.cells.assign(row.filled(), "?");
        rows_.cells.resize(row.cells.size());
      }
      return true;
    }
    return false;
  }

  void find_header() {
    std::string cause;
    std::size_t fewest_lacking = absent;
    const bool is_numbered =
        std::ranges::all_of(columns_, [](const csv_column& column) { return column.number > 0 || !column.required; }) &&
        std::ranges::any_of(columns_, &csv_column::number);
    for (const char separator : {',', ';', '\t', '|'}) {
      if (is_numbered && find_numbered_header(separator)) return;
      if (is_numbered) continue;
      for (rows_ = {text_, separator}; rows_.next() && rows_.line <= last_header_line && !rows_.open_quote;) {
        std::string names;
        std::size_t lacking = 0;
        for (const csv_column& column : columns_) {
          if (!column.required || !places_of(column).empty()) continue;
          names += (lacking++ > 0 ? ", " : "") + column.name;
          if (!column.unit.empty() && column.unit != any_unit) names += " (" + column.unit + ")";
        }
        if (lacking == 0) return;
        if (lacking < fewest_lacking) cause = at_line("the header has no column " + names);
        fewest_lacking = std::min(fewest_lacking, lacking);
      }
    }
    if (is_numbered) throw file_error(path_, "has no row with numbers in those columns");
    throw column_error(path_, cause.empty() ? "has no header" : cause);
  }

  /// A table has one decimal mark. Except between semicolons, "1,234" alone does not tell which.
  void note_decimal_mark(std::size_t column) {
    const std::string& cell = text(column);
    const std::size_t at = cell.find_first_of(".,");
    if (at == absent) return;
    if (decimal_mark_ != 0 && decimal_mark_ != cell[at]) {
      fail(describe(column) + ", but earlier numbers have the decimal mark '" + decimal_mark_ + "'");
    }
    decimal_mark_ = cell[at];
    const std::size_t start = cell.find_first_of(detail::digits);
    const bool could_be_thousands = at + 4 == cell.size() && start < at && at <= start + 3 && cell[start] != '0';
    mark_is_certain_ |= decimal_mark_ == '.' || rows_.separator == ';' || !could_be_thousands;
    if (mark_is_certain_ || !doubt_.empty()) return;
    doubt_ = at_line(describe(column) + ", where the comma may mark decimals or thousands: use decimal points");
  }

  /// A file cut inside its last cell looks like one that only lacks the last line end. It is taken as cut if that cell
  /// alone is empty, or is shorter than a fixed format that every row above has.
  void require_whole(const std::string& cell) {
    const std::size_t at = cell.find_first_of(".,");
    const std::size_t decimals = at == absent ? 0 : cell.size() - at - 1;
    if (rows_.line_end.empty() && rows_.cells.size() == named_width_) {
      const bool fixed_format = rows_above_ >= 3 && fixed_decimals_ >= 3;
      if (cell.empty() ? rows_.filled() + 1 == named_width_ : fixed_format && decimals < fixed_decimals_) {
        fail("the last row looks truncated: if it is whole, end it with a line break");
      }
    }
    if (!cell.empty()) fixed_decimals_ = rows_above_++ == 0 || decimals == fixed_decimals_ ? decimals : 0;
  }

  std::filesystem::path path_;
  std::vector<csv_column> columns_;
  std::vector<std::size_t> places_;
  std::vector<detail::csv_heading> headings_;
  std::string_view text_;
  std::size_t header_line_ = 0;
  detail::csv_rows rows_;
  std::size_t width_ = 0;
  std::size_t named_width_ = 0;
  std::string_view line_end_ = "\n";
  char decimal_mark_ = 0;
  bool mark_is_certain_ = false;
  std::string doubt_;
  std::size_t rows_above_ = 0;
  std::size_t fixed_decimals_ = 0;
};

}  // namespace saccade::io
