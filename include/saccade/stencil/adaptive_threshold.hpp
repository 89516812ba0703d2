// A threshold that follows the mean of the pixels around.
#pragma once

#include "saccade/stencil/apply.hpp"
#include "saccade/stencil/gaussian_blur.hpp"
#include "saccade/stencil/grey_scale.hpp"
#include "saccade/stencil/second_image.hpp"

namespace saccade {

struct adaptive_options {
  int radius = 7;         ///< Of the square that the mean is taken over.
  double contrast = 5;    ///< By how much a pixel must differ from the mean, in its own units.
  bool dark = false;      ///< Takes the pixels that are so far below the mean, and not above it.
  bool gaussian = false;  ///< Weighs the square by the Gaussian that OpenCV takes for its size.

  void validate() const {
    require_between("radius", radius, 1, max_taps / 2);
    require_between("contrast", contrast, -1e30, 1e30);
  }
};

namespace detail {

struct stands_out {
  float sign;
  float contrast;
  std::int16_t whole_sign = static_cast<std::int16_t>(sign);
  std::int16_t for_bytes = static_cast<std::int16_t>(std::floor(clamp(contrast, -256.0F, 256.0F)));

  SACCADE_HOST_DEVICE bool operator()(auto pixel, auto mean) const {
    if constexpr (sizeof(pixel) == 1)
      return static_cast<std::int16_t>(whole_sign * (pixel - mean)) > for_bytes;
    else
      return sign * (static_cast<float>(pixel) - static_cast<float>(mean)) > contrast;
  }
};

}  // namespace detail

/// Sets the pixels that differ from their local mean by more than the contrast. As in cv::adaptiveThreshold, whose C is
/// minus the contrast, the border is replicated and the mean of whole numbers is rounded.
template <grey_pixel Pixel, backend Backend>
class adaptive_threshold {
  using space = space_of<Backend>;

 public:
  adaptive_threshold(const Backend& backend, shape<Pixel> largest, const adaptive_options& options = {})
      : test_{options.dark ? -1.0F : 1.0F, static_cast<float>(validated(options).contrast)},
        average_(backend, taps_for(options), taps_for(options), border_rule::replicate),
        means_(backend, largest) {}

  /// Enqueues the work. Throws if the two differ in size, or exceed the shape.
  void operator()(checked<image_view<const Pixel, space>> source, mask_view<space> mask) {
    require_fits("the source", source, means_.shape());
    const image_view<const Pixel, space> input = source;
    const image_view<Pixel, space> means = scratch_for(means_, input);
    average_(input, means);
    saccade::apply(means_.backend(), with_image{means, test_}, input, mask);
  }

 private:
  static std::vector<double> taps_for(const adaptive_options& options) {
    const int size = 2 * options.radius + 1;
    if (!options.gaussian) return std::vector<double>(static_cast<std::size_t>(size), 1.0 / size);
    return detail::mirrored(detail::kernel_along(0, size).taps());
  }

  detail::stands_out test_;
  separable_filter<Backend> average_;
  image<Pixel, Backend> means_;
};

}  // namespace saccade
