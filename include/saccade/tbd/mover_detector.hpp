// Finds movers in the result of a search, without visiting the host.
#pragma once

#include "saccade/core/overflow.hpp"
#include "saccade/primitives/peaks.hpp"
#include "saccade/tbd/along_movers.hpp"
#include "saccade/tbd/detail/detection/candidates.hpp"

namespace saccade {

/// What a filter or a stack has fused with `maximum_fusion`.
template <class Space>
struct fused_search {
  image_view<const best_velocity, Space> best;
  span<const vec2, Space> velocities;  ///< Those that its indices name.
  per_frame<double, Space> time;       ///< At which its cells are positions.
  int margin = 0;                      ///< As in `stack_options`.
};

namespace detail {

struct snr_of_cell {
  SACCADE_HOST_DEVICE float operator()(best_velocity cell) const { return cell.snr; }
};

struct pixel_of_peak {
  SACCADE_HOST_DEVICE pixel_index operator()(pixel_index pixel, int /*image*/) const { return pixel; }
};

}  // namespace detail

/// Takes each peak above the threshold, fits a track to the frames, and keeps it if it passes the vetting and does not
/// owe its light to a stronger one.
template <backend Backend, class Vetting = point_source_vetting>
class mover_detector {
  using space = space_of<Backend>;
  using table = detail::candidate_table<space>;

 public:
  /// For searches with this many cells. The vetting is made from the options, unless it is given.
  SACCADE_DETAIL_SET_UP mover_detector(const Backend& backend, extent cells, const detection_options& options = {})
      : mover_detector(backend, cells, options, Vetting{options}) {}

  SACCADE_DETAIL_SET_UP mover_detector(const Backend& backend, extent cells, const detection_options& options,
                                       const Vetting& vetting)
      : backend_(backend),
        psf_sigma_(validated(options).psf_sigma),
        threshold_(static_cast<float>(snr_threshold(options.false_alarm_rate))),
        candidate_snr_(static_cast<float>(min<double>(options.candidate_snr, threshold_))),
        vetting_(vetting),
        find_peaks_(backend, not_empty(cells), peak_radius),
        peaks_(backend, (cells.width / (peak_radius + 1) + 2) * (cells.height / (peak_radius + 1) + 2)),
        tracks_(backend, peaks_.capacity()),
        distinct_(backend, peaks_.capacity()),
        keys_(backend, peaks_.capacity()),
        count_(backend, 1),
        alarm_(backend,
               "the detector had more peaks and earlier movers than one in nine cells, and dropped the rest: lower the "
               "false-alarm rate") {}

  /// The most movers that it can find.
  int capacity() const { return peaks_.capacity(); }

  /// Enqueues the detection. `movers` gets them best first, with their positions at `time`, and merged with the
  /// `earlier` ones, which may be the same list.
  void operator()(const timed_evidence<space>& input, const fused_search<space>& search, per_frame<double, space> time,
                  checked<list_view<mover, space>> movers, checked<list_view<const mover, space>> earlier = {}) {
    require_size("the search", search.best, cells_above().extent());
    search.time.require_live(backend_, "the search's time");
    time.require_live(backend_, "the movers' time");
    require_equal("the number of lists", movers.batch(), 1);
    const table candidates{.samples = samples_of(input),
                           .threshold = threshold_,
                           .tracks = tracks_.data(),
                           .distinct = distinct_.data(),
                           .count = count_.data()};
    find_peaks_(search.best, candidate_snr_, peaks_, detail::pixel_of_peak{}, detail::snr_of_cell{});
    backend_.for_each_team(table::teams, detail::examine_peaks<Vetting, space>{.table = candidates,
                                                                               .earlier = earlier,
                                                                               .peaks = peaks_,
                                                                               .best = search.best,
                                                                               .velocities = search.velocities,
                                                                               .search_time = search.time,
                                                                               .report_time = time,
                                                                               .margin = search.margin,
                                                                               .vetting = vetting_,
                                                                               .lost = alarm_.word()});
    detail::list_distinct<space>(backend_, candidates, keys_.data(), movers);
    if (candidate_snr_ < threshold_)  // For `cells_above`.
      find_peaks_(search.best, threshold_, peaks_, detail::pixel_of_peak{}, detail::snr_of_cell{});
    alarm_.check();
  }

  /// The cells that were above the threshold last time. Only there can a search with some movers hidden find more.
  const_mask_view<space> cells_above() const { return find_peaks_.above(); }

  /// These four are `hide_movers`, `reveal_movers`, `light_curves` and `stamps`, with the detector's PSF.
  void hide(const timed_evidence<space>& input, checked<list_view<const mover, space>> movers,
            checked<image_view<float, space>> weights, double least_snr = 0) const {
    hide_movers(backend_, samples_of(input), movers, weights, least_snr);
  }

  void reveal(checked<image_view<float, space>> weights) const { reveal_movers(backend_, weights); }

  void light_curves(const timed_evidence<space>& input, checked<list_view<const mover, space>> movers,
                    checked<image_view<brightness, space>> target,
                    checked<image_view<const vec2, space>> paths = {}) const {
    saccade::light_curves(backend_, samples_of(input), movers, target, paths);
  }

  void stamps(const timed_evidence<space>& input, checked<list_view<const mover, space>> movers,
              checked<image_view<float, space>> target, checked<image_view<const vec2, space>> paths = {}) const {
    saccade::stamps(backend_, samples_of(input), movers, target, paths);
  }

 private:
  static constexpr int peak_radius = 2;  ///< Nearer peaks would be fitted to the same track.

  track_samples<space> samples_of(const timed_evidence<space>& input) const {
    return track_samples<space>::of(input, psf_sigma_);
  }

  Backend backend_;
  double psf_sigma_;
  float threshold_;
  float candidate_snr_;
  Vetting vetting_;
  peak_finder<Backend> find_peaks_;
  list<pixel_index, Backend> peaks_;
  buffer<mover, Backend> tracks_;
  buffer<bool, Backend> distinct_;
  buffer<std::uint64_t, Backend> keys_;
  buffer<int, Backend> count_;
  overflow_alarm<Backend> alarm_;
};

}  // namespace saccade
