// Connected components of bit masks, with their statistics.
#pragma once

#include <limits>

#include "saccade/regions/bit_selector.hpp"
#include "saccade/regions/run_forest.hpp"

namespace saccade {

/// An 8-connected set of pixels. Everything in it is an integer, so both backends give the same bits.
struct region {
  int area;                 ///< In pixels.
  pixel_index top_left;     ///< The least x and the least y.
  pixel_index bottom_right; ///< The greatest x and the greatest y.
  vector2<std::uint64_t> coordinate_sum;

  SACCADE_HOST_DEVICE constexpr rectangle box() const {
    return {top_left.x, top_left.y, bottom_right.x - top_left.x + 1, bottom_right.y - top_left.y + 1};
  }
  SACCADE_HOST_DEVICE constexpr vec2 centroid() const { return coordinate_sum.as<double>() / area; }
};

struct component_options {
  int min_area = 1;                                ///< Smaller regions are neither listed nor counted.
  int max_area = std::numeric_limits<int>::max();  ///< Nor are larger ones.

  void validate() const {
    detail::require_at_least("min_area", min_area, 0);
    detail::require_at_least("max_area", max_area, min_area);
  }
};

namespace detail {

/// What the steps of a labelling share. A root's tally is first its region's area, and then its slot in the list.
template <class Space>
struct labelling {
  static constexpr std::uint32_t listed = 1U << 31;
  const_mask_view<Space> mask;
  run_forest::node* parents;
  std::uint32_t* tallies;

  SACCADE_HOST_DEVICE run_forest forest(int image) const { return {parents, mask.words().extent(), image}; }
  SACCADE_HOST_DEVICE std::uint32_t& tally(run_forest::node run, int image) const {
    return tallies[image * run_forest::nodes_for(mask.words().extent()) + run];
  }

  /// Calls visit(x, length, tally of the root) for each run that begins in a piece.
  SACCADE_HOST_DEVICE void for_each_run(word_piece<Space> piece, int y, int image, const auto& visit) const {
    const run_forest runs = forest(image);
    const std::uint64_t word = mask.word(piece.column, y, image);
    for_each_bit(run_starts(word) & piece.bits(), [&](int start) {
      visit(piece.column * 64 + start, count_bits(run_from(word, start)),
            tally(runs.root(runs.node_at(piece.column, y, start)), image));
    });
  }
};

template <class Space>
struct plant_runs : labelling<Space> {
  SACCADE_HOST_DEVICE void operator()(int column, int y, int image) const {
    const run_forest runs = this->forest(image);
    const std::uint64_t word = this->mask.word(column, y, image);
    runs.plant(column, y, word);
    for_each_bit(run_starts(word), [&](int start) { this->tally(runs.node_at(column, y, start), image) = 0; });
  }
};

template <class Space>
struct join_runs : labelling<Space> {
  SACCADE_HOST_DEVICE void operator()(int piece, int y, int image) const {
    this->forest(image).join_neighbours(this->mask, word_piece<Space>{piece}, y, image);
  }
};

template <class Space>
struct measure_areas : labelling<Space> {
  SACCADE_HOST_DEVICE void operator()(int piece, int y, int image) const {
    this->for_each_run(word_piece<Space>{piece}, y, image, [](int /*x*/, int length, std::uint32_t& area) {
      atomic_add(area, static_cast<std::uint32_t>(length));
    });
  }
};

/// Selects the first pixel of each region that is large enough. Only roots have an area.
template <class Space>
struct select_roots : labelling<Space> {
  component_options options;

  SACCADE_HOST_DEVICE std::uint64_t word(int column, int y, int image) const {
    std::uint64_t roots = 0;
    for_each_bit(run_starts(this->mask.word(column, y, image)), [&](int start) {
      const auto area = static_cast<int>(this->tally(this->forest(image).node_at(column, y, start), image));
      if (area >= max(options.min_area, 1) && area <= options.max_area) roots |= std::uint64_t{1} << start;
    });
    return roots;
  }

  SACCADE_HOST_DEVICE region entry(pixel_index first, int image, int slot) const {
    std::uint32_t& tally = this->tally(this->forest(image).node_at(first.x / 64, first.y, first.x % 64), image);
    const region result{static_cast<int>(tally), first, first, {}};
    tally = this->listed | static_cast<std::uint32_t>(slot);
    return result;
  }
};

template <class Space>
struct measure_regions : labelling<Space> {
  list_view<region, Space> regions;

  SACCADE_HOST_DEVICE void operator()(int piece, int y, int image) const {
    this->for_each_run(word_piece<Space>{piece}, y, image, [&](int x, int length, std::uint32_t tally) {
      if (tally < this->listed) return;
      region& whole = regions.data(image)[tally - this->listed];
      atomic_min(whole.top_left.x, x);
      atomic_max(whole.bottom_right.x, x + length - 1);
      atomic_max(whole.bottom_right.y, y);
      atomic_add(whole.coordinate_sum.x, static_cast<std::uint64_t>(length * (2 * x + length - 1) / 2));
      atomic_add(whole.coordinate_sum.y, static_cast<std::uint64_t>(length * y));
    });
  }
};

}  // namespace detail

/// Finds the 8-connected regions of masks. Its scratch is 4 bytes a pixel.
template <backend Backend>
class connected_components {
  using space = space_of<Backend>;

 public:
  connected_components(const Backend& backend, shape<bool> largest, const component_options& options = {})
      : backend_(backend),
        largest_(largest),
        options_(detail::validated(options)),
        parents_(detail::make_nodes(backend, largest)),
        tallies_(detail::make_nodes(backend, largest)),
        select_(backend, largest.extent, largest.batch) {}

  /// Enqueues the search. Each mask gets a list, in the raster order of the regions' first pixels.
  /// Throws if the masks exceed the shape, or if their number is not that of the lists.
  void operator()(const_mask_view<space> mask, list_view<region, space> regions) {
    detail::require_fits("the mask", mask, largest_);
    detail::require_equal("the number of lists", regions.batch(), mask.batch());
    const detail::labelling<space> state{mask, parents_.data(), tallies_.data()};
    const grid pieces = detail::word_piece<space>::all_of(mask);
    backend_.for_each({mask.words().width(), mask.height(), mask.batch()}, detail::plant_runs<space>{state});
    backend_.for_each(pieces, detail::join_runs<space>{state});
    backend_.for_each(pieces, detail::measure_areas<space>{state});
    select_(detail::select_roots<space>{state, options_}, mask.extent(), regions);
    backend_.for_each(pieces, detail::measure_regions<space>{state, regions});
  }

 private:
  Backend backend_;
  shape<bool> largest_;
  component_options options_;
  buffer<detail::run_forest::node, Backend> parents_;
  buffer<std::uint32_t, Backend> tallies_;
  detail::bit_selector<Backend> select_;
};

}  // namespace saccade
