// From an image to all its circles.
#pragma once

#include <optional>

#include "saccade/circles/circle_grower.hpp"
#include "saccade/circles/coarse_hough.hpp"
#include "saccade/circles/detail/to_circle.hpp"

namespace saccade {

struct circle_options {
  double min_radius = 5;  ///< In pixels.
  double max_radius = 100;
  circle_method method = circle_method::automatic;
  double min_score = 0;    ///< The least share of a rim that must show, if more than rules out chance.
  double min_slope = 2.5;  ///< Of an edge, in grey levels a pixel, if more than rules out the image's noise.
  std::uint64_t seed = 0;
  grey_scale scale{};  ///< Of 16-bit and float images. By default each image's own is measured.

  void validate() const { require_valid_rims(*this); }
};

/// Finds the circles in images, to a fraction of a pixel. Both backends give the same ones in the same order.
template <backend Backend, rim_pixel Pixel = std::uint8_t>
class circle_detector {
  using space = space_of<Backend>;

 public:
  /// Throws if an option is invalid.
  circle_detector(const Backend& backend, shape<Pixel> largest, const circle_options& options = {})
      : options_(validated(options)),
        meter_(backend, largest.batch, options.scale),
        vote_(votes() ? std::optional{coarse_hough{backend, largest.extent, limits()}} : std::nullopt),
        search_(backend, largest.extent, largest.batch,
                {.limits = limits(),
                 // Small circles may lie densely, and so may a texture's peaks of votes.
                 .pixels_per_proposal = min(3 * options.min_radius, vote_ ? 8.0 : 32.0),
                 .counters = vote_ ? vote_->cells() : 0}) {}

  /// Enqueues the search. Each image gets a list, with the best circle first.
  /// Throws if the source exceeds the shape, or if there are not as many lists as images.
  void operator()(checked<image_view<const Pixel, space>> source, checked<list_view<circle, space>> circles) {
    constexpr double spacing_in_radii = 2.7;  // A rim has 5.7 radii of pixels, so the smallest gets two seeds.
    constexpr double most_spacing = 16;
    require_equal("the number of lists", circles.batch(), source.batch());
    if constexpr (grey_pixel<Pixel>) meter_(source);
    search_.begin(source.view(), meter_.scales(), options_.min_slope);
    if (vote_) {
      (*vote_)(search_);
    } else {
      search_.grow(circle_grower{}, min(spacing_in_radii * options_.min_radius, most_spacing), options_.seed);
    }
    search_.finish(detail::to_circle_within{options_.min_radius, options_.max_radius},
                   list_view<circle, space>{circles});
  }

  /// The most circles that it can find in an image.
  int capacity() const { return search_.capacity(); }

  /// Those of the last search, one for each image, in the backend's memory.
  const buffer<rim_statistics, Backend>& statistics() const { return search_.statistics(); }

 private:
  rim_limits limits() const {
    return {.are_circles = true,
            .least = options_.min_radius,
            .most = options_.max_radius,
            .min_score = options_.min_score};
  }

  bool votes() const {
    constexpr int least_radius_to_grow = 5;  // A smaller rim has few pixels to grow an arc along.
    constexpr int most_radius_to_vote = 12;  // The work of voting grows with the range of radii.
    const bool are_tiny = options_.min_radius < least_radius_to_grow && options_.max_radius <= most_radius_to_vote;
    return options_.method == circle_method::automatic ? are_tiny : options_.method == circle_method::hough;
  }

  circle_options options_;
  grey_scale_meter<detail::sample_of<Pixel>, Backend> meter_;
  std::optional<coarse_hough<Backend>> vote_;
  rim_search<Backend> search_;
};

}  // namespace saccade
