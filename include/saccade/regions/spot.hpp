// What a `spot_finder` finds.
#pragma once

#include "saccade/core/vector.hpp"

namespace saccade {

/// All but the position are measured on the filtered image, where it is above 0 and within the radius of the spot.
struct spot {
  vec2f position{};
  float mass = 0;          ///< The sum of the pixels.
  float size = 0;          ///< Their radius of gyration.
  float eccentricity = 0;  ///< The difference of the variances along its two axes, over their sum. It is 0 if round.
  float height = 0;        ///< The brightest pixel.
};

}  // namespace saccade
