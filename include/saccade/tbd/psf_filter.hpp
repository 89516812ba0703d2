// The matched filter, which turns pixels into evidence for a point source with a Gaussian image: as stencil stages, and
// as an algorithm for a PSF that is chosen at run time.
#pragma once

#include "saccade/core/parameter.hpp"
#include "saccade/stencil/separable.hpp"
#include "saccade/tbd/detail/preparation/filter_tiles.hpp"
#include "saccade/tbd/detail/preparation/reprojection.hpp"

namespace saccade {

/// The radius that holds all but 0.01 dB of a source that is at most half a pixel off centre.
inline int psf_radius(double psf_sigma) { return detail::radius_of_psf(psf_sigma); }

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
  array<float, 2 * Radius + 1> taps{};
  write_psf_taps(sigma, centre, Radius, taps.begin());
  for (float& tap : taps) tap = made == evidence_plane::signal ? tap : square(tap);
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

/// What is left out as frames are filtered. Each may be empty.
template <class Space>
struct sensor_faults {
  image_view<const std::uint8_t, Space> flaws{};  ///< The pixels that are not 0 here.
  span<const frame_texture, Space> textures{};    ///< With each frame's, its spikes.
};

/// Lays frames on the scene, and filters each by its PSF.
template <backend Backend>
class psf_filter {
  using space = space_of<Backend>;

 public:
  /// For `frames` frames at a time, and targets of this size. An exposure's PSF counts as at most `widest_sigma`.
  psf_filter(const Backend& backend, extent size, double psf_sigma, int frames = 1, double widest_sigma = 0)
      : sigma_(valid(psf_sigma)),
        widest_(valid(max(widest_sigma, psf_sigma))),
        rim_(max(psf_radius(widest_), detail::usual_psf_radius)),
        size_(size),
        padded_(make_evidence(backend, {round_up(size.width + 2 * rim_, 8), size.height + 2 * rim_},
                              frames_together(backend, size, frames))),
        plans_(backend, frames),
        sigmas_(backend, frames),
        shifted_(backend, 1) {}

  /// Enqueues the work on one frame as `level_removal` gives it, in place. `shift` is how far the scene has moved in
  /// it.
  void operator()(evidence_view<space> frame, vec2 shift = {}) {
    require_between("a shift", norm(shift), 0, max_offset);
    backend().for_each({}, detail::store_value<exposure>{shifted_.data(), {.motion = saccade::shift{shift}}});
    (*this)(frame, shifted_, {}, frame);
  }

  /// Enqueues the work on a batch, with an exposure for each frame. The target's first pixel is at `origin` in the
  /// scene. Each frame may lie in its own target's memory.
  void operator()(const_evidence_view<space> frames, span<const exposure, space> exposures, pixel_index origin,
                  evidence_view<space> target, const sensor_faults<space>& faults = {}) {
    require_size("the target's weight plane", target.weight, size_, frames.batch());
    require_equal("the number of exposures", exposures.size(), frames.batch());
    require_between("the number of frames", std::int64_t{frames.batch()}, 0, plans_.size());
    if (!faults.flaws.empty()) require_size("the flaws", faults.flaws, frames.extent());
    if (faults.textures.size() > 0) require_equal("the number of textures", faults.textures.size(), frames.batch());
    backend().for_each({frames.batch()},
                       detail::plan_filters<space>{.exposures = exposures,
                                                   .area = {origin.x, origin.y, size_.width, size_.height},
                                                   .usual_sigma = sigma_,
                                                   .widest_sigma = widest_,
                                                   .plans = plans_.data(),
                                                   .sigmas = sigmas_.data()});
    for (int first = 0; first < frames.batch(); first += padded_.signal.batch()) {
      const int count = min(frames.batch() - first, padded_.signal.batch());
      const evidence_view<space> laid = padded_.view().images(0, count);
      detail::for_each_run(
          backend(), laid.extent(), count,
          detail::lay_on_scene<space>{.frames = frames.images(first, count),
                                      .plans = plans_.data() + first,
                                      .textures = faults.textures.size() > 0 ? faults.textures.data() + first : nullptr,
                                      .flaws = faults.flaws,
                                      .origin = origin - pixel_index{rim_, rim_},
                                      .target = laid});
      const detail::filter_tiles<space> task{
          .input = laid, .rim = rim_, .plans = plans_.data() + first, .target = target.images(first, count)};
      backend().for_each_team(static_cast<int>(task.tiles().area()) * count, task);
    }
  }

  /// The PSFs that the latest frames were filtered by.
  span<const float, space> sigmas() const { return sigmas_; }

 private:
  static float valid(double psf_sigma) {
    detail::require_psf(psf_sigma);
    return static_cast<float>(psf_sigma);
  }

  /// Enough to keep the backend busy, and a small share of all.
  static int frames_together(const Backend& backend, extent size, int frames) {
    const std::int64_t pixels = std::int64_t{detail::concurrent_teams(backend)}
                                << (std::same_as<space, host_space> ? 16 : 13);
    return static_cast<int>(clamp<std::int64_t>(pixels / not_empty(size).area(), 1, divide_up(max(frames, 1), 4)));
  }

  const Backend& backend() const { return plans_.backend(); }

  float sigma_;
  float widest_;
  int rim_;
  extent size_;
  evidence<Backend> padded_;
  buffer<detail::filter_plan, Backend> plans_;
  buffer<float, Backend> sigmas_;
  buffer<exposure, Backend> shifted_;
};

}  // namespace saccade
