// Flights at even steps of time.
#pragma once

#include <algorithm>

#include "saccade/flight/detail/screening/placeholders.hpp"
#include "saccade/primitives/quantiles.hpp"

namespace saccade::detail {

/// Times within this share of a step of a sample count as that sample's, whatever rounding did to them.
inline constexpr float step_tolerance = 1e-3F;

/// Steps through a flight's pairs of consecutive usable observations: present, no placeholder, later than the last,
/// and not shown to be too late by the next two.
template <int D>
class interval_cursor {
  using observation = basic_observation<D>;

 public:
  SACCADE_HOST_DEVICE interval_cursor(const observation* flight, int count) : next_(flight), end_(flight + count) {}

  SACCADE_HOST_DEVICE bool advance() {
    while (next_ != end_) {
      const observation& sample = *next_++;
      if (!sample.present() || placeholders_.rejects(sample) || begins_placeholders(sample)) continue;
      if (sample.time <= after.time) continue;
      const auto contradicts = [&](const observation& next) {
        return sample.time > next.time && !(after.time >= next.time);
      };
      if (end_ - next_ >= 2 && contradicts(next_[0]) && contradicts(next_[1])) continue;
      before = after;
      after = sample;
      if (before.present()) return true;
    }
    return false;
  }

  observation before;
  observation after;

 private:
  /// A lost marker may be written as any fixed position. That shows as a sudden jump, which is then repeated exactly.
  SACCADE_HOST_DEVICE bool begins_placeholders(const observation& sample) const {
    if (D != 3 || next_ == end_ || !(next_->position == sample.position)) return false;
    if (!before.present()) return sample.position == vector_of<double, D>{};
    const auto speed = [](const observation& from, const observation& to) {
      return std::sqrt(dot(to.position - from.position, to.position - from.position)) / (to.time - from.time);
    };
    constexpr int most_speedup = 10;  // Nothing in free flight gains so much in one step.
    constexpr int least_speed = 1;    // In m/s, for a body that was at rest.
    return speed(after, sample) > most_speedup * speed(before, after) + least_speed;
  }

  placeholder_filter<D> placeholders_;
  const observation* next_;
  const observation* end_;
};

/// The median time between observations, or 0 if there are no two.
template <int D>
double median_interval(const std::vector<basic_trajectory<D>>& flights) {
  std::vector<double> intervals;
  for (const auto& flight : flights) {
    for (interval_cursor<D> pair{flight.data(), static_cast<int>(flight.size())}; pair.advance();) {
      intervals.push_back(pair.after.time - pair.before.time);
    }
  }
  return intervals.empty() ? 0 : quantile(std::move(intervals), 0.5);
}

/// A flight to be sampled every `step` seconds from its first usable observation, by linear interpolation.
template <int D>
class resampling {
  using observation = basic_observation<D>;

 public:
  SACCADE_HOST_DEVICE resampling(const observation* flight, int count, double step)
      : flight_(flight), count_(count), step_(step) {
    int pairs = 0;
    for (interval_cursor<D> pair{flight, count}; pair.advance();) {
      if (std::isnan(start_)) {
        start_ = pair.before.time;
        ends_[0] = ends_[1] = pair.before.position;
      }
      if (2 * ++pairs <= count) ends_[1] = pair.after.position;
      ends_[2] = pair.after.position;
      for (int axis = 0; axis < D; ++axis) reach_ = max(reach_, std::fabs(ends_[2][axis] - ends_[0][axis]));
      length_ = samples_until(pair.after.time);
    }
  }

  /// 0 for a flight with no two usable observations.
  SACCADE_HOST_DEVICE double length() const { return length_; }
  /// A longer one is nearly all gaps, as when its times are in another unit, and would take memory out of proportion.
  SACCADE_HOST_DEVICE double most_length() const { return 1024 + 16.0 * count_; }

  /// A point near the flight: the median of its first, middle and last positions, which one spike does not move.
  SACCADE_HOST_DEVICE vector_of<double, D> place() const {
    return make_vector<double, D>([&](int axis) {
      return clamp(ends_[1][axis], min(ends_[0][axis], ends_[2][axis]), max(ends_[0][axis], ends_[2][axis]));
    });
  }

  /// Whether floats that count from `origin` hold it to a millimetre, or to a four-thousandth of its size.
  SACCADE_HOST_DEVICE bool is_near(const vector_of<double, D>& origin) const {
    constexpr int most_sizes = 4096;    // A float rounds to 2⁻²⁴ of that distance, which is 2⁻¹² of the size.
    constexpr double least_size = 4.0;  // In metres, which gives the millimetre.
    const vector_of<double, D> offset = place() - origin;
    return length_ == 0 || dot(offset, offset) <= square(most_sizes * max(reach_, least_size));
  }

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
  double reach_ = 0;
  array<vector_of<double, D>, 3> ends_{};
};

}  // namespace saccade::detail
