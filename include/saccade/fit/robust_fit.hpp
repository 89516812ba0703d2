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

enum class robust_fit_status : std::uint8_t {
  undetermined,  ///< The equations that carry weight leave some unknown open, and x is NaN.
  unsettled,     ///< The steps ran out while x was still moving.
  ok
};

template <int Terms>
struct linear_fit {
  vectorn<double, Terms> x{};
  robust_fit_status status = robust_fit_status::undetermined;
};

namespace detail {

/// The sums of one step of `robust_fit`. All are weighted.
template <class Sum, int Terms>
struct reweighted_sums {
  normal_equations<Sum, Terms> equations;
  Sum residual_squares;
  Sum value_squares;

  SACCADE_HOST_DEVICE reweighted_sums<double, Terms> widened() const {
    return {equations.template as<double>(), residual_squares, value_squares};
  }
  SACCADE_HOST_DEVICE friend reweighted_sums operator+(const reweighted_sums& a, const reweighted_sums& b) {
    return {a.equations + b.equations, a.residual_squares + b.residual_squares, a.value_squares + b.value_squares};
  }
};

/// Short runs are summed in floats for speed, and then go into doubles, so the rounding does not grow with the count.
template <int Terms>
SACCADE_HOST_DEVICE reweighted_sums<double, Terms> sum_reweighted(const auto& team, int count, const auto& equation_at,
                                                                  const auto& loss, vectorn<float, Terms> guess) {
  constexpr int longest_run = 16;
  reweighted_sums<double, Terms> total{};
  reweighted_sums<float, Terms> run{};
  int length = 0;
  for (const int k : team.share(count)) {
    const linear_equation<Terms> one = equation_at(k);
    const float residual = one.value - dot(one.basis, guess);
    if (!std::isfinite(residual)) continue;
    const float weight = loss.weight(residual);
    run = run + reweighted_sums<float, Terms>{run.equations.of(one.basis, residual, weight),
                                              weight * residual * residual, weight * one.value * one.value};
    if (++length % longest_run != 0) continue;
    total = total + run.widened();
    run = {};
  }
  return team_sum(team, total + run.widened());
}

}  // namespace detail

/// By a team: the x with the least sum of loss.cost(residual) over equation_at(0) to equation_at(count - 1). It takes
/// up to `steps` from `start`, each a weighted fit of the residuals. It has settled once a step moves x by less than a
/// thousandth of its standard error, or by less than floats can tell. The equations are floats, so let the
/// basis count from the middle of the data.
template <int Terms>
SACCADE_HOST_DEVICE linear_fit<Terms> robust_fit(const auto& team, int count, const auto& equation_at, const auto& loss,
                                                 const vectorn<double, Terms>& start = {}, int steps = 200) {
  vectorn<double, Terms> x = start;
  for (int step = 0; step < steps; ++step) {
    const auto guess = x.template as<float>();
    const auto sums = detail::sum_reweighted(team, count, equation_at, loss, guess);
    if (!sums.equations.template determines_all<float>()) return {missing * x, robust_fit_status::undetermined};
    const vectorn<double, Terms> change = sums.equations.solution();
    x = guess.template as<double>() + change;

    const matrix<double, Terms> left = sums.equations.template left_side<double>();
    double magnitudes = sums.value_squares;
    for (int k = 0; k < Terms; ++k) magnitudes += left[k][k] * square(x[k]);
    const double negligible = square(1e-3) * sums.residual_squares / count + square(0x1p-22) * magnitudes;
    if (dot(change, left * change) <= negligible) return {x, robust_fit_status::ok};
  }
  return {x, robust_fit_status::unsettled};
}

}  // namespace saccade
