// Makes movers of the tracks that a search for straight, faint points has found, although a source may be slow, bright,
// bent, trailed or wide.
#pragma once

#include "saccade/tbd/detail/refinement/refine_seeds.hpp"

namespace saccade {

/// Takes the list of a `mover_detector` that has the options `for_seeds()`. It fits each track together with the scene,
/// follows it if it shows in single frames, finds its shape, and judges it against the clutter around it.
template <backend Backend, class Vetting = point_source_vetting>
class track_refiner {
  using space = space_of<Backend>;

 public:
  /// For so many frames, and at most `capacity` seeds. The vetting is made from the options, unless it is given.
  track_refiner(const Backend& backend, int frames, int capacity, const detection_options& options = {})
      : track_refiner(backend, frames, capacity, options, Vetting{options}) {}

  SACCADE_DETAIL_SET_UP track_refiner(const Backend& backend, int frames, int capacity,
                                      const detection_options& options, const Vetting& vetting)
      : options_(validated(options)),
        vetting_(vetting),
        found_(backend, {not_empty({frames, min(capacity, max_paths)})}),
        ordered_(backend, found_.shape()),
        room_(backend, frames),
        clutter_(backend, 1),
        distinct_(backend, capacity),
        keys_(backend, capacity) {}

  /// Enqueues the work, which uses up the `seeds`. `movers` gets them best first, with their positions at `time`.
  void operator()(const timed_evidence<space>& input, list_view<mover, space> seeds, per_frame<double, space> time,
                  list_view<mover, space> movers);

  /// After that, a row for each of the first `max_paths` movers, with its position in each frame, or NaN where it was
  /// not followed.
  image_view<const vec2, space> paths() const { return ordered_; }

 private:
  detection_options options_;
  Vetting vetting_;
  image<vec2, Backend> found_;
  image<vec2, Backend> ordered_;
  detail::following_room<Backend> room_;
  buffer<detail::field_clutter, Backend> clutter_;
  buffer<bool, Backend> distinct_;
  buffer<std::uint64_t, Backend> keys_;
};

template <backend Backend, class Vetting>
void track_refiner<Backend, Vetting>::operator()(const timed_evidence<space>& input, list_view<mover, space> seeds,
                                                 per_frame<double, space> time, list_view<mover, space> movers) {
  const Backend& backend = keys_.backend();
  require_equal("the number of frames", input.frames.batch(), found_.width());
  require_equal("the number of lists of seeds", seeds.batch(), 1);
  require_equal("the number of lists", movers.batch(), 1);
  require_between("the seeds' capacity", std::int64_t{seeds.capacity()}, 0, keys_.size());
  time.require_live(backend, "the movers' time");
  const auto frames = detail::frames_and_scene<space>::of(input, options_.psf_sigma);
  const detail::candidate_table<space> table{.samples = frames.residuals,
                                             .threshold = static_cast<float>(snr_threshold(options_.false_alarm_rate)),
                                             .tracks = seeds.data(),
                                             .distinct = distinct_.data(),
                                             .count = seeds.counts()};
  backend.for_each({1}, detail::count_stored{seeds.counts(), seeds.capacity()});
  const detail::following_rows<space> rows = room_.for_times(input.times.data());
  backend.for_each_team(detail::field_clutter::places, detail::measure_clutter<space>{frames, seeds, clutter_.data()});
  backend.for_each_team(rows.teams(), detail::refine_seeds<Vetting, space>{.frames = frames,
                                                                           .seeds = seeds,
                                                                           .clutter = clutter_.data(),
                                                                           .vetting = vetting_,
                                                                           .threshold = table.threshold,
                                                                           .needs_travel = options_.min_travel > 0,
                                                                           .report_time = time,
                                                                           .rows = rows,
                                                                           .paths = found_});
  detail::list_distinct<space>(backend, table, keys_.data(), movers, found_, ordered_);
}

}  // namespace saccade
