// Sorts particles by where they are, so that neighbours in memory touch neighbouring nodes.
#pragma once

#include "saccade/particles/mesh.hpp"
#include "saccade/particles/transform.hpp"
#include "saccade/primitives/bin_sorter.hpp"

namespace saccade {

struct sort_options {
  /// A cell is so many nodes along each axis, and holds the particles that are nearest to them. With 0 it has 64 nodes,
  /// which is fastest for deposit: in smaller cells, neighbouring threads add to the same node.
  int cell_side = 0;

  void validate() const { require_between("cell_side", cell_side, 0, max_side); }
};

namespace detail {

template <class Mesh, class Particles>
struct find_cells {
  Mesh layout;
  int side;
  grid cells;
  Particles particles;

  SACCADE_HOST_DEVICE int operator()(int index) const {
    constexpr int nowhere = -1;
    typename Mesh::position point = particles.load(index).position;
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
      : layout_(validated(layout)),
        side_(validated(options).cell_side > 0 ? options.cell_side : array<int, 3>{{64, 8, 4}}[Mesh::dimensions - 1]),
        sort_(backend, detail::checked_particles(most), checked_cells()) {}

  /// Enqueues a sorted copy. Throws if the sets differ in size, are too large, or share memory.
  template <in_memory_of<Backend> Source, in_memory_of<Backend> Target>
    requires detail::particles_on<Source, Mesh>
  void operator()(const Source& source, Target&& target) {
    require_between("the number of particles", std::int64_t{source.size()}, 0, order().size());
    require_equal("the target's size", target.size(), source.size());
    using task = detail::find_cells<Mesh, view_of<const Source>>;
    sort_(source.size(), task{.layout = layout_, .side = side_, .cells = cells(), .particles = source});
    pick(order().backend(), source, {order().data(), source.size()}, target);
  }

  /// The number of cells along each axis.
  grid cells() const {
    const auto along = [&](int nodes) { return divide_up(nodes, side_); };
    return {along(layout_.nodes.x), along(layout_.nodes.y), along(layout_.nodes.z)};
  }
  /// After a sort, a cell's particles are those from starts[cell] up to starts[cell + 1].
  const buffer<int, Backend>& starts() const { return sort_.starts(); }
  /// After a sort, it begins with the index in the source of each of the target's particles.
  const buffer<int, Backend>& order() const { return sort_.order(); }

 private:
  int checked_cells() const {
    require_between("the number of cells", cells().cells(), 1, 1 << 30);
    return static_cast<int>(cells().cells());
  }

  Mesh layout_;
  int side_;
  bin_sorter<Backend> sort_;
};

}  // namespace saccade
