// The matched filter, which turns pixels into evidence for a point source with a Gaussian image: as stencil stages, and
// as an algorithm for a PSF that is chosen at run time.
#pragma once

#include "saccade/stencil/apply.hpp"
#include "saccade/stencil/separable.hpp"
#include "saccade/tbd/evidence.hpp"
#include "saccade/tbd/offset_table.hpp"

namespace saccade {

/// The radius that holds all but 0.01 dB of a source that is at most half a pixel off centre.
inline int psf_radius(double psf_sigma) { return static_cast<int>(std::ceil(3 * psf_sigma + 0.5)); }

/// Which plane of the evidence a matched filter makes.
enum class evidence_plane : std::uint8_t {
  signal,  ///< From pixel / variance, filtered by the PSF.
  weight,  ///< From 1 / variance, filtered by its square.
};

namespace detail {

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

namespace detail {

/// Moves a filtered frame back by whole pixels. An absent pixel is filled in only between two that are there: from one
/// side alone, its neighbours say little, and with an error unlike that of other frames.
template <class Space>
struct move_filtered {
  static constexpr bool vectorised = true;
  const_evidence_view<Space> filtered;
  image_view<const float, Space> raw_weights;
  pixel_index shift;
  evidence_view<Space> target;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    const pixel_index from = pixel_index{x, y} + shift;
    const auto seen = [&](int dx, int dy) {
      return raw_weights.extent().contains(from.x + dx, from.y + dy) && raw_weights(from.x + dx, from.y + dy) > 0;
    };
    const bool covered = seen(0, 0) || (seen(-1, 0) && seen(1, 0)) || (seen(0, -1) && seen(0, 1));
    write_sum(target, x, y, covered ? filtered(from.x, from.y) : evidence_sample{});
  }
};

}  // namespace detail

/// Filters frames by the PSF, and aligns them.
template <backend Backend>
class psf_filter {
  using space = space_of<Backend>;

 public:
  psf_filter(const Backend& backend, extent size, double psf_sigma)
      : backend_(backend), sigma_(psf_sigma), filtered_(make_evidence(backend, size)), raw_weights_(backend, {size}) {
    detail::require_psf(psf_sigma);
  }

  /// Enqueues the work on one frame as `level_removal` gives it, in place. `shift` is how far the scene has moved in
  /// it.
  void operator()(evidence_view<space> frame, vec2 shift = {}) {
    require_size("the frame's weight plane", frame.weight, raw_weights_.extent());
    require_between("a shift", norm(shift), 0, max_offset);
    const pixel_index whole = detail::nearest_offset(shift);
    if (psf_radius(sigma_) <= narrow) {
      filter<narrow>(frame, shift - whole.as<double>());
    } else {
      filter<wide>(frame, shift - whole.as<double>());
    }
    saccade::copy(backend_, frame.weight, raw_weights_);
    backend_.for_each({frame.width(), frame.height()},
                      detail::move_filtered<space>{
                          .filtered = filtered_, .raw_weights = raw_weights_, .shift = whole, .target = frame});
  }

 private:
  static constexpr int narrow = 5;
  static constexpr int wide = 3 * static_cast<int>(max_psf_sigma) + 1;

  template <int Radius>
  void filter(evidence_view<space> frame, vec2 centre) {
    saccade::apply(backend_, matched_filter<Radius>{sigma_, evidence_plane::signal, centre}, frame.signal,
                   filtered_.signal);
    saccade::apply(backend_, matched_filter<Radius>{sigma_, evidence_plane::weight, centre}, frame.weight,
                   filtered_.weight);
  }

  Backend backend_;
  double sigma_;
  evidence<Backend> filtered_;
  image<float, Backend> raw_weights_;
};

}  // namespace saccade
