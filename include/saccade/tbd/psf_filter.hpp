// The matched filter, which turns pixels into evidence for a point source with a Gaussian image: as stencil stages, and
// as an algorithm for a PSF that is chosen at run time.
#pragma once

#include "saccade/stencil/separable.hpp"
#include "saccade/tbd/detail/preparation/filter_tiles.hpp"
#include "saccade/tbd/search_paths.hpp"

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

/// Filters frames by the PSF, and aligns them.
template <backend Backend>
class psf_filter {
  using space = space_of<Backend>;

 public:
  /// Its `input` holds `batch` frames.
  psf_filter(const Backend& backend, extent size, double psf_sigma, int batch = 1)
      : sigma_(psf_sigma),
        radius_(radius_for(psf_sigma)),
        size_(size),
        padded_(make_evidence(backend, {round_up(size.width + 2 * radius_, 8), size.height + 2 * radius_}, batch)) {}

  /// Enqueues the work on one frame as `level_removal` gives it, in place. `shift` is how far the scene has moved in
  /// it.
  void operator()(evidence_view<space> frame, vec2 shift = {}) {
    require_size("the frame's weight plane", frame.weight, size_);
    require_between("a shift", norm(shift), 0, max_offset);
    const pixel_index whole = detail::nearest_offset(shift);
    move_in(frame, whole - pixel_index{radius_, radius_});
    from_input(frame, shift - whole.as<double>());
    if (whole != pixel_index{}) move_in({}, {});  // Clears the rim.
  }

  /// To save a copy, let `level_removal` write here, and then call `from_input`.
  evidence_view<space> input() { return padded_.view().region({radius_, radius_, size_.width, size_.height}); }

  /// Enqueues filtering as many of the `input` frames as `target` has. `shift` may be up to a pixel along each axis.
  void from_input(evidence_view<space> target, vec2 shift = {}) {
    require_size("the target's weight plane", target.weight, size_, target.batch());
    const auto taps = [&](double centre) {
      array<typename detail::filter_tiles<space>::taps, 2> of_planes{};
      for (const evidence_plane plane : {evidence_plane::signal, evidence_plane::weight}) {
        const auto all = detail::psf_taps<detail::most_psf_radius>(sigma_, centre, plane);
        for (int k = 0; k <= 2 * radius_; ++k)
          of_planes[static_cast<int>(plane)][k] = all[all.size() / 2 - radius_ + k];
      }
      return of_planes;
    };
    const detail::filter_tiles<space> task{.input = padded_.view().images(0, target.batch()),
                                           .radius = radius_,
                                           .down = taps(shift.y),
                                           .across = taps(shift.x),
                                           .target = target};
    padded_.signal.backend().for_each_team(static_cast<int>(task.tiles().area()) * target.batch(), task);
  }

 private:
  static int radius_for(double psf_sigma) {
    detail::require_psf(psf_sigma);
    return max(psf_radius(psf_sigma), detail::usual_psf_radius);
  }

  void move_in(const_evidence_view<space> frame, pixel_index shift) {
    padded_.signal.backend().for_each({padded_.signal.width(), padded_.signal.height()},
                                      detail::move_frame<space>{.frame = frame, .shift = shift, .target = padded_});
  }

  double sigma_;
  int radius_;
  extent size_;
  evidence<Backend> padded_;  ///< Its rim is absent.
};

}  // namespace saccade
