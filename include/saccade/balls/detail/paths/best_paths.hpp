// One step of Viterbi's algorithm: the best paths to a candidate, from those of the frames before it.
#pragma once

#include "saccade/balls/detail/paths/path_steps.hpp"
#include "saccade/primitives/best_k.hpp"

namespace saccade::detail {

/// The ends of the paths in the latest frames.
struct path_lattice {
  struct frame {
    double number = 0;  ///< Its time, in frames.
    int candidates = 0;
    array<path_end, paths_per_frame> ends;
  };
  static constexpr int depth = longest_gap + 1;

  array<frame, depth> frames;
  int newest = 0;  ///< The frame that is being filled.

  SACCADE_HOST_DEVICE frame& back(int step) { return frames[(newest + depth - step) % depth]; }
  SACCADE_HOST_DEVICE void advance() { newest = (newest + 1) % depth; }
};

struct path_scratch {
  static constexpr int sources = longest_gap * max_candidates;
  array<std::uint64_t, sources + 1> keys;  ///< Of the best way from each earlier candidate, and of a new start.
  best_keys<paths_per_candidate> best;
};

/// By a team: writes the ends of the newest frame's candidate `index`, which is at the time `number`. A new path begins
/// with the score `base`. An old one keeps the share `memory` of what it has earned beyond that.
SACCADE_HOST_DEVICE void extend_paths(const auto& team, path_lattice& lattice, double number,
                                      const ball_candidate& seen, int index, float looks, float base, float memory,
                                      path_scratch& scratch) {
  constexpr int new_start = longest_gap * paths_per_frame;
  constexpr float hopeless = -16;  // Below a new start, from which a path will hardly recover.
  const auto kept = [&](float score) { return score > base ? base + memory * (score - base) : score; };
  const auto frames_since = [&](int step) { return static_cast<float>(number - lattice.back(step).number); };
  for (const int source : team.share(scratch.sources)) {
    const int step = source / max_candidates + 1;
    const int first = source % max_candidates * paths_per_candidate;
    std::uint64_t key = sort_key::none;
    for (int k = first; k < first + paths_per_candidate && source % max_candidates < lattice.back(step).candidates;
         ++k) {
      const path_end& from = lattice.back(step).ends[k];
      if (from.score < base + hopeless - start_cost || !may_reach(from, seen, frames_since(step))) continue;
      const float gain = path_step{from, seen, frames_since(step), step}.gain(looks);
      // A path that has earned much could afford to branch off to everything, and crowd out the other balls' own.
      if (from.ball >= 0 && gain < -3) continue;
      key = min(key, sort_key::of_score(kept(from.score) + gain, (step - 1) * paths_per_frame + k));
    }
    scratch.keys[source] = key;
  }
  const path_end fresh = start_path(seen, looks);
  if (team.leads()) scratch.keys[scratch.sources] = sort_key::of_score(base + fresh.score, new_start);
  team.sync();
  const int count =
      scratch.best.choose(team, scratch.keys.size(), [&](int k) { return scratch.keys[k]; }, paths_per_candidate);
  for (const int rank : team.share(paths_per_candidate)) {
    path_end end;
    if (const int way = rank < count ? sort_key::index(scratch.best[rank]) : -1; way == new_start) {
      end = fresh;
    } else if (way >= 0) {
      const int step = way / paths_per_frame + 1;
      const path_end& from = lattice.back(step).ends[way % paths_per_frame];
      end = path_step{from, seen, frames_since(step), step}.end(way % paths_per_frame);
      end.gain = sort_key::score(scratch.best[rank]) - kept(from.score);
    }
    if (rank < count) end.score = sort_key::score(scratch.best[rank]);
    lattice.back(0).ends[index * paths_per_candidate + rank] = end;
  }
}

}  // namespace saccade::detail
