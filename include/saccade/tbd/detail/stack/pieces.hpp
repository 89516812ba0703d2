// Cuts a search into pieces whose share of the frames fits in a given memory.
#pragma once

#include "saccade/tbd/detail/stack/path_groups.hpp"
#include "saccade/tbd/evidence.hpp"

namespace saccade::detail {

/// Some groups' paths from some cells. In each frame they stay within a window, which follows them.
struct search_piece {
  rectangle cells;  ///< In the frames' coordinates.
  int first_group;
  int end_group;
  extent window{};
};

class piece_plan {
 public:
  /// A budget of 0 plans nothing. Throws if the budget cannot hold the windows of the smallest pieces.
  piece_plan(image_view<const group_offsets, host_space> groups, extent frame, rectangle cells, std::int64_t budget) {
    if (budget == 0) return;
    const std::int64_t pixel_bytes = groups.width() * bytes_of<evidence_sample>;
    cut(groups, frame, {cells, 0, groups.height()}, budget / pixel_bytes);
    require_at_least("memory_budget", budget, largest_window * pixel_bytes);
  }

  std::vector<search_piece> pieces;
  std::vector<pixel_index> corners;  ///< Of each piece's window in each frame.
  std::int64_t largest_window = 0;

 private:
  void cut(image_view<const group_offsets, host_space> groups, extent frame, search_piece piece, std::int64_t samples) {
    constexpr int least_side = 8;
    std::vector<rectangle> boxes;
    extent spread;
    for (int column = 0; column < groups.width(); ++column) {
      rectangle box = groups(column, piece.first_group).box;
      for (int row = piece.first_group; row < piece.end_group; ++row) box = enclosing(box, groups(column, row).box);
      spread = {max(spread.width, box.width - 1), max(spread.height, box.height - 1)};
      boxes.push_back(box);
    }
    const rectangle cells = piece.cells;
    piece.window = {min(cells.width + spread.width, frame.width), min(cells.height + spread.height, frame.height)};

    const int side = max(cells.width, cells.height);
    const bool several_groups = piece.end_group - piece.first_group > 1;
    if (piece.window.area() <= samples || (side <= least_side && !several_groups)) return keep(piece, boxes, frame);
    search_piece rest = piece;
    if (several_groups && (side <= least_side || side <= max(spread.width, spread.height))) {
      rest.first_group = piece.end_group = (piece.first_group + piece.end_group + 1) / 2;
    } else if (cells.width > cells.height) {
      piece.cells.width = side / 2;
      rest.cells = {cells.x + side / 2, cells.y, side - side / 2, cells.height};
    } else {
      piece.cells.height = side / 2;
      rest.cells = {cells.x, cells.y + side / 2, cells.width, side - side / 2};
    }
    cut(groups, frame, piece, samples);
    if (largest_window <= samples) cut(groups, frame, rest, samples);
  }

  /// A window is moved to lie inside the frame, so what a path finds outside its window is outside the frame too.
  void keep(const search_piece& piece, const std::vector<rectangle>& boxes, extent frame) {
    pieces.push_back(piece);
    largest_window = max(largest_window, piece.window.area());
    for (const rectangle box : boxes) {
      corners.push_back({clamp(piece.cells.x + box.x, 0, frame.width - piece.window.width),
                         clamp(piece.cells.y + box.y, 0, frame.height - piece.window.height)});
    }
  }
};

}  // namespace saccade::detail
