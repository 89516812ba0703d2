// What a registration is asked for, and what it gives.
#pragma once

#include "saccade/warp/mappings.hpp"

namespace saccade {

enum class warp_model : std::uint8_t {
  shift,
  similarity,  ///< A shift, a rotation by any angle and a change of scale.
  homography,  ///< What a camera that turns does to any scene, and one that moves to a flat scene.
  simplest,    ///< The first of those that leaves no significant misfit.
};

struct registration_options {
  /// A model that is named gives way to a simpler one only where too few features match to determine it.
  warp_model model = warp_model::simplest;

  void validate() const {
    require_between("model", static_cast<int>(model), 0, static_cast<int>(warp_model::simplest));
  }
};

enum class alignment_status : std::uint8_t {
  no_reference,           ///< None has been set.
  featureless_reference,  ///< Nothing stands out from the reference's noise.
  featureless_frame,      ///< The same in the frame.
  no_match,               ///< No motion brings more features together than chance would.
  lone_source,            ///< All that matches lies in one small part of the frame, and may be a thing that moves.
  model_too_simple,       ///< The frame matches, but the model that was named misses by over 5% of its diagonal.
  ok
};

/// What a status means, in words that can follow "the frame is not aligned:".
constexpr const char* describe(alignment_status status) {
  constexpr const char* words[] = {"no reference has been set",
                                   "the reference has nothing to hold on to",
                                   "it has nothing to hold on to",
                                   "it does not match the reference",
                                   "all that matches is one source, which may be moving",
                                   "the model is too simple for its motion",
                                   "it is aligned"};
  return words[static_cast<int>(status)];
}

/// It is also a mapping: a warp of the frame by it lies on the reference, and is all `outside` if it has failed.
struct alignment {
  /// From a pixel of the reference to the same place in the frame. Its last element is 1. NaN unless the status is
  /// `ok`.
  homography to_frame{missing * matrix3::identity()};
  alignment_status status = alignment_status::no_reference;
  warp_model model = warp_model::shift;  ///< The one that was fitted. A turn by 180° is a similarity.
  int matches = 0;                       ///< That agree with it. A feature may match at each of two levels.
  double scatter = missing;              ///< Their weighted root mean square distance from it, in pixels.

  SACCADE_HOST_DEVICE detail::homography_in_floats in_floats() const { return to_frame.in_floats(); }
};

}  // namespace saccade
