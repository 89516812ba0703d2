// Kalman's update by a measured position, in a form that floats can bear.
#pragma once

#include "saccade/tracking/estimate.hpp"

namespace saccade::detail {

/// No observation is taken to be more exact than a step of this length can be computed.
template <class Real>
SACCADE_HOST_DEVICE Real resolvable_variance(Real variance, vector3<Real> step) {
  constexpr Real longest = 1e6F;  // In metres. A spike beyond all reason must not excuse itself.
  return max(variance, square(rounding<Real>) * min(dot(step, step), square(longest)) + Real{1e-30F});
}

/// For a measurement of the state's first `Count` values, each with this variance. A good measurement takes away nearly
/// all of the covariance, and rounding could take more. So the measured values' rows come from an identity that
/// subtracts nothing, and the other variances keep as much as may have been rounded away.
template <class Value, int Count, int Size, class Real>
SACCADE_HOST_DEVICE void correct_by_position(const innovation<Value, Count>& residual, Real variance,
                                             array<Value, Size>& mean, matrix<Real, Size>& covariance) {
  const auto before = make_array<Size>([&](int k) { return covariance[k][k]; });
  const matrix<Real, Size, Count> with_position{
      make_array<Size>([&](int row) { return vectorn<Real, Count>::from([&](int k) { return covariance[row][k]; }); })};
  const auto gain = residual.correct(mean, covariance, with_position);
  SACCADE_UNROLL
  for (int row = 0; row < Size; ++row) {
    SACCADE_UNROLL
    for (int k = 0; k < Count; ++k) covariance[row][k] = covariance[k][row] = variance * gain[row][k];
    if (row >= Count) covariance[row][row] += rounding<Real> * before[row];
  }
}

}  // namespace saccade::detail
