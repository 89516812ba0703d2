// The work on each pixel before and after the step of a filter whose cells are odds.
#pragma once

#include "saccade/core/atomics.hpp"
#include "saccade/tbd/likelihood.hpp"
#include "saccade/tbd/markov_links.hpp"

namespace saccade::detail {

/// No cell gets past this, even that of a target which outruns its neighbourhood.
inline constexpr float most_log_odds = 45;

template <class Space>
struct odds_images {
  image_view<float, Space> log_odds;
  image_view<int, Space> excess;  ///< The bits of a float that is not negative, which order as it does.
};

/// The odds of a target that is being followed would grow without end, and so would those of every path that branches
/// off it. But one target, which may end at any frame, is never more certain than its survival. So where the highest
/// log odds nearby exceed that, all are lowered by the excess. Few pixels have one, so those spread it.
template <class Rule, class Space>
struct report_odds : odds_images<Space> {
  image_view<const typename Rule::value, Space> fused;
  const filter_clock* clock;
  int reach;
  float certain_log_odds;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    if (clock->frames == 0) return;
    const float own = this->log_odds(x, y) = Rule::reported(fused(x, y));
    if (!(own > certain_log_odds)) return;
    for (int row = max(y - reach, 0); row <= min(y + reach, fused.height() - 1); ++row) {
      for (int column = max(x - reach, 0); column <= min(x + reach, fused.width() - 1); ++column) {
        atomic_max(this->excess(column, row), bit_cast<int>(own - certain_log_odds));
      }
    }
  }
};

template <class Rule, class Likelihood, class Space>
struct weigh_pixels : odds_images<Space> {
  const_evidence_view<Space> frame;
  Likelihood likelihood;
  image_view<typename Rule::value, Space> inputs;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    const auto lowering = bit_cast<float>(this->excess(x, y));
    inputs(x, y) = Rule::from_log(max(log_ratio(likelihood, frame(x, y)) - lowering, -most_log_ratio));
    if (lowering > 0) this->excess(x, y) = 0;
  }
};

template <class Space>
struct forget_odds : odds_images<Space> {
  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    this->log_odds(x, y) = -static_cast<float>(infinity);
    this->excess(x, y) = 0;
  }
};

/// The position is the mean over the pixels around a peak, and the velocity that over the peak's cells.
template <class Rule, class Space>
struct describe_peak {
  markov_state<typename Rule::value> state;
  image_view<const float, Space> log_odds;

  SACCADE_HOST_DEVICE target_candidate operator()(pixel_index pixel) const {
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
        state.velocities, [&](int k) { return Rule::reported(cells[state.place(k, pixel.x, pixel.y)]); },
        [&](int k) { return state.velocity_list[k]; });
    return {pixel.as<double>() + vec2{clamp(offset.x, -0.49, 0.49), clamp(offset.y, -0.49, 0.49)}, velocity,
            state.clock->origin + state.clock->now, peak};
  }
};

}  // namespace saccade::detail
