// Gaussian blur as a stage. On 8-bit pixels it equals cv::GaussianBlur bit for bit; other pixels give float.
#pragma once

#include <cmath>
#include <vector>

#include "saccade/core/errors.hpp"
#include "saccade/stencil/separable.hpp"

namespace saccade {

/// The radius at which OpenCV cuts off the Gaussian of an 8-bit image: about three sigmas.
inline int gaussian_radius(double sigma) { return static_cast<int>(std::nearbyint(6 * sigma + 1)) / 2; }

namespace detail {

/// Half of a symmetric kernel that sums to 1, from the centre out.
class half_kernel {
 public:
  explicit half_kernel(std::vector<double> heights) : taps_(std::move(heights)) {
    double total = -taps_.front();
    for (const double height : taps_) total += 2 * height;
    for (double& tap : taps_) tap /= total;
  }

  int radius() const { return static_cast<int>(taps_.size()) - 1; }
  const std::vector<double>& taps() const { return taps_; }

  /// In OpenCV's 256ths. Rounding goes from the outside in and carries its error along. The centre takes what is left.
  std::vector<double> whole_taps() const {
    std::vector<double> whole(taps_.size(), 256);
    double carried = 0;
    for (std::size_t k = taps_.size() - 1; k > 0; --k) {
      const double exact = 256 * taps_[k] + carried;
      whole[k] = std::nearbyint(exact);
      carried = exact - whole[k];
      whole[0] -= 2 * whole[k];
    }
    return whole;
  }

 private:
  std::vector<double> taps_;
};

inline half_kernel gaussian_kernel(double sigma, int radius) {
  require_positive("sigma", sigma);
  std::vector<double> heights;
  for (int k = 0; k <= radius; ++k) heights.push_back(std::exp(-0.5 * square(k / sigma)));
  return half_kernel{std::move(heights)};
}

/// A half kernel as a stage holds it, padded with zeros.
template <int Radius>
struct gaussian_taps {
  array<float, Radius + 1> real{};
  array<std::uint16_t, Radius + 1> whole{};

  explicit gaussian_taps(const half_kernel& kernel) {
    const std::vector<double> rounded = kernel.whole_taps();
    for (int k = 0; k <= kernel.radius(); ++k) {
      real[k] = static_cast<float>(kernel.taps()[static_cast<std::size_t>(k)]);
      whole[k] = static_cast<std::uint16_t>(rounded[static_cast<std::size_t>(k)]);
    }
  }
};

/// 8-bit pixels, blurred along one axis and not yet rounded, in 256ths.
struct half_blurred {
  using sum = lane<std::uint16_t>;
  sum value;
  using planes = saccade::planes<&half_blurred::value>;
};

/// From 8-bit pixels that are blurred along both axes, in 65536ths.
SACCADE_HOST_DEVICE inline std::uint8_t round_blurred(std::uint32_t sum) {
  return narrowed<std::uint8_t>((sum + 32768) >> 16);
}

template <axis Axis, int Radius>
struct gaussian_line : line_stage<Axis, Radius, border_rule::mirror> {
  gaussian_taps<Radius> taps;

  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    using pixel = decltype(window(0, 0));
    const auto line = this->line_of(window);
    if constexpr (std::same_as<pixel, std::uint8_t>) {
      return half_blurred{symmetric_sum<half_blurred::sum>(taps.whole, line)};
    } else if constexpr (std::same_as<pixel, half_blurred>) {
#ifdef __CUDA_ARCH__
      return round_blurred(symmetric_sum<std::uint32_t>(taps.whole, line, [](pixel row) { return row.value; }));
#else
      // A CPU has twice the lanes for 16 bits. The sum of the high bytes and the low half of the whole sum fit those,
      // and give that of the low bytes.
      using half = std::uint16_t;
      const auto high = symmetric_sum<half>(taps.whole, line, [](pixel row) { return row.value >> 8; });
      const auto whole = symmetric_sum<half>(taps.whole, line, [](pixel row) { return row.value; });
      return static_cast<std::uint8_t>(static_cast<half>(high + (static_cast<half>(whole - (high << 8)) >> 8) + 128) >>
                                       8);
#endif
    } else {
      static_assert(std::is_arithmetic_v<pixel>, "saccade: gaussian takes numbers; see per_channel");
      return symmetric_sum<float>(taps.real, line);
    }
  }
};

template <int Radius>
using gaussian_stages = fused<gaussian_line<axis::x, Radius>, gaussian_line<axis::y, Radius>>;

template <int Radius>
gaussian_stages<Radius> blur_with(const half_kernel& along_rows, const half_kernel& along_columns) {
  return {{{}, gaussian_taps<Radius>{along_rows}}, {{}, gaussian_taps<Radius>{along_columns}}};
}

}  // namespace detail

/// A row stage and a column stage with 2 `Radius` + 1 taps and a mirrored border.
template <int Radius>
struct gaussian : detail::gaussian_stages<Radius> {
  /// `sigma` is in pixels, and must be positive.
  explicit gaussian(double sigma) : gaussian(detail::gaussian_kernel(sigma, Radius)) {}

 private:
  explicit gaussian(const detail::half_kernel& kernel) : gaussian::fused(detail::blur_with<Radius>(kernel, kernel)) {}
};

}  // namespace saccade
