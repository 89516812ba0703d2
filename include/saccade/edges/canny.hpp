// Canny's edge detector.
#pragma once

#include <optional>

#include "saccade/core/parameter.hpp"
#include "saccade/edges/edge_tracer.hpp"
#include "saccade/edges/quantile_thresholds.hpp"
#include "saccade/stencil/adaptors.hpp"
#include "saccade/stencil/gaussian_blur.hpp"
#include "saccade/stencil/second_image.hpp"

namespace saccade {

struct canny_options {
  double low = 50;    ///< Pixels whose gradient exceeds this are edges if they connect to one that exceeds `high`.
  double high = 150;  ///< Both are in the units of cv::Canny's thresholds.
  double sigma = 0;   ///< Of a Gaussian blur beforehand, in pixels, up to `max_sigma`. 0 means none.
  int aperture = 3;   ///< Sobel's 3, 5 or 7, or `scharr_aperture`.
  gradient_norm norm = gradient_norm::l1;

  void validate() const {
    edge_thresholds{low, high}.validate();
    require_between("sigma", sigma, 0, max_sigma);
    if (aperture != 3 && aperture != 5 && aperture != 7 && aperture != scharr_aperture) {
      reject("aperture", describe(aperture), "3, 5, 7, or -1 for Scharr's");
    }
  }
};

namespace detail {

/// From a stage that gives a gradient for each of `Pixel`'s channels, to one that gives one gradient.
template <class Pixel, gradient_norm Norm>
auto one_gradient(const auto& gradients) {
  if constexpr (is_colour<Pixel>) {
    return saccade::fuse(gradients, strongest_channel<Norm>{});
  } else {
    return gradients;
  }
}

template <class T, class Space>
concept stored_thresholds = std::convertible_to<const T&, span<const edge_thresholds, Space>>;

/// Makes gradients of their two parts. They are widened, so that any 16-bit values are safe.
struct pair_gradients {
  template <class T>
  SACCADE_HOST_DEVICE auto operator()(const T& x, const T& y) const {
    if constexpr (is_colour<T>) {
      return make_array<T::size()>([&](int channel) { return (*this)(x[channel], y[channel]); });
    } else {
      return gradient<decltype(+x)>{x, y};
    }
  }
};

}  // namespace detail

/// Finds edges in images of numbers or of `colour`s. On 8 bits it equals cv::Canny, after cv::GaussianBlur if there is
/// a sigma, bit for bit. `Front` is a stage or chain of the caller's that comes before everything else.
///
/// Each call enqueues its work. `edges` is a bit mask, or an 8-bit image that gets 255 and 0, and may overlap `source`.
/// A call throws if their sizes differ, or exceed the shape.
template <class Pixel, backend Backend, class Front = detail::identity_stage>
class canny {
  using space = space_of<Backend>;
  using source_view = checked<image_view<const Pixel, space>>;
  using prepared = stage_output<Front, Pixel>;
  static constexpr bool has_front = !std::same_as<Front, detail::identity_stage>;

 public:
  /// Throws if an option is invalid. The scratch is 2.6 bytes a pixel on the GPU and 0.6 on the CPU, and an image each
  /// for a front and for a blur.
  canny(const Backend& backend, shape<Pixel> largest, const canny_options& options = {}, const Front& front = {})
      : backend_(backend),
        largest_(largest),
        options_(validated(options)),
        front_(front),
        trace_(backend, {largest.extent, largest.batch}),
        fronted_(make_image<prepared>(backend, largest.extent, has_front ? largest.batch : 0)),
        blurred_(make_image<prepared>(backend, largest.extent, options.sigma > 0 ? largest.batch : 0)) {
    if (options.sigma > 0) blur_.emplace(backend, blurred_.shape(), options.sigma);
  }

  /// With the thresholds of the options.
  void operator()(source_view source, in_memory_of<Backend> auto&& edges) {
    run(source, edges.view(), fixed(options_.low, options_.high));
  }

  /// With thresholds for this call. Throws during a capture, which would freeze them.
  void operator()(source_view source, in_memory_of<Backend> auto&& edges, edge_thresholds thresholds) {
    run(source, edges.view(), for_one_call(thresholds));
  }

  /// With thresholds in the backend's memory: a `parameter`, a `threshold_profile`'s, or a pair for each image.
  void operator()(source_view source, in_memory_of<Backend> auto&& edges,
                  const detail::stored_thresholds<space> auto& thresholds) {
    run(source, edges.view(), double_threshold<space>{thresholds});
  }

  /// With thresholds that `choose` takes from the gradients of each image, after the front and the blur.
  void operator()(source_view source, in_memory_of<Backend> auto&& edges, quantile_thresholds<Backend>& choose) {
    const auto image = prepare(source, edges.view());
    with_kernel([&]<class Kernel>(Kernel kernel) {
      with_norm([&]<gradient_norm Norm>(suppress_non_maxima<Norm>) {
        // The usual gradients fit one digit.
        const bool is_small = std::same_as<detail::sample_of<prepared>, std::uint8_t> && options_.aperture == 3 &&
                              Norm == gradient_norm::l1;
        choose.select(fuse(gradients_by<Norm>(kernel), gradient_magnitude<Norm>{}), image, {Norm, Kernel::divisor},
                      is_small ? 8 * 255 : ~std::uint64_t{0});
      });
    });
    detect(image, edges.view(), double_threshold<space>{choose.thresholds()});
  }

  /// From the two parts of gradients that the caller has computed, as cv::Canny takes them in `std::int16_t`. The sigma
  /// and the aperture play no part.
  void from_gradients(source_view x, source_view y, in_memory_of<Backend> auto&& edges) {
    pair_and_detect(x, y, edges.view(), fixed(options_.low, options_.high));
  }
  void from_gradients(source_view x, source_view y, in_memory_of<Backend> auto&& edges, edge_thresholds thresholds) {
    pair_and_detect(x, y, edges.view(), for_one_call(thresholds));
  }
  void from_gradients(source_view x, source_view y, in_memory_of<Backend> auto&& edges,
                      const detail::stored_thresholds<space> auto& thresholds) {
    pair_and_detect(x, y, edges.view(), double_threshold<space>{thresholds});
  }

  /// The images that the last call took its gradients from, if there is a blur: what `edge_locator` needs.
  image_view<const prepared, space> blurred() const { return last_blurred_; }

 private:
  static double_threshold<space> fixed(double low, double high) { return {low, high}; }

  double_threshold<space> for_one_call(edge_thresholds thresholds) const {
    require_not_capturing(backend_, "the pair of thresholds");
    return fixed(thresholds.low, thresholds.high);
  }

  void pair_and_detect(source_view x, source_view y, const auto& edges, const double_threshold<space>& levels) {
    static_assert(std::is_signed_v<detail::sample_of<Pixel>> && !has_front,
                  "saccade: from_gradients needs a canny made for the gradients' shape, with no front");
    require_same_size("the gradients' y", y, x);
    with_norm([&]<gradient_norm Norm>(suppress_non_maxima<Norm> suppress) {
      const bool is_capped = Norm == gradient_norm::l2 && std::same_as<detail::sample_of<Pixel>, std::int16_t>;
      const auto gradients = detail::one_gradient<Pixel, Norm>(with_image{y, detail::pair_gradients{}});
      trace_(fuse(gradients, suppress, levels.in({Norm, 1, is_capped ? 32767 : infinity})), x, edges);
    });
  }

  void run(source_view source, const auto& edges, const double_threshold<space>& thresholds) {
    detect(prepare(source, edges), edges, thresholds);
  }

  /// Runs the front and the blur.
  image_view<const prepared, space> prepare(source_view source, const auto& edges) {
    require_fits("the source", source, largest_);
    require_same_size("the image of edges", edges, source);
    image_view<const prepared, space> image;
    if constexpr (has_front) {
      image = scratch_for(fronted_, source);
      saccade::apply(backend_, front_, source, scratch_for(fronted_, source));
    } else {
      image = source;
    }
    if (!blur_) return image;
    (*blur_)(image, scratch_for(blurred_, source));
    return last_blurred_ = scratch_for(blurred_, source);
  }

  void detect(image_view<const prepared, space> image, const auto& edges, const double_threshold<space>& thresholds) {
    with_kernel([&]<class Kernel>(Kernel kernel) {
      const auto levels = thresholds.in({options_.norm, Kernel::divisor});
      // Each chain takes a second to compile, so the rarer kernels have one for both norms where that costs little.
      if constexpr (std::same_as<prepared, std::uint8_t> && !std::same_as<Kernel, sobel<3>>) {
        const pointwise measure{detail::measure_by_either_norm{options_.norm}};
        trace_(fuse(kernel, measure, detail::keep_maxima{}, levels), image, edges);
      } else {
        with_norm([&]<gradient_norm Norm>(suppress_non_maxima<Norm> suppress) {
          trace_(fuse(gradients_by<Norm>(kernel), suppress, levels), image, edges);
        });
      }
    });
  }

  template <gradient_norm Norm>
  static auto gradients_by(const auto& kernel) {
    return detail::one_gradient<prepared, Norm>(detail::for_pixels<prepared>(kernel));
  }

  // These call `use` with the stage that the options name.

  void with_norm(const auto& use) const {
    if (options_.norm == gradient_norm::l1) return use(suppress_non_maxima<gradient_norm::l1>{});
    use(suppress_non_maxima<gradient_norm::l2>{});
  }

  void with_kernel(const auto& use) const {
    if (options_.aperture == 3) return use(sobel<3>{});
    if (options_.aperture == 5) return use(sobel<5>{});
    if (options_.aperture == 7) return use(sobel<7>{});
    use(scharr{});
  }

  Backend backend_;
  shape<Pixel> largest_;
  canny_options options_;
  Front front_;
  edge_tracer<prepared, Backend> trace_;
  image<prepared, Backend> fronted_;
  image<prepared, Backend> blurred_;
  image_view<const prepared, space> last_blurred_;
  std::optional<gaussian_blur<prepared, Backend>> blur_;
};

}  // namespace saccade
