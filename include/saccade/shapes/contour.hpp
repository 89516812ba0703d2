// Ordered chains of points.
#pragma once

namespace saccade {

/// A stretch of a list of points. It runs with the bright side, or the region, on its right as the image is shown.
struct contour {
  int first;  ///< The index of its first point.
  int size;
  bool is_closed;  ///< Its last point leads back to its first, which is not repeated.
  double length;   ///< In pixels, with that last step.
  double area;     ///< What it encloses: negative around a dark spot or a hole, and 0 unless it is closed.
};

}  // namespace saccade
