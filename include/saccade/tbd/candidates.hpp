// From the peaks of a fused search to a list with one entry for each mover.
#pragma once

#include "saccade/core/bit_mask.hpp"
#include "saccade/core/list.hpp"
#include "saccade/core/parameter.hpp"
#include "saccade/tbd/fusion.hpp"
#include "saccade/tbd/track_fit.hpp"
#include "saccade/tbd/vetting.hpp"

namespace saccade::detail {

struct is_above {
  float threshold;

  SACCADE_HOST_DEVICE bool operator()(best_velocity cell) const { return cell.snr > threshold; }
};

/// Selects the marked cells that are the highest within two pixels. The first in raster order wins a tie.
template <class Space>
struct peak_selection {
  static constexpr int radius = 2;
  image_view<const best_velocity, Space> best;
  const_mask_view<Space> above;

  SACCADE_HOST_DEVICE std::uint64_t word(int column, int y, int /*image*/) const {
    std::uint64_t peaks = 0;
    for_each_bit(above.word(column, y),
                 [&](int bit) { peaks |= static_cast<std::uint64_t>(is_peak(64 * column + bit, y)) << bit; });
    return peaks;
  }
  SACCADE_HOST_DEVICE static pixel_index entry(pixel_index pixel, int /*image*/, int /*slot*/) { return pixel; }

  SACCADE_HOST_DEVICE bool is_peak(int x, int y) const {
    for (int row = max(y - radius, 0); row <= min(y + radius, best.height() - 1); ++row) {
      for (int column = max(x - radius, 0); column <= min(x + radius, best.width() - 1); ++column) {
        const bool earlier = row < y || (row == y && column < x);
        if (earlier ? best(column, row).snr >= best(x, y).snr : best(column, row).snr > best(x, y).snr) return false;
      }
    }
    return true;
  }
};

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
};

struct vetting_rules {
  int min_observations;
  double min_travel;
  float steadiness;
  float extent;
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

  SACCADE_HOST_DEVICE void operator()(const auto& team, int turn) const {
    const int kept = earlier.batch() > 0 ? min(earlier.size(), peaks.capacity()) : 0;
    const int all = min(kept + peaks.size(), peaks.capacity());
    if (turn == 0 && team.leads()) *this->count = all;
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
    mover track = fit_track(
        team, frames,
        {(cell - pixel_index{margin, margin}).as<double>() + frames.origin, velocities[velocity], *search_time});
    if (track.flux == 0) return {};
    const track_total total = total_along(team, frames, track);
    if (total.observations < rules.min_observations || !(total.sum.snr() > this->threshold)) return {};
    if (norm(track.velocity) * (total.last - total.first) < rules.min_travel) return {};
    const float flux = total.sum.signal / total.sum.weight;
    if (rules.steadiness > 0 && !(total.without_spikes.snr() > this->threshold)) return {};
    const float enough = min(rules.steadiness * flux, this->threshold * noise_scale(total.sum.weight / 2));
    if (rules.steadiness > 0 && flux_of_fainter_half(team, frames, track, total) < enough) return {};
    if (flux_on_both_sides(team, frames, track) > rules.extent * flux) return {};
    return {track.position, track.velocity, track.time, total.sum.snr(), flux, total.observations};
  }
};

/// A track is a mover of its own if it passes the threshold without the frames in which a stronger one is near it.
template <class Space>
struct find_distinct : candidate_table<Space> {
  using scratch = array<int, 512>;  ///< A track that comes near more stronger ones than this is dropped.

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
      if (found + total > rivals.size()) return false;
      if (rival) rivals[found + before] = first + team.rank();
      found += total;
    }
    if (found == 0) return true;
    team.sync();
    const track_total alone = total_along(team, this->samples, track, [&](vec2 point, double time) {
      for (int k = 0; k < found; ++k) {
        if (is_near(rivals[k], point, time)) return false;
      }
      return true;
    });
    return alone.sum.snr() > this->threshold && alone.sum.weight > whole.sum.weight / 4 &&
           alone.sum.signal / alone.sum.weight > track.flux / 2;
  }
};

template <class Space>
struct list_by_rank : candidate_table<Space> {
  list_view<mover, Space> movers;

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
    }
  }
};

}  // namespace saccade::detail
