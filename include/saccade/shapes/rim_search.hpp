// What the detectors of circles and of ellipses share: edges, and the way from proposed rims to a ranked list.
#pragma once

#include <bit>

#include "saccade/core/image.hpp"
#include "saccade/shapes/detail/rims/preparation.hpp"
#include "saccade/shapes/detail/rims/refinement.hpp"
#include "saccade/shapes/detail/rims/seeds.hpp"
#include "saccade/shapes/detail/rims/selection.hpp"
#include "saccade/stencil/apply.hpp"

namespace saccade {

/// Grey of 8 or 16 bits or floats, or three channels of 8 bits in any order.
template <class Pixel>
concept rim_pixel = grey_pixel<Pixel> || std::same_as<Pixel, colour<std::uint8_t>>;

/// What both detectors ask of their options.
void require_valid_rims(const auto& options) {
  require_between("min_radius", options.min_radius, 2, max_rim_radius);
  require_between("max_radius", options.max_radius, options.min_radius, max_rim_radius);
  require_between("min_score", options.min_score, 0, 1);
  require_between("min_slope", options.min_slope, 0, 255);
  options.scale.validate();
}

struct rim_search_options {
  rim_limits limits;
  double pixels_per_proposal;  ///< There is room for one proposal in so many pixels.
  int counters = 0;            ///< For each image, for a task that votes. `begin` sets them to 0, which saves a launch.

  void validate() const {
    limits.validate();
    require_at_least("pixels_per_proposal", pixels_per_proposal, 1);
    require_at_least("counters", counters, 0);
  }
};

/// A search has three steps, each of which only enqueues work: `begin`, then `grow` or a task of your own that adds to
/// the `proposals`, and then `finish`. Both backends give the same rims in the same order.
template <backend Backend>
class rim_search {
  using space = space_of<Backend>;

 public:
  /// Throws if an option is invalid.
  rim_search(const Backend& backend, extent largest, int batch, const rim_search_options& options)
      : backend_(backend),
        limits_(validated(options).limits),
        gradients_(backend, {staggered(largest), batch}),
        mask_(backend, largest, batch),
        claims_(backend, detail::edge_claims::planes * (detail::words_in(largest).area() + 8) * batch),
        thresholds_(backend, batch),
        statistics_(backend, batch),
        capacity_(static_cast<int>(clamp<double>(static_cast<double>(largest.area()) / options.pixels_per_proposal,
                                                 least_capacity, 1 << detail::rim_claim::slot_bits))),
        proposed_(backend, std::int64_t{capacity_} * batch),
        buckets_(backend, proposed_.size()),
        fitted_(backend, proposed_.size()),
        accepted_(backend, proposed_.size()),
        counters_per_image_(options.counters),
        counters_(backend, std::int64_t{options.counters} * batch) {}

  /// Finds the edges that are steeper than the noise and than `min_slope` grey levels a pixel, and empties the
  /// proposals. `scales` are those of a `grey_scale_meter`. Throws if the source is too large.
  template <rim_pixel Pixel>
  void begin(image_view<const Pixel, space> source, const fine_grey* scales, double min_slope) {
    require_fits("the source", source, shape<Pixel>{mask_.extent(), mask_.batch()});
    require_between("min_slope", min_slope, 0, 255);
    if (sizeof(detail::sample_of<Pixel>) > 1 && scales == nullptr && source.batch() > 0)
      reject("the scales of a deep image", "null", "those of a grey_scale_meter");
    const detail::begin_search<Pixel, space> measure{.source = source,
                                                     .scales = scales,
                                                     .proposals = proposals(),
                                                     .counters = counters_.data(),
                                                     .counters_per_image = counters_per_image_,
                                                     .thresholds = thresholds_.data(),
                                                     .min_slope = min_slope};
    backend_.for_each_team(measure.per_image() * source.batch(), measure);
    const auto gradients = scratch_for(gradients_, source);
    const auto mask = scratch_for(mask_, source);
    saccade::apply(backend_, detail::rim_gradients<Pixel>(scales), source, gradients);
    saccade::apply(backend_, saccade::fuse(detail::length_and_axis{}, detail::axis_maxima{thresholds_.data()}),
                   gradients, mask);
    edges_ = {mask, gradients, thresholds_.data()};
  }

  const rim_limits& limits() const { return limits_; }
  /// Those that `begin` has found.
  const rim_edges<space>& edges() const { return edges_; }
  rim_proposals proposals() { return {proposed_.data(), buckets_.data(), statistics_.data(), capacity_}; }

  /// Those of all images, one after another.
  span<std::uint32_t, space> counters() { return counters_.view(); }
  int counters_per_image() const { return counters_per_image_; }

  /// Calls grower(image_edges, limits, pixel, proposal&) on the tops and bottoms of contours, and on one edge pixel in
  /// about `spacing`, drawn by the seed. The proposal has its tag, and the grower returns whether it filled in the
  /// rest.
  template <class Grower>
  void grow(const Grower& grower, double spacing, std::uint64_t seed) {
    constexpr int least_places = 5000;  // For seeds in an image, so that a small one is searched more densely.
    require_at_least("spacing", spacing, 1);
    spacing = clamp(min(spacing, static_cast<double>(edges_.mask.extent().area()) / least_places), 1.0, 64.0);
    const edge_teams<space> pixels{edges_};
    backend_.for_each_team(pixels.teams(), detail::grow_from_seeds<Grower, space>{
                                               .pixels = pixels,
                                               .proposals = proposals(),
                                               .limits = limits_,
                                               .grow = grower,
                                               .seed = seed,
                                               .spacing_bits = highest_bit(static_cast<std::uint64_t>(spacing))});
  }

  /// Fits the proposals, and gives each image a list of convert(scored_rim), the best first. Throws unless there are
  /// as many lists as images.
  template <class Shape, class Convert>
  void finish(const Convert& convert, list_view<Shape, space> shapes) {
    require_equal("the number of lists", shapes.batch(), edges_.mask.batch());
    refine();
    backend_.for_each_team(shapes.batch(), detail::list_rims<Shape, Convert, space>{.proposals = proposals(),
                                                                                    .fitted = fitted_.data(),
                                                                                    .accepted = accepted_.data(),
                                                                                    .limits = limits_,
                                                                                    .convert = convert,
                                                                                    .shapes = shapes});
  }

  /// The most rims that it can find in an image.
  int capacity() const { return capacity_; }

  /// Those of the last search, one for each image, in the backend's memory.
  const buffer<rim_statistics, Backend>& statistics() const { return statistics_; }

 private:
  static constexpr int least_capacity = 4096;

  /// Rows whose pitch is a power of two would crowd each other out of a cache.
  static extent staggered(extent size) {
    return {size.width % 128 == 0 && size.width < max_side ? size.width + 16 : size.width, size.height};
  }

  void refine() {
    const int batch = edges_.mask.batch();
    const detail::updater update{detail::concurrent_teams(backend_) == 1};
    const detail::edge_claims claims{claims_.data(), edges_.mask.words().extent().area(), update};
    const int teams = min(divide_up(detail::concurrent_teams(backend_), max(batch, 1)), capacity_ / 8);
    backend_.for_each_team(teams * batch, detail::refine_rims<space>{.all_edges = edges_,
                                                                     .proposals = proposals(),
                                                                     .fitted = fitted_.data(),
                                                                     .claims = claims,
                                                                     .limits = limits_,
                                                                     .per_image = teams});
    const detail::settle_claims<space> settle{{}, claims, fitted_.data(), capacity_};
    backend_.for_each_team(settle.per_image() * batch, settle);
  }

  Backend backend_;
  rim_limits limits_;
  image<gradient<std::int16_t>, Backend> gradients_;
  bit_mask<Backend> mask_;
  buffer<std::uint64_t, Backend> claims_;
  buffer<int, Backend> thresholds_;
  buffer<rim_statistics, Backend> statistics_;
  int capacity_;
  buffer<rim_proposal, Backend> proposed_;
  buffer<std::uint64_t, Backend> buckets_;
  buffer<detail::fitted_rim, Backend> fitted_;
  buffer<scored_rim, Backend> accepted_;
  int counters_per_image_;
  buffer<std::uint32_t, Backend> counters_;
  rim_edges<space> edges_{};
};

}  // namespace saccade
