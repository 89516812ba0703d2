// The geometric fit: the circle with the least sum of squared distances from points.
#pragma once

#include "saccade/circles/circle.hpp"
#include "saccade/fit/fit_status.hpp"
#include "saccade/fit/losses.hpp"
#include "saccade/fit/normal_equations.hpp"

namespace saccade {

/// The normal equations of a step in a circle's radius, its centre's y and its centre's x.
template <class Real>
using circle_equations = normal_equations<Real, 3>;

/// One point's part in a Gauss-Newton step: its distance from the rim changes linearly along its direction.
template <class Real, class Circle = circle>
SACCADE_HOST_DEVICE circle_equations<Real> circle_equation(const Circle& guess, vector2<Real> point, const auto& loss) {
  const vector2<Real> offset = point - guess.centre.template as<Real>();
  const Real distance = norm(offset);
  const Real residual = distance - static_cast<Real>(guess.radius);
  const vector2<Real> direction = distance > 0 ? (1 / distance) * offset : vector2<Real>{1, 0};
  return circle_equations<Real>::of(array<Real, 3>{{1, direction.y, direction.x}}, residual,
                                    loss.weight(static_cast<float>(residual)));
}

/// The circle after a step that solves those equations.
SACCADE_HOST_DEVICE inline circle moved(const circle& guess, const vectorn<double, 3>& step) {
  return {guess.centre + vec2{step[2], step[1]}, guess.radius + step[0]};
}

struct circle_fit {
  fit_status status = fit_status::too_few_data;
  saccade::circle circle{};
  double rms_error = missing;  ///< The points' distance from the rim.
};

/// Fits a circle to `count` points, on the host or in one GPU thread. An algebraic fit starts damped Gauss-Newton
/// steps.
template <class Real>
SACCADE_HOST_DEVICE circle_fit fit_circle(const vector2<Real>* points, int count) {
  if (count < 3) return {};
  const auto sum_over_points = [&](auto term) {
    auto sum = term(points[0].template as<double>());
    for (int k = 1; k < count; ++k) sum = sum + term(points[k].template as<double>());
    return sum;
  };
  const auto squared_error = [&](const circle& guess) {
    return sum_over_points([&](vec2 point) { return square(norm(point - guess.centre) - guess.radius); });
  };

  // On a circle about c, |p|² = 2 c·p + r² - |c|², which is linear. Measuring from the mean keeps the digits.
  const vec2 mean = sum_over_points([](vec2 point) { return point; }) / count;
  const auto linear = sum_over_points([&](vec2 point) {
    const vec2 p = point - mean;
    return circle_equations<double>::of(array<double, 3>{{1, p.y, p.x}}, dot(p, p));
  });
  const double xx = linear.at(2, 2);
  const double yy = linear.at(1, 1);
  if (!(xx * yy - square(linear.at(2, 1)) > 1e-14 * square(xx + yy))) return {fit_status::degenerate};
  const auto terms = linear.solution();
  const vec2 offset{terms[2] / 2, terms[1] / 2};
  circle best{mean + offset, std::sqrt(terms[0] + dot(offset, offset))};

  double error = squared_error(best);
  for (int iteration = 0; iteration < 200; ++iteration) {
    auto step = sum_over_points([&](vec2 point) { return circle_equation(best, point, squared_loss{}); }).solution();
    const auto matters = [&] { return is_finite(step) && norm(step) > 1e-12 * best.radius; };
    while (matters() && !(squared_error(moved(best, step)) < error)) step = 0.5 * step;
    if (!matters()) break;
    best = moved(best, step);
    error = squared_error(best);
  }
  return {fit_status::ok, best, std::sqrt(error / count)};
}

}  // namespace saccade
