// Deposit in integers, whose sum does not depend on the order. A team takes a run of particles, which lie close
// together if they are sorted, and adds them up in a window of fast memory. What falls outside goes straight to the
// grid.
#pragma once

#include "saccade/core/atomics.hpp"
#include "saccade/particles/mesh.hpp"
#include "saccade/particles/transform.hpp"

namespace saccade::detail {

/// The quanta in an amount of `scale`. A team's particles with twice as many would overflow its window.
inline constexpr float quanta_per_scale = 1 << 18;

template <class Integer>
SACCADE_HOST_DEVICE Integer round_to(float value) {
#ifdef __CUDA_ARCH__
  return static_cast<Integer>(rintf(value));
#else
  return static_cast<Integer>(value + std::copysign(0.49999997F, value));
#endif
}

/// Calls give(k, part) for the nodes along an axis. The last gets the rest, so that rounding loses nothing.
template <class Integer, int Count>
SACCADE_HOST_DEVICE void share_out(Integer amount, const node_shares<Count>& along, const auto& give) {
  const auto whole = static_cast<float>(amount);
  SACCADE_UNROLL
  for (int k = 0; k < Count; ++k) {
    const Integer part = k + 1 < Count ? round_to<Integer>(whole * along.shares[k]) : amount;
    give(k, part);
    amount -= part;
  }
}

/// For a deposit that leaves the particles as they are.
struct no_update {};

template <class Mesh, class Particles, class Update, class Amount>
struct deposit_particles {
  static constexpr int team_size = 256;
  static constexpr bool vectorised = true;
  static constexpr int run = 4096;
  static constexpr int dimensions = Mesh::dimensions;
  /// In two dimensions, the rows of a block of 8 × 8 nodes fall into different banks.
  static constexpr int side = array<int, 3>{{2048, 40, 16}}.elements[dimensions - 1];
  static constexpr int rows = dimensions > 1 ? side : 1;
  static constexpr int layers = dimensions > 2 ? side : 1;
  using position = typename Mesh::position;
  using node_index = vector3<int>;
  using scratch = array<int, side * rows * layers>;

  Mesh layout;
  Particles particles;
  Update update;
  Amount amount;
  float quanta_per_unit;
  std::int64_t* sums;
  updater sum_updates;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& window) const {
    const int first = index * run;
    const int count = min(particles.size() - first, int{run});
    const node_index corner = corner_around(particles.load(first + count / 2).position);
    for (const int cell : team.share(window.size())) window[cell] = 0;
    team.sync();
    if constexpr (std::remove_cvref_t<decltype(team)>::size == 1) {
      for (int k = 0; k < count; ++k) updated(first + k);
      for (int k = 0; k < count; k += batch) add_batch(first + k, min(count - k, int{batch}), corner, window);
    } else {
      for (const int k : team.share(count)) {
        const auto each = updated(first + k);
        add(team, each.position, quanta_of(each), corner, window);
      }
    }
    team.sync();
    for (const int cell : team.share(window.size())) {
      if (window[cell] == 0) continue;
      add_to_grid(corner + node_index{cell % side, cell / side % rows, cell / (side * rows)}, window[cell]);
    }
  }

 private:
  static constexpr int batch = 128;
  static constexpr int support = Mesh::shape_type::support;
  static constexpr int nodes_each = support * (dimensions > 1 ? support : 1) * (dimensions > 2 ? support : 1);

  SACCADE_HOST_DEVICE float quanta_of(const auto& each) const {
    return quanta_per_unit * static_cast<float>(detail::call(amount, each));
  }
  SACCADE_HOST_DEVICE static int cell_at(node_index place) { return (place.z * rows + place.y) * side + place.x; }

  SACCADE_HOST_DEVICE static node_index first_node(position point) {
    return {Mesh::template shares<0>(point).first, Mesh::template shares<1>(point).first,
            Mesh::template shares<2>(point).first};
  }

  /// Calls give(offset, part) for each node of a usable point, with its offset from the first.
  SACCADE_HOST_DEVICE static void spread(position point, auto whole, const auto& give) {
    share_out(whole, Mesh::template shares<2>(point), [&](int z, auto layer) {
      share_out(layer, Mesh::template shares<1>(point), [&](int y, auto row) {
        share_out(row, Mesh::template shares<0>(point), [&](int x, auto part) { give(node_index{x, y, z}, part); });
      });
    });
  }

  /// A CPU works out the cells and the parts of several particles at once, and then adds them up one by one.
  SACCADE_HOST_DEVICE void add_batch(int first, int count, node_index corner, scratch& window) const {
    const deposit_particles self = *this;  // A copy, which stores cannot alias.
    array<int, batch> cells;
    array<float, batch> amounts;
    array<array<int, batch>, nodes_each> parts;
    SACCADE_INDEPENDENT_ITERATIONS
    for (int k = 0; k < count; ++k) {
      const auto each = self.particles.load(first + k);
      position point = each.position;
      const float quanta = amounts[k] = self.quanta_of(each);
      const bool fits = Mesh::is_usable(point) & (std::fabs(quanta) <= quanta_per_scale);
      SACCADE_UNROLL
      for (int axis = 0; axis < dimensions; ++axis)
        Mesh::coordinate(point, axis) = usable_coordinate(Mesh::coordinate(point, axis));
      cells[k] = self.cell_of(first_node(point) - corner) | (static_cast<int>(fits) - 1);
      spread(point, round_to<int>(quick_choice(fits, quanta)), [&](node_index offset, int part) {
        parts[(offset.z * support + offset.y) * support + offset.x][k] = part;
      });
    }
    for (int k = 0; k < count; ++k) {
      if (cells[k] < 0) [[unlikely]] {
        add(solo_team{}, particles.load(first + k).position, amounts[k], corner, window);
        continue;
      }
      int* const cell = &window[cells[k]];
      SACCADE_UNROLL
      for (int node = 0; node < nodes_each; ++node) {
        cell[cell_at({node % support, node / support % support, node / support / support})] += parts[node][k];
        keep_scalar();  // A wide load of cells that narrow stores have just written would wait long for them.
      }
    }
  }

  SACCADE_HOST_DEVICE auto updated(int index) const {
    auto each = particles.load(index);
    if constexpr (!std::same_as<Update, no_update>) particles.store(index, each = detail::call(update, each, index));
    return each;
  }

  SACCADE_HOST_DEVICE static node_index corner_around(position point) {
    node_index corner{};
    if (!Mesh::is_usable(point)) return corner;
    SACCADE_UNROLL
    for (int axis = 0; axis < dimensions; ++axis) corner[axis] = round_down(Mesh::coordinate(point, axis)) - side / 2;
    return corner;
  }

  SACCADE_HOST_DEVICE void add(const auto& team, position point, float quanta, node_index corner,
                               scratch& window) const {
    if (!Mesh::is_usable(point)) return;
    const node_index first = first_node(point);
    if (const int cell = cell_of(first - corner); cell >= 0 && std::fabs(quanta) <= quanta_per_scale) {
      spread(point, round_to<int>(quanta),
             [&](node_index offset, int part) { team.add(window[cell + cell_at(offset)], part); });
    } else if (std::fabs(quanta) < 0x1p62F) {
      spread(point, round_to<std::int64_t>(quanta),
             [&](node_index offset, std::int64_t part) { add_to_grid(first + offset, part); });
    }
  }

  /// The window's cell for a particle's first node, or -1 unless all its nodes are inside. The window may straddle a
  /// periodic boundary.
  SACCADE_HOST_DEVICE int cell_of(node_index place) const {
    bool inside = true;
    SACCADE_UNROLL
    for (int axis = 0; axis < dimensions; ++axis) {
      const int period = layout.length(axis) * static_cast<int>(layout.boundary == boundary::periodic);
      place[axis] += period & -static_cast<int>(place[axis] < 0);
      place[axis] -= period & -static_cast<int>(place[axis] >= period);
      inside &= static_cast<unsigned>(place[axis]) <= unsigned{side - support};
    }
    return cell_at(place) * static_cast<int>(inside) - static_cast<int>(!inside);
  }

  SACCADE_HOST_DEVICE void add_to_grid(node_index place, std::int64_t quanta) const {
    SACCADE_UNROLL
    for (int axis = 0; axis < dimensions; ++axis) place[axis] = layout.node(axis, place[axis]);
    if ((place.x | place.y | place.z) < 0) return;
    sum_updates.add(sums[(place.z * layout.nodes.y + place.y) * layout.nodes.x + place.x], quanta);
  }
};

}  // namespace saccade::detail
