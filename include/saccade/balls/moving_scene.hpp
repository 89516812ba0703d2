// A frame, and what a background model has made of it.
#pragma once

#include "saccade/balls/ball_colour.hpp"
#include "saccade/foreground/crops.hpp"
#include "saccade/foreground/steady_view.hpp"

namespace saccade {

/// All but `frame` is of the steady frame, which may have fewer pixels.
template <class Space>
struct moving_scene {
  image_view<const colour<std::uint8_t>, Space> frame;  ///< As the camera took it.
  image_view<const colour<std::uint8_t>, Space> steady;
  image_view<const std::int8_t, Space> contrast;      ///< As the background model gives it,
  image_view<const std::uint16_t, Space> background;  ///< and this too.
  const steady_view* view;                            ///< In the backend's memory.
  int scale;                                          ///< The frame's pixels along one of the steady frame's.

  // These take the pixel nearest to a point, and only work where the memory is.

  SACCADE_HOST_DEVICE vec3f colour_at(vec2f point) const {
    const pixel_index at = nearest_pixel(point, steady.extent());
    return levels_of(steady(at.x, at.y));
  }
  SACCADE_HOST_DEVICE vec3f background_at(vec2f point) const {
    const pixel_index at = nearest_pixel(point, steady.extent());
    return (1.0F / 256) *
           vector3<int>{background(at.x, at.y, 0), background(at.x, at.y, 1), background(at.x, at.y, 2)}.as<float>();
  }
  /// It is 0 outside.
  SACCADE_HOST_DEVICE int contrast_at(vec2f point) const {
    const pixel_index at = (point + vec2f{1.5F, 1.5F}).as<int>() - pixel_index{1, 1};
    return contrast.extent().contains(at.x, at.y) ? contrast(at.x, at.y) : 0;
  }
};

}  // namespace saccade
