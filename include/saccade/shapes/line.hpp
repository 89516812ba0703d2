// Straight lines, and their least-squares fit.
#pragma once

#include "saccade/core/matrix.hpp"
#include "saccade/fit/fit_status.hpp"

namespace saccade {

struct line {
  vec2 point{missing, missing};      ///< After a fit, the middle of its data.
  vec2 direction{missing, missing};  ///< Of length 1.

  /// Positive on the side that the direction turns to, as x turns to y.
  SACCADE_HOST_DEVICE double distance_to(vec2 other) const { return cross(direction, other - point); }
};

struct line_fit {
  fit_status status = fit_status::too_few_data;
  saccade::line line{};
  double rms_error = missing;  ///< The points' distance from it.
  /// Of its sideways place at its `point`, and of its angle, going by the points' scatter. NaN with only two points.
  matrix<double, 2> covariance = missing * matrix<double, 2>{};
};

/// The line with the least sum of squared distances from `count` points, on the host or in one GPU thread. Its
/// direction has no negative x. It is `degenerate` if the points spread alike in all directions.
template <class Real>
SACCADE_HOST_DEVICE line_fit fit_line(const vector2<Real>* points, int count) {
  if (count < 2) return {};
  const auto point = [&](int k) { return points[k].template as<double>(); };
  vec2 mean{0, 0};
  for (int k = 0; k < count; ++k) mean = mean + (point(k) - point(0));
  mean = point(0) + mean / count;
  // Squared as complex numbers, the offsets along a line all point at twice its angle.
  vec2 twice{0, 0};
  double spread = 0;
  for (int k = 0; k < count; ++k) {
    const auto [x, y] = point(k) - mean;
    twice = twice + vec2{x * x - y * y, 2 * x * y};
    spread += x * x + y * y;
  }
  if (!(norm(twice) > 1e-12 * spread)) return {fit_status::degenerate};
  const double angle = std::atan2(twice.y, twice.x) / 2;
  const line best{mean, {std::cos(angle), std::sin(angle)}};
  double error = 0;
  for (int k = 0; k < count; ++k) error += square(best.distance_to(point(k)));
  const double variance = count > 2 ? error / (count - 2) : missing;
  return {
      fit_status::ok, best, std::sqrt(error / count), {{{{{{variance / count, 0}}}, {{{0, variance / norm(twice)}}}}}}};
}

}  // namespace saccade
