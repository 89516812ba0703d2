// Systematic resampling. Weights are summed in runs, and then the runs' totals. Each level is first rounded to whole
// multiples of a power of two, so that no sum rounds: the draws are the same on every backend, in any order of adding.
#pragma once

#include "saccade/core/parameter.hpp"
#include "saccade/particles/particle_set.hpp"
#include "saccade/primitives/search.hpp"

namespace saccade {
namespace detail {

struct weight_sums {
  static constexpr int team_size = 256;
  static constexpr int run = 1024;

  int count;
  double* within_runs;  ///< The sum of a run's weights up to and including each.
  double* run_ends;     ///< The same over the runs' totals.
  double* total;

  SACCADE_HOST_DEVICE int runs() const { return divide_up(count, int{run}); }

  /// Writes the running sums of value(k) for k below `length`, which are rounded down to 34 bits of the largest. A
  /// double holds the sum of 2¹⁸ such numbers exactly. Each thread takes consecutive ones.
  SACCADE_HOST_DEVICE static double accumulate(const auto& team, int length, const auto& value, double* sums) {
    const int each = divide_up(length, int{team.size});
    const int first = team.rank() * each;
    const int end = min(first + each, length);
    double largest = 0;
    for (int k = first; k < end; ++k) largest = max(largest, value(k));
    largest = team.reduce(largest, [](double a, double b) { return max(a, b); });

    constexpr std::uint64_t exponent_bits = 0x7ff0000000000000;
    const double quantum = 0x1p-33 * bit_cast<double>(bit_cast<std::uint64_t>(max(largest, 1e-99)) & exponent_bits);
    const auto quanta = [&, per_unit = 1 / quantum](int k) { return static_cast<std::int64_t>(per_unit * value(k)); };
    std::int64_t own = 0;
    for (int k = first; k < end && team.size > 1; ++k) own += quanta(k);
    auto [sum, all] = team.scan(own);
    for (int k = first; k < end; ++k) sums[k] = quantum * static_cast<double>(sum += quanta(k));
    return quantum * static_cast<double>(max(sum, all));
  }
};

struct sum_within_runs : weight_sums {
  static constexpr int team_size = 512;
  const float* weights;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const auto weight = [own = weights + index * run](int k) -> double {
      return own[k] > 0 && own[k] < static_cast<float>(infinity) ? own[k] : 0;
    };
    const double sum = accumulate(team, min(count - index * run, int{run}), weight, within_runs + index * run);
    if (team.leads()) run_ends[index] = sum;
  }
};

struct sum_over_runs : weight_sums {
  static constexpr int team_size = 1024;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    const double sum = accumulate(team, runs(), [&](int index) { return run_ends[index]; }, run_ends);
    if (team.leads()) *total = sum;
  }
};

/// A team takes a run of the draws. A GPU's thread searches for each, and a CPU walks on from the last.
template <class Space>
struct draw_parents : weight_sums {
  static constexpr int draws_per_team = std::same_as<Space, host_space> ? run : team_size;
  per_frame<double, Space> offset;
  span<int, Space> parents;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const int first = index * draws_per_team;
    const auto draws = static_cast<int>(parents.size());
    const bool has_weight = *total > 0;
    const double length = has_weight ? *total : count;
    const double spacing = length / draws;
    const double start = *offset >= 0 && *offset < 1 ? *offset : 0;
    int parent = -1;
    for (const int k : team.share(min(draws - first, int{draws_per_team}))) {
      const double point = min((first + k + start) * spacing, (1 - 0x1p-50) * length);
      parent = has_weight ? find(point, team.size == 1 ? parent : -1) : static_cast<int>(point);
      parents[first + k] = parent;
    }
  }

 private:
  /// The weight that covers `point`. It is not before `earlier`, which may be -1.
  SACCADE_HOST_DEVICE int find(double point, int earlier) const {
    const bool is_near = earlier >= 0 && point < run_ends[earlier / run];
    const int index = is_near ? earlier / run : count_at_most(run_ends, runs(), point);
    const double rest = point - (index > 0 ? run_ends[index - 1] : 0);
    if (!is_near)
      return index * run + count_at_most(within_runs + index * run, min(count - index * run, int{run}), rest);
    while (within_runs[earlier] <= rest) ++earlier;
    return earlier;
  }
};

}  // namespace detail

/// Draws evenly spaced points along the sum of the weights, so each particle gets its expected number of children,
/// rounded up or down.
template <backend Backend>
class systematic_resampler {
  using space = space_of<Backend>;

 public:
  /// For up to `most` weights. Takes 8 bytes for each.
  systematic_resampler(const Backend& backend, int most)
      : within_runs_(backend, detail::checked_particles(most)),
        run_ends_(backend, divide_up(most, detail::weight_sums::run)),
        total_(backend) {}

  /// Enqueues as many draws as `parents` holds, in rising order, for `pick`. `offset` is a random number from 0 up
  /// to 1. Weights need not add up to 1. One that is negative or not finite counts as 0, and if all do, the draws are
  /// spread evenly. Throws if there are no weights or too many.
  void operator()(span<const float, space> weights, per_frame<double, space> offset, span<int, space> parents) {
    const Backend& backend = total_.backend();
    require_between("the number of weights", weights.size(), 1, within_runs_.size());
    require_between("the number of draws", parents.size(), 0, max_particles);
    offset.require_live(backend, "the offset");
    if (const double* given = offset.known(); given != nullptr && !(*given >= 0 && *given < 1)) {
      reject("the offset", describe(*given), "at least 0 and below 1");
    }
    const detail::weight_sums sums{.count = static_cast<int>(weights.size()),
                                   .within_runs = within_runs_.data(),
                                   .run_ends = run_ends_.data(),
                                   .total = total_.data()};
    using draw = detail::draw_parents<space>;
    backend.for_each_team(sums.runs(), detail::sum_within_runs{sums, weights.data()});
    backend.for_each_team(1, detail::sum_over_runs{sums});
    backend.for_each_team(divide_up(static_cast<int>(parents.size()), draw::draws_per_team),
                          draw{sums, offset, parents});
  }

  /// The sum of the last call's weights.
  const result<double, Backend>& total() const { return total_; }

 private:
  buffer<double, Backend> within_runs_;
  buffer<double, Backend> run_ends_;
  result<double, Backend> total_;
};

}  // namespace saccade
