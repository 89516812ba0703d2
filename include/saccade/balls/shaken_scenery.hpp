// Tells a new thing from a piece of the background that has only shifted.
#pragma once

#include "saccade/balls/sighting.hpp"
#include "saccade/core/team.hpp"

namespace saccade {

/// By a team: the share of a patch's difference from the background that remains at the best shift of up to 3 pixels.
/// It is near 1 for a ball, and small for scenery that shakes. gap_at(offset, shift) compares the frame with the
/// shifted background, at an offset from the patch's middle of up to 1 along each axis.
SACCADE_HOST_DEVICE float unexplained_share(const auto& team, const auto& gap_at) {
  constexpr int reach = 3;
  constexpr int shifts = 2 * reach + 1;
  constexpr int side = 5;
  auto least = static_cast<float>(infinity);
  float unshifted = 0;
  for (const int k : team.share(shifts * shifts)) {
    const pixel_index shift{k % shifts - reach, k / shifts - reach};
    float sum = 0;
    for (int row = 0; row < side; ++row) {
      SACCADE_UNROLL
      for (int column = 0; column < side; ++column)
        sum += gap_at((2.0F / side) * pixel_index{column - side / 2, row - side / 2}.as<float>(), shift.as<float>());
    }
    least = min(least, sum);
    if (shift == pixel_index{}) unshifted = sum;
  }
  return (team_min(team, least) + 1) / (team_sum(team, unshifted) + 1);
}

namespace detail {

/// A team takes a crop.
template <class Space>
struct doubt_sightings {
  static constexpr int team_size = 64;
  image_view<const std::uint8_t, Space> crops;
  crop_layout layout;
  image_view<const std::uint16_t, Space> background;
  ball_sighting* sightings;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int crop) const {
    if (sightings[crop].quality == 0) return;
    const vec2f origin = layout.origins[crop].as<float>();
    const vec2f centre = sightings[crop].in_image.centre.as<float>() - origin;
    const auto radius = static_cast<float>(sightings[crop].in_image.radius);
    const auto level = [](const auto& pixels, vec2f point, int image) {
      const pixel_index at = nearest_pixel(point, pixels.extent());
      return static_cast<float>(pixels(at.x, at.y, image));
    };
    const float share = unexplained_share(team, [&](vec2f offset, vec2f shift) {
      const vec2f point = centre + (radius + 1) * offset;
      return abs(level(crops, point, crop) - level(background, origin + point + shift, crop / layout.per_camera) / 256);
    });
    if (team.leads() && share < 0.55F) sightings[crop].quality = 0;
  }
};

}  // namespace detail

/// Enqueues taking back the sightings of round things that the `background` of their camera has too, a few pixels
/// away. Throws unless there is a sighting for each crop, and a background for each camera.
template <backend Backend>
void drop_shaken_scenery(const Backend& backend, image_view<const std::uint8_t, space_of<Backend>> crops,
                         const crop_layout& layout, image_view<const std::uint16_t, space_of<Backend>> background,
                         span<ball_sighting, space_of<Backend>> sightings) {
  require_equal("the number of sightings", sightings.size(), crops.batch());
  require_equal("the number of crops", crops.batch(), background.batch() * layout.per_camera);
  backend.for_each_team(crops.batch(),
                        detail::doubt_sightings<space_of<Backend>>{
                            .crops = crops, .layout = layout, .background = background, .sightings = sightings.data()});
}

}  // namespace saccade
