// A motion with its covariance, and the two steps of an extended Kalman filter on it.
#pragma once

#include "saccade/flight/detail/filtering/position_update.hpp"
#include "saccade/flight/motion.hpp"
#include "saccade/flight/trajectory.hpp"

namespace saccade {

template <class Real>
struct basic_motion_estimate {
  static constexpr int size = 10;
  using row = vectorn<Real, size>;  ///< In the order of `motion`'s numbers.

  double time;
  basic_motion<Real> mean;
  matrix<Real, size> covariance;

  /// The sum of the variances of `count` of the numbers, from `first` on.
  SACCADE_HOST_DEVICE Real variance(int first, int count) const {
    Real sum = 0;
    for (int k = first; k < first + count; ++k) sum += covariance[k][k];
    return max(sum, Real{0});
  }
  /// Root mean squares over the three axes.
  SACCADE_HOST_DEVICE Real position_error() const { return std::sqrt(variance(0, 3) / 3); }
  SACCADE_HOST_DEVICE Real velocity_error() const { return std::sqrt(variance(3, 3) / 3); }
};

using motion_estimate = basic_motion_estimate<double>;

namespace detail {

template <class Real>
using motion_rows = matrix<Real, motion_estimate::size>;

SACCADE_HOST_DEVICE auto as_row(const auto& body) {
  return bit_cast<vectorn<decltype(body.drag), motion_estimate::size>>(body);
}

/// The estimate at the first observation, counted from its position. Its velocity leads to the second one, which gives
/// the filter a good point to linearise about. The velocity's variance is so wide that the second observation does not
/// count twice.
template <class Real>
SACCADE_HOST_DEVICE basic_motion_estimate<Real> first_estimate(const basic_motion_model<Real>& model,
                                                               const observation& first, const observation& second,
                                                               Real variance) {
  // Of the variance that the noise gives the velocity. Floats could not take more away again.
  constexpr Real inflation = std::same_as<Real, float> ? 1e2F : 1e4F;
  constexpr Real least_variance = 1e2F;  // That of 10 m/s, for observations that are exact or far apart.
  const auto [seconds, step] = step_between<Real>(first, second);
  const vector3<Real> chord = step / seconds;
  // Against drag alone, a body starts (eˣ − 1) / x times as fast as its mean speed. This is the start of that series,
  // and x is bounded so that a spike cannot make it overflow.
  const Real x = min(model.drag * norm(step), Real{4});
  const Real boost = 1 + x / 2 * (1 + x / 3 * (1 + x / 4));
  const basic_motion<Real> body{
      {}, boost * chord - seconds / 2 * (model.gravity + cross(model.spin, chord)), model.spin, model.drag};
  basic_motion_estimate<Real> estimate{first.time, body, {}};
  for (int axis = 0; axis < 3; ++axis) {
    estimate.covariance[axis][axis] = variance;
    estimate.covariance[3 + axis][3 + axis] = inflation * variance / square(seconds) + least_variance;
    estimate.covariance[6 + axis][6 + axis] = square(model.spin_spread);
  }
  estimate.covariance[9][9] = square(model.drag_spread);
  return estimate;
}

/// With a step's Jacobian F, which `carried` applies to a small change of the motion, this makes F P Fᵀ of the
/// covariance P, and A Fᵀ of each further matrix A.
template <class Real>
SACCADE_HOST_DEVICE void carry(const auto& carried, motion_rows<Real>& covariance, auto&... further) {
  const auto carry_rows = [&](motion_rows<Real>& rows) {
    SACCADE_DETAIL_UNROLL_ON_GPU
    for (int k = 0; k < rows.size(); ++k) rows[k] = as_row(carried(bit_cast<basic_motion<Real>>(rows[k])));
  };
  carry_rows(covariance);
  transpose(covariance);
  carry_rows(covariance);
  symmetrise(covariance);
  (carry_rows(further), ...);
}

/// The covariance that a random walk of the velocity, with this variance, adds to a position and its velocity.
template <class Real>
SACCADE_HOST_DEVICE matrix<Real, 2> walk_covariance(Real variance, Real seconds) {
  return matrix<Real, 2>::from([&](int row, int column) {
    if (row != column) return variance * seconds / 2;
    return row == 0 ? variance * square(seconds) / 3 : variance;
  });
}

template <class Real>
SACCADE_HOST_DEVICE void add_to_each_axis(const matrix<Real, 2>& added, motion_rows<Real>& covariance) {
  SACCADE_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    covariance[axis][axis] += added[0][0];
    covariance[3 + axis][axis] = covariance[axis][3 + axis] += added[0][1];
    covariance[3 + axis][3 + axis] += added[1][1];
  }
}

/// Moves an estimate to another time. `further` matrices have their rows carried along.
template <class Real>
SACCADE_HOST_DEVICE void advance(const basic_motion_model<Real>& model, basic_motion_estimate<Real>& estimate,
                                 double time, auto&... further) {
  using body = basic_motion<Real>;
  const auto on_change = [&](const body& before, const body& after, Real seconds) {
    // What the model cannot foresee: a random walk of the velocity, or the scatter of a bounce.
    Real unforeseen = square(model.turbulence) * std::fabs(seconds);
    if (seconds == 0) {
      constexpr Real scatter = 0.05F;            // Of the velocity's change. More trusts the model less after a bounce.
      constexpr Real least_impact_speed = 0.1F;  // In m/s. It bounds the delay of a grazing bounce.
      const vector3<Real> normal = model.bounce.level.normal;
      const vector3<Real> jump = before.velocity - after.velocity;
      const Real slowness = 1 / max(-dot(normal, before.velocity), least_impact_speed);
      // A body that is higher bounces later, and keeps its old velocity for that delay.
      const auto carried = [&](const body& change) {
        body later = model.bounce.reflected(change);
        later.position = later.position + slowness * dot(normal, change.position) * jump;
        return later;
      };
      carry(carried, estimate.covariance, further...);
      unforeseen = square(scatter) * dot(jump, jump);
    } else {
      const vector3<Real> velocity = 0.5F * (before.velocity + after.velocity);
      const Real speed = norm(velocity);
      const vector3<Real> heading = 1 / max(speed, Real{1e-9F}) * velocity;
      // The differential of spin × velocity − drag |velocity| velocity.
      const auto carried = [&](body change) {
        const vector3<Real> acceleration =
            cross(change.spin, velocity) + cross(before.spin, change.velocity) - change.drag * speed * velocity -
            before.drag * speed * (change.velocity + dot(heading, change.velocity) * heading);
        change.position = change.position + seconds * (change.velocity + seconds / 2 * acceleration);
        change.velocity = change.velocity + seconds * acceleration;
        return change;
      };
      carry(carried, estimate.covariance, further...);
    }
    add_to_each_axis(walk_covariance(unforeseen, seconds), estimate.covariance);
  };
  estimate.mean = fly(model, estimate.mean, static_cast<Real>(time - estimate.time), on_change);
  estimate.time = time;
  allow_for_rounding(estimate.covariance);
}

/// The square of Mahalanobis' distance from an estimate to a position that is observed at the same time.
template <class Real>
SACCADE_HOST_DEVICE Real squared_sigmas_to(const basic_motion_estimate<Real>& estimate, vector3<Real> position,
                                           Real variance) {
  const auto spread = matrix<Real, 3>::from(
      [&](int row, int column) { return estimate.covariance[row][column] + (row == column ? variance : 0); });
  const auto miss = bit_cast<vectorn<Real, 3>>(position - estimate.mean.position);
  // Cofactors would be quicker, but lose a float's digits where one direction is far less sure than the others.
  return dot(miss, solve_positive_definite(spread, miss));
}

/// By an observation at the origin. The axes take turns, since one update for all three would lose a float's digits
/// where one direction is far less sure than the others.
template <class Real>
SACCADE_HOST_DEVICE void correct_to_origin(basic_motion_estimate<Real>& estimate, Real variance) {
  auto mean = as_row(estimate.mean);
  correct_to_zero<0>(variance, mean, estimate.covariance);
  correct_to_zero<1>(variance, mean, estimate.covariance);
  correct_to_zero<2>(variance, mean, estimate.covariance);
  // Drag is not negative. The numbers that were estimated along with it move along with it.
  if (const Real doubt = estimate.covariance[9][9]; mean[9] < 0 && doubt > 0)
    mean = mean - mean[9] / doubt * estimate.covariance[9];
  estimate.mean = bit_cast<basic_motion<Real>>(mean);
  estimate.mean.drag = max(estimate.mean.drag, Real{0});
}

}  // namespace detail
}  // namespace saccade
