// Gaussian blur of 8-bit images with a sigma chosen at run time.
#pragma once

#include "saccade/stencil/apply.hpp"
#include "saccade/stencil/gaussian.hpp"

namespace saccade {

/// The largest sigma that `gaussian_blur` and `canny` take, in pixels.
inline constexpr double max_sigma = 64;

namespace detail {

inline constexpr int max_gaussian_radius = 3 * static_cast<int>(max_sigma);
/// Gaussians up to this radius run in the stencil engine, padded with zero taps.
inline constexpr int fused_gaussian_radius = 4;

/// One direction of a Gaussian too wide for the engine, straight from memory. A task sums a run of pixels: one on the
/// GPU, and on the CPU enough for a loop that vectorises.
template <class From, class To, class Space>
struct wide_gaussian_pass {
  static constexpr bool vectorised = true;
  static constexpr int run = std::same_as<Space, host_space> ? 64 : 1;
  static constexpr bool along_rows = std::same_as<From, std::uint8_t>;
  image_view<const From, Space> source;
  image_view<To, Space> target;
  array<std::uint16_t, max_gaussian_radius + 1> taps;
  int radius;

  SACCADE_HOST_DEVICE void operator()(int index, int y, int image) const {
    const int x = index * run;
    array<std::conditional_t<along_rows, std::uint16_t, std::uint32_t>, run> sums{};
    for (int k = -radius; k <= radius; ++k) {
      const From* const row =
          source.row(index_inside<border_rule::mirror>(along_rows ? y : y + k, source.height()), image);
      const int first = along_rows ? x + k : x;
      const std::uint16_t tap = taps[saccade::abs(k)];
      const auto add = [&](int i, From value) {
        sums[i] = static_cast<std::remove_reference_t<decltype(sums[0])>>(sums[i] + tap * value);
      };
      if (first >= 0 && first + run <= source.width()) {
        for (int i = 0; i < run; ++i) add(i, row[first + i]);
      } else {
        for (int i = 0; i < run; ++i) add(i, row[index_inside<border_rule::mirror>(first + i, source.width())]);
      }
    }
    To* const pixels = &target(x, y, image);
    const int count = min(source.width() - x, int{run});
    for (int i = 0; i < count; ++i) pixels[i] = static_cast<To>(along_rows ? sums[i] : round_column_sum(sums[i]));
  }
};

}  // namespace detail

/// Equals cv::GaussianBlur(source, target, cv::Size(), sigma) bit for bit.
template <backend Backend>
class gaussian_blur {
  using space = space_of<Backend>;

 public:
  /// Throws unless `sigma` is positive and at most `max_sigma`.
  gaussian_blur(const Backend& backend, shape<std::uint8_t> largest, double sigma)
      : backend_(backend),
        largest_(largest),
        sigma_(sigma),
        radius_(radius_for(sigma)),
        taps_(sigma, radius_),
        row_sums_(make_image<std::uint16_t>(backend, largest.extent, is_wide() ? largest.batch : 0)) {}

  /// Enqueues the blur. Throws if the images differ in size, overlap, or exceed the shape.
  void operator()(image_view<const std::uint8_t, space> source, image_view<std::uint8_t, space> target) {
    detail::require_fits("the source", source, largest_);
    if (!is_wide()) {
      return saccade::apply(backend_, gaussian<detail::fused_gaussian_radius>{sigma_, radius_}, source, target);
    }
    detail::require_same_size("the target", target, source);
    detail::require_apart(source, target);
    using rows = detail::wide_gaussian_pass<std::uint8_t, std::uint16_t, space>;
    using columns = detail::wide_gaussian_pass<std::uint16_t, std::uint8_t, space>;
    const grid runs{detail::divide_up(source.width(), rows::run), source.height(), source.batch()};
    const auto sums = detail::part_for(row_sums_, source);
    backend_.for_each(runs, rows{source, sums, taps_.fixed, radius_});
    backend_.for_each(runs, columns{sums, target, taps_.fixed, radius_});
  }

 private:
  static int radius_for(double sigma) {
    detail::require_between("sigma", sigma, 0, max_sigma);
    return gaussian_radius(sigma);
  }
  bool is_wide() const { return radius_ > detail::fused_gaussian_radius; }

  Backend backend_;
  shape<std::uint8_t> largest_;
  double sigma_;
  int radius_;
  detail::gaussian_taps<detail::max_gaussian_radius> taps_;
  image<std::uint16_t, Backend> row_sums_;
};

}  // namespace saccade
