// Links each frame's candidates into tracks that keep their identities.
#pragma once

#include "saccade/core/list.hpp"
#include "saccade/core/overflow.hpp"
#include "saccade/primitives/compact.hpp"
#include "saccade/tbd/detail/time/filter_clock.hpp"

namespace saccade {

struct linked_track {
  int id = 0;       ///< Counts from 1, in the order in which tracks are confirmed.
  vec2 position{};  ///< At the latest frame; predicted if the track has no candidate there.
  vec2 velocity{};
  int candidate = -1;  ///< Its index in the latest list of candidates, or -1.
  int hits = 0;        ///< The frames in which it has had a candidate,
  int misses = 0;      ///< and those since the last.
};

struct linking_options {
  /// The most pixels between a track's prediction and its candidate. After k misses it is √(k + 1) times this.
  double gate = 5;
  int min_hits = 3;     ///< A track is confirmed when it has had candidates in so many frames in a row.
  int max_misses = 20;  ///< It is kept through so many frames without, as while two targets cross.
  int capacity = 256;   ///< The most tracks, confirmed or not, and the most candidates. More give a `capacity_error`.

  void validate() const {
    require_positive("gate", gate);
    require_at_least("min_hits", min_hits, 1);
    require_at_least("max_misses", max_misses, 0);
    require_between("capacity", capacity, 1, 1 << 14);
  }
};

/// Anything with a `position` and a `velocity`, such as a `target_candidate` or a `mover`.
template <class Candidate>
concept linkable = requires(const Candidate& candidate) {
  { candidate.position } -> std::convertible_to<vec2>;
  { candidate.velocity } -> std::convertible_to<vec2>;
};

namespace detail {

struct linker_counts {
  int tracks;
  int last_id;
};

/// One team, whose threads share the tracks or the candidates.
template <class Candidate, class Space>
struct link_candidates {
  static constexpr int team_size = 256;
  linking_options options;
  const filter_clock* clock;
  linker_counts* counts;
  linked_track* tracks;
  int* owners;  ///< Each candidate's track, or -1.
  int* wishes;  ///< Each track's nearest free candidate, or -1.
  list_view<const Candidate, Space> candidates;
  list_view<linked_track, Space> confirmed;
  int* lost;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    const linker_counts before = *counts;
    const int seen = min(candidates.size(), options.capacity);
    linker_counts after = before;
    if (!clock->has_skipped_frame()) {
      for (const int k : team.share(before.tracks)) {
        tracks[k].position = tracks[k].position + (clock->now - clock->before) * tracks[k].velocity;
        tracks[k].candidate = -1;
      }
      for (const int k : team.share(seen)) {
        const Candidate& candidate = candidates.data()[k];  // One that is not finite is given to no track.
        owners[k] = std::isfinite(dot(candidate.position, candidate.velocity)) ? -1 : options.capacity;
      }
      while (match_nearest(team, before.tracks, seen)) continue;
      after = renew(team, before, seen);
      if (team.leads() && candidates.size() > seen) *lost = 1;
    }
    team.sync();
    const int listed = team_compact(
        team, after.tracks, [&](int k) { return tracks[k]; }, [](const linked_track& track) { return track.id > 0; },
        confirmed.data(), confirmed.capacity());
    if (!team.leads()) return;
    confirmed.found() = listed;
    *counts = after;
  }

 private:
  /// Squared, and infinite outside the gate. How far the two would part in three more frames counts too, which tells
  /// crossing tracks apart. Confirmed tracks are nearer than all others.
  SACCADE_HOST_DEVICE double distance(int track, int candidate) const {
    const vec2 error = candidates.data()[candidate].position - tracks[track].position;
    const double share = dot(error, error) / (square(options.gate) * (tracks[track].misses + 1));
    if (!(share <= 1)) return infinity;
    const vec2 parting =
        3 * (clock->now - clock->before) * (candidates.data()[candidate].velocity - tracks[track].velocity);
    const double turn = dot(parting, parting) / square(options.gate);
    return share + (turn < 1 ? turn : 1) + (tracks[track].id > 0 ? 0 : 3);
  }

  SACCADE_HOST_DEVICE static int nearest_of(int count, const auto& distance_to) {
    int nearest = -1;
    double least = infinity;
    for (int k = 0; k < count; ++k) {
      const double each = distance_to(k);
      nearest = each < least ? k : nearest;
      least = min(least, each);
    }
    return nearest;
  }

  /// Joins the free tracks and candidates that are each other's nearest. Returns whether there were any.
  SACCADE_HOST_DEVICE bool match_nearest(const auto& team, int count, int seen) const {
    team.sync();
    for (const int track : team.share(count)) {
      const int choices = tracks[track].candidate < 0 ? seen : 0;
      wishes[track] = nearest_of(choices, [&](int k) { return owners[k] < 0 ? distance(track, k) : infinity; });
    }
    team.sync();
    bool joined = false;
    for (const int track : team.share(count)) {
      const int wish = wishes[track];
      if (wish < 0 || nearest_of(count, [&](int k) { return wishes[k] >= 0 ? distance(k, wish) : infinity; }) != track)
        continue;
      tracks[track].candidate = wish;
      owners[wish] = track;
      joined = true;
    }
    return team.any(joined);
  }

  /// Updates the tracks, drops the lost ones, begins one for each free candidate, and confirms.
  SACCADE_HOST_DEVICE linker_counts renew(const auto& team, linker_counts before, int seen) const {
    const auto renewed = [&](int k) {
      const int fresh = k - before.tracks;
      linked_track track = fresh < 0 ? tracks[k] : linked_track{.candidate = owners[fresh] < 0 ? fresh : -1};
      track.misses = track.candidate < 0 ? track.misses + 1 : 0;
      if (track.candidate < 0) return track;
      track.position = candidates.data()[track.candidate].position;
      track.velocity = candidates.data()[track.candidate].velocity;
      track.hits = min(track.hits + 1, 1 << 30);
      return track;
    };
    const auto is_alive = [&](const linked_track& track) {
      return track.misses <= (track.id > 0 ? options.max_misses : 0);
    };
    team.sync();
    const int alive = team_compact(team, before.tracks + seen, renewed, is_alive, tracks, options.capacity);
    if (team.leads() && alive > options.capacity) *lost = 1;
    linker_counts after{min(alive, options.capacity), before.last_id};
    team.sync();
    for (int first = 0; first < after.tracks; first += team.size) {
      const int k = first + team.rank();
      const bool confirms = k < after.tracks && tracks[k].id == 0 && tracks[k].hits >= options.min_hits;
      const auto [earlier, total] = team.scan(confirms ? 1 : 0);
      if (confirms) tracks[k].id = after.last_id + earlier + 1;
      after.last_id += total;
    }
    return after;
  }
};

}  // namespace detail

/// Predicts each track along its velocity, and joins tracks and candidates from the nearest pair on.
template <backend Backend>
class track_linker {
  using space = space_of<Backend>;

 public:
  explicit track_linker(const Backend& backend, const linking_options& options = {})
      : options_(validated(options)),
        clock_(backend, {}),
        counts_(backend),
        tracks_(backend, options.capacity),
        owners_(backend, options.capacity),
        wishes_(backend, options.capacity),
        alarm_(backend, "a frame had more than the linker's " + describe(options.capacity) +
                            " tracks or candidates, and the rest were dropped: raise its capacity") {}

  /// Enqueues the work on one frame's candidates, with a time as for `recursive_tbd`. `tracks` gets the confirmed ones,
  /// oldest first.
  template <in_memory_of<Backend> List, linkable Candidate = typename view_of<const List>::value_type>
  void operator()(const List& candidates, const time_list<space>& time,
                  checked<list_view<linked_track, space>> tracks) {
    require_equal("the number of lists of candidates", candidates.batch(), 1);
    require_equal("the number of lists of tracks", tracks.batch(), 1);
    clock_.admit(time, 1);
    clock_.advance(time, 0, 1);
    counts_.backend().for_each_team(1, detail::link_candidates<Candidate, space>{.options = options_,
                                                                                 .clock = clock_.data(),
                                                                                 .counts = counts_.data(),
                                                                                 .tracks = tracks_.data(),
                                                                                 .owners = owners_.data(),
                                                                                 .wishes = wishes_.data(),
                                                                                 .candidates = candidates,
                                                                                 .confirmed = tracks,
                                                                                 .lost = alarm_.word()});
    alarm_.check();
  }

  /// Enqueues the start of a new stream, whose identities count from 1 again.
  void reset() {
    clock_.reset();
    counts_.backend().for_each({}, detail::store_value<detail::linker_counts>{.target = counts_.data(), .value = {}});
  }

 private:
  linking_options options_;
  detail::stream_clock<Backend> clock_;
  result<detail::linker_counts, Backend> counts_;
  buffer<linked_track, Backend> tracks_;
  buffer<int, Backend> owners_;
  buffer<int, Backend> wishes_;
  overflow_alarm<Backend> alarm_;
};

}  // namespace saccade
