// What detection finds.
#pragma once

#include "saccade/core/errors.hpp"
#include "saccade/core/vector.hpp"

namespace saccade {

/// A source that moves. If it does not go straight, this is the line that it is on at `time`.
struct mover {
  vec2 position{};  ///< In pixels, at `time`.
  vec2 velocity{};  ///< In pixels per unit of time.
  double time = 0;
  float snr = 0;         ///< Of the sum along its track.
  float flux = 0;        ///< Its mean brightness: the sum of its pixels in one frame.
  int observations = 0;  ///< The frames in which it is inside the field, on a pixel that is not absent.
  float blur = 0;        ///< The sigma of a Gaussian that makes a point as wide as it is, in pixels.
  float trail = 0;       ///< How far its motion draws it out in one exposure, in pixels.

  SACCADE_HOST_DEVICE vec2 position_at(double when) const { return position + (when - time) * velocity; }
};

/// The most paths that a `path_detector` or a `track_refiner` holds.
inline constexpr int max_paths = 1024;

/// One point of a light curve. Both are NaN if the mover was not observed in that frame.
struct brightness {
  float flux;
  float error;  ///< The flux's standard deviation.
};

/// A `clip` for real frames. It takes nothing from a faint source, and keeps cosmic rays from making tracks.
inline constexpr double outlier_snr = 4;

/// The SNR that noise exceeds in this share of the cells. A cell is one pixel at one velocity.
inline double snr_threshold(double false_alarm_rate) {
  require_between("false_alarm_rate", false_alarm_rate, 1e-300, 0.5);
  double low = 0;
  double high = 40;
  while (high - low > 1e-9) {
    const double middle = (low + high) / 2;
    (std::erfc(middle / std::numbers::sqrt2) / 2 > false_alarm_rate ? low : high) = middle;
  }
  return low;
}

}  // namespace saccade
