// A linear fit that outliers do not disturb: iteratively reweighted least squares.
#pragma once

#include "saccade/core/team.hpp"
#include "saccade/fit/losses.hpp"
#include "saccade/fit/normal_equations.hpp"

namespace saccade {

/// Says that dot(basis, x) should be `value`. It is left out if any of its numbers is not finite.
template <int Terms>
struct linear_equation {
  vectorn<float, Terms> basis;
  float value;
};

template <int Terms>
struct linear_fit {
  vectorn<double, Terms> x{};
  bool is_determined = false;  ///< If not, the equations that carry weight leave some unknown open, and x is NaN.
};

/// By a team: the x with the least sum of loss.cost(residual) over equation_at(0) to equation_at(count - 1). It takes
/// up to `steps` from `start`, each a weighted fit of the residuals. The sums are floats, so let the basis count from
/// the middle of the data.
template <int Terms>
SACCADE_HOST_DEVICE linear_fit<Terms> robust_fit(const auto& team, int count, const auto& equation_at, const auto& loss,
                                                 const vectorn<double, Terms>& start = {}, int steps = 30) {
  vectorn<double, Terms> x = start;
  for (int step = 0; step < steps; ++step) {
    const auto guess = x.template as<float>();
    normal_equations<float, Terms> total{};
    for (const int k : team.share(count)) {
      const linear_equation<Terms> one = equation_at(k);
      const float residual = one.value - dot(one.basis, guess);
      if (std::isfinite(residual)) total = total + total.of(one.basis, residual, loss.weight(residual));
    }
    total = team_sum(team, total);
    if (!total.determines_all()) return {missing * x, false};
    const vectorn<double, Terms> change = total.solution();
    x = guess.template as<double>() + change;
    if (dot(change, change) <= square(0x1p-22) * dot(x, x)) break;  // The floats can tell no more.
  }
  return {x, true};
}

}  // namespace saccade
