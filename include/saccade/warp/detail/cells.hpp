// A grid of square cells over an image, each of which gives one point. That spreads the points over the image.
#pragma once

#include "saccade/core/shape.hpp"
#include "saccade/core/team.hpp"
#include "saccade/primitives/peaks.hpp"

namespace saccade::detail {

struct cell_grid {
  int side;
  int across;
  int down;

  SACCADE_HOST_DEVICE static cell_grid over(extent size, int side) {
    return {side, divide_up(size.width, side), divide_up(size.height, side)};
  }
  SACCADE_HOST_DEVICE int count() const { return across * down; }

  /// The pixels of a cell that lie at least `margin` inside an image.
  SACCADE_HOST_DEVICE rectangle pixels_of(int cell, extent size, int margin) const {
    return intersection({cell % across * side, cell / across * side, side, side},
                        {margin, margin, size.width - 2 * margin, size.height - 2 * margin});
  }
};

/// By a team: the pixel of an area with the highest positive height_of(value) that `is_eligible(x, y)`, and the first
/// of equals. It is (-1, -1) if there is none.
template <class Team>
SACCADE_HOST_DEVICE pixel_index highest_in(const Team& team, const auto& image, rectangle area, const auto& height_of,
                                           const auto& is_eligible) {
  constexpr int lanes = Team::size > 1 ? 16 : 1;
  float highest = 0;
  int place = 0;
  for (int y = team.rank() / lanes; y < area.height; y += Team::size / lanes) {
    const float* const row = image.row(area.y + y) + area.x;
    for (int x = team.rank() % lanes; x < area.width; x += lanes) {
      if (!(height_of(row[x]) > highest) || !is_eligible(area.x + x, area.y + y)) continue;
      highest = height_of(row[x]);
      place = y * area.width + x;
    }
  }
  const std::uint64_t best = team_min(team, highest > 0 ? sort_key::of_score(highest, place) : sort_key::none);
  if (best == sort_key::none) return {-1, -1};
  return {area.x + sort_key::index(best) % area.width, area.y + sort_key::index(best) / area.width};
}

/// Whether `sign` times the image peaks at a pixel that has all its neighbours.
SACCADE_HOST_DEVICE bool peaks_at(const auto& image, int x, int y, float sign = 1) {
  return is_peak([&](int dx, int dy, int /*dz*/) { return sign * image(x + dx, y + dy); }, {-1, -1, 0}, {1, 1, 0});
}

/// That peak's place, to a fraction of a pixel.
SACCADE_HOST_DEVICE vec2f summit_of(const auto& image, pixel_index pixel, float sign = 1) {
  const auto at = [&](int dx, int dy) { return sign * image(pixel.x + dx, pixel.y + dy); };
  return pixel.as<float>() +
         vec2f{peak_offset(at(-1, 0), at(0, 0), at(1, 0)), peak_offset(at(0, -1), at(0, 0), at(0, 1))};
}

}  // namespace saccade::detail
