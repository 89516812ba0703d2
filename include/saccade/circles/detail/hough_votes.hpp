// Three ways to fill a Hough accumulator, which has a plane for each radius and a cell for each centre.
#pragma once

#include "saccade/core/atomics.hpp"
#include "saccade/core/strict.hpp"
#include "saccade/edges/edge_points.hpp"

namespace saccade::detail {

/// The pixels of a circle about (0, 0): one in each row or column that it crosses.
struct pixel_ring {
  int radius;

  /// How far the circle reaches along one axis, `across` pixels along the other.
  SACCADE_HOST_DEVICE int reach_at(int across) const {
    return nearest(strict{std::sqrt(static_cast<float>(square(radius) - square(across)))});
  }

  /// Calls visit(offset) for those with `across` from `first` to `last`, on the right side.
  SACCADE_HOST_DEVICE void for_each_on_right(int first, int last, const auto& visit) const {
    for (int across = max(first, -radius); across <= min(last, radius); ++across) {
      const int reach = reach_at(across);
      // Of the two pixels on the diagonals, each side has one.
      if (abs(across) < reach || across == reach) visit(pixel_index{reach, across});
    }
  }

  SACCADE_HOST_DEVICE void for_each(const auto& visit) const {
    // A side ends at the diagonals, 0.71 radii across, so three quarters of the radius cover it.
    for_each_on_right(-3 * radius / 4 - 1, 3 * radius / 4 + 1, [&](pixel_index offset) {
      visit(offset);
      visit(perpendicular(offset));
      visit(-1 * offset);
      visit(-1 * perpendicular(offset));
    });
  }

  /// Those that lie within about `spread` pixels of a direction.
  SACCADE_HOST_DEVICE void for_each_toward(strict2 direction, int spread, const auto& visit) const {
    if (!(modulus(direction.x) + modulus(direction.y) < 16)) return;  // Also rejects NaN.
    constexpr float least_cosine = 0.5F;  // A side spans 45° each way, and 60° leaves room for the spread.
    pixel_index axis{1, 0};
    for (int side = 0; side < 4; ++side, axis = perpendicular(axis)) {
      if (!(dot(axis.as<strict>(), direction) > least_cosine)) continue;
      const int middle = nearest(radius * cross(axis.as<strict>(), direction));
      for_each_on_right(middle - spread, middle + spread,
                        [&](pixel_index offset) { visit(offset.x * axis + offset.y * perpendicular(axis)); });
    }
  }
};

/// One list of points, and where its votes go.
template <class Space>
struct voters {
  list_view<const edge_point, Space> points;
  int list;
  int first_radius;
  image_view<int, Space> votes;

  /// Calls visit(pixel, normal) for this thread's points, of one in `parts`. Those that round to no cell do not vote.
  SACCADE_HOST_DEVICE void for_each_voter(const auto& team, int part, int parts, const auto& visit) const {
    const int count = points.size(list);
    const int first = static_cast<int>(std::int64_t{count} * part / parts);
    for (const int k : team.share(static_cast<int>(std::int64_t{count} * (part + 1) / parts) - first)) {
      const edge_point point = points.data(list)[first + k];
      if (!(std::fabs(point.position.x) + std::fabs(point.position.y) < 4 * max_side)) continue;
      const pixel_index pixel{nearest(strict{point.position.x}), nearest(strict{point.position.y})};
      if (votes.extent().contains(pixel.x, pixel.y)) visit(pixel, point.normal.as<strict>());
    }
  }
};

/// A thread takes a point and a radius, and draws a circle, or only its two arcs along the normal. On the CPU a plane
/// has a single team, which needs no atomic operations.
template <class Space>
struct vote_forward : voters<Space> {
  static constexpr int team_size = 128;
  static constexpr bool vectorised = true;
  static constexpr int parts = std::same_as<Space, host_space> ? 1 : 16;
  static constexpr int radius_per_spread = 12;  ///< An arc reaches about 5° each way, for the error of a normal.
  bool follows_normals;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const pixel_ring ring{this->first_radius + index / parts};
    this->for_each_voter(team, index % parts, parts, [&](pixel_index pixel, strict2 normal) {
      const auto vote = [&](pixel_index offset) {
        const auto [x, y] = pixel + offset;
        if (this->votes.extent().contains(x, y)) updater{parts == 1}.add(this->votes(x, y, index / parts), 1);
      };
      if (!follows_normals) return ring.for_each(vote);
      ring.for_each_toward(normal, 1 + ring.radius / radius_per_spread, [&](pixel_index offset) {
        vote(offset);
        vote(-1 * offset);
      });
    });
  }
};

/// Counts the points at each pixel.
template <class Space>
struct mark_voters : voters<Space> {
  static constexpr int team_size = 512;
  image_view<int, Space> marks;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    this->for_each_voter(team, 0, 1,
                         [&](pixel_index pixel, strict2 /*normal*/) { team.add(marks(pixel.x, pixel.y), 1); });
  }
};

/// A team takes a row of a plane, and a thread a run of its cells, for which it checks the circle's pixels.
template <class Space>
struct check_inversely {
  static constexpr int team_size = 128;
  static constexpr bool vectorised = true;
  static constexpr int run = std::same_as<Space, host_space> ? 512 : 1;
  image_view<const int, Space> marks;
  int first_radius;
  image_view<int, Space> votes;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const int y = index % votes.height();
    const int plane = index / votes.height();
    for (const int task : team.share(divide_up(votes.width(), int{run}))) {
      const int left = task * run;
      array<int, run> counts{};
      pixel_ring{first_radius + plane}.for_each([&](pixel_index offset) {
        if (y + offset.y < 0 || y + offset.y >= votes.height()) return;
        const int* const row = marks.row(y + offset.y);
        const int shift = left + offset.x;
        if constexpr (run == 1) {
          if (shift >= 0 && shift < votes.width()) counts[0] += row[shift];
        } else {
          for (int k = max(-shift, 0), end = min(votes.width() - shift, int{run}); k < end; ++k)
            counts[k] += row[shift + k];
        }
      });
      for (int k = 0; k < min(votes.width() - left, int{run}); ++k) votes(left + k, y, plane) = counts[k];
    }
  }
};

}  // namespace saccade::detail
