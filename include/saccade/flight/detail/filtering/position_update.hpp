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

/// Widens each variance by as much as the next steps may round away, which keeps the covariance positive.
template <class Real, int Size>
SACCADE_HOST_DEVICE void allow_for_rounding(matrix<Real, Size>& covariance) {
  SACCADE_UNROLL
  for (int k = 0; k < Size; ++k) covariance[k][k] *= 1 + rounding<Real>;
}

/// For a measurement that the state's value at `Index` is 0. A good one takes away nearly all of that value's
/// covariances, and rounding could take more, so those come from an identity that subtracts nothing.
template <int Index, class Value, int Size, class Real>
SACCADE_HOST_DEVICE void correct_to_zero(Real variance, array<Value, Size>& mean, matrix<Real, Size>& covariance) {
  innovation<Value, 1> residual{{{-mean[Index]}}, {}};
  residual.weight[0][0] = 1 / (covariance[Index][Index] + variance);
  const auto with_value = matrix<Real, Size, 1>::from([&](int row, int /*column*/) { return covariance[row][Index]; });
  const auto gain = residual.correct(mean, covariance, with_value);
  SACCADE_UNROLL
  for (int row = 0; row < Size; ++row) covariance[row][Index] = covariance[Index][row] = variance * gain[row][0];
}

}  // namespace saccade::detail
