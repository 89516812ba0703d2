// From the positions that a filter gave frame by frame to movers. A path is a row with a position for each frame, or
// NaN.
#pragma once

#include "saccade/tbd/detail/detection/candidates.hpp"
#include "saccade/tbd/detail/refinement/following_room.hpp"
#include "saccade/tbd/detail/refinement/with_scene.hpp"
#include "saccade/tbd/likelihood.hpp"
#include "saccade/tbd/track_linker.hpp"

namespace saccade::detail {

/// The track with the id n is recorded in row n − 1.
template <class Space>
struct record_positions {
  list_view<const linked_track, Space> tracks;
  list_view<const target_candidate, Space> candidates;
  int frame;
  vec2 origin;
  image_view<vec2, Space> paths;
  int* lost;

  SACCADE_HOST_DEVICE void operator()(int index, int /*y*/, int /*z*/) const {
    if (index == 0 && candidates.found() > candidates.capacity()) *lost = 1;
    if (index >= tracks.size()) return;
    const linked_track& track = tracks.data()[index];
    if (track.id > paths.height()) *lost = 1;
    if (track.misses == 0 && track.id > 0 && track.id <= paths.height())
      paths(frame, track.id - 1) = track.position + origin;
  }
};

/// Tells of a search whose last round still found a mover, and so may have left others.
template <class Space>
struct note_unfinished {
  span<const mover, Space> last_round;
  int* lost;

  SACCADE_HOST_DEVICE void operator()(int row, int /*y*/, int /*z*/) const {
    if (last_round[row].snr > 0) *lost = 1;
  }
};

/// A team takes a path. Where a line explains it, the line is fitted to all the frames, which is far more exact. Any
/// other path is smoothed, and its short gaps are filled.
template <class Vetting, class Space>
struct examine_paths {
  static constexpr int team_size = candidate_table<Space>::team_size;

  struct scratch {
    track_stops stops;
    following_scratch following;
  };

  candidate_table<Space> table;
  frames_and_scene<Space> with_scene;
  following_rows<Space> rows;
  image_view<const vec2, Space> seen;
  image_view<vec2, Space> paths;
  Vetting vetting;
  double min_travel;
  double report_time;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int turn, scratch& memory) const {
    for (int row = turn; row < seen.height(); row += rows.teams()) {
      mover track = examined(team, row);
      if (track.snr > 0 && !with_scene.scene.empty()) retrace(team, turn, row, track, memory);
      if (team.leads())
        table.tracks[row] = {
            track.position_at(report_time), track.velocity, report_time, track.snr, track.flux, track.observations};
    }
  }

 private:
  /// A straight path has this share of its points within so many sigmas of its line. A filter strays while it settles.
  static constexpr double least_on_line = 0.7;
  static constexpr int on_line_sigmas = 2;
  static constexpr double gain_of_noise = 1;  ///< The most that a curve's squared SNR gains in a frame by following it.
  /// In the frames that its path lacks, a line must keep this share of its flux, less so many deviations of the noise.
  /// The share allows for a source that varies.
  static constexpr float least_light_beyond = 0.7F;
  static constexpr int noise_sigmas = 3;
  static constexpr int longest_gap = 5;  ///< In frames. Further from any point, a curve is only a guess.
  /// In frames. A velocity is noisier than a position, and so needs more of them.
  static constexpr double position_smoothing = 1.5;
  static constexpr double velocity_smoothing = 3;

  SACCADE_HOST_DEVICE mover examined(const auto& team, int row) const {
    const int frames = seen.width();
    const double* const times = table.samples.times;
    const vec2* const points = seen.row(row);
    const auto sum_over_points = [&](const auto& term) {
      double sum = 0;
      for (const int frame : team.share(frames)) sum += std::isnan(points[frame].x) ? 0 : term(frame);
      return team_sum(team, sum);
    };
    const double number = sum_over_points([](int /*frame*/) { return 1.0; });
    if (number == 0) return {};

    const mover line = fit_track(team, table.samples, line_through(points, times, frames, frames / 2, infinity));
    const double on_line = sum_over_points([&](int frame) {
      return norm(points[frame] - line.position_at(times[frame])) < on_line_sigmas * max(table.samples.psf_sigma, 1.0F)
                 ? 1.0
                 : 0.0;
    });
    const bool fits = on_line >= least_on_line * number && extends_beyond_path(team, line, points);
    const mover straight = fits ? vetted(team, table.samples, line, vetting, table.threshold) : mover{};
    const vec2 middle = vec2{sum_over_points([&](int frame) { return points[frame].x; }),
                             sum_over_points([&](int frame) { return points[frame].y; })} /
                        number;
    const double scatter = sum_over_points([&](int frame) { return square(norm(points[frame] - middle)); }) / number;
    write_curve(team, row);
    mover track =
        2 * std::sqrt(scatter) >= min_travel ? curved(team, table.samples.along(paths, row), points) : mover{};
    if (straight.snr > 0 && square(track.snr) < square(straight.snr) + gain_of_noise * number) {
      track = straight;
      team.sync();
      for (const int frame : team.share(frames)) paths(frame, row) = line.position_at(times[frame]);
    }
    team.sync();
    return track;
  }

  /// A source that lingers is partly in the scene, and a filter may lose it. If it shows in single frames over empty
  /// sky, it is followed again with the scene put back.
  SACCADE_HOST_DEVICE void retrace(const auto& team, int turn, int row, mover& track, scratch& memory) const {
    if (!with_scene.along(paths.row(row)).light_of(team, track, memory.stops).is_alone) return;
    follower<Space> follow = rows.on(with_scene.restored(), turn, table.threshold);
    mover line = line_through(paths.row(row), table.samples.times, seen.width(), seen.width() / 2, infinity);
    if (follow(team, line, memory.following, paths.row(row)) != course::curve) return;
    const track_total before = total_along(team, follow.samples.along(paths.row(row)), line);
    const moving_light after = with_scene.along(follow.path).light_of(team, line, memory.stops);
    // A path that is not smoothed gains twice as much from the noise.
    if (!after.is_alone ||
        square(after.whole.snr()) < square(before.sum.snr()) + 2 * gain_of_noise * after.observations)
      return;
    const mover better = curved(team, follow.samples.along(follow.path), follow.path);
    if (!(better.snr > 0)) return;
    track = better;
    for (const int frame : team.share(seen.width())) paths(frame, row) = follow.path[frame];
    team.sync();
  }

  /// A piece of a curve may look straight. Then its line has too little light in the frames that the path lacks.
  SACCADE_HOST_DEVICE bool extends_beyond_path(const auto& team, const mover& line, const vec2* points) const {
    const auto total = [&](bool has_point) {
      const auto counts = [&](vec2 /*point*/, int frame) { return std::isnan(points[frame].x) != has_point; };
      return total_along(team, table.samples, line, counts).sum;
    };
    const evidence_sample within = total(true);
    const evidence_sample beyond = total(false);
    const float expected = within.signal / within.weight * beyond.weight;
    return !(beyond.signal < least_light_beyond * expected - noise_sigmas * std::sqrt(beyond.weight));
  }

  SACCADE_HOST_DEVICE vec2 smoothed(const vec2* points, int frame) const {
    const auto has_point = [&](int step) {
      for (int k = 0, other = frame; k <= longest_gap && other >= 0 && other < seen.width(); ++k, other += step) {
        if (!std::isnan(points[other].x)) return true;
      }
      return false;
    };
    if (!has_point(-1) || !has_point(1)) return {missing, missing};
    return line_through(points, table.samples.times, seen.width(), frame, position_smoothing)
        .position_at(table.samples.times[frame]);
  }

  /// The smoothed points, but for those that show little of the path's light in their frame and the two beside it.
  SACCADE_HOST_DEVICE void write_curve(const auto& team, int row) const {
    const auto sample = [&](int frame) { return table.samples.nearest(smoothed(seen.row(row), frame), frame); };
    evidence_sample all{};
    for (const int frame : team.share(seen.width())) all = all + sample(frame);
    all = team_sum(team, all);
    for (const int frame : team.share(seen.width())) {
      evidence_sample sum{};
      for (int other = max(frame - 1, 0); other <= min(frame + 1, seen.width() - 1); ++other) sum = sum + sample(other);
      const float expected = all.signal / all.weight * std::sqrt(sum.weight);
      paths(frame, row) =
          sum.snr() > clamp(expected - 2, 1.0F, 3.0F) ? smoothed(seen.row(row), frame) : vec2{missing, missing};
    }
    team.sync();
  }

  /// Its position and velocity are those of its part that is nearest to the report's time.
  SACCADE_HOST_DEVICE mover curved(const auto& team, const track_samples<Space>& frames, const vec2* points) const {
    const double* const times = table.samples.times;
    const auto wait = [&](int frame) {
      return std::isnan(frames.path[frame].x) ? infinity : std::fabs(times[frame] - report_time);
    };
    int nearest = 0;
    for (int frame = 1; frame < seen.width(); ++frame) nearest = wait(frame) < wait(nearest) ? frame : nearest;
    mover track{frames.path[nearest], line_through(points, times, seen.width(), nearest, velocity_smoothing).velocity,
                times[nearest]};
    track.flux = flux_along(team, frames, track);
    return vetted(team, frames, track, vetting, table.threshold);
  }
};

}  // namespace saccade::detail
