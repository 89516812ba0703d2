// The level and the spread of values, plainly and in a way that outliers do not disturb. Pass `solo_team{}` on the
// host.
#pragma once

#include "saccade/core/strict.hpp"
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
SACCADE_DETAIL_OUT_OF_LINE SACCADE_HOST_DEVICE level_and_spread plain_statistics(const auto& team, int count,
                                                                                 const auto& value_at) {
  // The sums count from the first finite value, since a level far from zero would cancel the variance's digits.
  int first = count;
  for (const int i : team.share(count)) {
    if (!std::isfinite(+value_at(i))) continue;
    first = i;
    break;
  }
  first = team_min(team, first);
  if (first >= count) return {static_cast<float>(missing), 0};
  using real = decltype(value_at(0) + 0.0F);
  const real origin = value_at(first);
  // Short runs are summed in the values' own precision. One whose squares leave the range of floats is summed again.
  constexpr int run = 32;
  const int threads = team.size;
  value_sums all{};
  for (int start = team.rank(); start < count; start += run * threads) {
    const auto sum_in = [&]<class Sum>(Sum zero) {
      vector3<Sum> sums{zero, zero, zero};
      for (int i = start; i < min(start + run * threads, count); i += threads) {
        const Sum each = value_at(i);
        if (std::isfinite(each)) sums = sums + vector3<Sum>{1, each - origin, square(each - origin)};
      }
      return sums;
    };
    const vector3<real> quick = sum_in(real{0});
    const bool is_in_range = quick.z < 1e37F && (quick.z > 1e-30F || quick.y == 0);
    const vec3 sums = is_in_range ? quick.template as<double>() : sum_in(0.0);
    all = all + value_sums{sums.x, sums.y, sums.z};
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

namespace detail {

/// By a team: a level and a spread from the two keys that lie `sigmas` to each side in normal noise, and have `percent`
/// of the keys beyond them. Both are NaN if fewer than `least` keys are present.
SACCADE_HOST_DEVICE level_and_spread between_quantiles(const auto& count_below, int least, int percent, float sigmas) {
  const int present = count_below({{absent_key, 0}})[0];
  if (present < least) return {static_cast<float>(missing), static_cast<float>(missing)};
  const int tail = present * percent / 100;
  const array<int, 2> ends = select_keys<2>({{tail, present - tail - 1}}, count_below);
  const float half = from_ordered_bits(ends[1]) / 2 - from_ordered_bits(ends[0]) / 2;
  return {from_ordered_bits(ends[0]) + half, half / sigmas};
}

/// The quartiles of a sample are quick to find. If they tell nothing, it takes wider quantiles of all keys.
template <class Team>
SACCADE_HOST_DEVICE level_and_spread start_of_clipping(const Team& team, int count, const int* keys) {
  constexpr int sample_size = 256;
  if (count > sample_size) {
    array<int, divide_up(sample_size, Team::size)> own;
    for (int k = 0; k < own.size(); ++k) {
      // Steps of the golden ratio do not alias with the rows of an image.
      const auto place = static_cast<unsigned>(k * Team::size + team.rank());
      own[k] = place < sample_size ? keys[std::uint64_t{place * 0x9e3779b9U} * static_cast<unsigned>(count) >> 32]
                                   : absent_key;
    }
    const auto in_sample = [&](const array<int, 2>& limits) {
      return team.sum_each(team_count_below(solo_team{}, own.size(), [&](int k) { return own[k]; }, limits));
    };
    if (const level_and_spread start = between_quantiles(in_sample, sample_size / 4, 25, 0.6745F); start.spread > 0)
      return start;
  }
  const auto in_all = [&](const array<int, 2>& limits) {
    return team_count_below(team, count, [&](int i) { return keys[i]; }, limits);
  };
  return between_quantiles(in_all, 1, 16, 1);
}

}  // namespace detail

/// By a team: sigma clipping. It starts from two quantiles, and three times takes the mean and the deviation of the
/// values within three deviations. Unlike the median, this also resolves levels between whole numbers. Each value is
/// read once, into the scratch `keys`, which must hold `count`.
template <int Capacity>
SACCADE_HOST_DEVICE level_and_spread clipped_statistics(const auto& team, int count, const auto& value_at,
                                                        array<int, Capacity>& keys) {
  team.sync();
  for (const int i : team.share(count)) keys[i] = finite_key(value_at(i));
  team.sync();
  const auto [origin, first_spread] = detail::start_of_clipping(team, count, keys.begin());
  if (std::isnan(origin)) return {origin, 0};

  constexpr double kept_variance = 0.97334;  // Of a normal distribution that is cut at three deviations.
  constexpr float steps = 4096;              // In a deviation. Sums of integers do not depend on their order.
  double level = 0;
  double spread = first_spread;
  for (int round = 0; round < 3 && spread > 1e-33; ++round) {
    const auto centre = static_cast<float>(level);
    const auto scale = static_cast<float>(steps / spread);
    int kept = 0;
    std::int64_t sum = 0;
    std::int64_t squares = 0;
    for (const int i : team.share(count)) {
      const strict deviation = strict{from_ordered_bits(keys[i]) - origin - centre} * scale;
      // Adding this leaves the nearest integer in a float's last bits. A conversion would need a branch for NaN.
      constexpr float shift = 0x1.8p23F;
      const unsigned is_kept = std::fabs(deviation.value) <= 3 * steps ? 1 : 0;
      const auto rounded = static_cast<int>(
          (detail::bit_cast<unsigned>((deviation + shift).value) - detail::bit_cast<unsigned>(shift)) & -is_kept);
      kept += static_cast<int>(is_kept);
      sum += rounded;
      squares += square(rounded);
    }
    const vec3 totals = team_sum(team, vector3<std::int64_t>{kept, sum, squares}).template as<double>();
    const value_sums all{totals.x, totals.y, totals.z};
    if (all.count == 0) break;
    level = centre + all.mean() / scale;
    spread = std::sqrt(all.variance() / kept_variance) / scale;
  }
  return {static_cast<float>(origin + level), static_cast<float>(spread)};
}

}  // namespace saccade
