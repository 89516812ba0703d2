// Circles among edge points, as a model for RANSAC.
#pragma once

#include "saccade/circles/least_squares.hpp"
#include "saccade/edges/edge_points.hpp"

namespace saccade {

struct circle_model_options {
  double min_radius = 3;    ///< In pixels.
  double max_radius = 100;  ///< In pixels.
  double tolerance = 1;     ///< How far a point may be from the rim, in pixels. It grows by 2% of the radius.
  double max_angle = 0.4;   ///< How far its normal may be from the radius, in radians. From π/2 on, any will do.

  void validate() const {
    require_positive("min_radius", min_radius);
    require_between("max_radius", max_radius, min_radius, max_side);
    require_positive("tolerance", tolerance);
    require_positive("max_angle", max_angle);
  }
};

/// A point is on a circle if it is near the rim and its normal is near the radius, inward or outward.
class circle_model {
 public:
  using datum = edge_point;
  using hypothesis = circle;
  using draft = rough_circle;
  static constexpr int sample_size = 3;

  /// Throws if an option is invalid.
  explicit circle_model(const circle_model_options& options)
      : min_radius_(static_cast<float>(validated(options).min_radius)),
        max_radius_(static_cast<float>(options.max_radius)),
        tolerance_(static_cast<float>(options.tolerance)),
        least_cosine_squared_(options.max_angle < pi / 2 ? static_cast<float>(square(std::cos(options.max_angle)))
                                                         : 0) {}

  /// The same model with another tolerance, which must be positive.
  SACCADE_HOST_DEVICE circle_model with_tolerance(float pixels) const {
    circle_model other = *this;
    other.tolerance_ = pixels;
    return other;
  }

  SACCADE_HOST_DEVICE bool propose(const array<edge_point, 3>& sample, rough_circle& guess) const {
    guess = circle_through<rough_circle>(sample[0].position, sample[1].position, sample[2].position);
    return bring_in_range(guess) && is_inlier(guess, sample[0]) && is_inlier(guess, sample[1]) &&
           is_inlier(guess, sample[2]);
  }

  /// Free of branches and roots, so that counting inliers vectorises.
  SACCADE_HOST_DEVICE bool is_inlier(const rough_circle& guess, const edge_point& point) const {
    const float radius = guess.radius;
    const vec2f offset = point.position - guess.centre;
    const float distance_squared = dot(offset, offset);
    // Three margins, none of which may be negative.
    const float inner = distance_squared - (radius - reach(guess)) * std::fabs(radius - reach(guess));
    const float outer = square(radius + reach(guess)) - distance_squared;
    const float aligned = square(dot(offset, point.normal)) - least_cosine_squared_ * distance_squared;
    return min(aligned, min(inner, outer)) >= 0;
  }

  /// An inlier counts up to 64 times, and less the further it is from the rim, so that a tight fit beats a loose one.
  SACCADE_HOST_DEVICE int support(const rough_circle& guess, const edge_point& point) const {
    const float radius = guess.radius;
    const vec2f offset = point.position - guess.centre;
    const float residual = (dot(offset, offset) - square(radius)) * (1 / (2 * radius * reach(guess)));
    const auto weight = static_cast<int>(most_support * tukey_loss{}.weight(residual));
    return is_inlier(guess, point) ? weight : 0;
  }

  /// The support times the share of the rim that they cover, so that a whole small circle beats a short arc of a large.
  SACCADE_HOST_DEVICE static float score(const rough_circle& guess, int support) {
    return square(static_cast<float>(support)) / guess.radius;
  }

  /// An inlier's part in a step of the geometric fit, with Tukey's weight, which fades out toward the tolerance.
  SACCADE_HOST_DEVICE circle_equations<float> sums(const rough_circle& guess, const edge_point& point) const {
    return circle_equation(guess, point.position, tukey_loss{reach(guess)});
  }

  /// Takes the step. Returns whether another is worth taking.
  SACCADE_HOST_DEVICE bool refine(const circle_equations<float>& total, rough_circle& guess) const {
    const auto step = total.solution<float>();
    rough_circle better{guess.centre + vec2f{step[2], step[1]}, guess.radius + step[0]};
    if (!is_finite(step) || !bring_in_range(better)) return false;
    const vec3f taken{step[2], step[1], better.radius - guess.radius};
    guess = better;
    return dot(taken, taken) > square(least_step);
  }

 private:
  static constexpr float most_support = 64;
  static constexpr float least_step = 0.003F;           ///< In pixels: far below what edges can tell.
  static constexpr float tolerance_per_radius = 0.02F;  ///< Real rims are out of round in proportion to their size.

  /// Declines a radius that is more than half a pixel outside the range.
  SACCADE_HOST_DEVICE bool bring_in_range(rough_circle& guess) const {
    const float given = guess.radius;
    guess.radius = clamp(given, min_radius_, max_radius_);
    return std::fabs(guess.radius - given) <= 0.5F;
  }
  SACCADE_HOST_DEVICE float reach(const rough_circle& guess) const {
    return tolerance_ + tolerance_per_radius * guess.radius;
  }

  float min_radius_;
  float max_radius_;
  float tolerance_;
  float least_cosine_squared_;
};

}  // namespace saccade
