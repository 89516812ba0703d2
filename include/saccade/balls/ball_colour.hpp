// How colours are compared. A colour is a `vec3f` of levels from 0 to 255, in the order of the frames' channels.
#pragma once

#include "saccade/core/colour.hpp"

namespace saccade {

SACCADE_HOST_DEVICE inline vec3f levels_of(const colour<std::uint8_t>& pixel) {
  return {static_cast<float>(pixel[0]), static_cast<float>(pixel[1]), static_cast<float>(pixel[2])};
}

/// How well pixels fit one colour of a ball, whose shading changes their brightness much and their hue little.
class colour_likeness {
 public:
  SACCADE_HOST_DEVICE explicit colour_likeness(vec3f own)
      : length_(max(norm(own), 1.0F)), direction_((1 / length_) * own) {
    constexpr float grey = std::numbers::inv_sqrt3_v<float>;
    const vec3f from_grey = grey * (direction_.x + direction_.y + direction_.z) * direction_ - vec3f{grey, grey, grey};
    richer_ = (1 / max(norm(from_grey), 0.15F)) * from_grey;
    tint_share_ = 0.075F + 0.15F * norm(from_grey);
    light_weight_ = 1 / square((0.3F + 0.4F * saturation(own)) * length_ + 12);
  }

  /// From 1 for the colour itself to 0.
  SACCADE_HOST_DEVICE float operator()(vec3f pixel) const {
    constexpr float least_tint = 4;  // In levels: what noise and compression do to a dark pixel.
    const float light = dot(pixel, direction_);
    // What the ball is mixed with makes it paler, so a richer colour is still its own.
    const float tint = dot(pixel, pixel) - square(light) - 0.85F * square(max(dot(pixel, richer_), 0.0F));
    return clamp(1.25F - tint / square(tint_share_ * light + least_tint) - light_weight_ * square(light - length_),
                 0.0F, 1.0F);
  }

  /// What a colour has beyond grey, as a vector.
  SACCADE_HOST_DEVICE static vec3f chroma(vec3f levels) {
    const float grey = (levels.x + levels.y + levels.z) / 3;
    return (1 / (grey + 20)) * (levels - vec3f{grey, grey, grey});
  }
  /// 0 for a grey, and 1 for a colour that few things but balls have.
  SACCADE_HOST_DEVICE static float saturation(vec3f levels) { return min(3 * norm(chroma(levels)), 1.0F); }

 private:
  float length_;
  vec3f direction_;
  vec3f richer_;  ///< The way that leads from grey, at a right angle to the colour.
  float tint_share_;
  float light_weight_;
};

/// How unlike two looks at one ball are, in other light or before another background: 1 is about as much as is usual.
SACCADE_HOST_DEVICE inline float colour_gap(vec3f a, vec3f b) {
  const vec3f first = colour_likeness::chroma(a);
  const vec3f second = colour_likeness::chroma(b);
  const float tolerance = 0.1F + 0.2F * max(norm(first), norm(second));
  const float light = (norm(a) - norm(b)) / (0.6F * max(norm(a), norm(b)) + 20);
  return std::sqrt(dot(first - second, first - second) / square(tolerance) + square(light));
}

/// Whether a colour that was seen may be the one that somebody has named, who may well say 255, 0, 0 for any red.
SACCADE_HOST_DEVICE inline bool answers_to(vec3f seen, vec3f named) {
  constexpr float least_cosine = 0.8F;  // Of the angle between the hues: 37°.
  const vec3f hue = colour_likeness::chroma(seen);
  const vec3f named_hue = colour_likeness::chroma(named);
  if (norm(named_hue) < 0.12F) return norm(hue) < 0.25F && abs(norm(seen) - norm(named)) < 260;
  return norm(hue) > min(0.12F, norm(named_hue) / 3) &&
         dot(hue, named_hue) > least_cosine * norm(hue) * norm(named_hue);
}

}  // namespace saccade
