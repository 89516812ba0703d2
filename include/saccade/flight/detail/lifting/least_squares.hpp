// Levenberg and Marquardt's method on the host, for a number of unknowns that only the data tell.
#pragma once

#include <numeric>
#include <vector>

#include "saccade/core/math.hpp"

namespace saccade::detail {

using numbers = std::vector<double>;

inline double inner_product(const numbers& a, const numbers& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// A function near one point: its residuals there, and their derivatives by each unknown.
class linear_system {
 public:
  /// residuals_of(x) gives `numbers`.
  linear_system(const auto& residuals_of, numbers x) : residuals_(residuals_of(x)), normal_(x.size()) {
    for (double& unknown : x) {
      constexpr double step = 1e-6;
      unknown += step;
      numbers& slope = slopes_.emplace_back(residuals_of(x));
      unknown -= step;
      for (std::size_t k = 0; k < slope.size(); ++k) slope[k] = (slope[k] - residuals_[k]) / step;
    }
    for (std::size_t row = 0; row < x.size(); ++row) {
      for (std::size_t column = 0; column <= row; ++column)
        normal_[row].push_back(inner_product(slopes_[row], slopes_[column]));
    }
  }

  /// Cholesky's factor of the normal equations, whose diagonal is raised by the share `damping`.
  void factor(double damping) {
    lower_ = normal_;
    for (std::size_t row = 0; row < lower_.size(); ++row) {
      lower_[row][row] = lower_[row][row] * (1 + damping) + 1e-12;
      for (std::size_t column = 0; column <= row; ++column) {
        double rest = lower_[row][column];
        for (std::size_t k = 0; k < column; ++k) rest -= lower_[row][k] * lower_[column][k];
        lower_[row][column] = column < row ? rest / lower_[column][column] : std::sqrt(max(rest, 1e-12));
      }
    }
  }

  /// After `factor`. The product of two such results is the covariance of the two sums of unknowns.
  numbers whitened(numbers shares) const {
    for (std::size_t row = 0; row < shares.size(); ++row) {
      for (std::size_t k = 0; k < row; ++k) shares[row] -= lower_[row][k] * shares[k];
      shares[row] /= lower_[row][row];
    }
    return shares;
  }

  /// After `factor`: x, moved to the least squares.
  numbers stepped(numbers x) const {
    numbers step;
    for (const numbers& slope : slopes_) step.push_back(inner_product(slope, residuals_));
    step = whitened(step);
    for (std::size_t row = step.size(); row-- > 0;) {
      for (std::size_t k = row + 1; k < step.size(); ++k) step[row] -= lower_[k][row] * step[k];
      step[row] /= lower_[row][row];
      x[row] -= step[row];
    }
    return x;
  }

 private:
  numbers residuals_;
  std::vector<numbers> slopes_;
  std::vector<numbers> normal_;
  std::vector<numbers> lower_;
};

/// Moves x toward the least sum of squares, and returns that.
double minimise(const auto& residuals_of, numbers& x, int most_steps) {
  const auto cost_of = [&](const numbers& at) {
    const numbers residuals = residuals_of(at);
    return std::fmin(inner_product(residuals, residuals), infinity);
  };
  double cost = cost_of(x);
  double damping = 1e-6;
  for (int step = 0; step < most_steps && std::isfinite(cost); ++step) {
    linear_system system{residuals_of, x};
    const double before = cost;
    for (; damping < 1e3 && cost == before; damping *= 8) {
      system.factor(damping);
      const numbers trial = system.stepped(x);
      const double trial_cost = cost_of(trial);
      if (trial_cost >= cost) continue;
      x = trial;
      cost = trial_cost;
      damping = max(damping / 100, 1e-13);
    }
    if (before - cost < 1e-3 + 1e-5 * cost) break;
  }
  return cost;
}

}  // namespace saccade::detail
