// A state with its uncertainty, and the algebra that every Kalman filter in the library is made of.
#pragma once

#include "saccade/core/matrix.hpp"

namespace saccade {
namespace detail {

/// The product of two numbers, or the dot product of two vectors.
template <class Value>
SACCADE_HOST_DEVICE auto inner(const Value& a, const Value& b) {
  if constexpr (std::is_arithmetic_v<Value>) {
    return a * b;
  } else {
    return dot(a, b);
  }
}

}  // namespace detail

/// The type of a number, or of a vector's elements.
template <class Value>
using real_of = decltype(detail::inner(std::declval<Value>(), std::declval<Value>()));

/// So many numbers, or so many vectors.
template <class Value, int Size>
using state_vector = std::conditional_t<std::is_arithmetic_v<Value>, vectorn<Value, Size>, array<Value, Size>>;

/// A normal distribution over `Size` values. If those are vectors, each axis is a state of its own, and all axes share
/// the covariance. So a position and a velocity in space take a matrix of 2×2, and not one of 6×6.
template <class Value, int Size>
struct state_estimate {
  state_vector<Value, Size> mean;
  matrix<real_of<Value>, Size> covariance;
};

/// A function near one point: its `value` there, its derivatives, and the covariance of the noise that it adds.
template <class Result, class Real, int Rows, int Columns = Rows>
struct linearised {
  Result value;
  matrix<Real, Rows, Columns> jacobian;
  matrix<Real, Rows> noise;
};

/// A matrix times a column of numbers or of vectors.
template <class Real, int Rows, int Columns, class Value>
SACCADE_HOST_DEVICE state_vector<Value, Rows> mixed(const matrix<Real, Rows, Columns>& shares,
                                                    const array<Value, Columns>& column) {
  return {detail::make_array<Rows>([&](int row) {
    Value sum = shares[row][0] * column[0];
    SACCADE_UNROLL
    for (int k = 1; k < Columns; ++k) sum = sum + shares[row][k] * column[k];
    return sum;
  })};
}

/// The inverse of a covariance.
template <class Real, int Size>
SACCADE_HOST_DEVICE matrix<Real, Size> weight_of(const matrix<Real, Size>& covariance) {
  if constexpr (Size == 3) {  // Cofactors take one division, and elimination three in a row.
    const auto row = [&](int k) { return vector3<Real>{covariance[k][0], covariance[k][1], covariance[k][2]}; };
    const array<vector3<Real>, 3> cofactors{{cross(row(1), row(2)), cross(row(2), row(0)), cross(row(0), row(1))}};
    return 1 / dot(row(0), cofactors[0]) * covariance.from([&](int a, int b) { return cofactors[a][b]; });
  } else {
    return {
        detail::make_array<Size>([&](int k) { return solve_positive_definite(covariance, covariance.identity()[k]); })};
  }
}

/// How a measurement differs from what was expected.
template <class Value, int Count>
struct innovation {
  using real = real_of<Value>;

  state_vector<Value, Count> miss;
  matrix<real, Count> weight;  ///< The inverse of the miss's covariance.

  /// The square of Mahalanobis' distance.
  SACCADE_HOST_DEVICE real squared_sigmas() const {
    const state_vector<Value, Count> weighted = mixed(weight, miss);
    real sum = 0;
    for (int k = 0; k < Count; ++k) sum += detail::inner(miss[k], weighted[k]);
    return sum;
  }

  /// Kalman's update. `cross_covariance` is that of the state with the measurement, P Hᵀ. Returns the gain.
  template <int Size>
  SACCADE_HOST_DEVICE matrix<real, Size, Count> correct(array<Value, Size>& mean, matrix<real, Size>& covariance,
                                                        const matrix<real, Size, Count>& cross_covariance) const {
    const matrix<real, Size, Count> gain{
        detail::make_array<Size>([&](int row) { return weight * cross_covariance[row]; })};
    const state_vector<Value, Size> change = mixed(gain, miss);
    SACCADE_DETAIL_UNROLL_ON_GPU
    for (int row = 0; row < Size; ++row) {
      mean[row] = mean[row] + change[row];
      SACCADE_DETAIL_UNROLL_ON_GPU
      for (int column = 0; column <= row; ++column)
        covariance[column][row] = covariance[row][column] -= dot(gain[row], cross_covariance[column]);
    }
    return gain;
  }
};

/// The gain of the step below. A value that the others determine to within rounding gets none.
template <class Real, int Size>
SACCADE_HOST_DEVICE matrix<Real, Size> smoothing_gain(const matrix<Real, Size>& expected,
                                                      const matrix<Real, Size>& cross_covariance) {
  const auto inverse_of = [&](Real pivot, int k) {
    return pivot > detail::rounding<Real> * expected[k][k] ? 1 / pivot : 0;
  };
  return {detail::solve_by_factors(expected, cross_covariance, inverse_of)};
}

/// The step of Rauch, Tung and Striebel. It revises a `filtered` estimate by the smoothed one of a `later` time, for
/// which it had `expected` another. With its covariance P and the Jacobian F, `cross_covariance` is P Fᵀ.
template <class Value, int Size, class Real>
SACCADE_HOST_DEVICE void revise(state_estimate<Value, Size>& filtered, const state_estimate<Value, Size>& expected,
                                const matrix<Real, Size>& cross_covariance, const state_estimate<Value, Size>& later) {
  const matrix<Real, Size> gain = smoothing_gain(expected.covariance, cross_covariance);
  const auto change = mixed(gain, detail::make_array<Size>([&](int k) { return later.mean[k] - expected.mean[k]; }));
  for (int k = 0; k < Size; ++k) {
    filtered.mean[k] = filtered.mean[k] + change[k];
    const auto spread =
        gain[k].from([&](int other) { return dot(later.covariance[other] - expected.covariance[other], gain[k]); });
    for (int other = k; other < Size; ++other) filtered.covariance[k][other] += dot(gain[other], spread);
  }
  symmetrise(filtered.covariance);
}

}  // namespace saccade
