// Finds the level surface, if there is one, that stored flights bounce on.
#pragma once

#include <algorithm>

#include "saccade/flight/detail/search/resampling.hpp"
#include "saccade/flight/motion.hpp"
#include "saccade/primitives/quantiles.hpp"

namespace saccade::detail {

template <class T>
double median_of(const std::vector<T>& items, const auto& value_of) {
  std::vector<double> values(items.size());
  std::ranges::transform(items, values.begin(), value_of);
  return quantile(values, 0.5);
}

struct seen_bounce {
  vec3 position;
  double restitution;
};

/// Where a flight at even steps turns sharply from falling to rising: the meeting of the parabolas before and after.
inline void find_bounces(const trajectory& flight, vec3 gravity, std::vector<seen_bounce>& bounces) {
  constexpr std::size_t reach = 4;     // The samples on each side that give a parabola.
  constexpr double least_speed = 0.3;  // In m/s. A slower turn may be noise on a body that rolls.
  const vec3 up = -normalised(gravity);
  const auto through = [&](const observation& a, const observation& b, double time) {
    const double lapse = b.time - a.time;
    return parabola{a.time, a.position, (b.position - a.position) / lapse - lapse / 2 * gravity, gravity}.at(time);
  };
  for (std::size_t k = reach; k + reach < flight.size(); ++k) {
    const auto is_lower = [&](const observation& other) { return dot(up, other.position - flight[k].position) < 0; };
    if (std::any_of(&flight[k - reach], &flight[k + reach] + 1, is_lower)) continue;
    const double least_drop = least_speed / 2 * (flight[k].time - flight[k - reach].time);
    if (dot(up, flight[k - reach].position - flight[k].position) < least_drop) continue;
    const parabola before = through(flight[k - reach], flight[k - 1], flight[k].time);
    const parabola after = through(flight[k + 1], flight[k + reach], flight[k].time);
    const double fall = -dot(up, before.velocity);
    const double rise = dot(up, after.velocity);
    if (fall < least_speed || rise < least_speed) continue;
    // Both parabolas have the same acceleration, so the height between them closes at a constant rate.
    const double delay = dot(up, before.position - after.position) / (fall + rise);
    const double gained = norm(gravity) * delay;
    bounces.push_back({before.at(before.time + delay).position, (rise - gained) / (fall + gained)});
  }
}

/// A tenth of the flights must bounce, most of them at one height. The surface ends with the bounces if some flights
/// pass below it.
inline bounce_surface learn_bounce(const std::vector<trajectory>& flights, vec3 gravity) {
  constexpr std::size_t least_bounces = 3;    // For a median that one false bounce does not decide.
  constexpr int flights_per_bounce = 10;      // Rarer bounces are taken for accidents.
  constexpr double least_restitution = 0.01;  // 0 would mean that there is no surface.
  constexpr double first_friction = 0.2;      // The middle of its range. `learn_motion` tunes it.
  if (norm(gravity) == 0) return {};
  const vec3 up = -normalised(gravity);
  std::vector<seen_bounce> bounces;
  for (const trajectory& flight : flights) find_bounces(flight, gravity, bounces);
  const std::size_t all = bounces.size();
  if (all < least_bounces) return {};
  bounce_surface surface{{up, median_of(bounces, [&](const seen_bounce& bounce) { return dot(up, bounce.position); })}};
  const auto height_of = [&](const auto& point) { return surface.level.height_of(point.position); };
  std::erase_if(bounces, [&](const seen_bounce& bounce) { return std::fabs(height_of(bounce)) > bounce_depth; });
  if (2 * bounces.size() < all || flights_per_bounce * bounces.size() < flights.size()) return {};
  surface.restitution =
      clamp(median_of(bounces, [](const seen_bounce& bounce) { return bounce.restitution; }), least_restitution, 1.0);
  surface.friction = first_friction;

  // It takes three samples well below the surface, so that noise or a spike does not count.
  const auto passes_below = [&](const trajectory& flight) {
    return std::ranges::count_if(flight, [&](const observation& at) { return height_of(at) < -2 * bounce_depth; }) > 2;
  };
  if (std::ranges::none_of(flights, passes_below)) return surface;
  constexpr double margin = 0.05;  // In metres. The surface reaches a little beyond the outermost bounces.
  std::swap(surface.least, surface.most);
  for (const seen_bounce& bounce : bounces) {
    for (int axis = 0; axis < 3; ++axis) {
      surface.least[axis] = min(surface.least[axis], bounce.position[axis] - margin);
      surface.most[axis] = max(surface.most[axis], bounce.position[axis] + margin);
    }
  }
  return surface;
}

}  // namespace saccade::detail
