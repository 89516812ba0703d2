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
      const bool is_near = norm(centre) < 2 * max_side;
      const pixel_index middle = is_near ? centre.as<int>() : pixel_index{};
      const vec2f rest = (centre - middle.as<double>()).as<float>();
      const auto peak = static_cast<float>(source.flux / (2 * pi * square(sigma)));
      const auto falloff = static_cast<float>(-0.5 / square(sigma));
      for (const int k : team.share(is_near ? side * side : 0)) {
        const pixel_index step{k % side - radius, k / side - radius};
        const vec2f offset = step.as<float>() - rest;
        const pixel_index pixel = middle + step;
        if (frame.extent().contains(pixel.x, pixel.y))
          frame(pixel.x, pixel.y) += peak * std::exp(falloff * dot(offset, offset));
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
