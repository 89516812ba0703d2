// Stencil stages that turn pixels into evidence for a point source with a Gaussian image.
#pragma once

#include "saccade/stencil/stage.hpp"
#include "saccade/tbd/interpolation.hpp"

namespace saccade {

/// The radius that holds all but 0.01 dB of a source that is at most half a pixel off centre.
inline int psf_radius(double psf_sigma) { return static_cast<int>(std::ceil(3 * psf_sigma + 0.5)); }

/// Which plane of the evidence a matched filter makes.
enum class evidence_plane : std::uint8_t {
  signal,  ///< From pixel / variance, filtered by the PSF.
  weight,  ///< From 1 / variance, filtered by its square.
};

namespace detail {

inline void require_psf(double psf_sigma) { require_between("psf_sigma", psf_sigma, min_psf_sigma, max_psf_sigma); }

template <int RadiusX, int RadiusY>
struct psf_pass {
  static constexpr int radius_x = RadiusX;
  static constexpr int radius_y = RadiusY;
  static constexpr border_rule border = border_rule::zero;
  static constexpr int reach = RadiusX + RadiusY;
  array<float, 2 * reach + 1> taps{};

  psf_pass(double sigma, double centre, evidence_plane made) {
    require_psf(sigma);
    require_between("the PSF's centre", centre, -1, 1);
    const int last = min(psf_radius(sigma), int{reach});
    const auto height = [&](int k) { return std::exp(-0.5 * square((k - centre) / sigma)); };
    double total = 0;
    for (int k = -last; k <= last; ++k) total += height(k);
    for (int k = -last; k <= last; ++k) {
      taps[k + reach] =
          static_cast<float>(made == evidence_plane::signal ? height(k) / total : square(height(k) / total));
    }
  }

  SACCADE_HOST_DEVICE float operator()(auto window) const {
    float sum = 0;
    SACCADE_UNROLL
    for (int k = -reach; k <= reach; ++k)
      sum += taps[k + reach] * static_cast<float>(window(RadiusX > 0 ? k : 0, RadiusY > 0 ? k : 0));
    return sum;
  }
};

}  // namespace detail

/// A row stage and a column stage, cut off at `Radius` or `psf_radius`. There is nothing beyond the border, and missing
/// pixels must be 0. With a PSF that sums to 1, signal / weight is the source's whole flux.
template <int Radius>
struct matched_filter : fused<detail::psf_pass<Radius, 0>, detail::psf_pass<0, Radius>> {
  /// Pixel p of the result is for a source at p + `centre`, which aligns frames without resampling them.
  explicit matched_filter(double psf_sigma, evidence_plane made = evidence_plane::signal, vec2 centre = {})
      : matched_filter::fused{{psf_sigma, centre.x, made}, {psf_sigma, centre.y, made}} {}
};

}  // namespace saccade
