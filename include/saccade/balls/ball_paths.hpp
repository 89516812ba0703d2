// The balls of a whole recording, chosen from each frame's candidates by the paths that they make. It runs on the host.
#pragma once

#include "saccade/balls/detail/paths/stretches.hpp"

namespace saccade {

struct ball_paths {
  std::vector<std::vector<seen_ball>> frames;  ///< The balls that are seen in each, by their ids.
  std::vector<vec3f> colours;                  ///< Of each ball that was found. A second search can use them.
};

namespace detail {

/// Balls that look alike may have been swapped between their stretches. Each goes to the ball that was last nearest.
inline void settle_identities(std::vector<stretch>& stretches, const std::vector<colour_clue>& clues) {
  constexpr float other_colour = 1e6;
  std::ranges::sort(stretches, {}, [](const stretch& each) { return each.points.front().frame; });
  std::vector<const stretch::point*> last(clues.size());
  for (stretch& each : stretches) {
    const stretch::point& first = each.points.front();
    const vec3f colour = each.ball >= 0 ? clues[static_cast<std::size_t>(each.ball)].colour : first.ball.colour;
    std::size_t best = 0;
    auto least = static_cast<float>(infinity);
    for (std::size_t ball = 0; ball < clues.size(); ++ball) {
      if (last[ball] != nullptr && last[ball]->frame >= first.frame) continue;
      float cost = colour_gap(clues[ball].colour, colour) > 1 ? other_colour : 0;
      if (last[ball] == nullptr) {
        cost += 30;
      } else {
        const auto frames = static_cast<float>(first.frame - last[ball]->frame);
        const vec2f expected = last[ball]->ball.place + min(frames, 3.0F) * last[ball]->ball.velocity;
        cost += norm(first.ball.place - expected) / first.ball.radius / std::sqrt(frames) + std::log(frames);
      }
      best = cost < least ? ball : best;
      least = min(least, cost);
    }
    each.ball = static_cast<int>(best);
    last[best] = &each.points.back();
  }
}

/// Adds plain stretches that no ball's colour fits, where there is room: a ball may be swapped, or fly into other
/// light.
inline void add_strangers(std::vector<stretch>& stretches, std::vector<spotted_frame>& frames, int balls) {
  constexpr float least_quality = 0.75F;
  std::vector<int> counts(frames.size());
  const auto span_of = [&](const stretch& each) {
    return std::ranges::subrange(&counts[each.points.front().frame], &counts[each.points.back().frame] + 1);
  };
  const auto count = [&](const stretch& each) { std::ranges::for_each(span_of(each), [](int& taken) { ++taken; }); };
  std::ranges::for_each(stretches, count);
  for (std::size_t frame = 0; frame < frames.size(); ++frame) {
    std::erase_if(frames[frame].candidates,
                  [&](const ball_candidate& seen) { return counts[frame] >= balls || seen.quality < least_quality; });
  }
  for (stretch& each : best_stretches(frames, {})) {
    if (std::ranges::max(span_of(each)) >= balls) continue;
    each.ball = -1;
    stretches.push_back(each);
  }
}

}  // namespace detail

/// Finds each ball's best path through all frames, learns its colour there, and finds the path again by that colour.
/// Throws unless the frames' numbers rise, and the candidates are finite and have a radius.
inline ball_paths choose_balls(std::vector<spotted_frame> frames, const ball_search& search) {
  using detail::colour_clue;
  search.validate();
  for (std::size_t k = 0; k < frames.size(); ++k) {
    require_positive("the step to a frame's number", k == 0 ? 1 : frames[k].number - frames[k - 1].number);
    for (const ball_candidate& seen : frames[k].candidates) {
      require_positive("a candidate's radius", seen.radius);
      require_finite("a candidate's place", norm(seen.place) + norm(seen.streak));
    }
  }
  ball_paths paths{.frames = std::vector<std::vector<seen_ball>>(frames.size()), .colours = {}};
  std::vector<detail::stretch> stretches;
  std::vector<colour_clue> clues(static_cast<std::size_t>(search.balls));
  for (std::size_t ball = 0; ball < clues.size(); ++ball) {
    if (ball < search.colours.size()) clues[ball] = {search.colours[ball], colour_clue::named};
    const std::vector<detail::stretch> rough = detail::best_stretches(frames, clues[ball]);
    if (rough.empty() && clues[ball].source == colour_clue::none) break;
    if (rough.empty()) continue;
    const vec3f colour = detail::usual_colour(rough);
    if (clues[ball].source == colour_clue::named && !answers_to(colour, clues[ball].colour)) continue;
    clues[ball] = {colour, colour_clue::learned};
    paths.colours.push_back(colour);
    for (detail::stretch& each : detail::best_stretches(frames, clues[ball])) {
      each.ball = static_cast<int>(ball);
      detail::remove_used(frames, each);
      stretches.push_back(std::move(each));
    }
  }
  if (search.colours.empty()) detail::add_strangers(stretches, frames, search.balls);
  detail::settle_identities(stretches, clues);
  for (const detail::stretch& each : stretches) {
    for (const auto& [frame, ball] : each.points) paths.frames[frame].emplace_back(ball).id = each.ball + 1;
  }
  for (std::vector<seen_ball>& balls : paths.frames) std::ranges::sort(balls, {}, &seen_ball::id);
  return paths;
}

}  // namespace saccade
