// The two thresholds of hysteresis, as a stage.
#pragma once

#include "saccade/core/views.hpp"
#include "saccade/edges/magnitude.hpp"
#include "saccade/stencil/pointwise.hpp"

namespace saccade {

/// Gradients above `low` are edges if they connect to one above `high`. Reversed thresholds are swapped.
struct edge_thresholds {
  double low = 50;
  double high = 150;

  void validate() const {
    if (std::isnan(low)) reject("low", "nan", "a number");
    if (std::isnan(high)) reject("high", "nan", "a number");
  }
};

/// Bit 0 is set for a candidate, and bit 1 too for a strong one.
enum class edge_strength : std::uint8_t { none = 0, weak = 1, strong = 3 };

namespace detail {

/// How a threshold as the user states it relates to the magnitudes that a chain gives.
struct threshold_units {
  gradient_norm norm = gradient_norm::l1;
  int divisor = 1;         ///< Of the gradients. It is a power of two.
  double most = infinity;  ///< Larger thresholds count as this.

  /// A suppressed pixel is 0 and must stay no edge, so negative thresholds count as 0.
  SACCADE_HOST_DEVICE double to_magnitude(double threshold) const {
    const double scaled = clamp(threshold * (1.0F / static_cast<float>(divisor)), 0.0, most);
    return norm == gradient_norm::l2 ? square(scaled) : scaled;
  }

  /// A threshold that the magnitude itself does not exceed, and any larger one does.
  SACCADE_HOST_DEVICE double to_threshold(double magnitude) const {
    if (norm == gradient_norm::l1) return magnitude * divisor;
    const double root = std::sqrt(magnitude);
    return (square(root) < magnitude ? std::nextafter(root, infinity) : root) * divisor;
  }
};

/// A threshold in each type that magnitudes come in, so that comparing never widens them.
struct threshold_level {
  double real;
  float single;
  std::int64_t widest;
  std::int32_t wide;
  std::int16_t narrow;

  threshold_level() = default;
  SACCADE_HOST_DEVICE explicit threshold_level(double level)
      : real(level),
        single(float_below(level)),
        widest(static_cast<std::int64_t>(min(level, 9e18))),
        wide(static_cast<std::int32_t>(min(level, 2147483647.0))),
        narrow(static_cast<std::int16_t>(min(level, 32767.0))) {}

  SACCADE_HOST_DEVICE bool is_below(float magnitude) const { return magnitude > single; }
  SACCADE_HOST_DEVICE bool is_below(std::int64_t magnitude) const { return magnitude > widest; }
  SACCADE_HOST_DEVICE bool is_below(std::int32_t magnitude) const { return magnitude > wide; }
  SACCADE_HOST_DEVICE bool is_below(std::int16_t magnitude) const { return magnitude > narrow; }
  template <class T>
  SACCADE_HOST_DEVICE bool is_below(T magnitude) const {
    if constexpr (std::integral<T> && sizeof(T) < 4) {
      return magnitude > wide;
    } else {
      return static_cast<double>(magnitude) > real;
    }
  }
};

struct threshold_levels {
  static constexpr int radius = 0;
  threshold_level low;
  threshold_level high;

  SACCADE_HOST_DEVICE edge_strength operator()(auto window) const {
    const auto magnitude = window(0, 0);
    const std::uint8_t candidate = low.is_below(magnitude) ? 1 : 0;
    const std::uint8_t strength = high.is_below(magnitude) ? 3 : candidate;
    return static_cast<edge_strength>(strength);
  }
};

}  // namespace detail

/// Takes magnitudes, and gives `weak` above the low threshold and `strong` above the high one. After
/// `suppress_non_maxima<l2>`, name that norm, and the thresholds are squared to match its magnitudes.
template <class Space = void>
class double_threshold {
 public:
  static constexpr int radius = 0;

  /// Fixed thresholds. NaN throws.
  double_threshold(double low, double high, gradient_norm norm = gradient_norm::l1)
      : given_(validated(edge_thresholds{low, high})), units_{norm}, fixed_(levels_of(given_)) {}

  /// Thresholds that are read from the backend's memory whenever the stage runs, so also by a replayed graph: a
  /// `parameter`, or a buffer with one pair for each image of a batch. A NaN among them gives no edges.
  template <std::convertible_to<span<const edge_thresholds, Space>> Stored>
  explicit double_threshold(const Stored& stored, gradient_norm norm = gradient_norm::l1)
      : stored_(stored), units_{norm} {
    require_at_least("the number of thresholds", stored_.size(), 1);
  }

  double_threshold in(detail::threshold_units units) const {
    double_threshold converted = *this;
    converted.units_ = units;
    converted.fixed_ = converted.levels_of(given_);
    return converted;
  }

  /// One pair, or none, serves any batch.
  span<const edge_thresholds, Space> reads() const
    requires(!std::is_void_v<Space>)
  {
    return {stored_.data(), stored_.size() > 1 ? stored_.size() : max_batch};
  }

  SACCADE_HOST_DEVICE detail::threshold_levels for_image(int image) const {
    if (std::is_void_v<Space> || stored_.size() == 0) return fixed_;
    return levels_of(stored_[stored_.size() == 1 ? 0 : image]);
  }

 private:
  SACCADE_HOST_DEVICE detail::threshold_levels levels_of(edge_thresholds pair) const {
    const bool is_missing = std::isnan(pair.low) || std::isnan(pair.high);
    const auto level = [&](double threshold) {
      return detail::threshold_level{is_missing ? infinity : units_.to_magnitude(threshold)};
    };
    return {level(min(pair.low, pair.high)), level(max(pair.low, pair.high))};
  }

  edge_thresholds given_;
  span<const edge_thresholds, Space> stored_;
  detail::threshold_units units_;
  detail::threshold_levels fixed_{};  ///< Worked out once, and not by every thread.
};

template <viewable Stored>
double_threshold(const Stored&, gradient_norm = {}) -> double_threshold<typename view_of<Stored>::memory_space>;

}  // namespace saccade
