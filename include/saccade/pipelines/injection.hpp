// Adds made-up movers to frames, to measure what a search can find in them.
#pragma once

#include "saccade/core/backends.hpp"
#include "saccade/core/team.hpp"
#include "saccade/exposures/exposure.hpp"
#include "saccade/tbd/mover.hpp"

namespace saccade {

/// The task of `inject_movers`. One team draws one source after another, since two may overlap.
template <class Space>
struct draw_movers {
  static constexpr int team_size = 128;

  image_view<float, Space> frame;
  span<const mover, Space> sources;
  double time;
  exposure taken;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    const double sigma = taken.psf_sigma;
    const int radius = static_cast<int>(5 * sigma) + 1;
    const int side = 2 * radius + 1;
    for (const mover& source : sources) {
      const vec2 centre = taken.to_frame(source.position_at(time));
      for (const int k : team.share(norm(centre) < 2 * max_side ? side * side : 0)) {
        const pixel_index pixel = centre.as<int>() + pixel_index{k % side - radius, k / side - radius};
        const double share =
            std::exp(-square(norm(pixel.as<double>() - centre) / sigma) / 2) / (2 * pi * square(sigma));
        if (frame.extent().contains(pixel.x, pixel.y))
          frame(pixel.x, pixel.y) += static_cast<float>(source.flux * share);
      }
      team.sync();
    }
  }
};

/// Enqueues adding each source's flux to a frame of this time, where the exposure puts it and with the exposure's PSF.
template <backend Backend>
void inject_movers(const Backend& backend, span<const mover, space_of<Backend>> sources, double time,
                   const exposure& taken, image_view<float, space_of<Backend>> frame) {
  require_between("the exposure's psf_sigma", double{taken.psf_sigma}, min_psf_sigma, max_psf_sigma);
  require_equal("the frame's batch size", frame.batch(), 1);
  if (sources.size() > 0) backend.for_each_team(1, draw_movers<space_of<Backend>>{frame, sources, time, taken});
}

}  // namespace saccade
