// Canny's edge detector.
#pragma once

#include <optional>

#include "saccade/edges/edge_tracer.hpp"
#include "saccade/stencil/gaussian_blur.hpp"

namespace saccade {

struct canny_options {
  double low = 50;    ///< Pixels whose gradient exceeds this are edges if they connect to one that exceeds `high`.
  double high = 150;  ///< Both are in the units of cv::Canny's thresholds.
  double sigma = 0;   ///< Of a Gaussian blur beforehand, in pixels, up to `max_sigma`. 0 means none.
  int aperture = 3;   ///< Sobel's: 3, 5 or 7.
  gradient_norm norm = gradient_norm::l1;

  void validate() const {
    detail::require_between("low", low, -infinity, infinity);
    detail::require_between("high", high, -infinity, infinity);
    detail::require_between("sigma", sigma, 0, max_sigma);
    if (aperture != 3 && aperture != 5 && aperture != 7) {
      detail::reject("aperture", detail::describe(aperture), "3, 5 or 7");
    }
  }
};

namespace detail {

template <int Aperture, gradient_norm Norm>
auto canny_stages(double low, double high) {
  constexpr int divisor = sobel<Aperture>::divisor;
  return fuse(sobel<Aperture>{}, suppress_non_maxima<Norm>{}, double_threshold{low / divisor, high / divisor, Norm});
}

}  // namespace detail

/// Equals cv::Canny on 8-bit grey images, after cv::GaussianBlur if there is a sigma, bit for bit.
/// Its scratch is 2.5 bytes a pixel, and up to 3 more where the blur needs a pass of its own.
template <backend Backend>
class canny {
  using space = space_of<Backend>;
  using source_view = image_view<const std::uint8_t, space>;

 public:
  /// Throws if an option is invalid.
  canny(const Backend& backend, shape<std::uint8_t> largest, const canny_options& options = {})
      : largest_(largest),
        options_(detail::validated(options)),
        trace_(backend, largest),
        blurred_(make_image<std::uint8_t>(backend, largest.extent, blurs_apart() ? largest.batch : 0)) {
    if (blurs_apart()) blur_.emplace(backend, largest, options.sigma);
  }

  /// Enqueues the detection, with edges as 255 and the rest as 0. `edges` may overlap `source`.
  /// Throws if their sizes differ, or exceed the shape.
  void operator()(source_view source, image_view<std::uint8_t, space> edges) { run(source, edges); }

  /// The same, with the edges as a bit mask.
  void operator()(source_view source, mask_view<space> edges) { run(source, edges); }

 private:
  int blur_radius() const { return gaussian_radius(options_.sigma); }

  /// Each fused combination costs compile time, so only the usual one has its blur fused.
  bool blurs_apart() const {
    const bool usual = options_.aperture == 3 && options_.norm == gradient_norm::l1;
    return blur_radius() > (usual ? detail::fused_gaussian_radius : 0);
  }

  void run(source_view source, const auto& edges) {
    detail::require_fits("the source", source, largest_);
    detail::require_same_size("the edges", edges, source);
    if (blur_) {
      const auto blurred = detail::part_for(blurred_, source);
      (*blur_)(source, blurred);
      source = blurred;
    } else if (blur_radius() > 0) {
      const gaussian<detail::fused_gaussian_radius> blur{options_.sigma, blur_radius()};
      return trace_(fuse(blur, detail::canny_stages<3, gradient_norm::l1>(options_.low, options_.high)), source, edges);
    }
    if (options_.aperture == 3) return run_with<3>(source, edges);
    if (options_.aperture == 5) return run_with<5>(source, edges);
    run_with<7>(source, edges);
  }

  template <int Aperture>
  void run_with(source_view source, const auto& edges) {
    if (options_.norm == gradient_norm::l1) {
      trace_(detail::canny_stages<Aperture, gradient_norm::l1>(options_.low, options_.high), source, edges);
    } else {
      trace_(detail::canny_stages<Aperture, gradient_norm::l2>(options_.low, options_.high), source, edges);
    }
  }

  shape<std::uint8_t> largest_;
  canny_options options_;
  edge_tracer<std::uint8_t, Backend> trace_;
  image<std::uint8_t, Backend> blurred_;
  std::optional<gaussian_blur<Backend>> blur_;
};

}  // namespace saccade
