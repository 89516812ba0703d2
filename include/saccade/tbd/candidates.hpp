// From the peaks of a fused search to a list with one entry for each mover.
#pragma once

#include "saccade/core/list.hpp"
#include "saccade/core/parameter.hpp"
#include "saccade/tbd/fusion.hpp"
#include "saccade/tbd/track_fit.hpp"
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

  /// From a track's sums over all frames, and over those in which no stronger one is near.
  SACCADE_HOST_DEVICE bool has_own_light(const mover& track, const track_total& whole, const track_total& alone) const {
    return alone.sum.snr() > threshold && alone.sum.weight > whole.sum.weight / 4 &&
           alone.sum.signal / alone.sum.weight > track.flux / 2;
  }
};

template <class Space>
struct examine_peaks : candidate_table<Space> {
  list_view<const mover, Space> earlier;
  list_view<const pixel_index, Space> peaks;
  image_view<const best_velocity, Space> best;
  span<const vec2, Space> velocities;
  per_frame<double, Space> search_time;
  per_frame<double, Space> report_time;
  int margin;
  vetting_rules rules;
  int* lost;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int turn) const {
    const int kept = earlier.batch() > 0 ? min(earlier.size(), peaks.capacity()) : 0;
    const int all = min(kept + peaks.size(), peaks.capacity());
    if (turn == 0 && team.leads()) {
      *this->count = all;
      if (all < (earlier.batch() > 0 ? earlier.size() : 0) + peaks.found()) *lost = 1;
    }
    for (int index = turn; index < all; index += this->teams) {
      mover track = index < kept ? earlier.data()[index] : examined(team, peaks.data()[index - kept]);
      track.position = track.position_at(*report_time);
      track.time = *report_time;
      if (team.leads()) this->tracks[index] = track;
    }
  }

  SACCADE_HOST_DEVICE mover examined(const auto& team, pixel_index cell) const {
    const int velocity = best(cell.x, cell.y).index;
    if (velocity < 0 || velocity >= velocities.size()) return {};
    const track_samples<Space>& frames = this->samples;
    const mover track = fit_track(
        team, frames,
        {(cell - pixel_index{margin, margin}).as<double>() + frames.origin, velocities[velocity], *search_time});
    return vetted(team, frames, track, rules, this->threshold);
  }
};

/// A track is a mover of its own if it passes the threshold without the frames in which a stronger one is near it.
template <class Space>
struct find_distinct : candidate_table<Space> {
  using scratch = array<int, 512>;  ///< The stronger tracks that come near. If there are more, all tracks are tried.

  SACCADE_HOST_DEVICE void operator()(const auto& team, int turn, scratch& rivals) const {
    for (int index = turn; index < *this->count; index += this->teams) {
      const bool kept = this->tracks[index].snr > 0 && stands_alone(team, index, rivals);
      if (team.leads()) this->distinct[index] = kept;
    }
  }

  SACCADE_HOST_DEVICE bool stands_alone(const auto& team, int index, scratch& rivals) const {
    const mover track = this->tracks[index];
    const auto is_near = [&](int other, vec2 point, double time) {
      return norm(this->tracks[other].position_at(time) - point) <
             reach_of(this->tracks[other], this->samples.psf_sigma, track.flux);
    };
    const track_total whole = total_along(team, this->samples, track);
    if (whole.observations == 0) return true;  // An earlier call found it, and it is hidden.
    const auto is_rival = [&](int other) {
      if (other >= *this->count || !this->outranks(other, index)) return false;
      const vec2 closing = this->tracks[other].velocity - track.velocity;
      const double wait =
          dot(track.position - this->tracks[other].position, closing) / (dot(closing, closing) + 1e-300);
      const double closest = clamp(track.time + wait, whole.first, whole.last);
      return is_near(other, track.position_at(closest), closest);
    };

    int found = 0;
    for (int first = 0; first < *this->count; first += team.size) {
      const bool rival = is_rival(first + team.rank());
      const auto [before, total] = team.scan(rival ? 1 : 0);
      if (rival && found + before < rivals.size()) rivals[found + before] = first + team.rank();
      found += total;
    }
    if (found == 0) return true;
    team.sync();
    const track_total alone = total_along(team, this->samples, track, [&](vec2 point, int frame) {
      const bool are_listed = found <= rivals.size();
      for (int k = 0; k < (are_listed ? found : *this->count); ++k) {
        if (!are_listed && !this->outranks(k, index)) continue;
        if (is_near(are_listed ? rivals[k] : k, point, this->samples.times[frame])) return false;
      }
      return true;
    });
    return this->has_own_light(track, whole, alone);
  }
};

template <class Space>
struct list_by_rank : candidate_table<Space> {
  list_view<mover, Space> movers;
  int* order = nullptr;  ///< If there is one, it gets each mover's index in the table.

  SACCADE_HOST_DEVICE void operator()(const auto& team, int turn) const {
    const auto count_distinct = [&](const auto& condition) {
      int sum = 0;
      for (const int other : team.share(*this->count)) sum += this->distinct[other] && condition(other) ? 1 : 0;
      return team_sum(team, sum);
    };
    if (turn == 0) {
      const int found = count_distinct([](int /*other*/) { return true; });
      if (team.leads()) movers.found() = found;
    }
    for (int index = turn; index < *this->count; index += this->teams) {
      if (!this->distinct[index]) continue;
      const int rank = count_distinct([&](int other) { return this->outranks(other, index); });
      if (team.leads() && rank < movers.capacity()) movers.data()[rank] = this->tracks[index];
      if (team.leads() && order != nullptr) order[rank] = index;
    }
  }
};

}  // namespace saccade::detail
