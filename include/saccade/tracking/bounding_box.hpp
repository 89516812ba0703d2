// Boxes whose sides lie along the axes.
#pragma once

#include "saccade/core/vector.hpp"

namespace saccade {

/// Boxes add and scale as vectors do, so a filter can estimate one and its rate of change.
template <int D = 2>
struct bounding_box {
  vector_of<float, D> centre;
  vector_of<float, D> size;

  SACCADE_HOST_DEVICE friend bounding_box operator+(const bounding_box& a, const bounding_box& b) {
    return {a.centre + b.centre, a.size + b.size};
  }
  SACCADE_HOST_DEVICE friend bounding_box operator-(const bounding_box& a, const bounding_box& b) {
    return {a.centre - b.centre, a.size - b.size};
  }
  SACCADE_HOST_DEVICE friend bounding_box operator*(float scale, const bounding_box& a) {
    return {scale * a.centre, scale * a.size};
  }
  SACCADE_HOST_DEVICE friend float dot(const bounding_box& a, const bounding_box& b) {
    return dot(a.centre, b.centre) + dot(a.size, b.size);
  }

  /// Their intersection over their union, from 0 to 1. It is NaN if both are empty.
  SACCADE_HOST_DEVICE friend float overlap(const bounding_box& a, const bounding_box& b) {
    float shared = 1;
    vec2f volumes{1, 1};
    for (int axis = 0; axis < D; ++axis) {
      const float within = (a.size[axis] + b.size[axis]) / 2 - std::fabs(a.centre[axis] - b.centre[axis]);
      shared *= max(min(within, min(a.size[axis], b.size[axis])), 0.0F);
      volumes = {volumes.x * a.size[axis], volumes.y * b.size[axis]};
    }
    return shared / (volumes.x + volumes.y - shared);
  }
};

}  // namespace saccade
