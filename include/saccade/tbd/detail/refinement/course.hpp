// Settles where a seed goes: on the line that is fitted with the scene, on a part of a line, or on a curve.
#pragma once

#include "saccade/tbd/detail/refinement/following.hpp"
#include "saccade/tbd/detail/refinement/with_scene.hpp"

namespace saccade::detail {

struct settled_track {
  mover track;  ///< It has no flux if the seed does not move.
  course kind;
  const vec2* path;  ///< Null for a whole line.
  moving_light light;
};

/// A team's work on one seed.
template <class Space>
struct course_finder {
  frames_and_scene<Space> frames;
  follower<Space> following;  ///< On the residuals.
  float threshold;
  bool needs_travel;
  vec2* path;  ///< Null if the seed is not to be followed.

  SACCADE_HOST_DEVICE settled_track operator()(const auto& team, const mover& seed, track_stops& stops,
                                               following_scratch& scratch) const {
    settled_track best{frames.fitted(team, seed, stops), course::line, nullptr, {}};
    best.light = frames.light_of(team, best.track, stops);

    // A source that lingers shows better with the scene put back. So do stars, and then less of the path's light moves.
    for (int pass = best.light.is_alone && best.light.kept < frames.slow ? 1 : 0; pass < 2 && path != nullptr; ++pass) {
      if (pass > 0 && !best.light.is_alone) break;
      follower<Space> follow = following;
      if (pass > 0) follow.samples = frames.restored();
      settled_track other = best;
      other.kind = follow(team, other.track, scratch);
      if (other.kind == course::line && other.track.velocity == best.track.velocity) continue;
      other.path = other.kind == course::line ? nullptr : follow.path;
      other.light = frames.along(other.path).light_of(team, other.track, stops);
      const float least_snr = pass == 0 && other.kind == course::curve ? 0 : 0.8F * best.light.snr;
      if (!(other.light.snr > least_snr) || only_crosses(team, best.track, other) || !travels(other)) continue;

      best = other;
      if (best.path != nullptr) best.path = path;
      for (const int frame : team.share(frames.residuals.frames.batch())) path[frame] = follow.path[frame];
      team.sync();
    }
    return travels(best) && is_evenly_seen(team, best, stops) ? best : settled_track{};
  }

 private:
  /// Whether the line is a faint source of its own, which has led the follower to a bright one that it crosses.
  SACCADE_HOST_DEVICE bool only_crosses(const auto& team, const mover& line, const settled_track& bright) const {
    const track_samples<Space> along = frames.residuals.along(bright.path);
    const moving_light& light = bright.light;
    const double reach =
        reach_of({.snr = light.snr, .flux = light.flux, .observations = light.observations}, along.psf_sigma);
    const auto is_clear = [&](vec2 point, int frame) {
      return !(norm(point - along.position_of(bright.track, frame)) < reach);
    };
    return light.flux > 2 * line.flux && total_along(team, frames.residuals, line, is_clear).sum.snr() > threshold;
  }

  /// A line over empty sky may barely move. Any other track might be a star that flickers, and the fewer frames it is
  /// in, the more easily it is a pixel that blinks or a star at the edge. A chosen few frames prove nothing.
  SACCADE_HOST_DEVICE bool travels(const settled_track& found) const {
    constexpr float least_kept_near_others = 0.35F;
    constexpr int least_chosen = 5;
    const auto count = static_cast<int>(following.order.size());
    const float share = static_cast<float>(found.light.observations) / static_cast<float>(count);
    const float least_kept = found.kind == course::line && found.light.is_alone ? frames.still : least_kept_near_others;
    return !needs_travel ||
           (found.light.kept >= share * least_kept + (1 - share) * frames.slow &&
            (found.kind == course::line || found.light.observations >= min(count / 2 + 1, least_chosen)));
  }

  /// A track whose weight lies in one spot of its way has only passed over something that stands there.
  SACCADE_HOST_DEVICE bool is_evenly_seen(const auto& team, const settled_track& found, track_stops& stops) const {
    return !needs_travel || found.light.kept >= frames.slow ||
           2 * found.light.kept >
               share_kept(team, frames.residuals.along(found.path), found.track, stops, /*weighs=*/false);
  }
};

}  // namespace saccade::detail
