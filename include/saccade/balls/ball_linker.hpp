// Chooses the balls among each frame's candidates as they come, by the paths that lead to them.
#pragma once

#include "saccade/balls/detail/paths/best_paths.hpp"
#include "saccade/core/parameter.hpp"
#include "saccade/tracking/assign_few.hpp"
#include "saccade/tracking/track.hpp"

namespace saccade {
namespace detail {

struct linked_ball : track_life {
  colour_clue clue;
  vec3f named{};
  bool is_named = false;
  vec2f place{};
};

/// Turns times into numbers of frames.
struct frame_clock {
  double time = missing;
  double number = 0;
  array<float, 5> lapses{};  ///< The latest ones. Their median is a frame's, whether frames are lost or come in bursts.
  int count = 0;

  /// The clock at a frame's time. Its number is NaN unless that time is later than the last.
  SACCADE_HOST_DEVICE frame_clock at(double now) const {
    if (std::isnan(time) && std::isfinite(now)) return {now, number, lapses, count};
    const auto lapse = static_cast<float>(now - time);
    if (!(lapse > 0 && std::isfinite(lapse))) return {now, missing, lapses, count};
    frame_clock next{now, number, {{lapse, lapses[0], lapses[1], lapses[2], lapses[3]}}, min(count + 1, lapses.size())};
    float usual = 0;
    for (const float each : next.lapses) {
      int shorter = 0;
      for (const float other : next.lapses) shorter += other > 0 && other < each ? 1 : 0;
      if (shorter <= next.count / 2) usual = max(usual, each);
    }
    // A frame that comes far too early was most likely taken on time, and stamped late.
    next.number += lapse < 0.2F * usual ? 1 : min(lapse / usual, 1e3F);
    return next;
  }
};

struct linker_state {
  frame_clock clock;
  array<linked_ball, max_balls> balls{};
};

/// A team takes a candidate.
template <class Space>
struct extend_live_paths {
  static constexpr int team_size = path_scratch::sources;
  static constexpr float memory = 0.8F;  ///< So a path that has ended soon gives way.
  using scratch = path_scratch;
  list_view<const ball_candidate, Space> candidates;
  per_frame<double, Space> time;
  int balls;
  const linker_state* state;
  path_lattice* lattice;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& room) const {
    const double number = state->clock.at(*time).number;
    if (index >= candidates.size() || std::isnan(number)) return;
    const ball_candidate seen = candidates.data()[index];
    float looks = no_score;
    for (int ball = 0; ball < balls; ++ball) looks = max(looks, looks_score(seen, state->balls[ball].clue));
    extend_paths(team, *lattice, number, seen, index, looks, 0, memory, room);
  }
};

/// One team. It gives the paths that have become balls their identities, and learns their colours.
template <class Space>
struct name_balls {
  static constexpr int team_size = 64;
  struct scratch {
    array<array<float, max_candidates>, max_balls> gains;
    array<int, max_candidates> paths;  ///< The best to each candidate that is a ball's, or -1.
    array<int, max_balls> chosen;
  };
  list_view<const ball_candidate, Space> candidates;
  per_frame<double, Space> time;
  int balls;
  linker_state* state;
  path_lattice* lattice;
  list_view<vec3f, Space> colours;
  list_view<seen_ball, Space> seen;

  /// After so many frames without it, a ball's learned colour no longer keeps another from taking its place.
  SACCADE_HOST_DEVICE static life_rules rules() { return {.min_hits = 1, .max_misses = 60}; }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/, scratch& room) const {
    const frame_clock clock = state->clock.at(*time);
    const int count = std::isnan(clock.number) ? 0 : min(candidates.size(), int{max_candidates});
    for (const int k : team.share(count)) weigh(k, room);
    team.sync();
    if (team.leads()) name(clock, count, room);
    team.sync();
    for (const int k : team.share(count * paths_per_candidate))
      disown(lattice->back(1).ends[k], k / paths_per_candidate, room);
  }

  /// A branch that its ball has not taken must prove itself anew.
  SACCADE_HOST_DEVICE static void disown(path_end& end, int candidate, const scratch& room) {
    if (end.ball < 0 || room.chosen[end.ball] < 0 || room.chosen[end.ball] == candidate) return;
    end.ball = -1;
    end.score = min(end.score, end.gain - start_cost / 2);
    end.start = end.motion.mean[0];
    end.travel = 0;
    end.free_hits = 0;
  }

  SACCADE_HOST_DEVICE void name(const frame_clock& clock, int count, scratch& room) const {
    seen.found() = 0;
    // A wrong time loses its own frame and the next.
    state->clock =
        std::isnan(clock.number) ? frame_clock{clock.time, state->clock.number + 1, clock.lapses, clock.count} : clock;
    if (std::isnan(clock.number)) return;
    const auto cost = [&](int ball, int k) { return -room.gains[ball][k]; };
    const auto& chosen = room.chosen = assign_few<max_balls, max_candidates>(balls, count, cost, 0.1F);
    colours.found() = 0;
    for (int ball = 0; ball < balls; ++ball) {
      linked_ball& own = state->balls[ball];
      const bool is_seen = chosen[ball] >= 0 && !is_listed(candidates.data()[chosen[ball]]);
      own.note_frame(is_seen);
      if (is_seen) take(ball, chosen[ball], room.paths[chosen[ball]]);
      if (!own.is_alive(rules())) own.clue = {own.named, own.is_named ? colour_clue::named : colour_clue::none};
      if (own.clue.source != colour_clue::none) colours.data()[colours.found()++] = own.clue.colour;
    }
    lattice->back(0).number = clock.number;
    lattice->back(0).candidates = count;
    lattice->advance();
  }

  /// What each ball would gain by a candidate. It is negative where they do not go together.
  SACCADE_HOST_DEVICE void weigh(int k, scratch& room) const {
    constexpr float least_gain = -1.5F;  // A path that has just lost more has strayed from its ball.
    int path = -1;
    for (int rank = paths_per_candidate - 1; rank >= 0; --rank) {
      const path_end& end = lattice->back(0).ends[k * paths_per_candidate + rank];
      if (end.score > (end.ball >= 0 ? -4 : 0) && end.gain > least_gain && end.is_ball())
        path = k * paths_per_candidate + rank;
    }
    room.paths[k] = path;
    for (int ball = 0; ball < balls; ++ball)
      room.gains[ball][k] = path < 0 ? -1 : gain_of(ball, lattice->back(0).ends[path], k);
  }

  SACCADE_HOST_DEVICE float gain_of(int ball, const path_end& end, int k) const {
    const linked_ball& own = state->balls[ball];
    const ball_candidate& candidate = candidates.data()[k];
    if (own.is_named && !answers_to(end.colour, own.named)) return -1;
    // What may be a shadow gives way to whatever casts it.
    const float solidity = 1 - 0.9F * square(end.shadow);
    if (end.ball == ball) return solidity * (max(end.score, 0.0F) + 3);
    // A branch of another ball's path, or one that is new.
    if (end.ball >= 0) return -1;
    const float gap = own.clue.source == colour_clue::learned ? colour_gap(end.colour, own.clue.colour) : 1;
    const float distance = own.hits > 0 ? norm(candidate.place - own.place) / candidate.radius : 30;
    return solidity * end.score * (gap > 1.5F ? 0.3F : 1) / (1 + 0.1F * gap + 0.005F * distance);
  }

  /// One ball may have given two candidates.
  SACCADE_HOST_DEVICE bool is_listed(const ball_candidate& candidate) const {
    bool found = false;
    for (const seen_ball& other : seen.entries())
      found = found || norm(other.centre - candidate.centre) < 0.7F * other.radius;
    return found;
  }

  SACCADE_HOST_DEVICE void take(int ball, int k, int path) const {
    const ball_candidate& candidate = candidates.data()[k];
    linked_ball& own = state->balls[ball];
    const bool is_new = lattice->back(0).ends[path].ball != ball;
    for (int rank = 0; rank < paths_per_candidate; ++rank)
      lattice->back(0).ends[k * paths_per_candidate + rank].ball = ball;
    const path_end& end = lattice->back(0).ends[path];
    own.place = candidate.place;
    if (own.clue.source == colour_clue::learned && !is_new) {
      own.clue.colour = own.clue.colour + 0.15F * square(candidate.quality) * (candidate.colour - own.clue.colour);
    } else if (candidate.quality > 0.6F && end.shadow < 0.7F) {
      own.clue = {end.colour, colour_clue::learned};
    }
    if (const int slot = seen.found()++; slot < seen.capacity())
      seen.data()[slot] = {candidate, ball + 1, end.motion.mean[1]};
  }
};

}  // namespace detail

/// Lists a ball from the frame on in which its path has shown it to be one, which is its third at the earliest.
template <backend Backend>
class ball_linker {
  using space = space_of<Backend>;

 public:
  /// Throws if the search is invalid.
  ball_linker(const Backend& backend, const ball_search& search)
      : balls_(validated(search).balls),
        state_(backend, first_state(search)),
        lattice_(backend, 1),
        colours_(backend, max_balls) {
    colours_.upload(search.colours);
  }

  /// Enqueues the work on a frame's candidates, of which it takes the first `max_candidates`. The time is in any unit.
  /// A frame whose time is not later than the last one's shows no ball.
  void operator()(checked<list_view<const ball_candidate, space>> candidates, per_frame<double, space> time,
                  checked<list_view<seen_ball, space>> balls) {
    const Backend& backend = state_.backend();
    time.require_live(backend, "the time");
    require_equal("the number of lists of candidates", candidates.batch(), 1);
    require_equal("the number of lists of balls", balls.batch(), 1);
    backend.for_each_team(max_candidates, detail::extend_live_paths<space>{.candidates = candidates,
                                                                           .time = time,
                                                                           .balls = balls_,
                                                                           .state = state_.data(),
                                                                           .lattice = lattice_.data()});
    backend.for_each_team(1, detail::name_balls<space>{.candidates = candidates,
                                                       .time = time,
                                                       .balls = balls_,
                                                       .state = state_.data(),
                                                       .lattice = lattice_.data(),
                                                       .colours = colours_,
                                                       .seen = balls});
  }

  /// The balls' colours as they were given or have been learned, for a `candidate_finder`.
  const list<vec3f, Backend>& colours() const { return colours_; }

 private:
  static detail::linker_state first_state(const ball_search& search) {
    detail::linker_state state;
    for (int ball = 0; const vec3f named : search.colours)
      state.balls[ball++] = {{}, {named, detail::colour_clue::named}, named, true};
    return state;
  }

  int balls_;
  result<detail::linker_state, Backend> state_;
  buffer<detail::path_lattice, Backend> lattice_;
  list<vec3f, Backend> colours_;
};

}  // namespace saccade
