// The entries of a list that lie near a point. Space is cut into cubic cells, and the entries are sorted by a hash of
// their cell. So memory follows the number of entries, however far apart they lie.
#pragma once

#include <bit>

#include "saccade/core/list.hpp"
#include "saccade/core/strict.hpp"
#include "saccade/core/team.hpp"
#include "saccade/core/vector.hpp"
#include "saccade/primitives/bin_sorter.hpp"

namespace saccade {

/// The position of an entry that has a member of that name, or is a vector itself.
struct own_position {
  SACCADE_HOST_DEVICE auto operator()(const auto& entry) const {
    if constexpr (requires { entry.position; }) {
      return entry.position;
    } else {
      static_assert(requires { entry[0]; }, "saccade: these entries have no member `position`; pass a position_of");
      return entry;
    }
  }
};

/// What a task asks about neighbours. It holds until its grid is next built.
template <int D, class Space>
struct neighbour_view {
  using point = vector_of<float, D>;
  using cell = vector_of<int, D>;

  const point* positions;  ///< In the sorted order.
  const int* order;
  const int* starts;
  int capacity;  ///< Of a list.
  int bins;      ///< For each list: a power of two.
  float radius;
  float cells_per_unit = 0.5F / radius;  ///< A cell is twice the radius wide, so a search reads two along each axis.

  /// Calls visit(index, squared distance) for each entry of a list that is within the radius of `centre`, in an order
  /// that is the same on both backends. That includes an entry at the centre itself.
  SACCADE_HOST_DEVICE void for_each_near(point centre, const auto& visit, int list = 0) const {
    for_each_within(solo_team{}, centre, radius, visit, list);
  }

  /// The same within any `reach`, by a team that shares the entries. Returns how many it has looked at, and gives up as
  /// soon as those would be more than `most`.
  SACCADE_HOST_DEVICE int for_each_within(const auto& team, point centre, float reach, const auto& visit, int list = 0,
                                          int most = 1 << 30) const {
    if (!is_usable(centre) || !(reach >= 0)) return 0;
    const cell first = cell_of(centre, -reach);
    const cell last = cell_of(centre, reach);
    float cells = 1;
    for (int axis = 0; axis < D; ++axis) cells *= static_cast<float>(last[axis]) - static_cast<float>(first[axis]) + 1;
    const bool takes_all = reach > radius && cells > static_cast<float>(bins) / 2;
    int seen = 0;
    for (cell own = first; own[D - 1] <= last[D - 1]; advance(own, first, last)) {
      const int bin = takes_all ? list * bins : bin_of(own, list);
      const int start = starts[bin];
      const int count = starts[bin + (takes_all ? bins : 1)] - start;
      seen += count;
      if (seen > most) break;
      for (const int k : team.share(count)) {
        const float distance_squared = squared_length(positions[start + k] - centre);
        // Cells may share a bin, and an entry counts only for its own.
        if (distance_squared <= square(reach) && (takes_all || cell_of(positions[start + k]) == own))
          visit(order[start + k] - list * capacity, distance_squared);
      }
      if (takes_all) break;
    }
    return seen;
  }

  /// The index of the nearest such entry, and the lowest among equals, or -1 if there is none.
  SACCADE_HOST_DEVICE int nearest(point centre, int list = 0) const {
    std::uint64_t best = sort_key::none;
    for_each_near(
        centre,
        [&](int index, float distance_squared) { best = min(best, sort_key::of_cost(distance_squared, index)); }, list);
    return sort_key::index(best);
  }

  SACCADE_HOST_DEVICE static bool is_usable(point position) {
    bool finite = true;
    for (int axis = 0; axis < D; ++axis) finite = finite && std::isfinite(position[axis]);
    return finite;
  }

  /// Whatever lies very far out shares a cell.
  SACCADE_HOST_DEVICE cell cell_of(point position, float shift = 0) const {
    constexpr float rounding = 1 + 0x1p-20F;
    const float reach = (strict{shift} * rounding).value;
    return detail::make_vector<int, D>([&](int axis) {
      const float place = clamp((position[axis] + reach) * cells_per_unit, -0x1p30F, 0x1p30F);
      return static_cast<int>(place) - (place < 0 ? 1 : 0);  // Any rule will do that never falls as the place rises.
    });
  }

  /// Neighbours along x get neighbouring bins.
  SACCADE_HOST_DEVICE int bin_of(cell own, int list) const {
    std::uint32_t hash = 0;
    for (int axis = D - 1; axis > 0; --axis) {
      hash = (hash + static_cast<std::uint32_t>(own[axis])) * 0x9e3779b1;
      hash ^= hash >> 15;
    }
    return list * bins +
           static_cast<int>((hash + static_cast<std::uint32_t>(own[0])) & static_cast<std::uint32_t>(bins - 1));
  }

 private:
  SACCADE_HOST_DEVICE static void advance(cell& own, cell first, cell last) {
    for (int axis = 0; axis < D && ++own[axis] > last[axis] && axis < D - 1; ++axis) own[axis] = first[axis];
  }

  SACCADE_HOST_DEVICE static float squared_length(point offset) {
    strict sum = 0;
    for (int axis = 0; axis < D; ++axis) sum = sum + square(strict{offset[axis]});
    return sum.value;
  }
};

namespace detail {

/// An index counts through all places of all lists.
template <int D, class T, class Position, class Space>
struct placed_entries {
  list_view<const T, Space> lists;
  Position position_of;
  neighbour_view<D, Space> layout;

  SACCADE_HOST_DEVICE bool exists(int index) const {
    return index % layout.capacity < lists.size(index / layout.capacity);
  }

  SACCADE_HOST_DEVICE vector_of<float, D> position(int index) const {
    const auto own =
        detail::call(position_of, lists.data(index / layout.capacity)[index % layout.capacity]).template as<float>();
    static_assert(sizeof(own) == sizeof(vector_of<float, D>),
                  "saccade: these positions have another dimension than D in neighbour_grid<Backend, D>");
    return own;
  }

  SACCADE_HOST_DEVICE int operator()(int index) const {
    if (!exists(index) || !layout.is_usable(position(index))) return -1;
    return layout.bin_of(layout.cell_of(position(index)), index / layout.capacity);
  }
};

template <int D, class Entries>
struct gather_positions {
  Entries entries;
  vector_of<float, D>* positions;

  SACCADE_HOST_DEVICE void operator()(int place, int /*y*/, int /*z*/) const {
    const int index = entries.layout.order[place];
    if (entries.exists(index)) positions[place] = entries.position(index);
  }
};

}  // namespace detail

/// Finds the entries of lists within a fixed radius of any point, in `D` dimensions. Positions are kept as floats.
template <backend Backend, int D = 2>
class neighbour_grid {
  using space = space_of<Backend>;
  static_assert(D >= 1 && D <= 4, "saccade: a neighbour grid has 1 to 4 dimensions");

 public:
  /// For up to `batch` lists of this capacity. Throws if they hold over 2²⁹ entries together, or the radius is not from
  /// 10⁻¹⁵ to 10¹⁵.
  neighbour_grid(const Backend& backend, int capacity, double radius, int batch = 1)
      : positions_(backend, entries_in(capacity, radius, batch)),
        capacity_(capacity),
        bins_(static_cast<int>(std::bit_ceil(static_cast<unsigned>(capacity)))),
        radius_(static_cast<float>(radius)),
        sort_(backend, capacity * batch, bins_ * batch) {}

  /// Enqueues building the grid from position_of(entry). An entry whose position is not finite is near nothing.
  /// Throws if the lists are too many or too large.
  template <list_in<Backend> Source, class Position = own_position>
  void operator()(const Source& source, const Position& position_of = {}) {
    using entries_type = detail::placed_entries<D, entry_of<Source>, Position, space>;
    const entries_type entries{.lists = source.view(), .position_of = position_of, .layout = view()};
    require_between("the lists' capacity", entries.lists.capacity(), 0, capacity_);
    require_between("the number of lists", std::int64_t{entries.lists.batch()}, 0, positions_.size() / capacity_);
    const int count = capacity_ * entries.lists.batch();
    sort_(count, entries);
    positions_.backend().for_each(
        {count}, detail::gather_positions<D, entries_type>{.entries = entries, .positions = positions_.data()});
  }

  /// For your tasks.
  neighbour_view<D, space> view() const {
    return {.positions = positions_.data(),
            .order = sort_.order().data(),
            .starts = sort_.starts().data(),
            .capacity = capacity_,
            .bins = bins_,
            .radius = radius_};
  }

 private:
  static int entries_in(int capacity, double radius, int batch) {
    require_between("the radius", radius, 1e-15, 1e15);
    require_between("the capacity", capacity, 1, (1 << 29) / valid_batch(batch));
    return capacity * batch;
  }

  buffer<vector_of<float, D>, Backend> positions_;
  int capacity_;
  int bins_;
  float radius_;
  bin_sorter<Backend> sort_;
};

}  // namespace saccade
