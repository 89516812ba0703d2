// The tracks that a search follows: its velocities, and the pixels that they lead through. Any std::vector<vec2>, in
// pixels per unit of time, will do for the velocities.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "saccade/core/image.hpp"

namespace saccade {

/// The most velocities, or paths, in one search.
inline constexpr int max_velocities = 1 << 20;

struct velocity_grid_options {
  double max_speed = 0;  ///< In pixels per unit of time.
  double psf_sigma = 1;  ///< Of a source's Gaussian image, in pixels.
  double duration = 0;   ///< The time that is summed over: see `effective_duration`.
  double loss_db = 1;    ///< The most SNR that a source loses by lying between the grid's velocities.
  vec2 centre{};         ///< Speeds count from this velocity.

  void validate() const {
    require_between("max_speed", max_speed, 0, 1e100);
    require_positive("psf_sigma", psf_sigma);
    require_positive("duration", duration);
    require_between("loss_db", loss_db, 1e-3, 6);
    require_finite("the grid's centre", norm(centre));
  }

  /// How far a velocity may lie from the nearest of the grid. An error e scales the SNR by the mean over time of
  /// exp(-(e t)² / 4σ²), which is at least exp(-(e duration)² / 48σ²).
  double tolerance() const { return psf_sigma / duration * std::sqrt(48 * std::numbers::ln10 / 20 * loss_db); }
};

/// The span of evenly spaced frames that would tell velocities apart as well as frames at these times do.
inline double effective_duration(const std::vector<double>& times) {
  require_at_least("the number of times", times.size(), 1);
  const auto count = static_cast<double>(times.size());
  const auto mean_of = [&](auto term) {
    return std::transform_reduce(times.begin(), times.end(), 0.0, std::plus{}, term) / count;
  };
  const double mean = mean_of([&](double time) { return time - times[0]; });
  return std::sqrt(12 * mean_of([&](double time) { return square(time - times[0] - mean); }));
}

/// The same for a recursive filter whose frames are `interval` apart.
inline double effective_duration(double alpha, double interval = 1) {
  return interval * std::sqrt(12 * alpha) / (1 - alpha);
}

/// Covers all speeds up to `max_speed` with a hexagonal grid, which needs 23% fewer velocities than a square one. The
/// grid is symmetric about its centre, and holds it. Throws if it would have more than `max_velocities`.
inline std::vector<vec2> velocity_grid(const velocity_grid_options& options) {
  const double tolerance = validated(options).tolerance();
  if (options.max_speed <= tolerance) return {options.centre};
  const double reach = options.max_speed + tolerance;
  const vec2 step{1.5 * tolerance, std::numbers::sqrt3 * tolerance};
  if (const double count = std::ceil(pi * square(reach) / (step.x * step.y)); !(count <= 0.99 * max_velocities)) {
    reject("the number of velocities", describe(count),
           "below " + describe(max_velocities) + ": lower the speed, or search a shorter time");
  }

  std::vector<vec2> velocities;
  const auto last = static_cast<int>(reach / step.x) + 1;
  for (int column = -last; column <= last; ++column) {
    for (int row = -last; row <= last; ++row) {
      const vec2 velocity{column * step.x, (column % 2 == 0 ? row : row + 0.5) * step.y};
      if (norm(velocity) < reach) velocities.push_back(options.centre + velocity);
    }
  }
  return velocities;
}

/// The `tolerance` that a `velocity_grid` was made with, or 0 if the velocities are not a hexagonal grid.
inline double tolerance_of(const std::vector<vec2>& velocities) {
  std::vector<double> distances;
  for (const vec2 velocity : velocities) distances.push_back(norm(velocity - velocities[velocities.size() / 2]));
  if (distances.size() < 7) return 0;
  std::ranges::partial_sort(distances, distances.begin() + 7);
  return distances[6] < 1.001 * distances[1] ? distances[1] / std::numbers::sqrt3 : 0;
}

namespace detail {

inline const std::vector<vec2>& checked_velocities(const std::vector<vec2>& velocities) {
  require_between("the number of velocities", velocities.size(), 1, max_velocities);
  for (const vec2 velocity : velocities) require_finite("a velocity", norm(velocity));
  return velocities;  // NOLINT(bugprone-return-const-ref-from-parameter): used within the full expression
}

}  // namespace detail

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

/// A margin of cells around frames of this size, which holds the position at the middle time of any mover that travels
/// so many pixels and is in the field for a third of the time.
inline int margin_for(extent size, double travel) {
  return static_cast<int>(min(travel / 6, max(size.width, size.height) / 2.0));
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
