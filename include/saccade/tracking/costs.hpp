// What it costs to join a row, such as a track, with a column, such as a detection. A cost is a functor with
//   gate(row)           a `search_ball` outside which no column may be joined with the row;
//   place(column)       where a column is, with as many dimensions as that ball;
//   (row, column)       the cost as a float, or NaN or infinity if they may not be joined;
//   unassigned()        what it costs to leave a row without a column, which is positive.
#pragma once

#include "saccade/core/errors.hpp"
#include "saccade/core/strict.hpp"
#include "saccade/tracking/bounding_box.hpp"

namespace saccade {

template <int D>
struct search_ball {
  vector_of<float, D> centre;
  float reach;
};

/// Where an entry is: what a track expects, its `position`, its `centre` or its `centroid()`, or the vector itself.
SACCADE_HOST_DEVICE auto point_of(const auto& entry) {
  if constexpr (requires { entry.expected.value; }) {
    return point_of(entry.expected.value);
  } else if constexpr (requires { entry.position; }) {
    return entry.position;
  } else if constexpr (requires { entry.centre; }) {
    return entry.centre;
  } else if constexpr (requires { entry.centroid(); }) {
    return entry.centroid();
  } else {
    static_assert(
        requires { entry[0]; }, "saccade: these entries have no position, centre or centroid(), and are no vectors");
    return entry;
  }
}

/// The box of an entry: what a track expects, a region's `box()`, the square around a circle, or the box itself.
SACCADE_HOST_DEVICE auto box_of(const auto& entry) {
  if constexpr (requires { entry.expected.value; }) {
    return entry.expected.value;
  } else if constexpr (requires { entry.box(); }) {
    const vec2f size = pixel_index{entry.box().width, entry.box().height}.template as<float>();
    return bounding_box<2>{pixel_index{entry.box().x, entry.box().y}.template as<float>() + (size - vec2f{1, 1}) / 2,
                           size};
  } else if constexpr (requires { entry.radius; }) {
    return bounding_box<2>{entry.centre.template as<float>(), static_cast<float>(entry.radius) * vec2f{2, 2}};
  } else {
    return bounding_box<sizeof(entry.size) / sizeof(float)>{entry.centre, entry.size};
  }
}

namespace detail {

template <class Vector>
inline constexpr int dimension_of = sizeof(Vector) / sizeof(std::declval<Vector>()[0]);

/// The base of costs that look for columns by the first three coordinates of their points.
struct placed_by_point {
  SACCADE_HOST_DEVICE static auto place(const auto& entry) {
    const auto point = point_of(entry);
    return make_vector<float, min(dimension_of<decltype(point)>, 3)>(
        [&](int axis) { return static_cast<float>(point[axis]); });
  }

  /// The ball is a little wider, by what rounding to floats may do.
  SACCADE_HOST_DEVICE static auto ball_around(const auto& entry, float reach) {
    const auto centre = place(entry);
    float far = reach;
    for (int axis = 0; axis < dimension_of<decltype(centre)>; ++axis) far += std::fabs(centre[axis]);
    return search_ball<dimension_of<decltype(centre)>>{centre, reach + far * 0x1p-21F};
  }
};

}  // namespace detail

/// The squared distance, as Crocker and Grier link particles. Leaving a row alone costs as much as the longest link.
struct distance_cost : detail::placed_by_point {
  float most;  ///< The greatest distance.

  SACCADE_HOST_DEVICE explicit distance_cost(double max_distance) : most(static_cast<float>(max_distance)) {}

  void validate() const { require_between("the greatest distance", most, 1e-15F, 1e15F); }
  SACCADE_HOST_DEVICE auto gate(const auto& row) const { return ball_around(row, most); }
  /// A link of just the greatest distance still pays.
  SACCADE_HOST_DEVICE float unassigned() const { return square(most) * (1 + 0x1p-22F); }
  SACCADE_HOST_DEVICE float operator()(const auto& row, const auto& column) const {
    const auto from = point_of(row);
    const auto to = point_of(column);
    static_assert(detail::dimension_of<decltype(from)> == detail::dimension_of<decltype(to)>,
                  "saccade: the rows and the columns differ in dimension");
    strict sum = 0;
    for (int axis = 0; axis < detail::dimension_of<decltype(from)>; ++axis)
      sum = sum + square(strict{to[axis] - from[axis]});
    return sum.value;
  }
};

/// The squared distance in deviations of what a row expects. A row has a member `expected`, from `kalman::expect`, and
/// a column is a measurement.
struct mahalanobis_cost : detail::placed_by_point {
  float sigmas;  ///< The greatest such distance.

  SACCADE_HOST_DEVICE explicit mahalanobis_cost(double max_sigmas = 4.5) : sigmas(static_cast<float>(max_sigmas)) {}

  void validate() const { require_between("the greatest number of deviations", sigmas, 1e-6F, 1e6F); }
  SACCADE_HOST_DEVICE auto gate(const auto& row) const {
    const auto& covariance = row.expected.covariance;
    float widest = 0;  // No direction has a greater variance than the sum over the axes.
    for (int axis = 0; axis < min(covariance.size(), 3); ++axis) widest += static_cast<float>(covariance[axis][axis]);
    return ball_around(row, sigmas * std::sqrt(widest));
  }
  SACCADE_HOST_DEVICE float unassigned() const { return square(sigmas); }
  SACCADE_HOST_DEVICE float operator()(const auto& row, const auto& column) const {
    return static_cast<float>(row.expected.innovation_of(column).squared_sigmas());
  }
};

/// 1 less the `overlap` of two boxes.
struct overlap_cost {
  float least;  ///< Boxes must overlap by more than this.

  SACCADE_HOST_DEVICE explicit overlap_cost(double min_overlap = 0.3) : least(static_cast<float>(min_overlap)) {}

  void validate() const { require_between("the least overlap", least, 0.001F, 0.999F); }
  SACCADE_HOST_DEVICE static auto place(const auto& entry) { return box_of(entry).centre; }
  /// The furthest centre is that of a small box at one end of this one, or of a large one that has this at its end.
  SACCADE_HOST_DEVICE auto gate(const auto& row) const {
    return detail::placed_by_point::ball_around(place(row),
                                                norm(box_of(row).size) * (1 - least) * max(0.5F / least, 1.0F));
  }
  SACCADE_HOST_DEVICE float unassigned() const { return 1 - least; }
  SACCADE_HOST_DEVICE float operator()(const auto& row, const auto& column) const {
    return 1 - overlap(box_of(row), box_of(column));
  }
};

}  // namespace saccade
