// Finds movers in the result of a search, without visiting the host.
#pragma once

#include "saccade/core/losses.hpp"
#include "saccade/tbd/along_movers.hpp"
#include "saccade/tbd/candidates.hpp"
#include "saccade/tbd/peaks.hpp"
#include "saccade/tbd/preparation_options.hpp"

namespace saccade {

struct detection_options {
  double psf_sigma = 1;            ///< Of the matched filter that the frames have been through.
  double false_alarm_rate = 1e-9;  ///< The share of cells in which noise passes the threshold.
  int min_observations = 3;
  /// The pixels that a track must cover while it is observed. Where the scene is taken away, less is a flickering star.
  double min_travel = 0;
  /// The fainter half of a track must have this share of its mean flux, or pass the threshold alone. With 0,
  /// spikes and flashes can pass.
  double steadiness = 0.35;
  /// No two opposite points four sigmas from a track may both have this share of its flux. With 1, blurs can pass.
  double max_extent = 0.3;

  void validate() const {
    detail::require_psf(psf_sigma);
    detail::require_at_least("min_observations", min_observations, 1);
    detail::require_at_least("min_travel", min_travel, 0);
    detail::require_between("steadiness", steadiness, 0, 1);
    detail::require_between("max_extent", max_extent, 0, 1);
  }
};

/// The rules for so many frames that were prepared in this way.
inline detection_options detection_after(const preparation_options& preparation, int frames, double false_alarm_rate) {
  return {.psf_sigma = preparation.psf_sigma,
          .false_alarm_rate = false_alarm_rate,
          .min_observations = max(frames / 8, 3),
          .min_travel = preparation.remove_scene ? 3 * preparation.psf_sigma : 0};
}

namespace detail {

inline vetting_rules rules_of(const detection_options& options) {
  return {options.min_observations, options.min_travel, static_cast<float>(options.steadiness),
          static_cast<float>(options.max_extent)};
}

}  // namespace detail

/// What a filter or a stack has fused with `maximum_fusion`.
template <class Space>
struct fused_search {
  image_view<const best_velocity, Space> best;
  span<const vec2, Space> velocities;  ///< Those that its indices name.
  per_frame<double, Space> time;       ///< At which its cells are positions.
  int margin = 0;                      ///< As in `stack_options`.
};

/// Takes each peak above the threshold, fits a track to the frames, and keeps it if it is steady, is a point, and does
/// not owe its light to a stronger one.
template <backend Backend>
class mover_detector {
  using space = space_of<Backend>;
  using table = detail::candidate_table<space>;

 public:
  /// For searches with this many cells.
  mover_detector(const Backend& backend, extent cells, const detection_options& options = {})
      : backend_(backend),
        options_(detail::validated(options)),
        threshold_(static_cast<float>(snr_threshold(options.false_alarm_rate))),
        correlation_(detail::noise_correlation(options.psf_sigma)),
        find_peaks_(backend, cells, 2),
        peaks_(backend, (cells.width / 3 + 2) * (cells.height / 3 + 2)),
        tracks_(backend, peaks_.capacity()),
        distinct_(backend, peaks_.capacity()),
        count_(backend, 1),
        alarm_(backend,
               "the detector had more peaks and earlier movers than one in nine cells, and dropped the rest: lower the "
               "false-alarm rate") {}

  /// The most movers that it can find.
  int capacity() const { return peaks_.capacity(); }

  /// Enqueues the detection. `movers` gets them best first, with their positions at `time`, and merged with the
  /// `earlier` ones, which may be the same list.
  void operator()(const timed_evidence<space>& input, const fused_search<space>& search, per_frame<double, space> time,
                  list_view<mover, space> movers, list_view<const mover, space> earlier = {}) {
    detail::require_size("the search", search.best, cells_above().extent());
    search.time.require_live(backend_, "the search's time");
    time.require_live(backend_, "the movers' time");
    const table candidates{samples_of(input, movers), threshold_, tracks_.data(), distinct_.data(), count_.data()};
    find_peaks_(search.best, threshold_, detail::bare_peak{}, peaks_.view());
    backend_.for_each_team(table::teams, detail::examine_peaks<space>{
                                             candidates, earlier, peaks_, search.best, search.velocities, search.time,
                                             time, search.margin, detail::rules_of(options_), alarm_.word()});
    backend_.for_each_team(table::teams, detail::find_distinct<space>{candidates});
    backend_.for_each_team(table::teams, detail::list_by_rank<space>{candidates, movers});
    alarm_.check();
  }

  /// The cells that were above the threshold last time. Only there can a search with some movers hidden find more.
  const_mask_view<space> cells_above() const { return find_peaks_.above(); }

  /// Enqueues making the samples near the movers above `least_snr` absent, by negating the input's `weights`. A search
  /// then sees what lay under them, such as a fainter mover whose cell they took.
  void hide(const timed_evidence<space>& input, list_view<const mover, space> movers, image_view<float, space> weights,
            double least_snr = 0) const {
    detail::require_same_size("the weight plane", weights, input.frames);
    backend_.for_each_team(weights.batch(),
                           detail::hide_movers<space>{samples_of(input, movers), weights, movers, least_snr});
  }
  /// Enqueues undoing `hide`: no weight is left negative.
  void reveal(image_view<float, space> weights) const {
    backend_.for_each({weights.width(), weights.height(), weights.batch()}, detail::reveal_samples<space>{weights});
  }

  /// Enqueues the light curves: a column for each frame, and a row for each of the first movers. Movers that
  /// do not go straight need their `paths`, which are laid out in the same way.
  void light_curves(const timed_evidence<space>& input, list_view<const mover, space> movers,
                    image_view<brightness, space> target, image_view<const vec2, space> paths = {}) const {
    detail::require_size("the target", target, {input.frames.batch(), target.height()});
    backend_.for_each(
        {target.width(), target.height()},
        detail::measure_light_curves<space>{samples_of(input, movers), movers, target, checked_paths(paths, input)});
  }

  /// Enqueues the stamps: an image for each of the first movers, of the SNRs of tracks beside its own, which is in the
  /// centre.
  void stamps(const timed_evidence<space>& input, list_view<const mover, space> movers, image_view<float, space> target,
              image_view<const vec2, space> paths = {}) const {
    backend_.for_each(
        {target.width(), target.height(), target.batch()},
        detail::stack_stamps<space>{samples_of(input, movers), movers, target, checked_paths(paths, input)});
  }

 private:
  static auto checked_paths(image_view<const vec2, space> paths, const timed_evidence<space>& input) {
    if (paths.height() > 0) detail::require_size("the paths", paths, {input.frames.batch(), paths.height()});
    return paths;
  }

  detail::track_samples<space> samples_of(const timed_evidence<space>& input,
                                          list_view<const mover, space> movers) const {
    detail::require_equal("the number of times", input.times.size(), input.frames.batch());
    detail::require_equal("the number of lists", movers.batch(), 1);
    return {input.frames, input.times.data(), input.origin.template as<double>(),
            static_cast<float>(options_.psf_sigma), correlation_};
  }

  Backend backend_;
  detection_options options_;
  float threshold_;
  float correlation_;
  detail::peak_finder<Backend> find_peaks_;
  list<pixel_index, Backend> peaks_;
  buffer<mover, Backend> tracks_;
  buffer<bool, Backend> distinct_;
  buffer<int, Backend> count_;
  detail::loss_alarm<Backend> alarm_;
};

}  // namespace saccade
