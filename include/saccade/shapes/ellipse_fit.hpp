// Least-squares fits of an ellipse to points. They run on the host or in one GPU thread, and use every point.
#pragma once

#include "saccade/fit/fit_status.hpp"
#include "saccade/fit/losses.hpp"
#include "saccade/shapes/conic.hpp"

namespace saccade {

struct ellipse_fit {
  fit_status status = fit_status::too_few_data;
  saccade::ellipse ellipse{};
  double rms_error = missing;  ///< The points' distance from the rim.
  /// Of x, y, a, b and the angle, going by the points' scatter. It is NaN after a direct fit, or with only five points.
  matrix<double, 5> covariance = missing * matrix<double, 5>{};
};

/// The normal equations of a step in an ellipse's unknowns, which are those of a `basic_rim`.
template <class Real>
using ellipse_equations = normal_equations<Real, rim_terms>;

/// One point's part in a Gauss-Newton step: its distance from the rim changes linearly along the normal there.
SACCADE_HOST_DEVICE ellipse_equations<double> ellipse_equation(const ellipse& guess, vec2 point, const auto& loss) {
  const vec2 foot = guess.nearest_to(point);
  const rim_offset<double> offset = basic_rim<double>::of(guess).offset_of(foot);
  const double distance = dot(point - foot, offset.normal);
  return ellipse_equations<double>::of(offset.basis(), distance, loss.weight(static_cast<float>(distance)));
}

/// The ellipse after a step that solves those equations.
SACCADE_HOST_DEVICE inline ellipse moved(const ellipse& guess, const vectorn<double, rim_terms>& step) {
  return basic_rim<double>::of(guess).moved(step).as_ellipse();
}

namespace detail {

template <class Real>
SACCADE_HOST_DEVICE double squared_distances(const ellipse& shape, const vector2<Real>* points, int count) {
  double sum = 0;
  for (int k = 0; k < count; ++k) {
    const vec2 point = points[k].template as<double>();
    sum += square(norm(point - shape.nearest_to(point)));
  }
  return sum;
}

/// From the equations at the best ellipse, for points with a variance of 1.
SACCADE_HOST_DEVICE inline matrix<double, 5> covariance_of(const ellipse& best, const ellipse_equations<double>& sums) {
  const double cosine = std::cos(2 * best.angle);
  const double sine = std::sin(2 * best.angle);
  const double turn = 1 / max(best.a - best.b, 1e-100);
  const matrix<double, 5> slopes{{{{{{0, 1, 0, 0, 0}}},
                                   {{{0, 0, 1, 0, 0}}},
                                   {{{1, 0, 0, cosine, sine}}},
                                   {{{1, 0, 0, -cosine, -sine}}},
                                   {{{0, 0, 0, -turn * sine, turn * cosine}}}}}};
  const matrix<double, 5> information = sums.left_side<double>();
  return matrix<double, 5>::from(
      [&](int row, int column) { return dot(slopes[row], solve_positive_definite(information, slopes[column])); });
}

}  // namespace detail

/// The direct fit of Fitzgibbon, Pilu and Fisher, as in cv::fitEllipseDirect: the conic with the least algebraic error
/// among those with 4ac − b² = 1. It is always an ellipse, but too small and too round for a short, noisy arc.
template <class Real>
SACCADE_HOST_DEVICE ellipse_fit fit_ellipse_direct(const vector2<Real>* points, int count) {
  if (count < 5) return {};
  const auto point = [&](int k) { return points[k].template as<double>(); };
  conic_fit<double> conic{{0, 0}, 0};
  for (int k = 0; k < count; ++k) conic.origin = conic.origin + point(k) / count;
  for (int k = 0; k < count; ++k) conic.unit += norm(point(k) - conic.origin) / count;
  double values = 0;
  for (int k = 0; k < count; ++k) {
    conic.add(point(k));
    values += square(square(norm(point(k) - conic.origin) / conic.unit));
  }
  if (!conic.sums.determines_all()) return {fit_status::degenerate};

  // The constraint's Lagrange multiplier acts as a preference for circles, and equals the error at the solution. Their
  // difference is concave in the multiplier, so Newton's steps from above never overshoot.
  conic_fit<double> held = conic;
  double multiplier = values;
  for (int iteration = 0; iteration < 100; ++iteration) {
    held = conic;
    held.prefer_circles(multiplier);
    const auto terms = held.sums.solution();
    double excess = multiplier - values;
    for (int k = 0; k < 5; ++k) excess += terms[k] * held.sums.right_side(k);
    if (!(excess > 1e-15 * values)) break;
    multiplier -= excess / (1 - square(terms[3]) - square(terms[4]));
  }
  const ellipse best = held.solution().as_ellipse();
  if (!(best.b > 0)) return {fit_status::degenerate};
  return {fit_status::ok, best, std::sqrt(detail::squared_distances(best, points, count) / count)};
}

/// The geometric fit: the ellipse with the least sum of squared distances from the points. The direct fit starts damped
/// Gauss-Newton steps. It is `degenerate` too if ever larger ellipses fit ever better, as they do a parabola.
template <class Real>
SACCADE_HOST_DEVICE ellipse_fit fit_ellipse(const vector2<Real>* points, int count) {
  const ellipse_fit start = fit_ellipse_direct(points, count);
  if (start.status != fit_status::ok) return start;
  ellipse best = start.ellipse;
  double error = count * square(start.rms_error);
  for (int iteration = 0; iteration < 500; ++iteration) {
    ellipse_equations<double> sums{};
    for (int k = 0; k < count; ++k)
      sums = sums + ellipse_equation(best, points[k].template as<double>(), squared_loss{});
    if (!sums.determines_all()) break;
    auto step = sums.solution();
    for (; norm(step) > 1e-10 * best.a; step = 0.5 * step) {
      const ellipse tried = moved(best, step);
      const double its_error = tried.b > 0 ? detail::squared_distances(tried, points, count) : infinity;
      if (!(its_error < error)) continue;
      best = tried;
      error = its_error;
      break;
    }
    if (norm(step) > 1e-10 * best.a) continue;
    const double variance = count > 5 ? error / (count - 5) : missing;
    return {fit_status::ok, best, std::sqrt(error / count), variance * detail::covariance_of(best, sums)};
  }
  return {fit_status::degenerate};
}

}  // namespace saccade
