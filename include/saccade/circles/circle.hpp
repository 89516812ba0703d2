// Circles.
#pragma once

#include "saccade/core/vector.hpp"

namespace saccade {

struct circle {
  vec2 centre{missing, missing};
  double radius = missing;
  double score = missing;  ///< From a search: the share of the rim that edges support, from 0 to about 1.
};

/// A circle in floats, for work on each point or hypothesis.
struct rough_circle {
  vec2f centre{};
  float radius = 0;

  rough_circle() = default;
  SACCADE_HOST_DEVICE rough_circle(vec2f middle, float size) : centre(middle), radius(size) {}
  SACCADE_HOST_DEVICE rough_circle(const circle& exact)
      : centre(exact.centre.as<float>()), radius(static_cast<float>(exact.radius)) {}
  SACCADE_HOST_DEVICE operator circle() const { return {centre.as<double>(), radius}; }
};

/// How circles are proposed.
enum class circle_method : std::uint8_t {
  automatic,  ///< `ransac`, but for a detector of only tiny circles.
  hough,      ///< Edges vote along their normals.
  ransac,     ///< Hypotheses are drawn from the edges at random.
};

/// The greatest radius that the Hough transform takes, in pixels.
inline constexpr int max_circle_radius = 4096;

namespace detail {

/// A rim has 4√2 times its radius of edge pixels.
inline constexpr float pixels_per_radius = 5.657F;

}  // namespace detail

/// The circle through three points, which is a `rough_circle` if that is asked for. It is not finite if they lie on a
/// line.
template <class Circle = circle, class Real>
SACCADE_HOST_DEVICE Circle circle_through(vector2<Real> a, vector2<Real> b, vector2<Real> c) {
  const vector2<Real> u = b - a;
  const vector2<Real> v = c - a;
  const vector2<Real> offset = (1 / (2 * cross(u, v))) * perpendicular(dot(v, v) * u - dot(u, u) * v);
  return {(a + offset).template as<decltype(Circle::radius)>(), norm(offset)};
}

}  // namespace saccade
