// Gather on the CPU, for a batch of points at once. It takes all to lie well within the grid, so that its loops have no
// branch, and then mends the others.
#pragma once

#include "saccade/particles/mesh.hpp"

namespace saccade::detail {

template <class Mesh, class View>
class batch_gather {
  using value = typename View::value_type;
  static constexpr int dimensions = Mesh::dimensions;
  static constexpr int support = Mesh::shape_type::support;
  static constexpr int rows = dimensions > 1 ? support : 1;
  static constexpr int layers = dimensions > 2 ? support : 1;

 public:
  static constexpr int most = 128;

  SACCADE_HOST_DEVICE batch_gather(const Mesh& layout, const View& values) : layout_(layout), values_(values) {}

  /// Whether an int counts the bytes to each value, and the grid holds a whole particle.
  SACCADE_HOST_DEVICE bool is_possible() const {
    bool possible = values_.image_pitch() * values_.batch() + values_.pitch() * values_.height() < 1 << 30;
    for (int axis = 0; axis < dimensions; ++axis) possible &= layout_.length(axis) >= support;
    return possible;
  }

  SACCADE_HOST_DEVICE void operator()(int count, const auto& point_at, value* target) const {
    const array<int, 3> strides{
        {sizeof(value), static_cast<int>(values_.pitch()), static_cast<int>(values_.image_pitch())}};
    const auto last = make_array<dimensions>([&](int axis) { return layout_.length(axis) - support; });
    array<int, most> offsets;
    array<int, most> doubts;
    array<array<array<float, most>, support>, dimensions> shares;
    SACCADE_INDEPENDENT_ITERATIONS
    for (int k = 0; k < count; ++k) {
      typename Mesh::position point = point_at(k);
      int offset = 0;
      int doubt = static_cast<int>(!Mesh::is_usable(point));
      SACCADE_UNROLL
      for (int axis = 0; axis < dimensions; ++axis) {
        const auto along = Mesh::shape_type::at(usable_coordinate(Mesh::coordinate(point, axis)));
        const int first = clamp(along.first, 0, last[axis]);
        doubt |= first ^ along.first;
        offset += first * strides[axis];
        SACCADE_UNROLL
        for (int node = 0; node < support; ++node) shares[axis][node][k] = along.shares[node];
      }
      offsets[k] = offset;
      doubts[k] = doubt;
    }

    // The neighbours in a row come with one load.
    array<array<value, most * support>, rows * layers> near;
    array<int, most> doubted;
    int doubted_count = 0;
    for (int k = 0; k < count; ++k) {
      const char* const first = reinterpret_cast<const char*>(values_.data()) + offsets[k];
      SACCADE_UNROLL
      for (int row = 0; row < rows * layers; ++row)
        memcpy(&near[row][k * support], first + (row % rows * strides[1] + row / rows * strides[2]),
               support * sizeof(value));
      if (doubts[k] != 0) [[unlikely]]
        doubted[doubted_count++] = k;
    }

    SACCADE_INDEPENDENT_ITERATIONS
    for (int k = 0; k < count; ++k) {
      const auto blend = [&](int axis, const auto& value_at) {
        if (axis >= dimensions) return value_at(0);
        value sum{};
        SACCADE_UNROLL
        for (int node = 0; node < support; ++node) sum = sum + shares[axis][node][k] * value_at(node);
        return sum;
      };
      target[k] = blend(2, [&](int z) {
        return blend(1, [&](int y) { return blend(0, [&](int x) { return near[z * rows + y][k * support + x]; }); });
      });
    }
    for (int k = 0; k < doubted_count; ++k) target[doubted[k]] = layout_.gather(values_, point_at(doubted[k]));
  }

 private:
  Mesh layout_;
  View values_;
};

}  // namespace saccade::detail
