// How a particle is shared among the nodes along one axis. Nodes lie at whole coordinates, as pixels' centres do.
#pragma once

#include "saccade/core/vector.hpp"

namespace saccade {

/// `Count` consecutive nodes, and their shares, which add up to 1.
template <int Count>
struct node_shares {
  int first;
  array<float, Count> shares;
};

/// A shape names its `support`, and `at(coordinate)` gives so many `node_shares`.
template <class Shape>
concept particle_shape = requires {
  { Shape::at(0.0F) } -> std::same_as<node_shares<Shape::support>>;
};

namespace detail {

/// Without SSE4.1, std::floor is a call.
SACCADE_HOST_DEVICE inline int round_down(float value) {
#ifdef __CUDA_ARCH__
  return __float2int_rd(value);
#else
  const int truncated = static_cast<int>(value);
  return truncated - static_cast<int>(value < static_cast<float>(truncated));
#endif
}

}  // namespace detail

/// All to the nearest node.
struct nearest_shape {
  static constexpr int support = 1;

  SACCADE_HOST_DEVICE static node_shares<1> at(float coordinate) {
    return {detail::round_down(coordinate + 0.5F), {{1}}};
  }
};

/// Linear interpolation, or "cloud in cell".
struct linear_shape {
  static constexpr int support = 2;

  SACCADE_HOST_DEVICE static node_shares<2> at(float coordinate) {
    const int first = detail::round_down(coordinate);
    const float offset = coordinate - static_cast<float>(first);
    return {first, {{1 - offset, offset}}};
  }
};

/// The quadratic B-spline, or "triangular-shaped cloud".
struct quadratic_shape {
  static constexpr int support = 3;

  SACCADE_HOST_DEVICE static node_shares<3> at(float coordinate) {
    const int middle = nearest_shape::at(coordinate).first;
    const float offset = coordinate - static_cast<float>(middle);
    return {middle - 1, {{square(0.5F - offset) / 2, 0.75F - square(offset), square(0.5F + offset) / 2}}};
  }
};

}  // namespace saccade
