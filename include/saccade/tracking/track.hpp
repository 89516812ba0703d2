// A track, and the rules of its life.
#pragma once

#include "saccade/core/errors.hpp"
#include "saccade/core/math.hpp"

namespace saccade {

struct life_rules {
  int min_hits = 3;          ///< A track is confirmed once it has had so many detections.
  int max_misses = 3;        ///< It is then kept through so many frames in a row without one,
  int max_early_misses = 0;  ///< and until then through so many.

  void validate() const {
    require_between("min_hits", min_hits, 1, 1 << 30);
    require_between("max_misses", max_misses, 0, 1 << 30);
    require_between("max_early_misses", max_early_misses, 0, 1 << 30);
  }
};

struct track_life {
  int hits = 0;    ///< The frames in which it has had a detection,
  int misses = 0;  ///< and those since the last.

  SACCADE_HOST_DEVICE void note_frame(bool is_seen) {
    hits = min(hits + (is_seen ? 1 : 0), 1 << 30);
    misses = is_seen ? 0 : misses + 1;
  }
  SACCADE_HOST_DEVICE bool is_confirmed(const life_rules& rules) const { return hits >= rules.min_hits; }
  SACCADE_HOST_DEVICE bool is_alive(const life_rules& rules) const {
    return hits > 0 && misses <= (is_confirmed(rules) ? rules.max_misses : rules.max_early_misses);
  }
};

template <class Estimate>
struct object_track : track_life {
  int id = 0;          ///< Counts from 1, in the order in which tracks are confirmed.
  int detection = -1;  ///< Its index in the latest list of detections, or -1.
  Estimate estimate;   ///< At the latest frame's time. It is a prediction if there was no detection.
};

/// Says that a detection belongs to a track.
struct track_link {
  int frame;      ///< The tracker's calls count from 0.
  int detection;  ///< The index in that call's list.
  int id;
};

}  // namespace saccade
