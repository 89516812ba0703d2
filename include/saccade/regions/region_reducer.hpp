// One value for each region, from all of its pixels.
#pragma once

#include "saccade/primitives/bin_sorter.hpp"
#include "saccade/regions/components.hpp"

namespace saccade {

/// The moments of a region, with each pixel weighed by its value.
struct region_moments {
  float mass;        ///< The sum of the values.
  vec2f centroid;    ///< It and the spread are not finite if that is 0.
  float xx, xy, yy;  ///< The covariance around the centroid.
};

/// A reduction that gives `region_moments`, of the values of an image or a batch less a `background`.
template <class Pixel, class Space>
struct weighted_moments {
  using value_type = vectorn<float, 6>;

  image_view<const Pixel, Space> values;
  float background;

  template <viewable Image>
  explicit weighted_moments(const Image& image, double level = 0)
      : values(image.view()), background(static_cast<float>(level)) {}

  image_view<const Pixel, Space> reads() const { return values; }
  SACCADE_HOST_DEVICE static value_type none() { return {}; }
  /// Offsets from the middle of the box keep the sums small.
  SACCADE_HOST_DEVICE value_type single(pixel_index pixel, int image, const region& whole) const {
    const float weight = static_cast<float>(values(pixel.x, pixel.y, image)) - background;
    const auto [x, y] = pixel.as<float>() - middle_of(whole);
    return weight * value_type{{{1, x, y, x * x, x * y, y * y}}};
  }
  SACCADE_HOST_DEVICE static value_type merge(const value_type& a, const value_type& b) { return a + b; }
  SACCADE_HOST_DEVICE static region_moments finish(const value_type& sums, const region& whole) {
    const value_type mean = sums / sums[0];
    return {sums[0], middle_of(whole) + vec2f{mean[1], mean[2]}, mean[3] - square(mean[1]), mean[4] - mean[1] * mean[2],
            mean[5] - square(mean[2])};
  }

 private:
  SACCADE_HOST_DEVICE static vec2f middle_of(const region& whole) {
    return (whole.top_left + whole.bottom_right).as<float>() / 2;
  }
};

template <viewable Image>
weighted_moments(const Image&, double = 0)
    -> weighted_moments<typename view_of<Image>::value_type, typename view_of<Image>::memory_space>;

namespace detail {

/// An index counts through all pixels of all images, and a bin through all places of all lists.
template <class Space>
struct labelled_pixels {
  image_view<const int, Space> labels;
  list_view<const region, Space> regions;

  SACCADE_HOST_DEVICE int operator()(int index) const {
    const int row = index / labels.width();
    const int image = row / labels.height();
    const int label = labels(index % labels.width(), row % labels.height(), image);
    return label > 0 && label <= regions.size(image) ? image * regions.capacity() + label - 1 : -1;
  }
};

/// Teams take turns at the regions. A thread merges its pixels in blocks, and those in blocks again, so that a sum of
/// floats stays exact however large the region is.
template <class Reduction, class Result, class Space>
struct reduce_regions : labelled_pixels<Space> {
  static constexpr int team_size = 64;
  static constexpr int block = 128;
  using value = typename Reduction::value_type;

  Reduction reduction;
  const int* order;
  const int* starts;
  list_view<Result, Space> results;
  int turns;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const int image = index / turns;
    if (index % turns == 0 && team.leads()) results.found(image) = this->regions.found(image);
    for (int slot = index % turns; slot < this->regions.size(image); slot += turns) {
      const region whole = this->regions.data(image)[slot];
      const value sum = team.reduce(own_share(team, starts + image * this->regions.capacity() + slot, image, whole),
                                    [&](const value& a, const value& b) { return reduction.merge(a, b); });
      if (!team.leads()) continue;
      if constexpr (requires { reduction.finish(sum, whole); }) {
        results.data(image)[slot] = reduction.finish(sum, whole);
      } else {
        results.data(image)[slot] = sum;
      }
    }
  }

  SACCADE_HOST_DEVICE value own_share(const auto& team, const int* range, int image, const region& whole) const {
    const extent size = this->labels.extent();
    array<value, 3> sums{{reduction.none(), reduction.none(), reduction.none()}};
    const auto carry = [&](int level) {
      sums[level + 1] = reduction.merge(sums[level + 1], sums[level]);
      sums[level] = reduction.none();
    };
    int taken = 0;
    for (const int k : team.share(range[1] - range[0])) {
      const int index = order[range[0] + k] - image * size.width * size.height;
      sums[0] =
          reduction.merge(sums[0], reduction.single(pixel_index{index % size.width, index / size.width}, image, whole));
      if (++taken % block == 0) carry(0);
      if (taken % (block * block) == 0) carry(1);
    }
    carry(0);
    carry(1);
    return sums[2];
  }
};

}  // namespace detail

/// Runs a reduction over each region's pixels. It has a `value_type`, and
///   none()                          the value of no pixel;
///   single(pixel, image, region)    that of one;
///   merge(a, b)                     which is called in any order and grouping, but always in the same;
///   finish(value, region)           if the result is something else than the value.
/// It takes 8 bytes a pixel on the CPU, and about 24 on the GPU.
template <backend Backend>
class region_reducer {
  using space = space_of<Backend>;

 public:
  /// For label images up to this shape, and lists of up to this capacity.
  region_reducer(const Backend& backend, shape<int> largest, int capacity)
      : largest_(largest),
        capacity_(capacity),
        sort_(backend, product(largest.extent.area(), largest.batch), product(capacity, largest.batch)) {}

  /// Enqueues the work on what `connected_components` has given. `results` gets an entry for each region.
  template <class Reduction, list_in<Backend> Results>
  void operator()(checked<image_view<const int, space>> labels, checked<list_view<const region, space>> regions,
                  const Reduction& reduction, Results&& results) {
    require_fits("the labels", labels, largest_);
    require_between("the regions' capacity", regions.capacity(), 0, min(capacity_, results.capacity()));
    require_equal("the number of lists of regions", regions.batch(), labels.batch());
    require_equal("the number of lists of results", results.batch(), labels.batch());
    if constexpr (requires { reduction.reads(); }) {
      static_assert(detail::within<decltype(reduction.reads()), space>);
      require_same_size("the reduction's image", reduction.reads(), labels);
    }
    const detail::labelled_pixels<space> pixels{labels, regions};
    sort_(product(labels.extent().area(), labels.batch()), pixels);
    const Backend& backend = sort_.order().backend();
    const int turns = clamp(detail::concurrent_teams(backend) / max(labels.batch(), 1), 1, max(regions.capacity(), 1));
    backend.for_each_team(turns * labels.batch(),
                          detail::reduce_regions<Reduction, entry_of<Results>, space>{
                              pixels, reduction, sort_.order().data(), sort_.starts().data(), results.view(), turns});
  }

 private:
  static int product(std::int64_t each, int batch) {
    require_between("the number of pixels, or of regions, in a batch", each * batch, 0, 1 << 30);
    return static_cast<int>(each * batch);
  }

  shape<int> largest_;
  int capacity_;
  bin_sorter<Backend> sort_;
};

}  // namespace saccade
