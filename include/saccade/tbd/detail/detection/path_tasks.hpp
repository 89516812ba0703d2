// From the positions that a filter gave frame by frame to movers. A path is a row with a position for each frame, or
// NaN.
#pragma once

#include "saccade/tbd/detail/detection/candidates.hpp"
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

  candidate_table<Space> table;
  image_view<const vec2, Space> seen;
  image_view<vec2, Space> paths;
  Vetting vetting;
  double min_travel;
  double report_time;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int row) const {
    const int frames = seen.width();
    const double* const times = table.samples.times;
    const vec2* const points = seen.row(row);
    const auto sum_over_points = [&](const auto& term) {
      double sum = 0;
      for (const int frame : team.share(frames)) sum += std::isnan(points[frame].x) ? 0 : term(frame);
      return team_sum(team, sum);
    };
    const double number = sum_over_points([](int /*frame*/) { return 1.0; });
    if (team.leads()) table.tracks[row] = {};
    if (number == 0) return;

    const mover line = fit_track(team, table.samples, line_through(points, times, frames, frames / 2, infinity));
    const double on_line = sum_over_points([&](int frame) {
      return norm(points[frame] - line.position_at(times[frame])) < on_line_sigmas * max(table.samples.psf_sigma, 1.0F)
                 ? 1.0
                 : 0.0;
    });
    const bool fits = on_line >= least_on_line * number && extends_beyond_path(team, line, points);
    mover track = fits ? vetted(team, table.samples, line, vetting, table.threshold) : mover{};
    const bool is_straight = track.snr > 0;
    for (const int frame : team.share(frames)) {
      paths(frame, row) = is_straight ? line.position_at(times[frame]) : where_seen(points, frame);
    }
    team.sync();
    if (!is_straight) {
      const vec2 middle = vec2{sum_over_points([&](int frame) { return points[frame].x; }),
                               sum_over_points([&](int frame) { return points[frame].y; })} /
                          number;
      const double scatter = sum_over_points([&](int frame) { return square(norm(points[frame] - middle)); }) / number;
      if (2 * std::sqrt(scatter) >= min_travel) track = curved(team, row);
    }
    if (team.leads())
      table.tracks[row] = {
          track.position_at(report_time), track.velocity, report_time, track.snr, track.flux, track.observations};
  }

 private:
  /// A straight path has this share of its points within so many sigmas of its line. A filter strays while it settles.
  static constexpr double least_on_line = 0.7;
  static constexpr int on_line_sigmas = 2;
  /// In the frames that its path lacks, a line must keep this share of its flux, less so many deviations of the noise.
  /// The share allows for a source that varies.
  static constexpr float least_light_beyond = 0.7F;
  static constexpr int noise_sigmas = 3;
  static constexpr int longest_gap = 5;  ///< In frames. Further from any point, a curve is only a guess.
  /// In frames. A velocity is noisier than a position, and so needs more of them.
  static constexpr double position_smoothing = 1.5;
  static constexpr double velocity_smoothing = 3;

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

  /// The smoothed point, unless this frame and the two beside it show next to no light on the path.
  SACCADE_HOST_DEVICE vec2 where_seen(const vec2* points, int frame) const {
    evidence_sample sum{};
    for (int other = max(frame - 1, 0); other <= min(frame + 1, seen.width() - 1); ++other)
      sum = sum + table.samples.nearest(smoothed(points, other), other);
    return sum.snr() > 1 ? smoothed(points, frame) : vec2{missing, missing};
  }

  /// Its position and velocity are those of its part that is nearest to the report's time.
  SACCADE_HOST_DEVICE mover curved(const auto& team, int row) const {
    const double* const times = table.samples.times;
    const auto wait = [&](int frame) {
      return std::isnan(paths(frame, row).x) ? infinity : std::fabs(times[frame] - report_time);
    };
    int nearest = 0;
    for (int frame = 1; frame < seen.width(); ++frame) nearest = wait(frame) < wait(nearest) ? frame : nearest;
    mover track{paths(nearest, row),
                line_through(seen.row(row), times, seen.width(), nearest, velocity_smoothing).velocity, times[nearest]};

    const track_samples<Space> frames = table.samples.along(paths, row);
    track.flux = flux_along(team, frames, track);
    return vetted(team, frames, track, vetting, table.threshold);
  }
};

}  // namespace saccade::detail
