// The best way to explain a recording's candidates by one ball, which comes and goes.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "saccade/balls/detail/paths/best_paths.hpp"

namespace saccade::detail {

/// A ball's unbroken path.
struct stretch {
  struct point {
    std::size_t frame;
    seen_ball ball;
  };
  std::vector<point> points;
  int ball = 0;
};

/// Stretches that follow each other, with the greatest sum of scores. The time is linear in the number of frames.
inline std::vector<stretch> best_stretches(const std::vector<spotted_frame>& frames, const colour_clue& clue) {
  struct link {
    int previous, step;
    vec2f velocity;
  };
  std::vector<std::vector<link>> links(frames.size());
  std::vector<int> last_of(frames.size(), -1);  // The path that ends in each frame, if that beats all before.
  const auto lattice = std::make_unique<path_lattice>();
  path_scratch scratch;
  for (std::size_t frame = 0; frame < frames.size(); ++frame) {
    lattice->advance();
    path_lattice::frame& newest = lattice->back(0);
    newest.number = frames[frame].number;
    newest.candidates = min(static_cast<int>(frames[frame].candidates.size()), int{max_candidates});
    for (int k = 0; k < newest.candidates; ++k) {
      const ball_candidate& seen = frames[frame].candidates[static_cast<std::size_t>(k)];
      extend_paths(solo_team{}, *lattice, newest.number, seen, k, looks_score(seen, clue), 0, 1, scratch);
    }
    // Scores count from the best sum of stretches so far, and so stay small.
    float best = 0;
    for (int k = 0; k < newest.candidates * paths_per_candidate; ++k) {
      const path_end& end = newest.ends[k];
      links[frame].push_back({end.previous, end.step, end.motion.mean[1]});
      if (!end.is_ball() || end.score <= best) continue;
      best = end.score;
      last_of[frame] = k;
    }
    for (path_lattice::frame& each : lattice->frames) {
      for (int k = 0; k < each.candidates * paths_per_candidate; ++k) each.ends[k].score -= best;
    }
  }

  std::vector<stretch> stretches;
  for (std::size_t frame = frames.size(); frame-- > 0;) {
    if (last_of[frame] < 0) continue;
    auto& points = stretches.emplace_back().points;
    for (int path = last_of[frame]; path >= 0;) {
      const link& back = links[frame][static_cast<std::size_t>(path)];
      const vec2f velocity = back.previous < 0 && !points.empty() ? points.back().ball.velocity : back.velocity;
      points.push_back(
          {frame, {frames[frame].candidates[static_cast<std::size_t>(path / paths_per_candidate)], 0, velocity}});
      frame -= static_cast<std::size_t>(back.step);
      path = back.previous;
    }
    std::ranges::reverse(points);
  }
  std::ranges::reverse(stretches);
  return stretches;
}

/// The colour that most of the plain looks at a ball share. Those in which it hardly moves count less.
inline vec3f usual_colour(const std::vector<stretch>& stretches) {
  constexpr std::size_t most_trials = 64;
  std::vector<seen_ball> looks;
  for (const stretch& each : stretches) {
    for (const stretch::point& point : each.points) looks.push_back(point.ball);
  }
  vec3f colour{};
  float most = 0;
  for (std::size_t trial = 0; trial < looks.size(); trial += divide_up(looks.size(), most_trials)) {
    vec3f sum{};
    float total = 0;
    for (const seen_ball& look : looks) {
      const float weight = (square(look.quality) + 0.01F) * opacity(look) *
                           (0.2F + min(norm(look.velocity) / look.radius, 1.0F)) *
                           max(1 - square(colour_gap(look.colour, looks[trial].colour)), 0.0F);
      sum = sum + weight * look.colour;
      total += weight;
    }
    if (total <= most) continue;
    most = total;
    colour = sum / total;
  }
  return colour;
}

/// Takes out the candidates that the stretches have used, and those that overlap them.
inline void remove_used(std::vector<spotted_frame>& frames, const stretch& used) {
  for (const auto& [frame, ball] : used.points) {
    const vec2f centre = ball.centre;
    const float radius = ball.radius;
    std::erase_if(frames[frame].candidates,
                  [&](const ball_candidate& seen) { return norm(seen.centre - centre) < radius; });
  }
}

}  // namespace saccade::detail
