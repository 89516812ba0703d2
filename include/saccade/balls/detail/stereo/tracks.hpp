// Which round thing is the ball. Each gets a track with a ballistic fit, and the one that flies best leads.
#pragma once

#include "saccade/balls/sighting.hpp"
#include "saccade/circles/circle.hpp"
#include "saccade/flight/ballistic_fit.hpp"
#include "saccade/tracking/assign_few.hpp"
#include "saccade/tracking/track.hpp"

namespace saccade::detail {

/// Something round that both cameras see.
struct stereo_ball {
  float quality = 0;  ///< 0 if there is none, or a track has taken it.
  vec3f position{};
  float error = 0;
  float radius = 0;  ///< In metres.
  float reprojection_error = 0;
  array<rough_circle, 2> in_image{};
};

/// A ball that is partly hidden or blurred may seem smaller by up to this ratio.
inline constexpr float least_radius_ratio = 0.7F;

SACCADE_HOST_DEVICE inline bool similar_radii(float a, float b) { return min(a, b) > least_radius_ratio * max(a, b); }

/// How well a track flies, by several keys, of which the earlier decides.
struct flight_merit {
  bool flies;
  bool is_trusted;  ///< It flies, and is fast or has been seen for long.
  float standing;   ///< Its age, and between near equals its speed and its roundness.

  SACCADE_HOST_DEVICE bool beats(const flight_merit& other) const {
    if (flies != other.flies) return flies;
    if (is_trusted != other.is_trusted) return is_trusted;
    return standing > other.standing;
  }
};

struct track : track_life {
  static constexpr float walking_speed = 2;   ///< In m/s. What is faster is probably no head or hand.
  static constexpr int frames_to_trust = 30;  ///< A slow thing that has fallen for so long is in flight.

  /// Any two sightings fit a path, and the third tests it. A ball may pass behind an arm for twelve frames.
  SACCADE_HOST_DEVICE static life_rules rules() { return {.min_hits = 3, .max_misses = 12, .max_early_misses = 1}; }

  int id = 0;  ///< 0 for a free slot.
  float radius = 0;
  stereo_ball latest{};
  ballistic_fit fit{};
  local_parabola path{};  ///< The fit's, from the camera, and from the time of the last ball that moved it.

  SACCADE_HOST_DEVICE float age_at(double time) const {
    return static_cast<float>(time - fit.anchored_path().anchor.time);
  }

  SACCADE_HOST_DEVICE bool established() const { return is_confirmed(rules()); }
  SACCADE_HOST_DEVICE float speed() const { return norm(path.velocity); }
  SACCADE_HOST_DEVICE bool fast() const { return speed() > walking_speed; }

  SACCADE_HOST_DEVICE bool grounded(vec3f gravity) const { return is_grounded(path, gravity); }

  /// Whether this began to fly after `other` was last seen: the next throw, or the same ball found again.
  SACCADE_HOST_DEVICE bool succeeds(const track& other, vec3f gravity) const {
    return id != 0 && misses == 0 && hits >= 2 && id > other.id && hits <= other.misses && fast() && !grounded(gravity);
  }

  SACCADE_HOST_DEVICE flight_merit merit(vec3f gravity) const {
    constexpr int oldest = 100;  // Frames. Each counts 1, the speed up to 4, and the roundness up to about 1.
    const bool flies = !grounded(gravity);
    return {.flies = flies,
            .is_trusted = flies && (fast() || hits > frames_to_trust),
            .standing = static_cast<float>(min(hits, oldest)) + min(speed() / 5, 4.0F) + latest.quality};
  }
};

class track_set {
 public:
  static constexpr int most_lost_frames = 4;  ///< A longer jump is more likely another ball.
  static constexpr int most_tracks = 6;       ///< One thread goes through them all, so each adds to the latency.
  static constexpr int most_balls = square(crops_per_camera);

  /// Null if nothing is tracked.
  SACCADE_HOST_DEVICE const track* leader() const { return leader_ < 0 ? nullptr : &tracks_[leader_]; }
  SACCADE_HOST_DEVICE int lost_frames() const { return lost_frames_; }
  /// Whether the latest frame had a ball for which no track was free.
  SACCADE_HOST_DEVICE bool is_crowded() const { return is_crowded_; }
  /// The true time of a frame that is stamped `time`, as far as is known.
  SACCADE_HOST_DEVICE double true_time(double time, double period) const {
    return time + (lost_frames_ - repeated_frames_) * period;
  }
  SACCADE_HOST_DEVICE float interval_until(double now) const { return started_ ? static_cast<float>(now - time_) : 0; }

  /// Whether the latest frame was the one before it again. It has changed no track.
  SACCADE_HOST_DEVICE bool is_repeat() const { return is_repeat_; }

  /// Takes a frame's balls, and returns its true time. It must be one that the set `accepts`.
  SACCADE_HOST_DEVICE double update(stereo_ball* balls, int count, double stamp, double period, float max_speed,
                                    const basic_ballistic_options<float>& options) {
    is_repeat_ = repeats(balls, count);
    if (is_repeat_) {
      ++repeated_frames_;
      return true_time(stamp, period);
    }
    if (period > 0)
      lost_frames_ += frames_lost(balls, count, true_time(stamp, period), static_cast<float>(period), options);
    const double now = true_time(stamp, period);
    const float interval = interval_until(now);
    time_ = now;
    started_ = true;
    is_crowded_ = false;

    unsigned served = 0;
    while (assign(balls, count, interval, max_speed, options, served)) {
    }
    for (int k = 0; k < most_tracks; ++k) {
      if ((served >> k & 1) == 0 && tracks_[k].id != 0) tracks_[k].note_frame(false);
      if (!tracks_[k].is_alive(track::rules())) tracks_[k].id = 0;
    }
    while (start_track(balls, count, options)) {
    }
    choose_leader(options.gravity);
    return now;
  }

  SACCADE_HOST_DEVICE bool accepts(double stamp, double period) const {
    return std::isfinite(stamp) && (!started_ || true_time(stamp, period) > time_);
  }

 private:
  /// Whether the leader, which moves by far more than that, is where it was to a fiftieth of its error.
  SACCADE_HOST_DEVICE bool repeats(const stereo_ball* balls, int count) const {
    const track* const ball = leader();
    if (ball == nullptr || ball->misses > 0 || ball->fit.count() < 3) return false;
    bool found = false;
    for (int k = 0; k < count; ++k) {
      const vec3f step = balls[k].position - ball->latest.position;
      found = found || dot(step, step) < square(0.02F * ball->latest.error);
    }
    return found && ball->fast();
  }

  /// A recorder that drops frames stamps the next ones too early, so the ball seems to jump ahead along its path by a
  /// whole number of frames.
  SACCADE_HOST_DEVICE int frames_lost(const stereo_ball* balls, int count, double now, float period,
                                      const basic_ballistic_options<float>& options) const {
    const track* const ball = leader();
    if (ball == nullptr || ball->fit.count() < 3 || ball->grounded(options.gravity)) return 0;
    const auto surprise_at = [&](int frames) {
      const float age = ball->age_at(now) + static_cast<float>(frames) * period;
      const vec3f expected = ball->path.at(age).position;
      const float variance = ball->fit.variance_after(age, options);
      auto least = static_cast<float>(infinity);
      for (int k = 0; k < count; ++k) {
        const vec3f miss = balls[k].position - expected;
        least = min(least, dot(miss, miss) / (variance + ball->fit.noise_of(balls[k].error, options)));
      }
      return least;
    };
    constexpr float four_sigmas = 16;
    float to_beat = min(surprise_at(0) - four_sigmas, four_sigmas);
    int lost = 0;
    for (int frames = 1; frames <= most_lost_frames && to_beat > 0; ++frames) {
      const float surprise = surprise_at(frames);
      if (surprise >= to_beat) continue;
      to_beat = surprise;
      lost = frames;
    }
    return lost;
  }

  /// Gives balls to the tracks that are not yet `served`, which has a bit for each. Taking a ball uses up the others
  /// that share an image with it, so the best pairs go first. Returns whether that has left a track without its ball.
  SACCADE_HOST_DEVICE bool assign(stereo_ball* balls, int count, float interval, float max_speed,
                                  const basic_ballistic_options<float>& options, unsigned& served) {
    array<array<float, most_balls>, most_tracks> fits;
    unsigned hopeful = 0;
    for (int row = 0; row < most_tracks; ++row) {
      if (tracks_[row].id == 0 || (served >> row & 1) != 0) continue;
      write_fits(tracks_[row], balls, count, interval, max_speed, options, fits[row].begin());
      hopeful |= 1U << row;
    }
    if (hopeful == 0) return false;
    const auto cost = [&](int row, int column) {
      return (hopeful >> row & 1) != 0 && fits[row][column] > 0 ? -fits[row][column] : 1;
    };
    auto chosen = make_array<most_tracks>([&](int row) { return count > 0 && cost(row, 0) < 0 ? 0 : -1; });
    if (count > 1 || (hopeful & (hopeful - 1)) != 0)  // Otherwise it is the usual case, with nothing to choose.
      chosen = assign_few<most_tracks, most_balls>(highest_bit(hopeful) + 1, count, cost, 0.001F);
    for (;;) {
      int best = -1;
      for (int row = 0; row < most_tracks; ++row) {
        if (chosen[row] >= 0 && (best < 0 || cost(row, chosen[row]) < cost(best, chosen[best]))) best = row;
      }
      if (best < 0) return false;
      if (balls[chosen[best]].quality == 0) return true;
      take(tracks_[best], balls, count, chosen[best], options);
      served |= 1U << best;
      chosen[best] = -1;
    }
  }

  /// How well each ball fits a track, from 0 outside its gate, which is wide enough for a bounce, up to 1. Among fits
  /// to one ball, the better one counts. Tracks that know their velocity choose first.
  SACCADE_HOST_DEVICE void write_fits(const track& each, const stereo_ball* balls, int count, float interval,
                                      float max_speed, const basic_ballistic_options<float>& options,
                                      float* fits) const {
    const bool moves = each.fit.count() > 1;
    const float age = each.age_at(time_);
    const vec3f expected = each.path.at(age).position;
    const float reach =
        moves ? 4 * std::sqrt(each.fit.variance_after(age, options)) + 2 * each.speed() * min(age, 3 * interval)
              : max_speed * age;
    for (int k = 0; k < count; ++k) {
      const stereo_ball& ball = balls[k];
      const float distance = norm(ball.position - expected);
      const bool is_near = similar_radii(ball.radius, each.radius) && distance <= reach + each.radius + 4 * ball.error;
      const float fit = ball.quality / (1 + distance / each.radius);
      fits[k] = is_near ? (moves ? 1 : 1e-4F) * fit : 0;
    }
  }

  /// Starts a track for the best ball left, in a free slot or in place of something grounded.
  SACCADE_HOST_DEVICE bool start_track(stereo_ball* balls, int count, const basic_ballistic_options<float>& options) {
    int best = 0;
    for (int k = 1; k < count; ++k) best = balls[k].quality > balls[best].quality ? k : best;
    if (count == 0 || balls[best].quality == 0) return false;
    track* slot = nullptr;
    for (track& each : tracks_) {
      if (each.id == 0 || (slot == nullptr && each.grounded(options.gravity))) slot = &each;
    }
    is_crowded_ = slot == nullptr;
    if (is_crowded_) return false;
    *slot = {};
    slot->id = ++last_id_;
    take(*slot, balls, count, best, options);
    return true;
  }

  /// Also uses up the other pairings that share either of the ball's two images.
  SACCADE_HOST_DEVICE void take(track& taker, stereo_ball* balls, int count, int index,
                                const basic_ballistic_options<float>& options) const {
    const stereo_ball ball = balls[index];
    taker.fit.observe({time_, ball.position.as<double>(), ball.error}, options);
    const anchored_parabola& fitted = taker.fit.anchored_path();
    taker.path = fitted.local;
    taker.path.position = fitted.local.position + fitted.anchor.position.as<float>();
    taker.latest = ball;
    taker.note_frame(true);
    taker.radius += (ball.radius - taker.radius) / static_cast<float>(min(taker.hits, 8));
    for (int k = 0; k < count; ++k) {
      for (int camera = 0; camera < 2; ++camera) {
        const rough_circle& used = ball.in_image[camera];
        const vec2f apart = balls[k].in_image[camera].centre - used.centre;
        if (dot(apart, apart) < square(used.radius)) balls[k].quality = 0;
      }
    }
  }

  SACCADE_HOST_DEVICE bool is_superseded(const track& lost, vec3f gravity) const {
    bool found = false;
    for (const track& other : tracks_) found = found || other.succeeds(lost, gravity);
    return found;
  }

  SACCADE_HOST_DEVICE void choose_leader(vec3f gravity) {
    leader_ = -1;
    for (int k = 0; k < tracks_.size(); ++k) {
      const track& each = tracks_[k];
      if (each.id == 0 || (each.misses > 0 && !each.established())) continue;
      if (each.misses > 0 && is_superseded(each, gravity)) continue;
      if (leader_ < 0 || each.merit(gravity).beats(tracks_[leader_].merit(gravity))) leader_ = k;
    }
  }

  array<track, most_tracks> tracks_{};
  int leader_ = -1;
  int last_id_ = 0;
  int lost_frames_ = 0;
  int repeated_frames_ = 0;
  bool is_repeat_ = false;
  bool started_ = false;
  bool is_crowded_ = false;
  double time_ = 0;
};

}  // namespace saccade::detail
