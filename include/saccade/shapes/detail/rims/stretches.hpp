// Where something cuts an ellipse off at a shallow angle, as an eyelid does a pupil, the contour is convex all the way
// around, and a flatter ellipse fits all of it roughly. The true one fits a stretch of it closely.
#pragma once

#include "saccade/primitives/sort_key.hpp"
#include "saccade/shapes/detail/rims/joining.hpp"

namespace saccade::detail {

/// How near to a rim an edge fits closely, in pixels.
inline constexpr float close_tolerance = 0.6F;

/// A team's scratch. A thread takes a stretch.
class stretch_search {
 public:
  /// The ellipse of that stretch of the fan's `count` samples which fits the most of them closely. Its radius is 0
  /// unless it does far better than `rim`.
  SACCADE_HOST_DEVICE strict_rim closer_than(const auto& team, const ray_fan& fan, int count, const strict_rim& rim,
                                             const rim_limits& limits) {
    constexpr int length = 7 * kept / 16;
    constexpr float least_gain = 1.2F;
    constexpr float least_share = 0.38F;
    team.sync();
    for (const int k : team.share(kept)) samples_.store(k, fan.samples.load(k * count / kept));
    team.sync();
    std::uint64_t best = sort_key::none;
    for (const int stretch : team.share(stretches + 1)) {
      arc_completion judge{{rim.centre, rim.radius}, limits, close_tolerance};
      int found = 0;
      for (int k = 0; k < length && stretch < stretches; k += 2) {
        const rim_sample edge = samples_.load((stretch * (kept / stretches) + k) % kept);
        if (edge.exists()) judge.arc.add(edge.position());
        found += edge.exists() ? 1 : 0;
      }
      const strict_rim own = rims_[stretch] = stretch < stretches ? judge.arc.solution() : rim;
      if (stretch < stretches && (3 * found < length || !limits.may_hold(own))) continue;
      int support = 0;
      for (int k = 0; k < kept; ++k) support += judge.support(own, samples_.load(k));
      const strict share = strict{support} / (arc_completion::most_support * kept);
      best =
          min(best, sort_key::of_score(
                        (stretch < stretches ? share : max<strict>(least_gain * share, least_share)).value, stretch));
    }
    const int winner = sort_key::index(team_min(team, best));
    const strict_rim closer = winner < stretches ? rims_[winner] : strict_rim{};
    team.sync();
    return closer;
  }

 private:
  static constexpr int kept = 64;
  static constexpr int stretches = 16;

  planar_array<rim_sample, kept> samples_;
  array<strict_rim, stretches + 1> rims_;  ///< The last is the one to beat.
};

}  // namespace saccade::detail
