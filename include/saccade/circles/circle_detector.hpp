// From a grey image to all its circles.
#pragma once

#include <bit>

#include "saccade/circles/detail/detector/growth.hpp"
#include "saccade/circles/detail/detector/preparation.hpp"
#include "saccade/circles/detail/detector/selection.hpp"
#include "saccade/core/image.hpp"
#include "saccade/stencil/apply.hpp"

namespace saccade {

struct circle_options {
  double min_radius = 5;  ///< In pixels.
  double max_radius = 100;
  circle_method method = circle_method::automatic;
  double min_score = 0;    ///< The least share of a rim that must show, if more than rules out chance.
  double min_slope = 2.5;  ///< Of an edge, in grey levels a pixel, if more than rules out the image's noise.
  std::uint64_t seed = 0;
  grey_scale scale{};  ///< Of 16-bit and float images. By default each image's own is measured.

  void validate() const {
    require_between("min_radius", min_radius, 2, max_circle_radius);
    require_between("max_radius", max_radius, min_radius, max_circle_radius);
    require_between("min_score", min_score, 0, 1);
    require_between("min_slope", min_slope, 0, 255);
    scale.validate();
  }
};

/// Finds the circles in grey images of 8 or 16 bits or floats, to a fraction of a pixel. Both backends give the same
/// ones in the same order.
template <backend Backend, grey_pixel Pixel = std::uint8_t>
class circle_detector {
  using space = space_of<Backend>;

 public:
  /// Throws if an option is invalid.
  circle_detector(const Backend& backend, shape<Pixel> largest, const circle_options& options = {})
      : backend_(backend),
        largest_(largest),
        options_(validated(options)),
        meter_(backend, largest.batch, options.scale),
        gradients_(backend, {staggered(largest.extent), largest.batch}),
        edges_(backend, largest.extent, largest.batch),
        claims_(backend, {staggered(largest.extent), largest.batch}),
        thresholds_(backend, largest.batch),
        statistics_(backend, largest.batch),
        capacity_(room_for_candidates()),
        candidates_(for_each_image<detail::proposal>(capacity_)),
        keys_(for_each_image<std::uint64_t>(capacity_)),
        buckets_(for_each_image<std::uint64_t>(capacity_)),
        fitted_(for_each_image<detail::rim>(capacity_)),
        accepted_(for_each_image<detail::ranked_circle>(capacity_)),
        levels_(saccade::upload(backend, levels())),
        cells_(votes() ? levels().back().end() : 0),
        votes_(for_each_image<detail::vote_cell>(cells_)) {}

  /// Enqueues the search. Each image gets a list, with the best circle first.
  /// Throws if the source exceeds the shape, or if there are not as many lists as images.
  void operator()(checked<image_view<const Pixel, space>> source, checked<list_view<circle, space>> circles) {
    require_fits("the source", source, largest_);
    require_equal("the number of lists", circles.batch(), source.batch());
    const int batch = source.batch();
    const detail::radius_limits radii{
        .least = options_.min_radius, .most = options_.max_radius, .min_score = options_.min_score};
    const detail::proposal_table table{.entries = candidates_.data(),
                                       .keys = keys_.data(),
                                       .best = buckets_.data(),
                                       .statistics = statistics_.data(),
                                       .capacity = capacity_};
    const detail::vote_grids<space> grids{.levels = levels_, .cells = votes_.data(), .cells_per_image = cells_};

    meter_(source);
    const detail::begin_search<Pixel, space> begin{.source = source,
                                                   .scales = meter_.scales(),
                                                   .candidates = table,
                                                   .grids = grids,
                                                   .thresholds = thresholds_.data(),
                                                   .min_slope = options_.min_slope};
    backend_.for_each_team(begin.per_image() * batch, begin);
    const auto gradients = scratch_for(gradients_, source);
    const auto edges = scratch_for(edges_, source);
    saccade::apply(backend_, gradient_stages(), source, gradients);
    saccade::apply(backend_, detail::axis_maxima{thresholds_.data()}, gradients, edges);

    const detail::updater update{detail::concurrent_teams(backend_) == 1};
    const detail::pixel_teams<space> pixels{{edges, gradients}};
    if (votes()) {
      const detail::find_vote_peaks<space> find_peaks{.grids = grids, .candidates = table, .radii = radii};
      const int level_groups =
          clamp<int>(detail::concurrent_teams(backend_) / max(pixels.teams(), 1), 1, static_cast<int>(levels_.size()));
      backend_.for_each_team(
          pixels.teams() * level_groups,
          detail::cast_votes<space>{.pixels = pixels, .grids = grids, .level_groups = level_groups, .update = update});
      backend_.for_each_team(find_peaks.per_image() * batch, find_peaks);
    } else {
      backend_.for_each_team(pixels.teams(),
                             detail::grow_hypotheses<space>{.pixels = pixels,
                                                            .candidates = table,
                                                            .radii = radii,
                                                            .thresholds = thresholds_.data(),
                                                            .seed = options_.seed,
                                                            .seed_spacing_bits = seed_spacing_bits(source.extent())});
    }

    const auto claims = scratch_for(claims_, source);
    const int teams = min(divide_up(detail::concurrent_teams(backend_), max(batch, 1)), capacity_ / 8);
    backend_.for_each_team(teams * batch, detail::refine_candidates<space>{.edges = pixels.edges,
                                                                           .candidates = table,
                                                                           .fitted = fitted_.data(),
                                                                           .claims = claims,
                                                                           .radii = radii,
                                                                           .per_image = teams,
                                                                           .update = update});
    backend_.for_each_team(
        pixels.teams(),
        detail::settle_claims<space>{.pixels = pixels, .candidates = table, .claims = claims, .update = update});
    backend_.for_each_team(batch, detail::list_circles<space>{.candidates = table,
                                                              .fitted = fitted_.data(),
                                                              .accepted = accepted_.data(),
                                                              .radii = radii,
                                                              .circles = circles});
  }

  /// The most circles that it can find in an image.
  int capacity() const { return capacity_; }

  /// Those of the last search, one for each image, in the backend's memory.
  const buffer<circle_statistics, Backend>& statistics() const { return statistics_; }

 private:
  auto gradient_stages() const {
    if constexpr (sizeof(Pixel) == 1) {
      return detail::rim_gradients{};
    } else {
      return fuse(to_grey_levels<std::uint16_t>{meter_.scales()}, detail::rim_gradients{}, detail::in_unit_slopes{});
    }
  }

  template <class T>
  buffer<T, Backend> for_each_image(int count) const {
    return {backend_, std::int64_t{count} * largest_.batch};
  }

  /// Trades memory against the risk of overflow. Small circles may lie densely, and so may a texture's peaks of votes.
  int room_for_candidates() const {
    constexpr int least_room = 4096;
    const auto area = static_cast<double>(largest_.extent.area());
    const double pixels_per_candidate = min(3 * options_.min_radius, votes() ? 8.0 : 32.0);
    const double count = area / pixels_per_candidate;
    return static_cast<int>(clamp<double>(count, least_room, 1 << detail::claim::slot_bits));
  }

  /// Rows whose pitch is a power of two would crowd each other out of a cache.
  static extent staggered(extent size) {
    return {size.width % 128 == 0 && size.width < max_side ? size.width + 16 : size.width, size.height};
  }

  bool votes() const {
    constexpr int least_radius_to_grow = 5;  // A smaller rim has few pixels to grow an arc along.
    constexpr int most_radius_to_vote = 12;  // The work of voting grows with the range of radii.
    const bool are_tiny = options_.min_radius < least_radius_to_grow && options_.max_radius <= most_radius_to_vote;
    return options_.method == circle_method::automatic ? are_tiny : options_.method == circle_method::hough;
  }

  std::vector<detail::vote_level> levels() const {
    if (!votes()) return {};
    return detail::vote_levels(largest_.extent, options_.min_radius, options_.max_radius);
  }

  /// The base-2 logarithm of the number of edge pixels for each seed. More seeds miss fewer circles, and take longer.
  int seed_spacing_bits(extent size) const {
    constexpr double spacing_in_radii = 2.7;  // A rim has 5.7 radii of pixels, so the smallest gets two seeds.
    constexpr int least_places = 5000;        // For seeds in an image, so that a small one is searched more densely.
    constexpr int most_bits = 4;
    const auto spacing = static_cast<unsigned>(
        min(spacing_in_radii * options_.min_radius, static_cast<double>(size.area()) / least_places));
    return clamp(static_cast<int>(std::bit_width(spacing)) - 1, 0, most_bits);
  }

  Backend backend_;
  shape<Pixel> largest_;
  circle_options options_;
  grey_scale_meter<Pixel, Backend> meter_;
  image<gradient<std::int16_t>, Backend> gradients_;
  bit_mask<Backend> edges_;
  image<std::uint64_t, Backend> claims_;
  buffer<std::int16_t, Backend> thresholds_;
  buffer<circle_statistics, Backend> statistics_;
  int capacity_;
  buffer<detail::proposal, Backend> candidates_;
  buffer<std::uint64_t, Backend> keys_;
  buffer<std::uint64_t, Backend> buckets_;
  buffer<detail::rim, Backend> fitted_;
  buffer<detail::ranked_circle, Backend> accepted_;
  buffer<detail::vote_level, Backend> levels_;
  int cells_;
  buffer<detail::vote_cell, Backend> votes_;
};

}  // namespace saccade
