// Tables of numbers, as spreadsheets and scripts save them.
#pragma once

#include <utility>

#include "saccade/core/math.hpp"
#include "saccade/io/csv_header.hpp"

namespace saccade::io {

/// Reads a table row by row. A column is known by its index in the constructor's list. Every failure is a file_error.
class csv_reader {
 public:
  /// Finds the header, which is the first row that names every required column, and from it the separator. `text` must
  /// outlive the reader; `path` is for messages.
  csv_reader(std::filesystem::path path, std::string_view text, std::vector<csv_column> columns)
      : path_(std::move(path)), columns_(std::move(columns)), header_(path_, text, columns_), rows_(header_.rows) {
    if (header_.width == 1) rows_.separator = '\t';  // In a table of one column, a comma can only be part of a number.
    if (!rows_.line_end.empty()) line_end_ = rows_.line_end;
  }

  bool has(std::size_t column) const { return header_.places[column] != absent; }

  /// The unit that the header gives a column, in lower case, or an empty text.
  const std::string& unit(std::size_t column) const { return header_.headings[column].unit; }
  /// Likewise its name there.
  const std::string& heading(std::size_t column) const { return header_.headings[column].name; }

  /// The cell after the one that is `key`, in the rows above the header. Both are in lower case.
  std::optional<std::string> stated_above(std::string_view key) const { return header_.stated_above(key); }

  /// Moves past empty rows and comments to the next row, or returns false at the end.
  bool next_row() {
    while (rows_.next()) {
      if (rows_.open_quote) fail("a quote is never closed");
      const std::size_t count = rows_.cells.size();
      const std::string& first = rows_.cells[0];
      const bool lone_remark =
          first.starts_with('#') && rows_.filled() == 1 && header_.named_width > 1;  // Else "#N/A".
      if (rows_.filled() == 0 || first.starts_with("# ") || lone_remark) continue;
      if (count >= header_.named_width && rows_.filled() <= header_.width) {
        require_twins_agree();
        return true;
      }
      fail(std::string(count < header_.named_width ? "the row is truncated" : "the row is too long") + ": it has " +
           std::to_string(count) + " cells, and the header " + std::to_string(header_.named_width));
    }
    if (!mark_is_certain_ && !doubt_.empty()) throw file_error(path_, doubt_);
    return false;
  }

  /// This row's cell in a column that the table has.
  const std::string& text(std::size_t column) const { return rows_.cells[header_.places[column]]; }

  /// That cell as a finite number, or NaN if it is empty or marked as missing.
  double number(std::size_t column) {
    constexpr std::string_view missing_marks[] = {"", "na", "n/a", "#n/a", "null", "none"};
    std::string cell = text(column);
    if (header_.places[column] + 1 == header_.named_width) require_whole(cell);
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
    for (std::size_t place = 0; place < header_.width; ++place) {
      const auto column = static_cast<std::size_t>(std::ranges::find(header_.places, place) - header_.places.begin());
      std::string cell = column < header_.places.size() ? format_number(values.at(column)) : "";
      if (decimal_comma) std::ranges::replace(cell, '.', ',');
      if (place > 0) row += rows_.separator;
      row += detail::contains(cell, rows_.separator) ? '"' + cell + '"' : cell;
    }
    return row.append(line_end_);
  }

 private:
  static constexpr std::size_t absent = std::string::npos;

  std::string at_line(const std::string& cause) const { return rows_.at_line(cause); }
  std::string describe(std::size_t column) const {
    return columns_[column].name + " is " + detail::excerpt(text(column));
  }

  void require_twins_agree() const {
    for (const auto& [first, second] : header_.twins) {
      const std::string& cell = rows_.cells[first];
      if (cell == rows_.cells[second] || parse_number(cell).value_or(missing) == parse_number(rows_.cells[second]))
        continue;
      fail("the columns " + std::to_string(first + 1) + " and " + std::to_string(second + 1) +
           " have one name, but differ");
    }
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
    if (rows_.line_end.empty() && rows_.cells.size() == header_.named_width) {
      const bool fixed_format = rows_above_ >= 3 && fixed_decimals_ >= 3;
      if (cell.empty() ? rows_.filled() + 1 == header_.named_width : fixed_format && decimals < fixed_decimals_) {
        fail("the last row looks truncated: if it is whole, end it with a line break");
      }
    }
    if (!cell.empty()) fixed_decimals_ = rows_above_++ == 0 || decimals == fixed_decimals_ ? decimals : 0;
  }

  std::filesystem::path path_;
  std::vector<csv_column> columns_;
  detail::csv_header header_;
  detail::csv_rows rows_;
  std::string_view line_end_ = "\n";
  char decimal_mark_ = 0;
  bool mark_is_certain_ = false;
  std::string doubt_;
  std::size_t rows_above_ = 0;
  std::size_t fixed_decimals_ = 0;
};

}  // namespace saccade::io
