// Grey levels for frames of 16 bits or floats.
//
// Thresholds are stated in the grey levels of an 8-bit picture. A deeper frame does not say which of its values are
// black and white: a 12-bit camera fills a sixteenth of the range, a thermal one a narrow band in the middle, and
// floats may end at 1 or at a million. So that is measured, unless the user says it.
#pragma once

#include "saccade/core/errors.hpp"
#include "saccade/core/strict.hpp"

namespace saccade {

/// The pixels that the circle detector, the background model and the ball tracker take.
template <class Pixel>
concept grey_pixel =
    std::same_as<Pixel, std::uint8_t> || std::same_as<Pixel, std::uint16_t> || std::same_as<Pixel, float>;

/// The pixel values that count as the grey levels 0 and 255. If both are 0, they are measured in the frames.
/// It does not apply to 8-bit frames, whose values are grey levels already.
struct grey_scale {
  double black = 0;
  double white = 0;

  SACCADE_HOST_DEVICE bool is_given() const { return black != 0 || white != 0; }

  void validate() const {
    require_between("the scale's black", black, -1e37, 1e37);
    if (is_given()) require_between("the scale's white less its black", white - black, 1e-30, 1e37);
  }
};

/// Turns a pixel into 256ths of a grey level, from 0 to 65535. NaN becomes 0. Both backends give the same numbers.
class fine_grey {
 public:
  static constexpr int per_level = 256;

  fine_grey() = default;
  SACCADE_HOST_DEVICE explicit fine_grey(grey_scale scale)
      : black_(static_cast<float>(scale.black)),
        gain_(static_cast<float>(255 * per_level / (scale.white - scale.black))) {}

  SACCADE_HOST_DEVICE int operator()(std::uint8_t pixel) const { return per_level * pixel; }
  SACCADE_HOST_DEVICE int operator()(std::uint16_t pixel) const { return (*this)(static_cast<float>(pixel)); }
  SACCADE_HOST_DEVICE int operator()(float pixel) const {
    const float fine = (pixel - black_) * gain_;
    // The bounds stand between the product and the sum, so that no compiler fuses them.
    return nearest(strict{min(fine > 0 ? fine : 0, 65535.0F)});
  }

 private:
  float black_ = 0;
  float gain_ = per_level;
};

/// The scale of one image among a `grey_scale_meter`'s `scales()`.
template <grey_pixel Pixel>
SACCADE_HOST_DEVICE fine_grey scale_of([[maybe_unused]] const fine_grey* scales, [[maybe_unused]] int image) {
  if constexpr (sizeof(Pixel) > 1) {
    return scales[image];
  } else {
    return {};
  }
}

/// A stage from deep pixels to grey levels: whole ones if `Level` has 8 bits, and 256ths if it has 16.
template <class Level>
struct to_grey_levels {
  static constexpr int radius = 0;
  const fine_grey* scales;   ///< A meter's.
  int images_per_scale = 1;  ///< More than 1 for consecutive crops of one frame.
  fine_grey scale{};

  SACCADE_HOST_DEVICE to_grey_levels for_image(int image) const {
    return {scales, images_per_scale, scales[image / images_per_scale]};
  }
  SACCADE_HOST_DEVICE Level operator()(auto window) const {
    return static_cast<Level>(scale(window(0, 0)) >> (sizeof(Level) == 1 ? 8 : 0));
  }
};

}  // namespace saccade
