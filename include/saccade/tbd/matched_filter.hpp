// Stencil stages that turn pixels into evidence for a point source with a Gaussian image.
#pragma once

#include "saccade/stencil/separable.hpp"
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

template <int Radius>
array<float, 2 * Radius + 1> psf_taps(double sigma, double centre, evidence_plane made) {
  require_psf(sigma);
  require_between("the PSF's centre", centre, -1, 1);
  const int last = min(psf_radius(sigma), Radius);
  const auto height = [&](int k) { return std::exp(-0.5 * square((k - centre) / sigma)); };
  double total = 0;
  for (int k = -last; k <= last; ++k) total += height(k);
  array<float, 2 * Radius + 1> taps{};
  for (int k = -last; k <= last; ++k) {
    taps[k + Radius] =
        static_cast<float>(made == evidence_plane::signal ? height(k) / total : square(height(k) / total));
  }
  return taps;
}

}  // namespace detail

/// A row stage and a column stage, cut off at `Radius` or `psf_radius`. There is nothing beyond the border, and missing
/// pixels must be 0. With a PSF that sums to 1, signal / weight is the source's whole flux.
template <int Radius>
struct matched_filter : separable<Radius, Radius, border_rule::zero> {
  /// Pixel p of the result is for a source at p + `centre`, which aligns frames without resampling them.
  explicit matched_filter(double psf_sigma, evidence_plane made = evidence_plane::signal, vec2 centre = {})
      : matched_filter::separable{detail::psf_taps<Radius>(psf_sigma, centre.x, made),
                                  detail::psf_taps<Radius>(psf_sigma, centre.y, made)} {}
};

}  // namespace saccade
