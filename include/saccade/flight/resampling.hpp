// Flights at even steps of time.
#pragma once

#include <algorithm>

#include "saccade/flight/trajectory.hpp"

namespace saccade::detail {

/// Times within this share of a step of a sample count as that sample's, whatever rounding did to them.
inline constexpr double step_tolerance = 1e-3;

/// Steps through a flight's pairs of consecutive usable observations: present, later than the last, and not
/// shown to be too late by the next two.
template <int D>
class interval_cursor {
  using observation = basic_observation<D>;

 public:
  SACCADE_HOST_DEVICE interval_cursor(const observation* flight, int count) : next_(flight), end_(flight + count) {}

  SACCADE_HOST_DEVICE bool advance() {
    while (next_ != end_) {
      const observation& sample = *next_++;
      if (!sample.present() || sample.time <= after.time) continue;
      const auto belies = [&](const observation& next) {
        return sample.time > next.time && !(after.time >= next.time);
      };
      if (end_ - next_ >= 2 && belies(next_[0]) && belies(next_[1])) continue;
      before = after;
      after = sample;
      if (before.present()) return true;
    }
    return false;
  }

  observation before;
  observation after;

 private:
  const observation* next_;
  const observation* end_;
};

/// The value that `share` of the values lie below. There must be some.
inline double order_statistic(std::vector<double> values, double share) {
  const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

/// The median time between observations, or 0 if there are no two.
template <int D>
double median_interval(const std::vector<basic_trajectory<D>>& flights) {
  std::vector<double> intervals;
  for (const auto& flight : flights) {
    for (interval_cursor<D> pair{flight.data(), static_cast<int>(flight.size())}; pair.advance();) {
      intervals.push_back(pair.after.time - pair.before.time);
    }
  }
  return intervals.empty() ? 0 : order_statistic(std::move(intervals), 0.5);
}

/// A flight to be sampled every `step` seconds from its first usable observation, by linear interpolation.
template <int D>
class resampling {
  using observation = basic_observation<D>;

 public:
  SACCADE_HOST_DEVICE resampling(const observation* flight, int count, double step)
      : flight_(flight), count_(count), step_(step) {
    for (interval_cursor<D> pair{flight, count}; pair.advance();) {
      if (std::isnan(start_)) start_ = pair.before.time;
      length_ = samples_until(pair.after.time);
    }
  }

  /// 0 for a flight with no two usable observations.
  SACCADE_HOST_DEVICE double length() const { return length_; }
  /// A longer one is nearly all gaps, as when its times are in another unit, and would take memory out of proportion.
  SACCADE_HOST_DEVICE double most_length() const { return 1024 + 16.0 * count_; }

  /// Calls store(index, position) for each sample.
  SACCADE_HOST_DEVICE void write(const auto& store) const {
    int next = 0;
    for (interval_cursor<D> pair{flight_, count_}; pair.advance();) {
      const observation& before = pair.before;
      const observation& after = pair.after;
      for (const double end = samples_until(after.time); next < end; ++next) {
        const double share = (next * step_ - (before.time - start_)) / (after.time - before.time);
        store(next, before.position + min(share, 1.0) * (after.position - before.position));
      }
    }
  }

 private:
  SACCADE_HOST_DEVICE double samples_until(double time) const {
    return std::floor((time - start_) / step_ + step_tolerance) + 1;
  }

  const observation* flight_;
  int count_;
  double step_;
  double start_ = missing;
  double length_ = 0;
};

}  // namespace saccade::detail
