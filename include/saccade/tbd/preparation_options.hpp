// How frames are prepared, in a batch or a stream.
#pragma once

#include "saccade/tbd/matched_filter.hpp"

namespace saccade {

struct preparation_options {
  double psf_sigma = 1;  ///< Of a source's Gaussian image, in pixels.
  /// Takes each frame's smooth level away.
  bool remove_level = true;
  /// Takes the static scene away, and leaves out hot pixels and static sources that flicker.
  bool remove_scene = true;
  /// Scales each frame's weights to the noise that is measured in it. If off, variance planes are trusted, and without
  /// them the variance is 1.
  bool measure_noise = true;

  void validate() const { detail::require_psf(psf_sigma); }
  /// A source must be small in a cell of the level's mesh.
  int cell_size() const { return remove_level ? max(64, static_cast<int>(32 * psf_sigma)) : 0; }
};

}  // namespace saccade
