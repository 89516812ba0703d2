// From an image to all its ellipses.
#pragma once

#include "saccade/shapes/ellipse_grower.hpp"
#include "saccade/shapes/rim_search.hpp"

namespace saccade {

struct ellipse_options {
  double min_radius = 5;  ///< In pixels. The range holds both semi-axes.
  double max_radius = 100;
  double min_score = 0;    ///< The least share of a rim that must show, if more than rules out chance.
  double min_slope = 2.5;  ///< Of an edge, in grey levels a pixel, if more than rules out the image's noise.
  std::uint64_t seed = 0;
  grey_scale scale{};  ///< Of 16-bit and float images. By default each image's own is measured.

  void validate() const { require_valid_rims(*this); }
};

namespace detail {

struct to_ellipse_within {
  double least, most;

  SACCADE_HOST_DEVICE ellipse operator()(const scored_rim& found) const {
    const ellipse own = found.rim.as_ellipse();
    return {own.centre, clamp(own.a, least, most), clamp(own.b, least, most), own.angle, found.score};
  }
};

}  // namespace detail

/// Finds the ellipses in images, to a fraction of a pixel. Both backends give the same ones in the same order.
template <backend Backend, rim_pixel Pixel = std::uint8_t>
class ellipse_detector {
  using space = space_of<Backend>;

 public:
  /// Throws if an option is invalid.
  ellipse_detector(const Backend& backend, shape<Pixel> largest, const ellipse_options& options = {})
      : options_(validated(options)),
        meter_(backend, largest.batch, options.scale),
        search_(backend, largest.extent, largest.batch,
                {.limits = {.are_circles = false,
                            .least = options.min_radius,
                            .most = options.max_radius,
                            .min_score = options.min_score},
                 .pixels_per_proposal = min(6 * options.min_radius, 32.0)}) {}

  /// Enqueues the search. Each image gets a list, with the best ellipse first.
  /// Throws if the source exceeds the shape, or if there are not as many lists as images.
  void operator()(checked<image_view<const Pixel, space>> source, checked<list_view<ellipse, space>> ellipses) {
    constexpr int seed_spacing = 32;
    require_equal("the number of lists", ellipses.batch(), source.batch());
    if constexpr (grey_pixel<Pixel>) meter_(source);
    search_.begin(source.view(), meter_.scales(), options_.min_slope);
    search_.grow(ellipse_grower{}, seed_spacing, options_.seed);
    search_.finish(detail::to_ellipse_within{options_.min_radius, options_.max_radius},
                   list_view<ellipse, space>{ellipses});
  }

  /// The most ellipses that it can find in an image.
  int capacity() const { return search_.capacity(); }

  /// Those of the last search, one for each image, in the backend's memory.
  const buffer<rim_statistics, Backend>& statistics() const { return search_.statistics(); }

 private:
  ellipse_options options_;
  grey_scale_meter<detail::sample_of<Pixel>, Backend> meter_;
  rim_search<Backend> search_;
};

}  // namespace saccade
