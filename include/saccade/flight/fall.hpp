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
    // An acceleration that does not point down is gravity along another axis if it is strong enough, and cannot be
    // drag: either it bends the path, which drag does not, or it is about as strong as gravity.
    constexpr double least_stray_share = 0.6;
    constexpr double least_bend = 0.25;
    constexpr double about_gravity = 1.2;
    constexpr int margin_sigmas = 4;  // So that noise alone hardly ever refuses a flight.
    const double strength = norm(gravity);
    if (strength == 0) return false;
    const double margin = margin_sigmas * error / strength;
    const double down = dot(acceleration, gravity) / square(strength);
    const double whole = norm(acceleration) / strength - margin;
    const double bend = norm(across) / strength - margin;
    if (down - margin > most_share || (whole > most_share && bend > most_share / 2)) return true;
    return down + margin < least_share && whole > least_stray_share && (bend > least_bend || whole < about_gravity);
  }

  /// What the flights seem to be, in words for a message.
  std::string likely_cause(vec3 gravity) const {
    constexpr double most_log_ratio = 0.7;  // A unit is named if it is right to a factor of 2, as spin allows.
    constexpr double least_cosine = 0.7;    // Within 45° of gravity, no other axis is nearer.
    const std::pair<double, const char*> units[] = {
        {3.28, "feet"}, {39.37, "inches"}, {100, "centimetres"}, {1000, "millimetres"}};
    const double share = norm(acceleration) / norm(gravity);
    const auto distance = [&](const auto& unit) { return std::fabs(std::log(share / unit.first)); };
    const auto& nearest = *std::ranges::min_element(units, {}, distance);
    std::string cause;
    if (share > 2) cause = distance(nearest) < most_log_ratio ? nearest.second : "another unit";
    if (share > 2) cause = "their lengths seem to be in " + cause;
    if (dot(acceleration, gravity) > least_cosine * norm(acceleration) * norm(gravity)) return cause;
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
  // Half the span of a difference. A longer one has less noise, but is more likely to hold a bounce.
  constexpr double stride_share = 0.125;
  constexpr double longest_stride = 0.1;  // In seconds.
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
    const auto stride = static_cast<std::size_t>(
        max(min(stride_share, longest_stride / duration) * static_cast<double>(usable.size()), 1.0));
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
  // The median miss is 1.54 sigmas, and a median errs by 1.25 sigmas over the root of the count.
  constexpr double error_per_miss = 0.81;
  // The median was fitted to these same samples, so a few of them understate its error. The count is lowered for that.
  constexpr int fitted = 3;
  constexpr double least_count = 0.25;
  const double count = max(static_cast<double>(misses.size()) - fitted, least_count);
  return {median, detail::median_by_axis(bends), error_per_miss * quantile(misses, 0.5) / std::sqrt(count)};
}

/// Throws std::invalid_argument, saying what the flights seem to be, if their fall contradicts `gravity`.
inline void require_fall(const std::vector<trajectory>& flights, vec3 gravity) {
  const measured_fall fall = measure_fall(flights);
  if (!fall.contradicts(gravity)) return;
  reject("the flights' acceleration", detail::describe_roughly(fall.acceleration),
         "near gravity, " + detail::describe_roughly(gravity) + " m/s²: " + fall.likely_cause(gravity));
}

}  // namespace saccade
