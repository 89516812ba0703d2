// Tells a new thing from a piece of the background that has only shifted.
#pragma once

#include "saccade/balls/sighting.hpp"
#include "saccade/core/team.hpp"

namespace saccade {

/// A patch's mean difference from the background where it lies, and at the best shift of up to 3 pixels. For a ball the
/// two are alike, and for scenery that shakes the second is small.
struct shifted_gaps {
  float unshifted;
  float least;
};

/// By a team. gap_at(offset, shift) compares the frame with the shifted background, at an offset from the patch's
/// middle of up to 1 along each axis.
SACCADE_HOST_DEVICE shifted_gaps compare_shifted(const auto& team, const auto& gap_at) {
  constexpr int reach = 3;
  constexpr int shifts = 2 * reach + 1;
  constexpr int side = 5;
  auto least = static_cast<float>(infinity);
  float unshifted = 0;
  for (const int k : team.share(shifts * shifts)) {
    const pixel_index shift{k % shifts - reach, k / shifts - reach};
    float sum = 1;
    for (int row = 0; row < side; ++row) {
      SACCADE_UNROLL
      for (int column = 0; column < side; ++column)
        sum += gap_at((2.0F / side) * pixel_index{column - side / 2, row - side / 2}.as<float>(), shift.as<float>());
    }
    least = min(least, sum);
    if (shift == pixel_index{}) unshifted = sum;
  }
  return {team_sum(team, unshifted) / (side * side), team_min(team, least) / (side * side)};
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
    const shifted_gaps gaps = compare_shifted(team, [&](vec2f offset, vec2f shift) {
      const vec2f point = centre + (radius + 1) * offset;
      return abs(level(crops, point, crop) - level(background, origin + point + shift, crop / layout.per_camera) / 256);
    });
    if (!(gaps.least < 0.85F * gaps.unshifted)) return;
    // The background has blurred what shakes, so a shift explains it only roughly, but far better than a plain colour
    // does.
    constexpr int places = 16;
    float contrast = 0;
    for (const int k : team.share(places)) {
      const vec2f beyond = centre + (radius + 2) * direction_at(static_cast<float>(k) / places);
      contrast += abs(level(crops, beyond, crop) - level(crops, centre, crop)) / places;
    }
    contrast = team_sum(team, contrast);
    if (team.leads() && gaps.least < 0.28F * contrast) sightings[crop].quality = 0;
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
