// The base of tasks in which a team takes a piece of an image's row.
#pragma once

#include "saccade/core/team.hpp"
#include "saccade/core/views.hpp"

namespace saccade::detail {

struct row_piece {
  int left, right;  ///< Its first column, and the one after its last.
  int y, image;
};

template <class Space>
struct row_pieces {
  static constexpr int team_size = 256;
  static constexpr bool vectorised = true;
  static constexpr int longest = std::same_as<Space, host_space> ? 2048 : 768;

  extent size;

  SACCADE_HOST_DEVICE int in_row() const { return divide_up(size.width, int{longest}); }

  int count(int batch) const {
    const std::int64_t teams = std::int64_t{in_row()} * size.height * batch;
    require_between("the number of rows and their pieces in a batch", teams, 0, max_pixels);
    return static_cast<int>(teams);
  }

  SACCADE_HOST_DEVICE row_piece piece(int index) const {
    const int length = divide_up(size.width, in_row());
    const int left = index % in_row() * length;
    return {left, min(left + length, size.width), index / in_row() % size.height, index / in_row() / size.height};
  }
};

}  // namespace saccade::detail
