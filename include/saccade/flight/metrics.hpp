// How far a stored flight is from an observed one.
#pragma once

#include "saccade/core/detail/mistakes.hpp"
#include "saccade/core/strict.hpp"
#include "saccade/core/vector.hpp"

namespace saccade {

SACCADE_DETAIL_MISTAKE(not_a_metric,
                       "a metric must be trivially copyable, and have float operator()(stored, seen) const")

/// A metric is called as metric(stored, observed) on two points of floats, and returns a float that is not negative.
/// An alignment's distance is the mean of these terms.
///
/// - With `static constexpr bool compares_rates = true` it is given velocities in place of positions.
/// - A distance that is no plain mean returns an `array<float, N>` for each term. Its `total(sums, terms)` then gives
///   the distance times the number of terms, which must never fall as terms are added: the search prunes by it.
template <class Metric, int D>
concept trajectory_metric = (std::is_trivially_copyable_v<Metric> && (requires(const Metric metric, vector_of<float, D> point) {
      { metric(point, point) } -> std::convertible_to<float>;
    } || requires(const Metric metric, vector_of<float, D> point) {
      { metric.total(metric(point, point), 1.0F) } -> std::convertible_to<float>;
    })) || detail::not_a_metric<Metric>::value;

/// The mean Euclidean distance.
struct by_positions {
  SACCADE_HOST_DEVICE float operator()(const auto& stored, const auto& observed) const {
    const float squared = dot(stored - observed, stored - observed);
    return squared * detail::inverse_root(squared + 1e-30F);
  }
};

/// The mean Euclidean distance between the velocities, so it does not matter where a flight lies.
struct by_rates : by_positions {
  static constexpr bool compares_rates = true;
};

/// The variance of the difference plus a share of its squared mean, so it matters little where a flight lies.
template <int D = 3>
struct by_shape {
  float offset_weight = 0.01F;  ///< From above 0 to 1.

  SACCADE_HOST_DEVICE array<float, D + 1> operator()(const auto& stored, const auto& observed) const {
    const auto difference = stored - observed;
    return detail::make_array<D + 1>([&](int k) { return k < D ? difference[k] : dot(difference, difference); });
  }
  SACCADE_HOST_DEVICE float total(const array<float, D + 1>& sums, float terms) const {
    // The sum of squares is the variance times the terms, plus |sum|² / terms for the mean. Most of the latter goes.
    const auto offset = detail::make_vector<float, D>([&](int axis) { return sums[axis]; });
    return max(sums[D] - (1 - offset_weight) * dot(offset, offset) / terms, 0.0F);
  }
};

namespace detail {

/// Any metric in the general form.
template <class Metric, int D>
struct general_metric {
  using point = vector_of<float, D>;
  using returned = std::invoke_result_t<const Metric&, point, point>;
  static constexpr bool is_mean = std::convertible_to<returned, float>;
  using sums = std::conditional_t<is_mean, array<float, 1>, returned>;
  /// How many observations come before the first term.
  static constexpr int order = requires { requires Metric::compares_rates; } ? 1 : 0;

  Metric metric;

  SACCADE_HOST_DEVICE sums term(const point& stored, const point& observed) const {
    if constexpr (is_mean) {
      return {static_cast<float>(metric(stored, observed))};
    } else {
      return metric(stored, observed);
    }
  }
  SACCADE_HOST_DEVICE float total(const sums& added, [[maybe_unused]] float terms) const {
    if constexpr (is_mean) {
      return added[0];
    } else {
      return metric.total(added, terms);
    }
  }
};

#ifdef __CUDACC__
// An error in here: mark the metric's members SACCADE_HOST_DEVICE.
template <class Metric, int D>
__device__ void probe_metric(const general_metric<Metric, D>& general, const vector_of<float, D>& point) {
  [[maybe_unused]] const auto term = general.metric(point, point);
  if constexpr (!general_metric<Metric, D>::is_mean) general.metric.total(term, 1.0F);
}
#endif

}  // namespace detail
}  // namespace saccade
