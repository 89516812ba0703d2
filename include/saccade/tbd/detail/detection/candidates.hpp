// From the peaks of a fused search to a list with one entry for each mover.
#pragma once

#include "saccade/core/list.hpp"
#include "saccade/core/parameter.hpp"
#include "saccade/primitives/compact.hpp"
#include "saccade/primitives/sort_key.hpp"
#include "saccade/primitives/team_sort.hpp"
#include "saccade/tbd/detail/detection/track_fit.hpp"
#include "saccade/tbd/fusion.hpp"
#include "saccade/tbd/vetting.hpp"

namespace saccade::detail {

/// The movers of earlier calls, and then a track for each peak. One that has failed a test has an SNR of 0. Only the
/// backend knows their number, so a fixed number of teams take turns at them.
template <class Space>
struct candidate_table {
  static constexpr int team_size = 64;
  static constexpr int teams = std::same_as<Space, host_space> ? 256 : 1024;

  track_samples<Space> samples;
  float threshold;
  mover* tracks;
  bool* distinct;
  int* count;

  /// Whether the track with index `a` comes before the other in the list.
  SACCADE_HOST_DEVICE bool outranks(int a, int b) const {
    return tracks[a].snr > tracks[b].snr || (tracks[a].snr == tracks[b].snr && a < b);
  }

  /// `whole` sums a track over all frames, and `alone` over those in which no stronger track is near. The latter must
  /// hold a quarter of the weight and show half of the flux. A track that only runs beside a brighter one does neither.
  SACCADE_HOST_DEVICE bool has_own_light(const track_total& whole, const track_total& alone) const {
    return alone.sum.snr() > threshold && alone.sum.weight > whole.sum.weight / 4 &&
           alone.sum.signal / alone.sum.weight > whole.sum.signal / whole.sum.weight / 2;
  }
};

template <class Vetting, class Space>
struct examine_peaks {
  static constexpr int team_size = candidate_table<Space>::team_size;

  candidate_table<Space> table;
  list_view<const mover, Space> earlier;
  list_view<const pixel_index, Space> peaks;
  image_view<const best_velocity, Space> best;
  span<const vec2, Space> velocities;
  per_frame<double, Space> search_time;
  per_frame<double, Space> report_time;
  int margin;
  Vetting vetting;
  int* lost;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int turn) const {
    const int kept = earlier.batch() > 0 ? min(earlier.size(), peaks.capacity()) : 0;
    const int all = min(kept + peaks.size(), peaks.capacity());
    if (turn == 0 && team.leads()) {
      *table.count = all;
      if (all < (earlier.batch() > 0 ? earlier.size() : 0) + peaks.found()) *lost = 1;
    }
    for (int index = turn; index < all; index += table.teams) {
      mover track = index < kept ? earlier.data()[index] : examined(team, peaks.data()[index - kept]);
      track.position = track.position_at(*report_time);
      track.time = *report_time;
      if (team.leads()) table.tracks[index] = track;
    }
  }

  SACCADE_HOST_DEVICE mover examined(const auto& team, pixel_index cell) const {
    const int velocity = best(cell.x, cell.y).index;
    if (velocity < 0 || velocity >= velocities.size()) return {};
    const track_samples<Space>& frames = table.samples;
    const mover track = fit_track(
        team, frames,
        {(cell - pixel_index{margin, margin}).as<double>() + frames.origin, velocities[velocity], *search_time});
    return vetted(team, frames, track, vetting, table.threshold);
  }
};

/// A track is a mover of its own if it passes the threshold without the frames in which a stronger one is near it.
template <class Space>
struct find_distinct {
  static constexpr int team_size = candidate_table<Space>::team_size;
  using scratch = array<int, 512>;  ///< The stronger tracks that come near. If there are more, all tracks are tried.

  candidate_table<Space> table;
  image_view<const vec2, Space> paths;  ///< Of the first tracks.

  SACCADE_HOST_DEVICE void operator()(const auto& team, int turn, scratch& rivals) const {
    for (int index = turn; index < *table.count; index += table.teams) {
      const bool kept = table.tracks[index].snr > 0 && is_distinct(team, index, rivals);
      if (team.leads()) table.distinct[index] = kept;
    }
  }

  /// Whether it is a point on a line.
  SACCADE_HOST_DEVICE bool is_plain(int index) const {
    const mover& track = table.tracks[index];
    for (int frame = 0; index < paths.height() && frame < paths.width(); ++frame) {
      if (norm(paths(frame, index) - track.position_at(table.samples.times[frame])) > 0.5) return false;
    }
    return track.blur == 0;
  }

  SACCADE_HOST_DEVICE vec2 place(int index, int frame) const {
    return index < paths.height() ? paths(frame, index) : table.tracks[index].position_at(table.samples.times[frame]);
  }

  SACCADE_HOST_DEVICE bool paths_come_within(double distance, int a, int b) const {
    for (int frame = 0; frame < paths.width(); ++frame) {
      if (const vec2 gap = place(a, frame) - place(b, frame); dot(gap, gap) < square(distance)) return true;
    }
    return false;
  }

  SACCADE_HOST_DEVICE bool is_distinct(const auto& team, int index, scratch& rivals) const {
    const mover track = table.tracks[index];
    const track_samples<Space> samples = table.samples.along(paths, index);
    const auto reach = [&](int other) { return reach_of(table.tracks[other], samples.psf_sigma, track.flux); };
    const track_total whole = total_along(team, samples, track);
    if (whole.observations == 0) return true;  // An earlier call found it, and it is hidden.
    const auto is_rival = [&](int other) {
      if (!table.outranks(other, index)) return false;
      if (min(other, index) < paths.height()) return paths_come_within(reach(other), other, index);
      // Two lines are compared at their closest approach while this one is observed.
      const vec2 closing = table.tracks[other].velocity - track.velocity;
      const double wait =
          dot(track.position - table.tracks[other].position, closing) / (dot(closing, closing) + 1e-300);
      const double closest = clamp(track.time + wait, whole.first, whole.last);
      return norm(table.tracks[other].position_at(closest) - track.position_at(closest)) < reach(other);
    };

    const int found =
        team_compact(team, *table.count, [](int other) { return other; }, is_rival, rivals.begin(), rivals.size());
    if (found == 0) return true;
    team.sync();
    const track_total alone = total_along(team, samples, track, [&](vec2 point, int frame) {
      const bool are_listed = found <= rivals.size();
      for (int k = 0; k < (are_listed ? found : *table.count); ++k) {
        if (!are_listed && !table.outranks(k, index)) continue;
        const int other = are_listed ? rivals[k] : k;
        if (norm(place(other, frame) - point) < reach(other)) return false;
      }
      return true;
    });
    // A wide or bent track that is mostly near stronger ones is their halo, or another way through their light.
    return table.has_own_light(whole, alone) && 2 * alone.observations > (is_plain(index) ? 0 : whole.observations);
  }
};

/// One team. It leaves the movers' keys in their order, each with its index in the table.
template <class Space>
struct list_by_rank {
  static constexpr int team_size = 512;

  candidate_table<Space> table;
  std::uint64_t* keys;
  list_view<mover, Space> movers;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    const auto key_at = [&](int k) {
      return table.distinct[k] ? sort_key::of_score(table.tracks[k].snr, k) : sort_key::none;
    };
    const int found = team_compact(
        team, *table.count, key_at, [](std::uint64_t key) { return key != sort_key::none; }, keys, *table.count);
    team_sort(team, keys, found);
    for (const int k : team.share(min(found, movers.capacity())))
      movers.data()[k] = table.tracks[sort_key::index(keys[k])];
    if (team.leads()) movers.found() = found;
  }
};

template <class Space>
struct order_paths {
  list_view<const mover, Space> movers;
  const std::uint64_t* keys;
  const double* times;
  image_view<const vec2, Space> paths;
  image_view<vec2, Space> ordered;

  SACCADE_HOST_DEVICE void operator()(int frame, int row, int /*z*/) const {
    vec2 point{missing, missing};
    if (row < movers.size()) {
      const int index = sort_key::index(keys[row]);
      point = index < paths.height() ? paths(frame, index) : movers.data()[row].position_at(times[frame]);
    }
    ordered(frame, row) = point;
  }
};

/// Enqueues listing the table's distinct tracks, best first. If the first have `paths`, those go to `ordered`.
template <class Space>
void list_distinct(const auto& backend, const candidate_table<Space>& table,
                   std::uint64_t* keys,  // NOLINT(readability-non-const-parameter): a task writes them

                   list_view<mover, Space> movers, std::type_identity_t<image_view<const vec2, Space>> paths = {},
                   std::type_identity_t<image_view<vec2, Space>> ordered = {}) {
  backend.for_each_team(table.teams, find_distinct<Space>{table, paths});
  backend.for_each_team(1, list_by_rank<Space>{table, keys, movers});
  if (!ordered.empty())
    backend.for_each({ordered.width(), ordered.height()},
                     order_paths<Space>{movers, keys, table.samples.times, paths, ordered});
}

}  // namespace saccade::detail
