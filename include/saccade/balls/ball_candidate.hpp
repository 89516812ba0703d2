// What one camera's frame shows that may be a ball.
#pragma once

#include <vector>

#include "saccade/balls/ball_colour.hpp"
#include "saccade/core/errors.hpp"
#include "saccade/core/shape.hpp"

namespace saccade {

/// The most balls that one camera follows,
inline constexpr int max_balls = 16;
/// and the most candidates that a frame gives.
inline constexpr int max_candidates = 48;

/// So much of a rim gives a centre and a radius to a small part of a pixel.
inline constexpr float plain_rim = 0.6F;

/// What to look for.
struct ball_search {
  double min_radius = 5;   ///< In pixels. That of a streak is half its width.
  double max_radius = 80;  ///< In pixels.
  int balls = 1;           ///< The most that are in view at once.
  /// Of the first balls, if they are known. Only the hue need be right. The others' colours are learned.
  std::vector<vec3f> colours{};

  void validate() const {
    require_between("min_radius", min_radius, 1, max_side);
    require_between("max_radius", max_radius, min_radius, max_side);
    require_between("the number of balls", balls, 1, max_balls);
    require_between("the number of colours", std::ssize(colours), 0, std::ptrdiff_t{balls});
    for (const vec3f given : colours) {
      for (int channel = 0; channel < 3; ++channel) require_between("a colour's level", given[channel], 0, 255);
    }
  }
};

/// Lengths are in the pixels of the camera's frame.
struct ball_candidate {
  vec2f centre{};
  float radius = 0;
  /// How far it moved during the exposure, one way or the other. Of a thing that is not round, it is the long axis.
  vec2f streak{};
  vec3f colour{};
  float quality = 0;   ///< From 0 to 1: how much it looks like a ball, whatever its colour.
  float standing = 0;  ///< From 0 to 1: how much more of its colour there is within it than around it.
  float rim =
      0;  ///< The share of a round rim that shows. From `plain_rim` on, the centre and the radius are the rim's.
  float shadow = 0;    ///< The share of it that could be a shadow.
  float solitude = 1;  ///< From 0 to 1. It is 1 if nothing joins it to anything else that moves, as an arm does.
  vec2f place{};       ///< The centre in the scene, where the camera's own motion is taken out.
};

/// The candidates of one frame of a recording.
struct spotted_frame {
  double number = 0;  ///< Its time, in frames.
  std::vector<ball_candidate> candidates;
};

/// A ball in one frame.
struct seen_ball : ball_candidate {
  int id = 0;        ///< From 1 to the number of balls.
  vec2f velocity{};  ///< In the scene, in pixels a frame.
};

}  // namespace saccade
