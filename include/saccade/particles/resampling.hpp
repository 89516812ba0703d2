// Systematic resampling.
#pragma once

#include "saccade/particles/detail/weight_sums.hpp"
#include "saccade/particles/particle_set.hpp"

namespace saccade {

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
        exponents_(backend, run_ends_.size()),
        plan_(backend, 1),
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
                                   .exponents = exponents_.data(),
                                   .plan = plan_.data()};
    using draw = detail::draw_parents<space>;
    backend.for_each_team(sums.runs(), detail::sum_within_runs{sums, weights.data()});
    backend.for_each_team(1,
                          detail::sum_over_runs<space>{sums, offset, static_cast<int>(parents.size()), total_.data()});
    backend.for_each_team(divide_up(static_cast<int>(parents.size()), draw::draws_per_team), draw{sums, parents});
  }

  /// The sum of the last call's weights.
  const result<double, Backend>& total() const { return total_; }

 private:
  buffer<std::int64_t, Backend> within_runs_;
  buffer<std::int64_t, Backend> run_ends_;
  buffer<int, Backend> exponents_;
  buffer<detail::draw_plan, Backend> plan_;
  result<double, Backend> total_;
};

}  // namespace saccade
