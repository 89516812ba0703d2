// Splits CSV text into rows of cells. Internal.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace saccade::io::detail {

/// A cursor over the rows of a text, which it does not own. Lines end in LF, CRLF or CR.
struct csv_rows {
  std::string_view rest;
  char separator = ',';
  std::vector<std::string> cells{};  ///< Without their quotes and padding.
  std::string_view line_end{};       ///< Empty if the text ends in this row.
  std::size_t line = 0;              ///< Where this row starts, counted from 1.
  std::size_t next_line = 1;
  bool open_quote = false;  ///< The text ended inside quotes.

  /// Moves to the next row, or returns false if there is none.
  bool next() {
    if (rest.empty()) return false;
    line = next_line++;
    cells.clear();
    do cells.push_back(take_cell());
    while (take(separator));
    line_end = rest.substr(0, rest.starts_with("\r\n") ? 2 : 1);
    rest.remove_prefix(line_end.size());
    return true;
  }

  std::string at_line(const std::string& cause) const { return "line " + std::to_string(line) + ": " + cause; }

  /// The number of cells up to the last one that is not empty.
  std::size_t filled() const {
    std::size_t count = cells.size();
    while (count > 0 && cells[count - 1].empty()) --count;
    return count;
  }

 private:
  bool take(char c) {
    if (!rest.starts_with(c)) return false;
    rest.remove_prefix(1);
    return true;
  }

  std::string_view take_until(std::initializer_list<char> stops) {
    const std::string_view text = rest.substr(0, rest.find_first_of({stops.begin(), stops.size()}));
    rest.remove_prefix(text.size());
    return text;
  }

  std::string take_cell() {
    std::string cell;
    while (take(' ')) continue;
    while (take('"')) {
      const std::string_view text = take_until({'"'});
      next_line += static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n'));
      cell += text;
      open_quote = !take('"');
      if (rest.starts_with('"')) cell += '"';
    }
    cell += take_until({separator, '\r', '\n'});
    cell.erase(cell.find_last_not_of(" \t") + 1);
    return cell.erase(0, cell.find_first_not_of(" \t"));
  }
};

}  // namespace saccade::io::detail
