// Links each frame's candidates into tracks that keep their identities: a `multi_tracker` for candidates that may know
// their own velocity.
#pragma once

#include "saccade/tracking/multi_tracker.hpp"

namespace saccade {

struct linked_track {
  int id = 0;       ///< Counts from 1, in the order in which tracks are confirmed.
  vec2 position{};  ///< At the latest frame; predicted if the track has no candidate there.
  vec2 velocity{};
  int candidate = -1;  ///< Its index in the latest list of candidates, or -1.
  int hits = 0;        ///< The frames in which it has had a candidate,
  int misses = 0;      ///< and those since the last.

  SACCADE_HOST_DEVICE static linked_track of(const auto& track) {
    return {track.id, track.estimate.position, track.estimate.velocity, track.detection, track.hits, track.misses};
  }
};

struct linking_options {
  /// The most pixels between a track's prediction and its candidate. After k misses it is √(k + 1) times this.
  double gate = 5;
  int min_hits = 3;     ///< A track is confirmed when it has had candidates in so many frames in a row.
  int max_misses = 20;  ///< It is kept through so many frames without, as while two targets cross.
  int capacity = 8192;  ///< The most tracks, confirmed or not, and the most candidates. More give a `capacity_error`.

  void validate() const {
    require_between("gate", gate, 1e-15, 1e15);
    require_between("capacity", capacity, 1, 1 << 24);
  }
};

/// Anything with a `position` and a `velocity`, such as a `target_candidate` or a `mover`.
template <class Candidate>
concept linkable = requires(const Candidate& candidate) {
  { candidate.position } -> std::convertible_to<vec2>;
  { candidate.velocity } -> std::convertible_to<vec2>;
};

namespace detail {

struct stated_motion {
  vec2 position;
  vec2 velocity;

  SACCADE_HOST_DEVICE friend double dot(const stated_motion& a, const stated_motion& b) {
    return dot(a.position, b.position) + dot(a.velocity, b.velocity);
  }
};

/// A candidate comes from a filter already, so it is believed. A track whose candidates have never stated a velocity
/// takes one from their positions.
struct trusting_filter {
  using real = double;
  using measurement = stated_motion;
  struct estimate : stated_motion {
    double interval = 0;  ///< Before the latest frame.
    double unseen = 0;    ///< The time since the last candidate.
    double gain = 1;      ///< The share of a miss that goes into the velocity. It is 0 once one has been stated.
  };
  struct expected_motion {
    stated_motion value;
  };

  SACCADE_HOST_DEVICE stated_motion operator()(const auto& candidate) const {
    return {candidate.position, candidate.velocity};
  }

  SACCADE_HOST_DEVICE static estimate start(const measurement& seen) {
    return {seen, 0, 0, seen.velocity == vec2{} ? 1.0 : 0.0};
  }
  SACCADE_HOST_DEVICE static estimate predict(const estimate& now, double interval) {
    return {{now.position + interval * now.velocity, now.velocity}, interval, now.unseen + interval, now.gain};
  }
  SACCADE_HOST_DEVICE static expected_motion expect(const estimate& now) { return {now}; }
  SACCADE_HOST_DEVICE static estimate correct(const estimate& now, const measurement& seen) {
    if (now.gain == 0 || !(seen.velocity == vec2{})) return {seen, 0, 0, 0};
    const vec2 change = now.unseen > 0 ? now.gain / now.unseen * (seen.position - now.position) : vec2{};
    return {{seen.position, now.velocity + change}, 0, 0, 0.5};
  }
};

/// The squared share of the gate. How far the two would part in three more frames counts too, which tells crossing
/// tracks apart.
struct linking_cost {
  double radius;

  SACCADE_HOST_DEVICE static vec2f place(const stated_motion& seen) { return seen.position.as<float>(); }
  SACCADE_HOST_DEVICE auto gate(const auto& track) const {
    return distance_cost{radius * std::sqrt(static_cast<float>(track.misses + 1))}.gate(track);
  }
  SACCADE_HOST_DEVICE static float unassigned() { return 2.01F; }
  SACCADE_HOST_DEVICE float operator()(const auto& track, const stated_motion& seen) const {
    const trusting_filter::estimate& own = track.estimate;
    const vec2 error = seen.position - own.position;
    const double share = dot(error, error) / (square(radius) * (track.misses + 1));
    const vec2 parting = own.gain > 0 ? vec2{} : 3 * own.interval * (seen.velocity - own.velocity);
    const bool is_allowed = share <= 1 && is_finite(seen.velocity);
    return static_cast<float>(is_allowed ? share + min(1.0, dot(parting, parting) / square(radius)) : infinity);
  }
};

}  // namespace detail

/// Predicts each track along its velocity, and joins tracks and candidates at the least total cost.
template <backend Backend>
class track_linker {
  using space = space_of<Backend>;

 public:
  explicit track_linker(const Backend& backend, const linking_options& options = {})
      : tracker_(backend, validated(options).capacity, {},
                 {.min_hits = options.min_hits, .max_misses = options.max_misses, .caution = 0.5}, {options.gate}) {}

  /// Enqueues the work on one frame's candidates, with a time as for `recursive_tbd`. `tracks` gets the confirmed ones,
  /// oldest first.
  template <in_memory_of<Backend> List, linkable Candidate = typename view_of<const List>::value_type>
  void operator()(const List& candidates, const time_list<space>& time,
                  checked<list_view<linked_track, space>> tracks) {
    tracker_(candidates, time, tracks, {}, detail::trusting_filter{});
  }

  /// Enqueues the start of a new stream, whose identities count from 1 again.
  void reset() { tracker_.reset(); }

 private:
  multi_tracker<Backend, detail::trusting_filter, detail::linking_cost> tracker_;
};

}  // namespace saccade
