// The work on each pixel before and after the step of a filter whose cells are odds.
#pragma once

#include "saccade/core/atomics.hpp"
#include "saccade/tbd/detail/markov/links.hpp"
#include "saccade/tbd/likelihood.hpp"

namespace saccade::detail {

#ifdef __CUDACC__
// An error in here: mark the rule's member SACCADE_HOST_DEVICE.
template <class Rule>
__device__ void probe_rule(typename Rule::value value) {
  Rule::to_log(Rule::merge(Rule::finish(Rule::combine(value, value, Rule::weight(1, 0)), Rule::from_log(0)), value));
}
#endif

/// A `grid_rule`, with what else `markov_step` needs.
template <class Rule, class Space>
struct odds_step : Rule {
  using value = typename Rule::value;
  static constexpr sampling reading = sampling::nearest;

  value start;
  image_view<const value, Space> inputs;

  SACCADE_HOST_DEVICE value input(int x, int y) const {
#ifdef __CUDA_ARCH__
    if (false) probe_rule<Rule>(start);  // NOLINT(readability-simplify-boolean-expr)
#endif
    return inputs(x, y);
  }
  SACCADE_HOST_DEVICE static float reported(value cell) { return Rule::to_log(cell); }
};

/// The fusion that a rule's `merge` makes.
template <class Rule>
struct merge_by {
  using value_type = typename Rule::value;

  SACCADE_HOST_DEVICE static value_type none() { return Rule::nothing; }
  SACCADE_HOST_DEVICE static value_type single(value_type cell, int /*index*/) { return cell; }
  SACCADE_HOST_DEVICE static value_type merge(value_type a, value_type b) { return Rule::merge(a, b); }
};

template <class Space>
struct odds_images {
  image_view<float, Space> log_odds;
  image_view<int, Space> excess;  ///< The bits of a float that is not negative, which order as it does.
};

/// Raises the excess of the pixels within `reach` of (x, y) to at least `amount`.
template <class Space>
SACCADE_HOST_DEVICE void spread_excess(image_view<int, Space> excess, int x, int y, int reach, float amount) {
  for (int row = max(y - reach, 0); row <= min(y + reach, excess.height() - 1); ++row) {
    for (int column = max(x - reach, 0); column <= min(x + reach, excess.width() - 1); ++column) {
      atomic_max(excess(column, row), bit_cast<int>(amount));
    }
  }
}

/// The odds of a target that is being followed would grow without end, and so would those of every path that branches
/// off it. But one target, which may end at any frame, is never more certain than its survival. So where the highest
/// log odds nearby exceed that, all are lowered by the excess. Few pixels have one, so those spread it.
template <class Rule, class Space>
struct report_odds {
  odds_images<Space> odds;
  image_view<const typename Rule::value, Space> fused;
  const filter_clock* clock;
  int reach;
  float certain_log_odds;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    if (clock->frames == 0) return;
    const float own = odds.log_odds(x, y) = Rule::to_log(fused(x, y));
    if (own > certain_log_odds) spread_excess(odds.excess, x, y, reach, own - certain_log_odds);
  }
};

/// Over a gap in time, a target's paths fan out beyond that reach. Each would then seem a certain target of its own, so
/// the excess is spread as far as they can get, and takes all of their certainty. A team takes a row.
template <class Space>
struct bridge_gap {
  odds_images<Space> odds;
  const filter_clock* clock;
  int reach;
  float certain_log_odds;
  double top_speed;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int y) const {
    const double travel = top_speed * (clock->now - clock->before);
    if (!(travel > reach)) return;
    const auto wider = static_cast<int>(min(travel, 1.0 * max_side)) + reach;
    for (const int x : team.share(odds.log_odds.width())) {
      const float own = odds.log_odds(x, y);
      if (own > certain_log_odds && is_summit(x, y)) spread_excess(odds.excess, x, y, wider, own);
    }
  }

  SACCADE_HOST_DEVICE bool is_summit(int x, int y) const {
    bool highest = true;
    for (int k = 0; k < 9; ++k) {
      const pixel_index other{x + k % 3 - 1, y + k / 3 - 1};
      highest &=
          !odds.log_odds.extent().contains(other.x, other.y) || odds.log_odds(other.x, other.y) <= odds.log_odds(x, y);
    }
    return highest;
  }
};

template <class Rule, class Likelihood, class Space>
struct weigh_pixels {
  odds_images<Space> odds;
  const_evidence_view<Space> frame;
  Likelihood likelihood;
  image_view<typename Rule::value, Space> inputs;
  image_view<float, Space> saturated;  ///< A sample's SNR where its likelihood has reached the limit, and otherwise 0.

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    const auto lowering = bit_cast<float>(odds.excess(x, y));
    const evidence_sample sample = frame(x, y);
    const float ratio = log_ratio(likelihood, sample);
    inputs(x, y) = Rule::from_log(max(ratio - lowering, -most_log_ratio));
    saturated(x, y) = ratio >= most_log_ratio ? sample.snr() : 0;
    if (lowering > 0) odds.excess(x, y) = 0;
  }
};

template <class Space>
struct forget_odds {
  odds_images<Space> odds;
  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    odds.log_odds(x, y) = -static_cast<float>(infinity);
    odds.excess(x, y) = 0;
  }
};

/// The position is the mean over the pixels around a peak, and the velocity that over the peak's cells.
template <class Rule, class Space>
struct describe_peak {
  markov_state<typename Rule::value> state;
  image_view<const float, Space> log_odds;
  image_view<const float, Space> saturated;

  SACCADE_HOST_DEVICE target_candidate operator()(pixel_index pixel, int /*image*/) const {
    const float peak = log_odds(pixel.x, pixel.y);
    const auto mean = [&](int count, const auto& log_odds_of, const auto& value_of) {
      vec2 sum{};
      double total = 0;
      for (int k = 0; k < count; ++k) {
        const double share = std::exp(log_odds_of(k) - peak);
        sum = sum + share * value_of(k);
        total += share;
      }
      return sum / total;
    };
    const auto beside = [](int k) { return pixel_index{k % 3 - 1, k / 3 - 1}; };
    const vec2 offset = mean(
        9,
        [&](int k) {
          const auto [x, y] = pixel + beside(k);
          return log_odds.extent().contains(x, y) ? log_odds(x, y) : -static_cast<float>(infinity);
        },
        [&](int k) { return beside(k).template as<double>(); });
    const auto* const cells = state.planes();
    const vec2 velocity = mean(
        state.velocities, [&](int k) { return Rule::to_log(cells[state.place(k, pixel.x, pixel.y)]); },
        [&](int k) { return state.velocity_list[k]; });
    const vec2 position = pixel.as<double>() + vec2{clamp(offset.x, -0.49, 0.49), clamp(offset.y, -0.49, 0.49)};
    return {saturated(pixel.x, pixel.y) > 0 ? brightest_near(pixel) : position, velocity,
            state.clock->origin + state.clock->now, peak};
  }

  /// A target that saturates the likelihood has a flat peak of odds, so the frame itself says where it is: at the mean,
  /// weighted by squared SNR, of the pixels around the summit that a climb from `pixel` reaches.
  SACCADE_HOST_DEVICE vec2 brightest_near(pixel_index pixel) const {
    for (;;) {
      pixel_index best = pixel;
      vec2 sum{};
      double total = 0;
      for (int k = 0; k < 25; ++k) {
        const pixel_index other = pixel + pixel_index{k % 5 - 2, k / 5 - 2};
        const float snr = saturated.extent().contains(other.x, other.y) ? max(saturated(other.x, other.y), 0.0F) : 0;
        if (snr > saturated(best.x, best.y)) best = other;
        sum = sum + square(double{snr}) * other.as<double>();
        total += square(double{snr});
      }
      if (best == pixel) return sum / total;
      pixel = best;
    }
  }
};

}  // namespace saccade::detail
