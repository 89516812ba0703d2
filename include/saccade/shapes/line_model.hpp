// Lines among edge points, as a model for RANSAC.
#pragma once

#include "saccade/fit/normal_equations.hpp"
#include "saccade/shapes/edge_tolerance.hpp"
#include "saccade/shapes/line.hpp"

namespace saccade {

struct line_model_options {
  double tolerance = 1;    ///< How far a point may be from the line, in pixels.
  double max_angle = 0.4;  ///< How far its normal may be from the line's, in radians. From π/2 on, any will do.
};

class line_model {
 public:
  using datum = edge_point;
  using hypothesis = line;
  static constexpr int sample_size = 2;

  /// Throws if an option is invalid.
  explicit line_model(const line_model_options& options = {}) : tolerance_(options.tolerance, options.max_angle) {}

  SACCADE_HOST_DEVICE bool propose(const array<edge_point, 2>& sample, line& guess) const {
    guess = {sample[0].position.as<double>(), normalised(sample[1].position - sample[0].position).as<double>()};
    return is_inlier(guess, sample[0]) && is_inlier(guess, sample[1]);
  }

  SACCADE_HOST_DEVICE int support(const line& guess, const edge_point& point) const {
    return edge_tolerance::support(weight(guess, point));
  }
  SACCADE_HOST_DEVICE bool is_inlier(const line& guess, const edge_point& point) const {
    return support(guess, point) > 0;
  }

  /// An inlier's part in a step of the line's sideways place and of its angle.
  SACCADE_HOST_DEVICE normal_equations<float, 2> sums(const line& guess, const edge_point& point) const {
    const vec2f own = relative_to(guess, point);
    return normal_equations<float, 2>::of(array<float, 2>{{1, own.x}}, own.y, weight(guess, point));
  }

  /// Takes the step, and moves the line's point to the middle of its inliers. Returns whether another is worth taking.
  SACCADE_HOST_DEVICE static bool refine(const normal_equations<float, 2>& total, line& guess) {
    constexpr double least_step = 0.003;  // In pixels: far below what edges can tell.
    const auto step = total.solution();
    if (!is_finite(step)) return false;
    const double middle = total.at(1, 0) / total.at(0, 0);
    const vec2 normal = perpendicular(guess.direction);
    guess = {guess.point + middle * guess.direction + (step[0] + middle * step[1]) * normal,
             normalised(guess.direction + step[1] * normal)};
    return square(step[0]) + square(step[1]) * total.at(1, 1) / total.at(0, 0) > square(least_step);
  }

 private:
  /// Along the line, and across it.
  SACCADE_HOST_DEVICE static vec2f relative_to(const line& guess, const edge_point& point) {
    const vec2f offset = point.position - guess.point.as<float>();
    return {dot(guess.direction.as<float>(), offset), cross(guess.direction.as<float>(), offset)};
  }
  SACCADE_HOST_DEVICE float weight(const line& guess, const edge_point& point) const {
    return tolerance_.weight(relative_to(guess, point).y, perpendicular(guess.direction.as<float>()), point);
  }

  edge_tolerance tolerance_;
};

}  // namespace saccade
