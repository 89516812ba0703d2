// Finds small round things to a fraction of a pixel, after Crocker and Grier: particles, beads, molecules, stars.
#pragma once

#include "saccade/primitives/compact.hpp"
#include "saccade/primitives/mask_selector.hpp"
#include "saccade/regions/detail/band_pass.hpp"
#include "saccade/regions/detail/spot_fit.hpp"
#include "saccade/stencil/apply.hpp"
#include "saccade/stencil/grey_scale.hpp"

namespace saccade {

struct spot_options {
  int radius = 5;         ///< A disc of so many pixels holds a spot: about three of its sigmas. From 2 to 63.
  bool dark = false;      ///< The spots are darker than their background.
  double separation = 0;  ///< A spot is the highest pixel within this distance. With 0, it is the radius plus 1.
  double min_height = 0;  ///< In the pixels' units. With 0, it is set in each image from its noise.
  double min_mass = 0;

  void validate() const {
    require_between("radius", radius, 2, detail::max_spot_radius);
    require_between("separation", separation, 0, 255);
    require_between("min_height", min_height, 0, 1e30);
    require_between("min_mass", min_mass, 0, 1e30);
  }
};

/// Filters images, takes the peaks that are high enough, and measures each. It takes about 10 bytes a pixel.
template <grey_pixel Pixel, backend Backend>
class spot_finder {
  using space = space_of<Backend>;

 public:
  SACCADE_DETAIL_SET_UP spot_finder(const Backend& backend, shape<Pixel> largest, const spot_options& options = {})
      : largest_(largest),
        options_(validated(options)),
        taps_(options.radius, clamp(options.radius / 5.0, min(options.radius / 3.0, 1.0), 12.0)),
        band_(backend, {{round_up(largest.extent.width, 16) + 16, largest.extent.height}, largest.batch}),
        heights_(backend, largest.batch),
        mask_(backend, largest.extent, largest.batch),
        peaks_(backend, divide_up(largest.extent.width, 2) * divide_up(largest.extent.height, 2), largest.batch),
        select_(backend, largest.extent, largest.batch),
        compact_(backend, largest.batch) {}

  /// No image has more spots than this.
  int capacity() const { return peaks_.capacity(); }

  /// Enqueues the search. Each image gets a list, in the raster order of the spots' peaks. A spot that is nearer than
  /// the radius to the border, or near a pixel that is NaN, is not listed. Throws if the images exceed the shape.
  void operator()(checked<image_view<const Pixel, space>> frames, checked<list_view<spot, space>> spots);

 private:
  shape<Pixel> largest_;
  spot_options options_;
  detail::band_taps taps_;
  image<float, Backend> band_;
  buffer<detail::least_heights, Backend> heights_;
  bit_mask<Backend> mask_;
  list<spot, Backend> peaks_;
  mask_selector<Backend> select_;
  compactor<Backend> compact_;
};

template <grey_pixel Pixel, backend Backend>
void spot_finder<Pixel, Backend>::operator()(checked<image_view<const Pixel, space>> frames,
                                             checked<list_view<spot, space>> spots) {
  require_fits("the frames", frames, largest_);
  require_equal("the number of lists", spots.batch(), frames.batch());
  const Backend& backend = band_.backend();
  if (frames.empty()) return clear(backend, spots);
  const image_view<float, space> band = scratch_for(band_, frames);
  const detail::band_pass<Pixel, space> filter{{frames.extent()}, frames, band, taps_, options_.dark ? -1.0F : 1.0F};
  backend.for_each_team(filter.count(frames.batch()), filter);
  const bool measures = options_.min_height == 0;
  backend.for_each_team(measures ? 3 * frames.batch() : 0,
                        detail::measure_least_heights<Pixel, space>{frames, band, taps_.noise(), heights_.data()});

  const mask_view<space> mask = scratch_for(mask_, frames);
  const list_view<spot, space> peaks = peaks_.view().lists(0, frames.batch());
  saccade::apply(backend,
                 detail::peak_above{measures ? heights_.data() : nullptr, static_cast<float>(options_.min_height)},
                 band, mask);
  select_(detail::peaks_as_spots<space>{mask}, frames.extent(), peaks);
  const int turns = clamp(detail::concurrent_teams(backend) / frames.batch(), 1, capacity());
  const auto separation = static_cast<float>(options_.separation > 0 ? options_.separation : options_.radius + 1);
  backend.for_each_team(turns * frames.batch(), detail::fit_spots<Pixel, space>{
                                                    band,
                                                    {frames, filter.sign, taps_.point(), measures ? taps_.noise() : 0},
                                                    peaks,
                                                    options_.radius,
                                                    taps_.sigma,
                                                    separation,
                                                    turns});
  compact_(peaks, detail::has_mass{static_cast<float>(options_.min_mass)}, spots);
}

}  // namespace saccade
