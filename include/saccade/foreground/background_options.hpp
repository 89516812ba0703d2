// What a background model is asked for.
#pragma once

#include "saccade/core/backends.hpp"
#include "saccade/stencil/grey_scale.hpp"

namespace saccade {

struct background_options {
  /// The least difference from the background that is foreground, in grey levels. The frames' noise may raise it.
  double threshold = 8;
  /// The share of each frame that the background takes in; a sixteenth of it under the foreground, so that what stays
  /// fades in the end. 0 keeps a fixed frame.
  double learning_rate = 0.05;
  /// Scales the background to each frame's overall brightness, by up to 4, so that flicker is no foreground.
  bool follow_light = true;
  /// Of 16-bit and float frames. By default it is measured in the frame that becomes the background.
  grey_scale scale{};

  void validate() const {
    require_between("threshold", threshold, 0, 255);
    require_between("learning_rate", learning_rate, 0, 1);
    scale.validate();
  }
};

/// A background for each image of a batch. It is defined for grey pixels, and for `colour<std::uint8_t>`.
template <backend Backend, class Pixel = std::uint8_t>
class background_model;

namespace detail {

/// How fast a background follows the frames, in 4096ths.
struct learning_rates {
  static constexpr int bits = 12;
  static constexpr int whole = 1 << bits;
  static constexpr int slowdown = 16;  ///< What passes leaves little trace, and what stays fades in the end.

  int open;
  int covered;  ///< Under the foreground.

  explicit learning_rates(double share)
      : open(static_cast<int>(std::ceil(share * whole))), covered(divide_up(open, slowdown)) {}

  /// It rounds away from zero, so that a slow rate never stalls.
  SACCADE_HOST_DEVICE static std::uint16_t blend(int known, int seen, int rate) {
    const int change = (seen - known) * rate;
    return static_cast<std::uint16_t>(known + ((change + (change > 0 ? whole - 1 : 0)) >> bits));
  }
};

}  // namespace detail
}  // namespace saccade
