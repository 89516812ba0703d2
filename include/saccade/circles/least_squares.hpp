// The geometric fit: the circle with the least sum of squared distances from points.
#pragma once

#include "saccade/circles/circle.hpp"

namespace saccade {
namespace detail {

/// The normal equations of a weighted linear fit of `value` to a u.x + b u.y + c.
template <class Real>
struct plane_fit_sums {
  Real xx, xy, yy, x, y, weight;
  Real x_value, y_value, value;

  SACCADE_HOST_DEVICE static plane_fit_sums of(vector2<Real> u, Real v, Real w) {
    return {w * u.x * u.x, w * u.x * u.y, w * u.y * u.y, w * u.x, w * u.y, w, w * u.x * v, w * u.y * v, w * v};
  }
  SACCADE_HOST_DEVICE friend plane_fit_sums operator+(const plane_fit_sums& a, const plane_fit_sums& b) {
    return {a.xx + b.xx,         a.xy + b.xy,           a.yy + b.yy,           a.x + b.x,        a.y + b.y,
            a.weight + b.weight, a.x_value + b.x_value, a.y_value + b.y_value, a.value + b.value};
  }
  /// (a, b, c). Not finite if the points do not determine them.
  SACCADE_HOST_DEVICE vec3 solution() const {
    return solve(matrix3{{xx, xy, x}, {xy, yy, y}, {x, y, weight}}, vec3{x_value, y_value, value});
  }
};

/// Tukey's weight of a residual in units of its cut-off: 1 at 0, and fading to 0 at ±1.
SACCADE_HOST_DEVICE constexpr float tukey_weight(float residual) { return square(max(0.0F, 1 - square(residual))); }

/// One point's part in a Gauss-Newton step: its distance from the rim changes linearly along its direction.
template <class Real>
SACCADE_HOST_DEVICE plane_fit_sums<Real> rim_sums(const circle& guess, vector2<Real> point, auto weigh) {
  const vector2<Real> offset = point - guess.centre.as<Real>();
  const Real distance = norm(offset);
  const Real residual = distance - static_cast<Real>(guess.radius);
  return plane_fit_sums<Real>::of(distance > 0 ? (1 / distance) * offset : vector2<Real>{1, 0}, residual,
                                  weigh(residual));
}

SACCADE_HOST_DEVICE inline circle moved(const circle& guess, vec3 step) {
  return {guess.centre + vec2{step.x, step.y}, guess.radius + step.z};
}

}  // namespace detail

enum class fit_status : std::uint8_t {
  too_few_data,
  degenerate,  ///< The points lie on a line, or one is not finite.
  ok,
};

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
  const auto linear = sum_over_points(
      [&](vec2 point) { return detail::plane_fit_sums<double>::of(point - mean, dot(point - mean, point - mean), 1); });
  if (!(linear.xx * linear.yy - square(linear.xy) > 1e-14 * square(linear.xx + linear.yy))) {
    return {fit_status::degenerate};
  }
  const vec3 terms = linear.solution();
  const vec2 offset{terms.x / 2, terms.y / 2};
  circle best{mean + offset, std::sqrt(terms.z + dot(offset, offset))};

  double error = squared_error(best);
  for (int iteration = 0; iteration < 200; ++iteration) {
    vec3 step = sum_over_points([&](vec2 point) {
                  return detail::rim_sums(best, point, [](double /*residual*/) { return 1.0; });
                }).solution();
    const auto matters = [&] { return is_finite(step) && norm(step) > 1e-12 * best.radius; };
    while (matters() && !(squared_error(detail::moved(best, step)) < error)) step = 0.5 * step;
    if (!matters()) break;
    best = detail::moved(best, step);
    error = squared_error(best);
  }
  return {fit_status::ok, best, std::sqrt(error / count)};
}

}  // namespace saccade
