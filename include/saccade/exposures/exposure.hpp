// How each frame of a sequence was taken: where it lies on the scene, and how sharp it is.
#pragma once

#include <algorithm>
#include <vector>

#include "saccade/warp/cubic_map.hpp"

namespace saccade {

/// The range of point-spread functions, as a Gaussian's sigma in pixels. Bin frames that have a wider one.
inline constexpr double min_psf_sigma = 0.3;
inline constexpr double max_psf_sigma = 6;

struct measured_psf {
  float sigma = 0;  ///< Of a Gaussian, in pixels. It is 0 if there are no stars.
  int stars = 0;    ///< That agree with it.

  /// Fewer stars may be movers or cosmic rays.
  SACCADE_HOST_DEVICE bool is_trusted() const { return stars >= 3; }
};

/// A point of the scene lies at `lens(motion(point))` in the frame.
struct exposure {
  homography motion{};
  cubic_map lens{};
  float psf_sigma = 0;  ///< In pixels. With 0, it is the search's own.
  bool is_used = true;  ///< A frame that is not is left out.

  SACCADE_HOST_DEVICE vec2 to_frame(vec2 point) const {
    point = motion(point);
    return lens.scale == 0 ? point : lens(point.as<float>()).as<double>();
  }
  SACCADE_HOST_DEVICE vec2 to_scene(vec2 pixel) const {
    return motion.inverse()(lens.scale == 0 ? pixel : lens.source_of(pixel.as<float>()).as<double>());
  }

  /// How far the centre of an area of the scene has moved.
  SACCADE_HOST_DEVICE vec2 shift_of(rectangle area) const { return to_frame(area.centre()) - area.centre(); }

  /// By how many pixels the area moves otherwise than by that shift, or than by `shift`.
  SACCADE_HOST_DEVICE double misfit(rectangle area) const { return misfit(area, shift_of(area)); }
  SACCADE_HOST_DEVICE double misfit(rectangle area, vec2 shift) const {
    double most = 0;
    for (int k = 0; k < landmarks; ++k) {
      const vec2 point = landmark(area, k);
      const double miss = norm(to_frame(point) - point - shift);
      most = miss <= most ? most : miss;
    }
    return most;
  }

  /// The centres of an area's corner pixels, the middles of its sides, and its centre.
  static constexpr int landmarks = 9;
  SACCADE_HOST_DEVICE static vec2 landmark(rectangle area, int k) {
    const pixel_index step{k % 3, k / 3};
    return {area.x + step.x * (area.width - 1) / 2.0, area.y + step.y * (area.height - 1) / 2.0};
  }
};

/// An `exposure` for each frame, or none. It converts from how far the scene has moved in each.
struct exposure_list : std::vector<exposure> {
  exposure_list() = default;
  exposure_list(std::vector<exposure> exposures) : vector(std::move(exposures)) {}
  exposure_list(std::initializer_list<vec2> shifts) : exposure_list(std::vector<vec2>(shifts)) {}
  exposure_list(const std::vector<vec2>& shifts) {
    for (const vec2 offset : shifts) {
      require_between("a shift", norm(offset), 0, max_side);
      push_back({.motion = shift{offset}});
    }
  }

  /// The whole pixels of the scene that any of the frames has seen, if they are of this size. It is at least as large.
  rectangle area_seen(extent frame) const {
    vec2 least{infinity, infinity};
    vec2 most{-infinity, -infinity};
    for (const exposure& each : *this) {
      for (int k = 0; k < exposure::landmarks && each.is_used; ++k) {
        const vec2 point = each.to_scene(exposure::landmark({0, 0, frame.width, frame.height}, k));
        require_between("a frame's distance from the scene's origin", norm(point), 0, 4 * max_side);
        least = {min(least.x, std::ceil(point.x - 0.5)), min(least.y, std::ceil(point.y - 0.5))};
        most = {max(most.x, std::ceil(point.x - 0.5)), max(most.y, std::ceil(point.y - 0.5))};
      }
    }
    if (!is_finite(least)) return {0, 0, frame.width, frame.height};
    const pixel_index first = least.as<int>();
    const pixel_index last = most.as<int>();
    return {first.x, first.y, max(last.x - first.x + 1, frame.width), max(last.y - first.y + 1, frame.height)};
  }
};

}  // namespace saccade
