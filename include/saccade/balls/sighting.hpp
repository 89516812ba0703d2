// What passes between a ball tracker's parts: where crops lie, and what is seen in each.
#pragma once

#include "saccade/circles/circle.hpp"
#include "saccade/foreground/crops.hpp"
#include "saccade/stereo/sphere_chart.hpp"

namespace saccade {

/// A ball as one camera sees it.
struct ball_sighting {
  double quality = 0;  ///< About the share of the rim that shows; 0 if there is no ball.
  cone rays{};
  circle in_image{};
  bool crowded = false;  ///< The list of edge points overflowed.
};

/// The most crops that are searched in a frame. All pairings of two cameras' then fit the bits of a word.
inline constexpr int crops_per_camera = 8;

/// The pixels around a ball that finding its edges reads.
inline constexpr int edge_margin = 4;

/// Where a batch's crops lie, the left camera's first. The pointers are into the backend's memory.
struct crop_layout {
  const pixel_index* origins;  ///< Of each crop in its frame.
  const rectangle* boxes;      ///< The part of each to search. Null for ready-made crops.
  int per_camera;
  extent size;  ///< Of a crop.
  extent frame;

  /// The part of a crop to search. Of a ready-made one that is all, unless its place lies outside the frame.
  SACCADE_HOST_DEVICE rectangle box(int crop) const {
    if (boxes != nullptr) return boxes[crop];
    const bool is_inside = keep_inside(origins[crop], size, frame) == origins[crop];
    return is_inside ? rectangle{0, 0, size.width, size.height} : rectangle{};
  }
};

/// When a pair of ready-made crops was taken, and where each one's top-left pixel lies in its camera's frame.
struct crop_placement {
  double time = missing;
  array<pixel_index, 2> origins{};  ///< The left one first.

  crop_placement() = default;
  SACCADE_HOST_DEVICE crop_placement(double when, pixel_index left, pixel_index right)
      : time(when), origins{{left, right}} {}
};

}  // namespace saccade
