// Chooses a tree and its screen for the `tree_options`, by an estimate of what it costs.
#pragma once

#include "saccade/tbd/detail/tree/layout.hpp"
#include "saccade/tbd/thresholds.hpp"

namespace saccade::detail {

/// About how long a tree takes, in the time in which `shift_and_stack` adds one sample. The ratios are alike on both
/// backends, and using the same makes them choose alike. `marked_share` of the probes pass the screen.
SACCADE_DETAIL_SET_UP inline double tree_cost(const tree_plan& plan, extent pixels, double marked_share) {
  constexpr double of_packing = 12;
  constexpr double of_a_term = 0.7;
  constexpr double of_verifying = 25;
  constexpr int terms_of_probes = 20;  // There are 40, and they are in fast memory.
  const tree_layout layout{plan, pixels, 1, 0};
  if (!layout.fits) return infinity;
  const int tiles =
      divide_up(layout.piece.width, screen_tile::width) * divide_up(layout.piece.height, screen_tile::height);
  const double of_family = plan.levels.back().terms() + terms_of_probes;
  double cost = of_a_term * of_family * plan.families() * tiles * screen_tile::plane_words;
  for (std::size_t index = 0; index < layout.levels.size(); ++index) {
    cost += (index == 0 ? of_packing : of_a_term) * static_cast<double>(plan.levels[index].offsets.size()) *
            static_cast<double>(layout.levels[index].size.area());
  }
  const double marked = min(square(family_probes::across) * marked_share, 1.0) * static_cast<double>(pixels.area());
  return cost * layout.pieces() + of_verifying * marked * static_cast<double>(plan.members.size()) * plan.frames();
}

/// The indices of the times, from the earliest on.
inline std::vector<int> time_order(const std::vector<double>& times) {
  std::vector<int> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int k) { return std::pair{times[static_cast<std::size_t>(k)], k}; });
  return order;
}

/// It stays positive, so that a track with no samples does not pass.
inline double screen_of(const tree_plan& plan, const auto& options) {
  return max(screening_threshold(options.threshold, plan.correlation, options.miss_share), 0.01);
}

inline double cost_of(const tree_plan& plan, extent size, const auto& options) {
  return tree_cost(plan, options.cells(size), std::erfc(screen_of(plan, options) / std::numbers::sqrt2) / 2);
}

/// A coarser tree has fewer sums, but needs a lower screen, which more noise passes. This takes the cheapest.
SACCADE_DETAIL_SET_UP tree_plan plan_tree(extent size, const std::vector<vec2>& velocities, std::vector<double> times,
                                          const auto& options) {
  require_valid(validated(options).cells(not_empty(size)), 1);
  const double middle = middle_time(times);
  std::ranges::sort(times);
  for (double& time : times) time -= middle;
  tree_plan best{checked_velocities(velocities), times, options.psf_sigma, 1.45};
  for (const double coarseness : {1.2, 1.0, 0.8}) {
    tree_plan finer{velocities, times, options.psf_sigma, coarseness};
    if (cost_of(finer, size, options) > cost_of(best, size, options)) break;
    best = std::move(finer);
  }
  return best;
}

template <class Space>
tree_layout layout_of(const tree_plan& plan, extent size, const auto& options) {
  return {plan, options.cells(size), strips<Space>, options.memory_budget};
}

}  // namespace saccade::detail
