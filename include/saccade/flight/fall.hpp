// How flights fall, which checks their unit of length and their up axis.
#pragma once

#include "saccade/core/errors.hpp"
#include "saccade/flight/detail/search/resampling.hpp"
#include "saccade/primitives/quantiles.hpp"

namespace saccade {

/// The median acceleration of some flights, in their own units. Spikes and bounces leave it alone.
struct measured_fall {
  vec3 acceleration{};
  vec3 across{};            ///< The same without the part along the velocity, which drag can make large.
  double error = infinity;  ///< The standard error of either along an axis. Infinite if the flights are too short.

  /// Whether no drag, lift or spin explains the difference from `gravity`: the flights fall much faster, or another
  /// way. What does not fall at all, because it rolls or glides, contradicts nothing.
  bool contradicts(vec3 gravity) const {
    constexpr double most_share = 2.4;    // Heavy topspin doubles the fall, and feet give 3.28.
    constexpr double least_share = 0.35;  // Heavy backspin halves it.
    const double strength = norm(gravity);
    if (strength == 0) return false;
    const double doubt = 4 * error / strength;
    const double down = dot(acceleration, gravity) / square(strength);
    const double whole = norm(acceleration) / strength - doubt;
    const double bend = norm(across) / strength - doubt;
    if (down - doubt > most_share || (whole > most_share && bend > most_share / 2)) return true;
    return down + doubt < least_share && whole > 0.6 && (bend > 0.25 || whole < 1.2);
  }

  /// What the flights seem to be, in words for a message.
  std::string likely_cause(vec3 gravity) const {
    const std::pair<double, const char*> units[] = {
        {3.28, "feet"}, {39.37, "inches"}, {100, "centimetres"}, {1000, "millimetres"}};
    const double share = norm(acceleration) / norm(gravity);
    const auto distance = [&](const auto& unit) { return std::fabs(std::log(share / unit.first)); };
    const auto& nearest = *std::ranges::min_element(units, {}, distance);
    std::string cause;
    if (share > 2) cause = distance(nearest) < 0.7 ? nearest.second : "another unit";
    if (share > 2) cause = "their lengths seem to be in " + cause;
    if (dot(acceleration, gravity) > 0.7 * norm(acceleration) * norm(gravity)) return cause;
    int axis = 0;
    for (int other = 1; other < 3; ++other) axis = abs(acceleration[other]) > abs(acceleration[axis]) ? other : axis;
    return cause + (cause.empty() ? "" : ", and ") + (acceleration[axis] > 0 ? "-" : "") + "xyz"[axis] +
           " seems to be up";
  }
};

namespace detail {

inline std::string describe_roughly(vec3 vector) {
  const auto part = [](double value) { return describe(std::round(10 * value) / 10 + 0.0); };
  return '(' + part(vector.x) + ", " + part(vector.y) + ", " + part(vector.z) + ')';
}

inline vec3 median_by_axis(const std::vector<vec3>& vectors) {
  vec3 median{};
  std::vector<double> values(vectors.size());
  for (int axis = 0; axis < 3; ++axis) {
    std::ranges::transform(vectors, values.begin(), [&](vec3 vector) { return vector[axis]; });
    median[axis] = quantile(values, 0.5);
  }
  return median;
}

}  // namespace detail

/// From second differences over a quarter of each flight, or over 0.2 s if that is less. It needs five observations
/// of one flight, or a few of several.
inline measured_fall measure_fall(const std::vector<trajectory>& flights) {
  std::vector<vec3> accelerations;
  std::vector<vec3> bends;
  for (const trajectory& flight : flights) {
    trajectory usable;
    for (detail::interval_cursor<3> pair{flight.data(), static_cast<int>(flight.size())}; pair.advance();) {
      if (usable.empty()) usable.push_back(pair.before);
      usable.push_back(pair.after);
    }
    if (usable.size() < 3) continue;
    const double duration = usable.back().time - usable.front().time;
    const auto stride =
        static_cast<std::size_t>(max(min(0.125, 0.1 / duration) * static_cast<double>(usable.size()), 1.0));
    for (std::size_t k = stride; k + stride < usable.size(); ++k) {
      const auto velocity = [&](std::size_t from, std::size_t to) {
        return (usable[to].position - usable[from].position) / (usable[to].time - usable[from].time);
      };
      const vec3 change = velocity(k, k + stride) - velocity(k - stride, k);
      const vec3 acceleration = 2 / (usable[k + stride].time - usable[k - stride].time) * change;
      const vec3 heading = normalised(velocity(k - stride, k + stride));
      const vec3 bend = acceleration - dot(acceleration, heading) * heading;
      if (!is_finite(bend)) continue;
      accelerations.push_back(acceleration);
      bends.push_back(bend);
    }
  }
  if (accelerations.size() < 3) return {};
  const vec3 median = detail::median_by_axis(accelerations);
  std::vector<double> misses(accelerations.size());
  std::ranges::transform(accelerations, misses.begin(), [&](vec3 each) { return norm(each - median); });
  // The median miss is 1.54 sigmas, and a median errs by 1.25 sigmas over the root of the count. Few misses, of which
  // some are the median's own, say too little, so three are not counted.
  const double count = max(static_cast<double>(misses.size()) - 3, 0.25);
  return {median, detail::median_by_axis(bends), 0.81 * quantile(misses, 0.5) / std::sqrt(count)};
}

/// Throws std::invalid_argument, saying what the flights seem to be, if their fall contradicts `gravity`.
inline void require_fall(const std::vector<trajectory>& flights, vec3 gravity) {
  const measured_fall fall = measure_fall(flights);
  if (!fall.contradicts(gravity)) return;
  reject("the flights' acceleration", detail::describe_roughly(fall.acceleration),
         "near gravity, " + detail::describe_roughly(gravity) + " m/s²: " + fall.likely_cause(gravity));
}

}  // namespace saccade
