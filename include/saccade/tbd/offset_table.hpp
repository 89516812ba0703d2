// The paths that shift-and-stack follows.
#pragma once

#include <algorithm>
#include <vector>

#include "saccade/core/image.hpp"
#include "saccade/tbd/velocity_grid.hpp"

namespace saccade {

/// A column for each frame and a row for each path. A source that path p has at the cell c is looked for at the pixel
/// c + table(frame, p). Make one with `make_image<pixel_index>(cpu_backend{}, {frames, paths})` and fill in any curves.
using offset_table = image<pixel_index>;

/// The largest offset in a table, along either axis.
inline constexpr int max_offset = 1 << 28;

namespace detail {

/// Rounds halves to even, so that mirrored paths get mirrored offsets.
SACCADE_HOST_DEVICE inline pixel_index nearest_offset(vec2 offset) {
  const auto round = [](double value) {
    return static_cast<int>(std::rint(clamp<double>(value, -max_offset, max_offset)));
  };
  return {round(offset.x), round(offset.y)};
}

inline void require_finite_times(const std::vector<double>& times) {
  require_between("the number of times", times.size(), 1, max_batch);
  for (const double time : times) require_finite("a time", time);
}

}  // namespace detail

/// Halfway between the earliest and the latest time. Paths fan out least from there, so searches are fastest.
inline double middle_time(const std::vector<double>& times) {
  detail::require_finite_times(times);
  const auto [first, last] = std::ranges::minmax_element(times);
  return *first + (*last - *first) / 2;
}

/// A path for each velocity, whose cells are positions at `reference_time`. `shifts` is empty, or holds how far the
/// whole scene has moved in each frame.
inline offset_table straight_paths(const std::vector<vec2>& velocities, const std::vector<double>& times,
                                   double reference_time, const std::vector<vec2>& shifts = {}) {
  detail::require_finite_times(times);
  require_finite("the reference time", reference_time);
  if (!shifts.empty()) require_equal("the number of shifts", shifts.size(), times.size());
  for (const vec2 shift : shifts) require_finite("a shift", norm(shift));
  const extent size{static_cast<int>(times.size()), static_cast<int>(detail::checked_velocities(velocities).size())};
  offset_table table = make_image<pixel_index>(cpu_backend{}, size);
  pixel_index* offset = table.data();
  for (const vec2 velocity : velocities) {
    for (std::size_t frame = 0; frame < times.size(); ++frame) {
      const vec2 shift = shifts.empty() ? vec2{} : shifts[frame];
      *offset++ = detail::nearest_offset((times[frame] - reference_time) * velocity + shift);
    }
  }
  return table;
}

}  // namespace saccade
