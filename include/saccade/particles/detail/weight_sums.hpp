// The running sums of weights, and systematic draws along them. They are integers, so no sum rounds: the draws are the
// same on every backend, in any order of adding.
//
// Weights are summed in runs, each in units of 2⁻³³ of its greatest power of two. The runs' totals are then shifted to
// one common unit, and summed in turn.
#pragma once

#include "saccade/core/parameter.hpp"
#include "saccade/core/team.hpp"
#include "saccade/primitives/search.hpp"

namespace saccade::detail {

/// In the common unit, draw k lies at first + k (spacing + fraction / 2³²).
struct draw_plan {
  std::int64_t first;
  std::int64_t spacing;
  std::uint32_t fraction;
  int exponent;  ///< Of the runs whose own unit is the common one.
  bool has_weight;

  SACCADE_HOST_DEVICE std::int64_t point(int k) const {
    return first + k * spacing + static_cast<std::int64_t>(std::uint64_t{fraction} * static_cast<unsigned>(k) >> 32);
  }
};

/// Times two to this power, rounded down.
SACCADE_HOST_DEVICE inline std::int64_t shifted(std::int64_t value, int power) {
  return power >= 0 ? value << min(power, 63) : value >> min(-power, 63);
}

struct weight_sums {
  static constexpr int run = 1024;
  static constexpr int extra_bits = 10;  ///< Below those of the greatest weight's mantissa.

  int count;
  std::int64_t* within_runs;  ///< The sum of a run's weights up to and including each.
  std::int64_t* run_ends;     ///< The same over the runs' totals.
  int* exponents;             ///< Of each run's greatest weight, as a float has it.
  draw_plan* plan;

  SACCADE_HOST_DEVICE int runs() const { return divide_up(count, int{run}); }
  SACCADE_HOST_DEVICE int length_of(int index) const { return min(count - index * run, int{run}); }
  SACCADE_HOST_DEVICE std::int64_t* sums_of(int index) const { return within_runs + index * run; }

  /// Writes the running sums of value(k) for k below `length`, and returns the last. Each thread takes consecutive
  /// ones.
  template <class Team>
  SACCADE_HOST_DEVICE static std::int64_t accumulate(const Team& team, int length, const auto& value,
                                                     std::int64_t* sums) {
    const int each = divide_up(length, int{Team::size});
    const int first = team.rank() * each;
    const int end = min(first + each, length);
    std::int64_t own = 0;
    for (int k = first; k < end; ++k) own += Team::size > 1 ? value(k) : sums[k] = value(k);
    auto [sum, all] = team.scan(own);
    for (int k = first; k < end; ++k) sums[k] = sum += Team::size > 1 ? value(k) : sums[k];
    return all;
  }
};

struct sum_within_runs : weight_sums {
  static constexpr int team_size = 512;
  static constexpr bool vectorised = true;
  const float* weights;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const auto bits_of = [own = weights + index * run](int k) {
      const auto bits = __builtin_bit_cast(int, own[k]);
      return bits < 0x7f800000 ? max(bits, 0) : 0;
    };
    const int length = length_of(index);
    int greatest = 0;
    for (const int k : team.share(length)) greatest = max(greatest, bits_of(k));
    const int exponent = max(team_max(team, greatest) >> 23, 1);
    const auto units = [&](int k) {
      const int own = max(bits_of(k) >> 23, 1);
      const auto mantissa = static_cast<std::uint64_t>(bits_of(k) - ((own - 1) << 23));
      return static_cast<std::int64_t>(mantissa << extra_bits >> static_cast<std::uint64_t>(min(exponent - own, 63)));
    };
    const std::int64_t sum = accumulate(team, length, units, sums_of(index));
    if (!team.leads()) return;
    run_ends[index] = sum;
    exponents[index] = exponent;
  }
};

template <class Space>
struct sum_over_runs : weight_sums {
  static constexpr int team_size = 1024;
  per_frame<double, Space> offset;
  int draws;
  double* total;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    int greatest = 1;
    for (const int index : team.share(runs())) greatest = max(greatest, exponents[index]);
    // A run's total has 44 bits, and all of them together get 62.
    const int common = team_max(team, greatest) - (18 - highest_bit(2 * static_cast<std::uint64_t>(runs()) - 1));
    const auto units = [&](int index) { return shifted(run_ends[index], exponents[index] - common); };
    const std::int64_t sum = accumulate(team, runs(), units, run_ends);
    if (!team.leads()) return;
    *total = std::ldexp(static_cast<double>(sum), common - 127 - 23 - extra_bits);

    // Without any weight, each counts 2³² units.
    const std::int64_t length = sum > 0 ? sum : std::int64_t{count} << 32;
    const std::int64_t spacing = length / max(draws, 1);
    const auto first =
        static_cast<std::int64_t>((*offset >= 0 && *offset < 1 ? *offset : 0) * static_cast<double>(spacing));
    *plan = {clamp<std::int64_t>(first, 0, spacing - 1), spacing,
             static_cast<std::uint32_t>((length % max(draws, 1) << 32) / max(draws, 1)), common, sum > 0};
  }
};

/// A team takes a run of the draws. A GPU's thread searches for each.
template <class Space>
struct draw_parents : weight_sums {
  static constexpr int team_size = 256;
  static constexpr int draws_per_team = std::same_as<Space, host_space> ? 4 * run : team_size;
  span<int, Space> parents;

  template <class Team>
  SACCADE_HOST_DEVICE void operator()(const Team& team, int index) const {
    const draw_plan draws = *plan;
    const int first = index * draws_per_team;
    const int length = min(static_cast<int>(parents.size()) - first, int{draws_per_team});
    // Where few are drawn of many, searching is the quicker on a CPU too.
    if (Team::size == 1 && draws.has_weight && count / 16 < parents.size()) return walk(draws, first, first + length);
    for (const int k : team.share(length)) parents[first + k] = parent_at(draws, draws.point(first + k));
  }

 private:
  SACCADE_HOST_DEVICE std::int64_t start_of(int index) const { return index > 0 ? run_ends[index - 1] : 0; }

  SACCADE_HOST_DEVICE int parent_at(const draw_plan& draws, std::int64_t point) const {
    if (!draws.has_weight) return static_cast<int>(point >> 32);
    const int index = count_at_most(run_ends, runs(), point);
    const std::int64_t rest = shifted(point - start_of(index), draws.exponent - exponents[index]);
    return index * run + count_at_most(sums_of(index), length_of(index), rest);
  }

  /// A CPU marks where each weight's draws begin, and then fills the gaps. No step waits for the one before it.
  SACCADE_HOST_DEVICE void walk(const draw_plan draws, int first, int end) const {
    int* const marks = parents.data();
    for (int k = first; k < end; ++k) marks[k] = 0;
    int parent = marks[first] = parent_at(draws, draws.point(first));
    const double per_unit = (1 - 1e-14) / (static_cast<double>(draws.spacing) + 0x1p-32 * draws.fraction);
    for (int index = parent / run, draw = first; index < runs() && draw < end; ++index) {
      const std::int64_t start = start_of(index);
      const std::int64_t stop = run_ends[index];
      const int power = exponents[index] - draws.exponent;
      for (const int last = index * run + length_of(index); parent < last && draw < end; ++parent) {
        const std::int64_t limit = min(start - shifted(-within_runs[parent], power), stop);
        // The guess is nearly always right, and never too high.
        draw = static_cast<int>(static_cast<double>(limit - draws.first) * per_unit + (1 - 1e-6));
        while (draws.point(draw) < limit) ++draw;
        if (draw < end) marks[draw] = parent + 1;
      }
    }
    for (int k = first, latest = 0; k < end; ++k) marks[k] = latest = max(latest, marks[k]);
  }
};

}  // namespace saccade::detail
