// A motion with its covariance, and the two steps of an extended Kalman filter on it.
#pragma once

#include "saccade/flight/motion.hpp"
#include "saccade/flight/trajectory.hpp"
#include "saccade/tracking/estimate.hpp"

namespace saccade {

struct motion_estimate {
  static constexpr int size = 10;
  using row = vectorn<double, size>;  ///< In the order of `motion`'s numbers.

  double time;
  motion mean;
  matrix<double, size> covariance;

  /// The sum of the variances of `count` of the numbers, from `first` on.
  SACCADE_HOST_DEVICE double variance(int first, int count) const {
    double sum = 0;
    for (int k = first; k < first + count; ++k) sum += covariance[k][k];
    return max(sum, 0.0);
  }
  /// Root mean squares over the three axes.
  SACCADE_HOST_DEVICE double position_error() const { return std::sqrt(variance(0, 3) / 3); }
  SACCADE_HOST_DEVICE double velocity_error() const { return std::sqrt(variance(3, 3) / 3); }
};

namespace detail {

using motion_rows = matrix<double, motion_estimate::size>;

SACCADE_HOST_DEVICE inline motion_estimate::row as_row(const motion& body) {
  return bit_cast<motion_estimate::row>(body);
}

/// The estimate at the first observation. Its velocity leads to the second one, which gives the filter a good point to
/// linearise about. The velocity's variance is so wide that the second observation does not count twice.
SACCADE_HOST_DEVICE inline motion_estimate first_estimate(const motion_model& model, const observation& first,
                                                          const observation& second, double variance) {
  constexpr double inflation = 1e4;       // Of the variance that the noise gives the velocity.
  constexpr double least_variance = 1e2;  // That of 10 m/s, for observations that are exact or far apart.
  const double seconds = second.time - first.time;
  motion body{first.position, (second.position - first.position) / seconds, model.spin, model.drag};
  body.velocity = body.velocity - seconds / 2 * model.acceleration(body, body.velocity);
  motion_estimate estimate{first.time, body, {}};
  for (int axis = 0; axis < 3; ++axis) {
    estimate.covariance[axis][axis] = variance;
    estimate.covariance[3 + axis][3 + axis] = inflation * variance / square(seconds) + least_variance;
    estimate.covariance[6 + axis][6 + axis] = square(model.spin_spread);
  }
  estimate.covariance[9][9] = square(model.drag_spread);
  return estimate;
}

/// Replaces each row, as a small change to the motion before one of `fly`'s steps, by the change that it makes after.
SACCADE_HOST_DEVICE inline void apply_jacobian(const motion_model& model, const motion& before, const motion& after,
                                               double seconds, motion_rows& rows) {
  const vec3 velocity = 0.5 * (before.velocity + after.velocity);
  const double speed = norm(velocity);
  const vec3 heading = 1 / max(speed, 1e-9) * velocity;
  for (motion_estimate::row& row : rows) {
    auto change = bit_cast<motion>(row);
    if (seconds == 0) {
      // A body that is higher bounces later, and keeps its old velocity for that delay.
      constexpr double least_impact_speed = 0.1;  // In m/s. It bounds the delay of a grazing bounce.
      const vec3 normal = model.bounce.level.normal;
      const double delay = dot(normal, change.position) / max(-dot(normal, before.velocity), least_impact_speed);
      change = model.bounce.reflected(change);
      change.position = change.position + delay * (before.velocity - after.velocity);
    } else {
      // The differential of spin × velocity − drag |velocity| velocity.
      const vec3 acceleration = cross(change.spin, velocity) + cross(before.spin, change.velocity) -
                                change.drag * speed * velocity -
                                before.drag * speed * (change.velocity + dot(heading, change.velocity) * heading);
      change.position = change.position + seconds * (change.velocity + seconds / 2 * acceleration);
      change.velocity = change.velocity + seconds * acceleration;
    }
    row = as_row(change);
  }
}

/// Adds what the model cannot foresee in a step: a random walk of the velocity, or the scatter of a bounce.
SACCADE_HOST_DEVICE inline void add_process_noise(const motion_model& model, const motion& before, const motion& after,
                                                  double seconds, motion_rows& covariance) {
  constexpr double bounce_scatter = 0.05;  // Of the velocity's change. More trusts the model less after a bounce.
  const double variance = seconds == 0 ? square(bounce_scatter * norm(after.velocity - before.velocity))
                                       : square(model.turbulence) * std::fabs(seconds);
  for (int axis = 0; axis < 3; ++axis) {
    covariance[axis][axis] += variance * square(seconds) / 3;
    covariance[axis][3 + axis] += variance * seconds / 2;
    covariance[3 + axis][axis] += variance * seconds / 2;
    covariance[3 + axis][3 + axis] += variance;
  }
}

/// Moves an estimate to another time. `also`, if given, has its rows carried along.
SACCADE_HOST_DEVICE inline void advance(const motion_model& model, motion_estimate& estimate, double time,
                                        motion_rows* also = nullptr) {
  motion_rows& covariance = estimate.covariance;
  estimate.mean =
      fly(model, estimate.mean, time - estimate.time, [&](const motion& before, const motion& after, double seconds) {
        // With the step's Jacobian F, this makes P Fᵀ, then F P since P is symmetric, and then F P Fᵀ.
        apply_jacobian(model, before, after, seconds, covariance);
        transpose(covariance);
        apply_jacobian(model, before, after, seconds, covariance);
        add_process_noise(model, before, after, seconds, covariance);
        if (also != nullptr) apply_jacobian(model, before, after, seconds, *also);
      });
  estimate.time = time;
}

/// How an observed position differs from an estimate at the same time.
SACCADE_HOST_DEVICE inline innovation<double, 3> innovation_of(const motion_estimate& estimate, vec3 position,
                                                               double variance) {
  const auto spread = [&](int row, int column) {
    return estimate.covariance[row][column] + (row == column ? variance : 0);
  };
  const vec3 miss = position - estimate.mean.position;
  return {{{{miss.x, miss.y, miss.z}}}, weight_of(matrix<double, 3>::from(spread))};
}

SACCADE_HOST_DEVICE inline void correct(motion_estimate& estimate, const innovation<double, 3>& residual) {
  const auto with_position = [&](int row, int axis) { return estimate.covariance[row][axis]; };
  motion_estimate::row mean = as_row(estimate.mean);
  residual.correct(mean, estimate.covariance, matrix<double, motion_estimate::size, 3>::from(with_position));
  estimate.mean = bit_cast<motion>(mean);
  estimate.mean.drag = max(estimate.mean.drag, 0.0);
}

}  // namespace detail
}  // namespace saccade
