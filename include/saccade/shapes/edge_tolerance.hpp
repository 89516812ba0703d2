// When an edge point counts for a shape, as the RANSAC models of lines and ellipses judge it.
#pragma once

#include "saccade/edges/edge_points.hpp"
#include "saccade/fit/losses.hpp"

namespace saccade {

class edge_tolerance {
 public:
  /// From π/2 on, any normal will do, or none. Throws unless both are positive.
  edge_tolerance(double pixels, double radians)
      : loss_{static_cast<float>(pixels)}, least_cosine_(radians < pi / 2 ? static_cast<float>(std::cos(radians)) : 0) {
    require_positive("tolerance", pixels);
    require_positive("max_angle", radians);
  }

  SACCADE_HOST_DEVICE bool needs_normals() const { return least_cosine_ > 0; }

  /// Tukey's weight of a point at this distance from a shape, or 0 if its normal is not near the shape's or the
  /// opposite.
  SACCADE_HOST_DEVICE float weight(float distance, vec2f normal, const edge_point& point) const {
    const float near = loss_.weight(distance);
    return std::fabs(dot(normal, point.normal)) < least_cosine_ ? 0 : near;
  }

  /// The same as a whole number up to 64, which is above 0 for an inlier. So a tight fit beats a loose one.
  SACCADE_HOST_DEVICE static int support(float weight) { return static_cast<int>(63 * weight + 0.999999F); }

 private:
  tukey_loss loss_;
  float least_cosine_;
};

}  // namespace saccade
