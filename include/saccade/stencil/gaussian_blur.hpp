// Gaussian blur with a sigma chosen at run time.
#pragma once

#include <optional>

#include "saccade/stencil/apply.hpp"
#include "saccade/stencil/gaussian.hpp"
#include "saccade/stencil/separable_filter.hpp"
#ifdef __CUDACC__
#include "saccade/stencil/detail/cuda/packed_blur.cuh"
#endif

namespace saccade {

/// The largest sigma that `gaussian_blur` and `canny` take, in pixels.
inline constexpr double max_sigma = 256;

/// The arguments of cv::GaussianBlur. Each axis needs a sigma, a size or both.
struct gaussian_options {
  double sigma = 0;    ///< Along the rows, in pixels. If 0, it follows from the size.
  double sigma_y = 0;  ///< Along the columns. If 0, it is `sigma`.
  extent size{};       ///< The numbers of taps, which are odd. If 0, they reach `gaussian_radius` to each side.
  border_rule border = border_rule::mirror;
};

namespace detail {

inline half_kernel kernel_along(double sigma, int size) {
  require_between("sigma", sigma, 0, max_sigma);
  require_between("the kernel's size", size, 0, max_taps);
  if (size == 0) return gaussian_kernel(sigma, gaussian_radius(sigma));
  if (size % 2 == 0) reject("the kernel's size", describe(size), "odd");
  if (sigma > 0) return gaussian_kernel(sigma, size / 2);
  // OpenCV has tables for the smallest sizes.
  if (size == 3) return half_kernel{{2, 1}};
  if (size == 5) return half_kernel{{6, 4, 1}};
  if (size == 7) return half_kernel{{18, 14, 7, 2}};
  if (size == 9) return half_kernel{{60, 51, 30, 13, 4}};
  return gaussian_kernel(0.15 * size + 0.35, size / 2);
}

/// A whole kernel from the taps of its middle and one side.
inline std::vector<double> mirrored(const std::vector<double>& half) {
  std::vector<double> taps(half.rbegin(), half.rend());
  taps.insert(taps.end(), half.begin() + 1, half.end());
  return taps;
}

template <class Pixel, class Space>
void blur_as_stage(const auto& backend, const auto& stages, image_view<const Pixel, Space> source,
                   image_view<Pixel, Space> target) {
  saccade::apply(backend, fuse(stages, convert<Pixel>{}), source, target);
}

#ifdef __CUDACC__
void blur_as_stage(const auto& backend, const auto& stages, image_view<const std::uint8_t, device_space> source,
                   image_view<std::uint8_t, device_space> target) {
  require_same_size("the target", target, source);
  require_apart(source, target);
  if (!source.empty()) run_sweep<cuda::packed_blur>(backend, cuda::packed_taps{stages, source.width()}, source, target);
}
#endif

}  // namespace detail

/// Blurs grey or colour images, and keeps their pixel type. On 8 bits it equals cv::GaussianBlur bit for bit; others
/// are computed in float. It needs no scratch.
template <class Pixel, backend Backend>
class gaussian_blur {
  using space = space_of<Backend>;
  using sample = detail::sample_of<Pixel>;
  static constexpr bool is_exact = std::same_as<sample, std::uint8_t>;
  /// On the GPU, a grey blur up to `narrow_radius` is faster as a stage, padded with zero taps.
  static constexpr bool has_stage = !detail::is_colour<Pixel> && !std::same_as<space, host_space>;
  static constexpr int narrow_radius = 4;

 public:
  /// Throws if an option is invalid.
  gaussian_blur(const Backend& backend, shape<Pixel> largest, const gaussian_options& options)
      : backend_(backend), largest_(largest) {
    require_between("sigma_y", options.sigma_y, 0, max_sigma);
    const auto rows = detail::kernel_along(options.sigma, options.size.width);
    const auto columns =
        detail::kernel_along(options.sigma_y == 0 ? options.sigma : options.sigma_y, options.size.height);
    // A zero tap would spread a NaN, so floats are never padded.
    const bool pads = min(rows.radius(), columns.radius()) < narrow_radius;
    if (has_stage && max(rows.radius(), columns.radius()) <= narrow_radius && options.border == border_rule::mirror &&
        !(pads && std::floating_point<sample>) && columns.whole_taps().front() < 256) {
      narrow_ = detail::blur_with<narrow_radius>(rows, columns);
    } else {
      wide_.emplace(backend, all_taps(rows), all_taps(columns), options.border);
    }
  }
  gaussian_blur(const Backend& backend, shape<Pixel> largest, double sigma)
      : gaussian_blur(backend, largest, gaussian_options{.sigma = sigma}) {}

  /// Enqueues the blur. Throws if the images differ in size, overlap, or exceed the shape.
  void operator()(checked<image_view<const Pixel, space>> source, checked<image_view<Pixel, space>> target) const {
    require_fits("the source", source, largest_);
    if (wide_) (*wide_)(source, target);
    if constexpr (has_stage) {
      if (narrow_) detail::blur_as_stage(backend_, *narrow_, source.view(), target.view());
    }
  }

 private:
  static std::vector<double> all_taps(const detail::half_kernel& kernel) {
    return detail::mirrored(is_exact ? kernel.whole_taps() : kernel.taps());
  }

  Backend backend_;
  shape<Pixel> largest_;
  std::optional<detail::gaussian_stages<narrow_radius>> narrow_;
  std::optional<detail::stored_filter<std::conditional_t<is_exact, std::uint16_t, float>, Backend>> wide_;
};

}  // namespace saccade
