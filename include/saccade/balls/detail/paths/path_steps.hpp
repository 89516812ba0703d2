// How much a chain of candidates moves and looks like one ball. Every score is the logarithm of a ratio of likelihoods,
// for a ball against clutter, and time counts in frames. So nothing depends on the frame rate or on slow motion.
#pragma once

#include "saccade/balls/ball_candidate.hpp"
#include "saccade/tracking/models.hpp"

namespace saccade::detail {

/// A ball may go unseen for one frame less than this within a path.
inline constexpr int longest_gap = 6;
/// The best so many paths to each candidate are kept, since the best of them may not be the one that goes on.
inline constexpr int paths_per_candidate = 3;
inline constexpr int paths_per_frame = paths_per_candidate * max_candidates;
inline constexpr float no_score = -1e30F;
/// What a path must earn before it is a ball.
inline constexpr float start_cost = 9;

using path_model = nearly_constant_velocity<2>;

/// The end of a path.
struct path_end {
  float score = no_score;
  float gain = 0;  ///< The last step's part of the score.
  path_model::estimate motion{};
  float radius = 0;  ///< A running mean, like the colour.
  vec3f colour{};
  vec2f start{};
  float travel = 0;  ///< The furthest that it has been from its start, in radii.
  float rim = 0;     ///< A running mean, like the next two.
  float solitude = 0;
  float shadow = 0;
  int hits = 0;
  int free_hits = 0;  ///< Those in which it was joined to nothing, or faster than a limb of its size.
  int previous = -1;  ///< The index of the path that it continues among its frame's, or -1,
  int step = 0;       ///< and how many frames ago that was.
  int ball = -1;      ///< For a live linker: the ball that it or its forebear was last given to.

  /// Whether it has gone further than a head that nods or a leaf in the wind.
  SACCADE_HOST_DEVICE bool has_travelled() const { return hits > 2 && travel > (rim > 0.8F ? 1.5F : 6 - 3 * solitude); }
  /// A hand may be round and travel far, but it never leaves its arm.
  SACCADE_HOST_DEVICE bool is_ball() const { return has_travelled() && free_hits > 2; }
};

/// What is known of a ball's colour.
struct colour_clue {
  enum kind : std::uint8_t { none, named, learned };
  vec3f colour{};
  kind source = none;
};

/// The share of a candidate's colour that is its own, since a streak lets the background through.
SACCADE_HOST_DEVICE inline float opacity(const ball_candidate& seen) {
  return 1 / max(norm(seen.streak) / (2 * seen.radius), 1.0F);
}

/// What a candidate's looks earn.
SACCADE_HOST_DEVICE inline float looks_score(const ball_candidate& seen, const colour_clue& clue = {}) {
  const float roundness = clamp((seen.rim - 0.6F) / 0.3F, 0.0F, 1.0F);
  const float plain = 8 * seen.quality - 5 + roundness * seen.quality - (2.5F - 1.5F * roundness) * square(seen.shadow);
  if (clue.source == colour_clue::none) return plain;
  if (clue.source == colour_clue::named)
    return answers_to(seen.colour, clue.colour) ? plain + 1 : plain - 8 * opacity(seen);
  const float gap = colour_gap(seen.colour, clue.colour);
  const float by_colour = colour_likeness::saturation(clue.colour) * (7 * seen.standing + 4 - 2 * square(gap)) - 5;
  return max(plain, by_colour) - opacity(seen) * clamp(2 * (square(gap) - 1), 0.0F, 10.0F);
}

/// The density of Student's distribution in the plane, with four degrees of freedom.
SACCADE_HOST_DEVICE inline float heavy_tailed(vec2f miss, float variance) {
  const float fall = 1 + dot(miss, miss) / (4 * variance);
  return 1 / (static_cast<float>(2 * pi) * variance * fall * fall * fall);
}

SACCADE_HOST_DEVICE inline float error_of(const ball_candidate& seen) {
  return 0.5F + 0.1F * seen.radius + 0.05F * norm(seen.streak);
}

/// A path that begins at a candidate. A streak shows how fast it is at least.
SACCADE_HOST_DEVICE inline path_end start_path(const ball_candidate& seen, float looks) {
  const path_model model{.speed = 2 * seen.radius + 2 * norm(seen.streak) + 5, .noise = error_of(seen)};
  return {.score = min(looks, 2.0F) - start_cost,
          .gain = looks,
          .motion = model.start(seen.place),
          .radius = seen.radius,
          .colour = seen.colour,
          .start = seen.place,
          .rim = seen.rim,
          .solitude = seen.solitude,
          .shadow = seen.shadow,
          .hits = 1,
          .free_hits = seen.solitude > 0.5F ? 1 : 0};
}

/// One way to go on from a path's end to a candidate.
class path_step {
 public:
  /// The candidate is `frames` later in time, and `step` later in the list of frames.
  SACCADE_HOST_DEVICE path_step(const path_end& from, const ball_candidate& seen, float frames, int step)
      : from_(from), seen_(seen), frames_(frames), step_(step), stride_(seen.place - from.motion.mean[0]) {
    // Gravity and hands bend a path by a share of the radius in a frame, and drag and spin by a share of the speed.
    const float speed = norm(from.motion.mean[1]);
    filter_ = {{.turn = 0.3F * from.radius + 0.08F * speed + 0.5F, .noise = error_of(seen)}};
    predicted_ = filter_.predict(from.motion, frames);
    const float variance = predicted_.covariance[0][0] + square(filter_.model.noise);
    // A bounce, a hit or a catch may send it any way, at about its old speed or that of its streak.
    const float jolt = frames * (0.7F * max(speed, 2 * norm(seen.streak)) + 2 * from.radius);
    flying_ = (1 - jolt_share) * heavy_tailed(seen.place - predicted_.mean[0], variance);
    jolted_ = jolt_share * heavy_tailed(stride_, square(jolt));
  }

  /// What the step earns, with the candidate's `looks`.
  SACCADE_HOST_DEVICE float gain(float looks) const {
    constexpr float most_from_motion = 3.5F;
    constexpr float cost_of_a_miss = 1;
    // Clutter mostly stays about where it was, and else turns up anywhere near.
    const float clutter =
        heavy_tailed(stride_, frames_ * square(0.4F * from_.radius + 1)) + 1 / square(20 * from_.radius + 60);
    const float motion = min(std::log((flying_ + jolted_) / clutter), most_from_motion);
    const float size = square(std::log(seen_.radius / from_.radius) / 0.3F);
    const float tint = opacity(seen_) * square(colour_gap(seen_.colour, from_.colour));
    const float plain = looks + motion + streak_score() - min(size, 4.0F) - min(tint, 8.0F) / 2;
    // Where nothing else moves, any scrap on a ball's way is the ball, which may be before something of its own colour.
    const bool is_on_way = from_.has_travelled() && flying_ > jolted_;
    const float scrap = min(8 * min(seen_.solitude, from_.solitude) - 5, 0.0F) + min(motion + 1.5F, 0.0F) +
                        min(seen_.quality - 0.1F, 0.4F);
    const float shown = is_on_way ? max(plain, scrap) : plain;
    // Looks alone make no ball of what has not moved.
    return (from_.has_travelled() ? shown
                                  : min(shown, 0.1F + 2 * max(motion, 0.0F) + 4 * norm(stride_) / from_.radius)) -
           cost_of_a_miss * static_cast<float>(step_ - 1);
  }

  /// The path's new end, without its score.
  SACCADE_HOST_DEVICE path_end end(int previous) const {
    path_end next = from_;
    if (jolted_ > flying_) {
      next.motion =
          path_model{.speed = 0.6F * norm(stride_) / frames_ + from_.radius, .noise = filter_.model.noise}.start(
              seen_.place);
      next.motion.mean[1] = stride_ / frames_;
    } else {
      next.motion = filter_.correct(predicted_, seen_.place);
    }
    const float share = 1 / static_cast<float>(min(++next.hits, 4));
    next.radius += share * (seen_.radius - next.radius);
    next.colour = next.colour + share * (seen_.colour - next.colour);
    next.rim += share * (seen_.rim - next.rim);
    next.solitude += share * (seen_.solitude - next.solitude);
    next.shadow += share * (seen_.shadow - next.shadow);
    next.travel = max(next.travel, norm(seen_.place - next.start) / next.radius);
    const bool darts = flying_ > jolted_ && seen_.quality > 0.6F && norm(stride_) > 4 * frames_ * seen_.radius;
    next.free_hits += (seen_.solitude > 0.5F && seen_.quality > 0.5F) || darts ? 1 : 0;
    next.previous = previous;
    next.step = step_;
    return next;
  }

 private:
  static constexpr float jolt_share = 0.1F;

  /// A long streak lies along the ball's way, and is no longer than a frame's stride.
  SACCADE_HOST_DEVICE float streak_score() const {
    const float length = norm(seen_.streak);
    const float certainty = clamp(length / seen_.radius / 2 - 1.6F, 0.0F, 1.0F);
    const float speed = norm(stride_) / frames_;
    if (certainty == 0) return 0;
    if (1.5F * speed + seen_.radius < length) return -4 * certainty;
    const float sine = cross(seen_.streak, stride_) / (length * norm(stride_));
    return certainty * max(2 - square(sine / 0.2F), jolted_ > flying_ ? -1.0F : -4.0F);
  }

  const path_end& from_;
  const ball_candidate& seen_;
  float frames_;
  int step_;
  vec2f stride_;
  kalman<path_model> filter_;
  path_model::estimate predicted_;
  float flying_;
  float jolted_;
};

/// A quick test that spares most steps their scoring.
SACCADE_HOST_DEVICE inline bool may_reach(const path_end& from, const ball_candidate& seen, float frames) {
  const vec2f stride = seen.place - from.motion.mean[0];
  const float pace = abs(from.motion.mean[1].x) + abs(from.motion.mean[1].y) + abs(seen.streak.x) + abs(seen.streak.y);
  return from.score > no_score &&
         dot(stride, stride) < square(frames * (4 * pace + (from.hits == 1 ? 40.0F : 12.0F) * from.radius));
}

}  // namespace saccade::detail
