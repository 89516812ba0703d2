// Connected components of bit masks, with their statistics.
#pragma once

#include <limits>

#include "saccade/primitives/mask_selector.hpp"
#include "saccade/regions/detail/run_forest.hpp"

namespace saccade {

/// An 8-connected set of pixels. Everything in it is an integer, so both backends give the same bits.
struct region {
  int area;                  ///< In pixels.
  pixel_index top_left;      ///< The least x and the least y.
  pixel_index bottom_right;  ///< The greatest x and the greatest y.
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
    require_at_least("min_area", min_area, 0);
    require_at_least("max_area", max_area, min_area);
  }
};

namespace detail {

/// What a root knows of its region.
struct region_tally {
  run_forest::node first;  ///< The run that comes first in raster order.
  int area;                ///< Replaced by -1 - slot once the region has a slot in the list.
};

/// What the steps of a labelling share.
template <class Space>
struct labelling {
  const_mask_view<Space> mask;
  run_forest::node* parents;
  region_tally* tallies;

  SACCADE_HOST_DEVICE run_forest forest(int image) const { return {parents, mask.words().extent(), image}; }
  SACCADE_HOST_DEVICE region_tally& tally(run_forest::node run, int image) const {
    return tallies[image * run_forest::nodes_for(mask.words().extent()) + run];
  }

  /// Calls visit(node, x, length, tally of the root) for each run that begins at the bits in `scope` of a word.
  SACCADE_HOST_DEVICE void for_each_run(int column, int y, int image, std::uint64_t scope, const auto& visit) const {
    const run_forest runs = forest(image);
    const std::uint64_t word = mask.word(column, y, image);
    for_each_bit(run_starts(word) & scope, [&](int start) {
      const run_forest::node run = runs.node_at(column, y, start);
      visit(run, column * 64 + start, count_bits(run_from(word, start)), tally(runs.root(run), image));
    });
  }
};

template <class Space>
struct plant_runs : labelling<Space> {
  SACCADE_HOST_DEVICE void operator()(int column, int y, int image) const {
    this->forest(image).plant(column, y, this->mask.word(column, y, image));
    this->for_each_run(column, y, image, low_bits(64),
                       [](auto run, int /*x*/, int /*length*/, region_tally& tally) { tally = {run, 0}; });
  }
};

template <class Space>
struct join_runs : labelling<Space> {
  SACCADE_HOST_DEVICE void operator()(int slice, int y, int image) const {
    this->forest(image).join_neighbours(this->mask, word_slice<Space>{slice}, y, image);
  }
};

template <class Space>
struct measure_areas : labelling<Space> {
  SACCADE_HOST_DEVICE void operator()(int index, int y, int image) const {
    const word_slice<Space> slice{index};
    this->for_each_run(slice.column, y, image, slice.bits(), [](auto run, int /*x*/, int length, region_tally& tally) {
      atomic_min(tally.first, run);
      atomic_add(tally.area, length);
    });
  }
};

/// Marks the first pixel of each region of the right area.
template <class Space>
struct mark_regions : labelling<Space> {
  using bits = std::conditional_t<slice_bits<Space> == 16, std::uint16_t, std::uint64_t>;
  component_options options;
  mask_view<Space> firsts;

  SACCADE_HOST_DEVICE void operator()(int index, int y, int image) const {
    const word_slice<Space> slice{index};
    std::uint64_t marks = 0;
    this->for_each_run(slice.column, y, image, slice.bits(),
                       [&](auto run, int x, int /*length*/, const region_tally& tally) {
                         if (tally.first != run || tally.area < options.min_area || tally.area > options.max_area)
                           return;
                         marks |= std::uint64_t{1} << x % 64;
                       });
    reinterpret_cast<bits*>(firsts.words().row(y, image))[index] = static_cast<bits>(marks >> slice.first_bit);
  }
};

template <class Space>
struct select_regions : labelling<Space> {
  const_mask_view<Space> firsts;

  SACCADE_HOST_DEVICE std::uint64_t word(int column, int y, int image) const {
    return firsts.words()(column, y, image);
  }

  SACCADE_HOST_DEVICE region entry(pixel_index first, int image, int slot) const {
    const run_forest runs = this->forest(image);
    region_tally& tally = this->tally(runs.root(runs.node_at(first.x / 64, first.y, first.x % 64)), image);
    const region result{tally.area, first, first, {}};
    tally.area = -1 - slot;
    return result;
  }
};

template <class Space>
struct measure_regions : labelling<Space> {
  list_view<region, Space> regions;

  SACCADE_HOST_DEVICE void operator()(int index, int y, int image) const {
    const word_slice<Space> slice{index};
    this->for_each_run(slice.column, y, image, slice.bits(), [&](auto /*run*/, int x, int length, region_tally tally) {
      if (tally.area >= 0) return;
      region& whole = regions.data(image)[-1 - tally.area];
      atomic_min(whole.top_left.x, x);
      atomic_max(whole.bottom_right.x, x + length - 1);
      atomic_max(whole.bottom_right.y, y);
      atomic_add(whole.coordinate_sum.x, static_cast<std::uint64_t>(length * (2 * x + length - 1) / 2));
      atomic_add(whole.coordinate_sum.y, static_cast<std::uint64_t>(std::int64_t{length} * y));
    });
  }
};

/// On the GPU a thread takes a pixel, so that its neighbours' stores join its own. The CPU fills a word's runs.
template <class Space>
struct write_labels : labelling<Space> {
  static constexpr bool by_pixel = std::same_as<Space, device_space>;
  image_view<int, Space> labels;

  SACCADE_HOST_DEVICE void operator()(int index, int y, int image) const {
    const auto label_of = [](const region_tally& tally) { return max(-tally.area, 0); };
    int* const row = labels.row(y, image);
    if constexpr (by_pixel) {
      const std::uint64_t word = this->mask.word(index / 64, y, image);
      const std::uint64_t start = (word >> index % 64 & 1)
                                  << start_of_run(word | std::uint64_t{1} << index % 64, index % 64);
      row[index] = 0;
      this->for_each_run(
          index / 64, y, image, start,
          [&](auto /*run*/, int /*x*/, int /*length*/, const region_tally& tally) { row[index] = label_of(tally); });
    } else {
      for (int x = 64 * index; x < min(64 * index + 64, labels.width()); ++x) row[x] = 0;
      this->for_each_run(index, y, image, low_bits(64),
                         [&](auto /*run*/, int x, int length, const region_tally& tally) {
                           for (int k = 0; k < length; ++k) row[x + k] = label_of(tally);
                         });
    }
  }
};

}  // namespace detail

/// Finds the 8-connected regions of masks. Its scratch is 6 bytes a pixel.
template <backend Backend>
class connected_components {
  using space = space_of<Backend>;

 public:
  connected_components(const Backend& backend, shape<bool> largest, const component_options& options = {})
      : backend_(backend),
        largest_(largest),
        options_(validated(options)),
        parents_(detail::make_nodes(backend, largest)),
        tallies_(detail::make_nodes<detail::region_tally>(backend, largest)),
        firsts_(backend, largest.extent, largest.batch),
        select_(backend, largest.extent, largest.batch) {}

  /// Enqueues the search. Each mask gets a list, in the raster order of the regions' first pixels.
  /// Throws if the masks exceed the shape, or if their number is not that of the lists.
  void operator()(const_mask_view<space> mask, checked<list_view<region, space>> regions) {
    require_fits("the mask", mask, largest_);
    require_equal("the number of lists", regions.batch(), mask.batch());
    const detail::labelling<space> state{.mask = mask, .parents = parents_.data(), .tallies = tallies_.data()};
    const grid slices = detail::word_slice<space>::all_of(mask);
    backend_.for_each({mask.words().width(), mask.height(), mask.batch()}, detail::plant_runs<space>{state});
    backend_.for_each(slices, detail::join_runs<space>{state});
    backend_.for_each(slices, detail::measure_areas<space>{state});
    const mask_view<space> firsts = scratch_for(firsts_, mask);
    backend_.for_each(slices, detail::mark_regions<space>{state, options_, firsts});
    select_(detail::select_regions<space>{state, firsts}, mask.extent(), regions);
    backend_.for_each(slices, detail::measure_regions<space>{state, regions});
  }

  /// The same with a label image. A pixel gets 1 more than its region's index in the list, or 0 if that is not listed.
  void operator()(const_mask_view<space> mask, checked<list_view<region, space>> regions,
                  checked<image_view<int, space>> labels) {
    require_same_size("the labels", labels, mask);
    (*this)(mask, regions);
    using task = detail::write_labels<space>;
    backend_.for_each({task::by_pixel ? mask.width() : mask.words().width(), mask.height(), mask.batch()},
                      task{{.mask = mask, .parents = parents_.data(), .tallies = tallies_.data()}, labels});
  }

 private:
  Backend backend_;
  shape<bool> largest_;
  component_options options_;
  buffer<detail::run_forest::node, Backend> parents_;
  buffer<detail::region_tally, Backend> tallies_;
  bit_mask<Backend> firsts_;
  mask_selector<Backend> select_;
};

}  // namespace saccade
