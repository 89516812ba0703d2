// Ellipses among edge points, as a model for RANSAC.
#pragma once

#include "saccade/shapes/edge_tolerance.hpp"
#include "saccade/shapes/ellipse_fit.hpp"

namespace saccade {

struct ellipse_model_options {
  double min_radius = 3;  ///< In pixels. The range holds both semi-axes.
  double max_radius = 100;
  double tolerance = 1.5;  ///< How far a point may be from the rim, in pixels.
  double max_angle = 0.4;  ///< How far its normal may be from the rim's, in radians. From π/2 on, any will do.

  void validate() const {
    require_positive("min_radius", min_radius);
    require_between("max_radius", max_radius, min_radius, max_side);
  }
};

/// A hypothesis is made from three points and their normals, or from five points if normals do not count.
class ellipse_model {
  using rim = basic_rim<float>;

 public:
  using datum = edge_point;
  using hypothesis = ellipse;
  static constexpr int sample_size = 5;

  /// Throws if an option is invalid.
  explicit ellipse_model(const ellipse_model_options& options = {})
      : min_radius_(validated(options).min_radius),
        max_radius_(options.max_radius),
        tolerance_(options.tolerance, options.max_angle) {}

  SACCADE_HOST_DEVICE bool propose(const array<edge_point, 5>& sample, ellipse& guess) const {
    const bool by_normals = tolerance_.needs_normals();
    const vec2f middle = (sample[0].position + sample[1].position + sample[2].position) / 3;
    conic_fit<float> conic{middle, norm(sample[0].position - middle) + norm(sample[1].position - middle)};
    for (int k = 0; k < 3 && by_normals; ++k) conic.add(sample[k].position, sample[k].normal, conic.unit / 16);
    for (int k = 0; k < 5 && !by_normals; ++k) conic.add(sample[k].position);
    const rim found = conic.solution();
    for (int k = 0; k < (by_normals ? 3 : 5); ++k) {
      if (!(found.radius > 0) || !is_inlier(found, sample[k])) return false;
    }
    guess = found.as_ellipse();
    return bring_in_range(guess);
  }

  /// The form in which a hypothesis is compared with many points.
  SACCADE_HOST_DEVICE static rim prepared(const ellipse& guess) { return rim::of(guess); }

  SACCADE_HOST_DEVICE int support(const rim& guess, const edge_point& point) const {
    const rim_offset<float> offset = guess.offset_of(point.position);
    return edge_tolerance::support(tolerance_.weight(offset.distance, offset.normal, point));
  }
  SACCADE_HOST_DEVICE bool is_inlier(const rim& guess, const edge_point& point) const {
    return support(guess, point) > 0;
  }
  SACCADE_HOST_DEVICE bool is_inlier(const ellipse& guess, const edge_point& point) const {
    return is_inlier(prepared(guess), point);
  }

  /// The support times the share of the rim that it covers, so that a whole small ellipse beats an arc of a large.
  SACCADE_HOST_DEVICE static float score(const ellipse& guess, int support) {
    return square(static_cast<float>(support)) / static_cast<float>(guess.a + guess.b);
  }

  /// An inlier's part in a step of the geometric fit, with Tukey's weight.
  SACCADE_HOST_DEVICE ellipse_equations<float> sums(const rim& guess, const edge_point& point) const {
    const rim_offset<float> offset = guess.offset_of(point.position);
    return ellipse_equations<float>::of(offset.basis(), offset.distance,
                                        tolerance_.weight(offset.distance, offset.normal, point));
  }

  /// Takes the step. Returns whether another is worth taking.
  SACCADE_HOST_DEVICE bool refine(const ellipse_equations<float>& total, ellipse& guess) const {
    constexpr double least_step = 0.003;  // In pixels: far below what edges can tell.
    const auto step = total.solution();
    ellipse better = moved(guess, step);
    if (!is_finite(step) || !bring_in_range(better)) return false;
    guess = better;
    return norm(step) > least_step;
  }

 private:
  /// Declines an axis that is more than half a pixel outside the range.
  SACCADE_HOST_DEVICE bool bring_in_range(ellipse& guess) const {
    const bool is_near = guess.b >= min_radius_ - 0.5 && guess.a <= max_radius_ + 0.5;
    guess.a = clamp(guess.a, min_radius_, max_radius_);
    guess.b = clamp(guess.b, min_radius_, max_radius_);
    return is_near;
  }

  double min_radius_;
  double max_radius_;
  edge_tolerance tolerance_;
};

}  // namespace saccade
