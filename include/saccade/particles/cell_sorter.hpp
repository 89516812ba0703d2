// Sorts particles by where they are, so that neighbours in memory touch neighbouring nodes.
#pragma once

#include "saccade/particles/cpu/key_sort.hpp"
#include "saccade/particles/mesh.hpp"
#include "saccade/particles/transform.hpp"
#ifdef __CUDACC__
#include "saccade/particles/cuda/key_sort.cuh"
#endif

namespace saccade {

struct sort_options {
  /// A cell is so many nodes along each axis, and holds the particles that are nearest to them. With 0 it has 64 nodes,
  /// which is fastest for deposit: in smaller cells, neighbouring threads add to the same node.
  int cell_side = 0;

  void validate() const { detail::require_between("cell_side", cell_side, 0, max_side); }
};

namespace detail {

template <class Mesh, class Particles>
struct find_cells {
  Mesh layout;
  int side;
  grid cells;
  Particles particles;
  int* keys;

  SACCADE_HOST_DEVICE void operator()(int index, int /*y*/, int /*z*/) const {
    keys[index] = cell_of(particles.load(index).position);
  }

  SACCADE_HOST_DEVICE int cell_of(typename Mesh::position point) const {
    const int nowhere = cells.x * cells.y * cells.z;
    if (!Mesh::is_usable(point)) return nowhere;
    vector3<int> cell{};
    SACCADE_UNROLL
    for (int axis = 0; axis < Mesh::dimensions; ++axis) {
      const int node = layout.node(axis, nearest_shape::at(Mesh::coordinate(point, axis)).first);
      if (node < 0) return nowhere;
      cell[axis] = node / side;
    }
    return (cell.z * cells.y + cell.y) * cells.x + cell.x;
  }
};

}  // namespace detail

/// Cells are in raster order, and the particles of a cell keep their order. Those in no cell come last.
template <backend Backend, class Mesh>
class cell_sorter {
  using space = space_of<Backend>;

 public:
  /// For up to `most` particles. Takes 8 bytes for each on the CPU, and about 24 on the GPU.
  cell_sorter(const Backend& backend, const Mesh& layout, int most, const sort_options& options = {})
      : layout_(detail::validated(layout)),
        side_(detail::validated(options).cell_side > 0 ? options.cell_side
                                                       : array<int, 3>{{64, 8, 4}}[Mesh::dimensions - 1]),
        keys_(backend, detail::checked_particles(most)),
        order_(backend, most),
        starts_(backend, checked_cells() + 1),
        sort_(backend, most, checked_cells() + 1) {}

  /// Enqueues a sorted copy. Throws if the sets differ in size, are too large, or share memory.
  template <in_memory_of<Backend> Source, in_memory_of<Backend> Target>
    requires detail::particles_on<Source, Mesh>
  void operator()(const Source& source, Target&& target) {
    detail::require_between("the number of particles", std::int64_t{source.size()}, 0, keys_.size());
    detail::require_equal("the target's size", target.size(), source.size());
    const Backend& backend = keys_.backend();
    using task = detail::find_cells<Mesh, detail::view_of<const Source>>;
    backend.for_each({source.size()}, task{layout_, side_, cells(), source, keys_.data()});
    sort_({keys_.data(), source.size()}, order_.data(), starts_);
    pick(backend, source, {order_.data(), source.size()}, target);
  }

  /// The number of cells along each axis.
  grid cells() const {
    const auto along = [&](int nodes) { return detail::divide_up(nodes, side_); };
    return {along(layout_.nodes.x), along(layout_.nodes.y), along(layout_.nodes.z)};
  }
  /// After a sort, a cell's particles are those from starts[cell] up to starts[cell + 1].
  const buffer<int, Backend>& starts() const { return starts_; }
  /// After a sort, it begins with the index in the source of each of the target's particles.
  const buffer<int, Backend>& order() const { return order_; }

 private:
  int checked_cells() const {
    detail::require_between("the number of cells", cells().cells(), 1, 1 << 30);
    return static_cast<int>(cells().cells());
  }

  Mesh layout_;
  int side_;
  buffer<int, Backend> keys_;
  buffer<int, Backend> order_;
  buffer<int, Backend> starts_;
  detail::key_sort<Backend> sort_;
};

}  // namespace saccade
