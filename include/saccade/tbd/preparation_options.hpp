// What preparation is told about frames, in a batch or a stream.
#pragma once

#include "saccade/tbd/evidence.hpp"

namespace saccade {

struct preparation_options {
  double psf_sigma = 1;  ///< Of a source's Gaussian image, in pixels.
  /// Takes each frame's smooth level away.
  bool remove_level = true;
  /// Takes the static scene away, and leaves out hot pixels and spikes, and weighs each pixel by its own noise.
  bool remove_scene = true;
  /// Scales each frame's weights to the noise that is measured in it. If off, variance planes are trusted, and without
  /// them the variance is 1.
  bool measure_noise = true;

  void validate() const { detail::require_psf(psf_sigma); }
  /// A source must be small in a cell of the level's mesh.
  int cell_size() const { return remove_level ? max(64, static_cast<int>(32 * psf_sigma)) : 0; }
};

/// What else is known about a batch of frames. Each holds an image for every frame, one for all, or none.
template <class Space>
struct pixel_quality {
  image_view<const float, Space> variance{};     ///< A pixel is absent unless this is positive and finite.
  image_view<const std::uint8_t, Space> mask{};  ///< A pixel is absent unless this is 0.
  image_view<const float, Space> dark{};         ///< Is subtracted from the pixels.
  image_view<const float, Space> flat{};         ///< Then divides them. It is about 1, and absent unless positive.

  /// That of `count` frames from `first`, in a batch of so many. Throws if a plane does not fit the batch.
  pixel_quality part(int first, int count, extent size, int frames) const {
    const auto part_of = [&](const char* name, auto plane) {
      if (plane.batch() > 0) require_size(name, plane, size, plane.batch() == 1 ? 1 : frames);
      return plane.batch() > 1 ? plane.images(first, count) : plane;
    };
    return {part_of("the variance", variance), part_of("the mask", mask), part_of("the dark", dark),
            part_of("the flat", flat)};
  }
};

/// What a frame's pixels look like up close.
struct frame_texture {
  /// Noise is everywhere, so a run of equal pixels is padding, saturation or a blank frame.
  bool has_no_flats = false;
  bool is_sparse = false;  ///< Most pixels equal their neighbours: there are few counts, or there is no noise.
  float grain = 0;         ///< The deviation of a pixel from those beside it, as if it were noise.
};

}  // namespace saccade
