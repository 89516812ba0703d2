// Flights at even steps of time.
#pragma once

#include <algorithm>

#include "saccade/flight/prediction.hpp"
#include "saccade/flight/trajectory.hpp"

namespace saccade::detail {

/// Times within this share of a step of a sample count as that sample's, whatever rounding did to them.
inline constexpr double step_tolerance = 1e-3;

/// Steps through a flight's pairs of consecutive usable observations: present, and later than the last.
class interval_cursor {
 public:
  SACCADE_HOST_DEVICE interval_cursor(const observation* flight, int count) : next_(flight), end_(flight + count) {}

  SACCADE_HOST_DEVICE bool advance() {
    while (next_ != end_) {
      const observation& sample = *next_++;
      if (!sample.present() || sample.time <= after.time) continue;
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

/// The median time between observations, or 0 if there are no two.
inline double median_interval(const std::vector<trajectory>& flights) {
  std::vector<double> intervals;
  for (const trajectory& flight : flights) {
    for (interval_cursor pair{flight.data(), static_cast<int>(flight.size())}; pair.advance();) {
      intervals.push_back(pair.after.time - pair.before.time);
    }
  }
  if (intervals.empty()) return 0;
  const auto middle = intervals.begin() + std::ssize(intervals) / 2;
  std::nth_element(intervals.begin(), middle, intervals.end());
  return *middle;
}

/// A flight to be sampled every `step` seconds from its first usable observation, by linear interpolation.
class resampling {
 public:
  SACCADE_HOST_DEVICE resampling(const observation* flight, int count, double step)
      : flight_(flight), count_(count), step_(step) {
    for (interval_cursor pair{flight, count}; pair.advance();) {
      if (std::isnan(start_)) start_ = pair.before.time;
      length_ = samples_until(pair.after.time);
    }
  }

  /// 0 for a flight with no two usable observations.
  SACCADE_HOST_DEVICE double length() const { return length_; }
  /// A longer one is nearly all gaps, as when its times are in another unit, and would take memory out of proportion.
  SACCADE_HOST_DEVICE double most_length() const { return 1024 + 16.0 * count_; }

  SACCADE_HOST_DEVICE void write(vec3f* samples) const {
    int next = 0;
    for (interval_cursor pair{flight_, count_}; pair.advance();) {
      const observation& before = pair.before;
      const observation& after = pair.after;
      for (const double end = samples_until(after.time); next < end; ++next) {
        const double share = (next * step_ - (before.time - start_)) / (after.time - before.time);
        samples[next] = (before.position + min(share, 1.0) * (after.position - before.position)).as<float>();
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

/// A stored flight as a path in time, from 0 at its first sample. It has at least two samples.
struct stored_path {
  const vec3f* samples;
  int length;
  double step;
  vec3 gravity;

  SACCADE_HOST_DEVICE double duration() const { return (length - 1) * step; }

  /// Straight between the samples, and `tail()` after them.
  SACCADE_HOST_DEVICE parabola at(double time) const {
    if (time > duration() + step_tolerance * step) return tail().at(time);
    const auto index = static_cast<int>(clamp(time / step, 0.0, length - 2.0));
    const vec3 from = samples[index].as<double>();
    return parabola{index * step, from, (samples[index + 1].as<double>() - from) / step}.at(time);
  }

  /// The parabola under gravity that best fits the last ten samples, as it is at the last.
  SACCADE_HOST_DEVICE parabola tail() const {
    const int count = min(length, 10);
    const double middle = (count - 1) / 2.0;
    vec3 sum{};
    vec3 moment{};
    double spread = 0;
    for (int k = 0; k < count; ++k) {
      const double time = (k - middle) * step;
      const vec3 without_fall = samples[length - count + k].as<double>() - time * time / 2 * gravity;
      sum = sum + without_fall;
      moment = moment + time * without_fall;
      spread += time * time;
    }
    return parabola{duration() - middle * step, sum / count, moment / spread, gravity}.at(duration());
  }
};

}  // namespace saccade::detail
