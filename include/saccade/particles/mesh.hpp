// The geometry that gather, deposit and sorting share.
#pragma once

#include "saccade/core/image.hpp"
#include "saccade/core/quick_math.hpp"
#include "saccade/particles/shapes.hpp"

namespace saccade {

enum class boundary : std::uint8_t {
  periodic,  ///< The node after the last is the first.
  open,      ///< Beyond the grid, gather reads 0 and what is deposited is lost.
};

/// A particle further than this from the origin, or with a NaN coordinate, touches no node.
inline constexpr float max_coordinate = 1 << 22;

namespace detail {

/// Any coordinate as one that a shape can take.
SACCADE_HOST_DEVICE inline float usable_coordinate(float value) {
  return quick_choice(std::fabs(value) <= max_coordinate, value);
}

}  // namespace detail

/// A regular grid in one to three dimensions, and the shape of particles on it. Positions count in nodes. The grid's
/// values are an image, whose width, height and batch are the three axes.
template <int D, particle_shape Shape = linear_shape>
  requires(D >= 1 && D <= 3)
struct mesh {
  using shape_type = Shape;
  /// A float, a `vec2f` or a `vec3f`.
  using position = std::conditional_t<D == 1, float, std::conditional_t<D == 2, vec2f, vec3f>>;
  static constexpr int dimensions = D;

  grid nodes;  ///< 1 along the axes that it lacks.
  saccade::boundary boundary = boundary::periodic;

  void validate() const {
    require_valid(not_empty({nodes.x, nodes.y}), nodes.z);
    require_between("the number of nodes", nodes.cells(), 1, max_pixels);
    if (D < 2) require_equal("the number of nodes along y", nodes.y, 1);
    if (D < 3) require_equal("the number of nodes along z", nodes.z, 1);
  }

  SACCADE_HOST_DEVICE int length(int axis) const { return vector3<int>{nodes.x, nodes.y, nodes.z}[axis]; }

  SACCADE_HOST_DEVICE static bool is_usable(position point) {
    bool usable = true;
    SACCADE_UNROLL
    for (int axis = 0; axis < D; ++axis) usable &= std::fabs(coordinate(point, axis)) <= max_coordinate;
    return usable;
  }

  /// The node that any index along an axis stands for, or -1 beyond an open boundary.
  SACCADE_HOST_DEVICE int node(int axis, int index) const {
    const int count = length(axis);
    if (static_cast<unsigned>(index) < static_cast<unsigned>(count)) return index;
    if (boundary == boundary::open) return -1;
    return index == count ? 0 : (index % count + count) % count;
  }

  /// The same point of a periodic grid with each coordinate from 0 to its axis's length, where floats are finest.
  SACCADE_HOST_DEVICE position wrapped(position point) const {
    SACCADE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      const auto period = static_cast<float>(length(axis));
      float& value = coordinate(point, axis);
      if (value < 0 || value > period) value -= period * std::floor(value / period);
    }
    return point;
  }

  /// The nodes of a usable point along one of the three axes, before `node` is applied.
  template <int Axis>
  SACCADE_HOST_DEVICE static auto shares(position point) {
    if constexpr (Axis < D) {
      return Shape::at(coordinate(point, Axis));
    } else {
      return node_shares<1>{0, {{1}}};
    }
  }

  /// The value at a point, from an image view of floats or of vectors of floats that has this mesh's size. It is 0 at a
  /// point that is not usable. Only for code that runs where the memory is.
  template <class View>
  SACCADE_HOST_DEVICE auto gather(const View& values, position point) const {
    using value = typename View::value_type;
    if (!is_usable(point)) return value{};
    const auto along_x = shares<0>(point);
    const auto along_y = shares<1>(point);
    return blend<value>(2, shares<2>(point), [&](int z) {
      return blend<value>(1, along_y, [&](int y) {
        const value* const row = values.row(y, z);
        return blend<value>(0, along_x, [&](int x) { return row[x]; });
      });
    });
  }

  SACCADE_HOST_DEVICE static float& coordinate(position& point, [[maybe_unused]] int axis) {
    if constexpr (D == 1) {
      return point;
    } else {
      return point[axis];
    }
  }

 private:
  template <class Value, int Count>
  SACCADE_HOST_DEVICE Value blend(int axis, const node_shares<Count>& along, const auto& value_at) const {
    if (axis >= D) return value_at(0);
    Value sum{};
    SACCADE_UNROLL
    for (int k = 0; k < Count; ++k) {
      const int index = node(axis, along.first + k);
      const Value value = value_at(max(index, 0));  // With no branch around it, all loads go out together.
      sum = sum + along.shares[k] * (index >= 0 ? value : Value{});
    }
    return sum;
  }
};

/// A value for each node, zero at first.
template <class Value, backend Backend, int D, class Shape>
image<Value, Backend> make_grid(const Backend& backend, const mesh<D, Shape>& layout) {
  layout.validate();
  return {backend, {{layout.nodes.x, layout.nodes.y}, layout.nodes.z}};
}

namespace detail {

void require_grid(const auto& values, const auto& layout) {
  require_size("the grid", values, {layout.nodes.x, layout.nodes.y}, layout.nodes.z);
}

/// A set or a view of particles whose `position` suits the mesh.
template <class Particles, class Mesh>
concept particles_on =
    std::same_as<decltype(view_of<std::remove_reference_t<Particles>>::value_type::position), typename Mesh::position>;

}  // namespace detail
}  // namespace saccade
