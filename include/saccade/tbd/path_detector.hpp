// From the tracks that a filter has followed frame by frame to movers. Each track's positions form a path, which is
// then examined on all the frames, as `mover_detector` examines a straight track.
#pragma once

#include "saccade/tbd/along_movers.hpp"
#include "saccade/tbd/detail/detection/path_tasks.hpp"
#include "saccade/tbd/likelihood.hpp"

namespace saccade {

/// `record` each frame's tracks, `examine` them, and then `list_movers`. A filter that follows one target at a time
/// takes several rounds of the first two steps, and `hide`s what each has found.
template <backend Backend, class Vetting = point_source_vetting>
class path_detector {
  using space = space_of<Backend>;

 public:
  /// For a batch of so many frames. The vetting is made from the options, unless it is given.
  path_detector(const Backend& backend, int frames, const detection_options& options = {}, int rounds = 1)
      : path_detector(backend, frames, options, rounds, Vetting{options}) {}

  path_detector(const Backend& backend, int frames, const detection_options& options, int rounds,
                const Vetting& vetting)
      : backend_(backend),
        options_(validated(options)),
        threshold_(static_cast<float>(snr_threshold(options.false_alarm_rate))),
        vetting_(vetting),
        rounds_(valid_rounds(rounds)),
        recorded_(backend, {not_empty({frames, max_paths})}),
        smoothed_(backend, recorded_.shape()),
        room_(backend, frames),
        tracks_(backend, max_paths),
        distinct_(backend, max_paths),
        keys_(backend, max_paths),
        count_(backend, max_paths),
        alarm_(backend, rounds > 1 ? "the filter has more than " + describe(rounds - 1) +
                                         " targets to follow one by one, and left the rest: use the likelihood method"
                                   : "the filter has begun more than 1024 tracks, and the later ones were dropped: use "
                                     "the stack, or search a smaller part") {
    reset();
  }

  /// Enqueues forgetting all paths.
  void reset() {
    saccade::fill(backend_, recorded_, {missing, missing});
    saccade::fill(backend_, smoothed_, {missing, missing});
    saccade::fill(backend_, tracks_, {});
  }

  /// Enqueues noting where a `track_linker`'s tracks are in one frame of the `input`. If an identity has no room in the
  /// round's share of the paths, or the linked `candidates` overflowed their list, that gives a `capacity_error`.
  void record(const timed_evidence<space>& input, int frame,
              checked<list_view<const target_candidate, space>> candidates,
              checked<list_view<const linked_track, space>> tracks, int round = 0) {
    require_between("the frame's index", frame, 0, recorded_.width() - 1);
    require_equal("the number of lists of candidates", candidates.batch(), 1);
    require_equal("the number of lists of tracks", tracks.batch(), 1);
    backend_.for_each({max(tracks.capacity(), 1)},
                      detail::record_positions<space>{.tracks = tracks,
                                                      .candidates = candidates,
                                                      .frame = frame,
                                                      .origin = input.origin.template as<double>(),
                                                      .paths = recorded_.view().region(rows_of(round)),
                                                      .lost = alarm_.word()});
  }

  /// Enqueues turning a round's paths into movers, with their positions at `time`. If the last of several rounds still
  /// finds one, others may be left, and that gives a `capacity_error`.
  void examine(const timed_evidence<space>& input, double time, int round = 0) {
    const rectangle rows = rows_of(round);
    detail::candidate_table<space> part = table_for(input);
    part.tracks += rows.y;
    const detail::following_rows<space> following = room_.for_times(input.times.data());
    backend_.for_each_team(following.teams(),
                           detail::examine_paths<Vetting, space>{
                               .table = part,
                               .with_scene = detail::frames_and_scene<space>::of(input, options_.psf_sigma),
                               .rows = following,
                               .seen = recorded_.view().region(rows),
                               .paths = smoothed_.view().region(rows),
                               .vetting = vetting_,
                               .min_travel = options_.min_travel,
                               .report_time = time});
    if (round > 0 && round + 1 == rounds_)
      backend_.for_each({rows.height}, detail::note_unfinished<space>{.last_round = {part.tracks, rows.height},
                                                                      .lost = alarm_.word()});
  }

  /// A round's paths after `examine`, in the order of their identities.
  image_view<const vec2, space> examined(int round = 0) const { return smoothed_.view().region(rows_of(round)); }

  /// Enqueues `hide_movers` along those. `reveal_movers` must undo it before the movers are listed.
  void hide(const timed_evidence<space>& input, checked<image_view<float, space>> weights, int round = 0) const {
    const rectangle rows = rows_of(round);
    const list_view<const mover, space> movers{tracks_.data() + rows.y, count_.data(), rows.height};
    hide_movers(backend_, track_samples<space>::of(input, options_.psf_sigma), movers, weights, 0, examined(round));
  }

  /// Enqueues listing the movers of all rounds, best first, but for those that owe their light to a stronger one. It
  /// uses up what was recorded, so `reset` comes next.
  void list_movers(const timed_evidence<space>& input, checked<list_view<mover, space>> movers) {
    require_equal("the number of lists", movers.batch(), 1);
    detail::list_distinct<space>(backend_, table_for(input), keys_.data(), movers, smoothed_, recorded_);
    alarm_.check();
  }

  /// After that, a row for each listed mover, with its position in each frame, or NaN where it was not followed.
  image_view<const vec2, space> paths() const { return recorded_; }

 private:
  static int valid_rounds(int rounds) {
    require_between("the number of rounds", rounds, 1, max_paths);
    return rounds;
  }

  rectangle rows_of(int round) const {
    require_between("the round", round, 0, rounds_ - 1);
    return {0, round * (max_paths / rounds_), recorded_.width(), max_paths / rounds_};
  }

  detail::candidate_table<space> table_for(const timed_evidence<space>& input) {
    require_equal("the number of frames", input.frames.batch(), recorded_.width());
    return {.samples = track_samples<space>::of(input, options_.psf_sigma),
            .threshold = threshold_,
            .tracks = tracks_.data(),
            .distinct = distinct_.data(),
            .count = count_.data()};
  }

  Backend backend_;
  detection_options options_;
  float threshold_;
  Vetting vetting_;
  int rounds_;
  image<vec2, Backend> recorded_;
  image<vec2, Backend> smoothed_;
  detail::following_room<Backend> room_;
  buffer<mover, Backend> tracks_;
  buffer<bool, Backend> distinct_;
  buffer<std::uint64_t, Backend> keys_;
  result<int, Backend> count_;
  overflow_alarm<Backend> alarm_;
};

}  // namespace saccade
