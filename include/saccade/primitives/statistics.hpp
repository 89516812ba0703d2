// The level and the spread of values, plainly and in a way that outliers do not disturb. Pass `solo_team{}` on the
// host.
#pragma once

#include "saccade/primitives/quantiles.hpp"

namespace saccade {

/// NaN and 0 if there are no values.
struct level_and_spread {
  float level;
  float spread;
};

/// The sums that a mean and a variance are made of.
struct value_sums {
  double count, sum, squares;

  SACCADE_HOST_DEVICE static value_sums of(double value) { return {1, value, square(value)}; }
  SACCADE_HOST_DEVICE double mean() const { return sum / count; }
  SACCADE_HOST_DEVICE double variance() const { return max(squares / count - square(sum / count), 0.0); }

  SACCADE_HOST_DEVICE friend value_sums operator+(value_sums a, value_sums b) {
    return {a.count + b.count, a.sum + b.sum, a.squares + b.squares};
  }
};

/// By a team: the mean and the standard deviation of the finite ones among value_at(0) to value_at(count - 1).
SACCADE_HOST_DEVICE level_and_spread plain_statistics(const auto& team, int count, const auto& value_at) {
  // The sums count from the first finite value, since a level far from zero would cancel the variance's digits.
  int first = count;
  for (const int i : team.share(count)) {
    if (!std::isfinite(static_cast<double>(value_at(i)))) continue;
    first = i;
    break;
  }
  first = team_min(team, first);
  if (first >= count) return {static_cast<float>(missing), 0};
  const double origin = value_at(first);
  value_sums all{};
  for (const int i : team.share(count)) {
    if (const double each = value_at(i); std::isfinite(each)) all = all + value_sums::of(each - origin);
  }
  all = team_sum(team, all);
  return {static_cast<float>(origin + all.mean()), static_cast<float>(std::sqrt(all.variance()))};
}

/// By a team: the median of the finite values, and 1.4826 times their median distance from it, which for normal noise
/// is the standard deviation. It holds while less than half of them are outliers, and reads each value 66 times.
SACCADE_HOST_DEVICE level_and_spread median_statistics(const auto& team, int count, const auto& value_at) {
  constexpr float sigmas_per_distance = 1.4826F;
  const float median = team_quantile(team, count, value_at, 0.5);
  const float distance = team_quantile(team, count, [&](int i) { return std::fabs(value_at(i) - median); }, 0.5);
  return {median, std::isnan(distance) ? 0 : sigmas_per_distance * distance};
}

/// By a team: sigma clipping. It starts from the 16% and 84% quantiles, which lie a standard deviation to each side,
/// and three times takes the mean and the deviation of the values within three deviations. Unlike the median, this also
/// resolves levels between whole numbers. Each value is read once, into the scratch `keys`, which must hold `count`.
template <int Capacity>
SACCADE_HOST_DEVICE level_and_spread clipped_statistics(const auto& team, int count, const auto& value_at,
                                                        array<int, Capacity>& keys) {
  for (const int i : team.share(count)) keys[i] = finite_key(value_at(i));
  const auto count_below = [&](const array<int, 2>& limits) {
    return team_count_below(team, count, [&](int i) { return keys[i]; }, limits);
  };
  const int present = count_below({{absent_key, 0}})[0];
  if (present == 0) return {static_cast<float>(missing), 0};

  const int tail = present * 16 / 100;
  const array<int, 2> ends = select_keys<2>({{tail, present - tail - 1}}, count_below);
  double spread = (double{from_ordered_bits(ends[1])} - from_ordered_bits(ends[0])) / 2;
  double level = from_ordered_bits(ends[0]) + spread;
  constexpr double kept_variance = 0.97334;  // Of a normal distribution that is cut at three deviations.
  for (int round = 0; round < 3; ++round) {
    value_sums kept{};
    for (const int i : team.share(count)) {
      const double deviation = from_ordered_bits(keys[i]) - level;
      if (std::fabs(deviation) <= 3 * spread) kept = kept + value_sums::of(deviation);
    }
    kept = team_sum(team, kept);
    if (kept.count == 0) break;
    level += kept.mean();
    spread = std::sqrt(kept.variance() / kept_variance);
  }
  return {static_cast<float>(level), static_cast<float>(spread)};
}

}  // namespace saccade
