// Where in a crop a ball's edges may lie.
#pragma once

#include "saccade/balls/sighting.hpp"

namespace saccade::detail {

/// The mask of what lies in its crop's box and within `reach` pixels of the foreground.
template <class Space>
struct near_foreground {
  static constexpr int reach = 2;
  const_mask_view<Space> foreground;
  crop_layout layout;
  int first_crop = 0;  ///< The crop that is this mask's image 0,
  int first_row = 0;   ///< and the row that is its row 0.

  SACCADE_HOST_DEVICE std::uint64_t word(int column, int row, int image) const {
    const int crop = first_crop + image;
    const rectangle box = layout.box(crop);
    const int y = first_row + row;
    const std::uint64_t in_box = low_bits(box.x + box.width - 64 * column) & ~low_bits(box.x - 64 * column);
    const std::uint64_t near = foreground.template dilated_word<reach>(column, y, crop);
    return y >= box.y && y < box.y + box.height ? in_box & near : 0;
  }
};

/// The rows of one crop that its edges near the foreground depend on, through a chain of this radius.
inline rectangle rows_that_matter(const_mask_view<host_space> foreground, rectangle box, int chain_radius) {
  constexpr int reach = near_foreground<host_space>::reach;
  const auto is_clear = [&](int y) {
    std::uint64_t any = 0;
    for (int column = 0; column < foreground.words().width(); ++column) any |= foreground.word(column, y);
    return any == 0;
  };
  int top = box.y - reach;
  int end = box.y + box.height + reach;
  while (top < end && is_clear(top)) ++top;
  while (top < end && is_clear(end - 1)) --end;
  if (top == end || box.empty()) return {};
  top = max(top - reach - chain_radius, 0);
  end = min(end + reach + chain_radius, foreground.height());
  return {0, top, foreground.width(), end - top};
}

}  // namespace saccade::detail
