// The Kalman filters of many objects at once, whose measurements are known. A thread takes an object.
#pragma once

#include "saccade/core/copy.hpp"
#include "saccade/core/parameter.hpp"
#include "saccade/tracking/kalman.hpp"

namespace saccade {
namespace detail {

/// A measurement that is not finite is missing, and an estimate that is not finite has not begun.
template <class Filter>
SACCADE_HOST_DEVICE auto advanced(const Filter& filter, const typename Filter::estimate& before, double interval,
                                  const typename Filter::measurement& seen) {
  const bool is_seen = std::isfinite(dot(seen, seen));
  if (!(before.covariance[0][0] >= 0)) return is_seen ? filter.start(seen) : before;
  const auto now = filter.predict(before, static_cast<typename Filter::real>(interval));
  return is_seen ? filter.correct(now, seen) : now;
}

/// Every byte is set, which makes every number NaN.
template <class Estimate>
SACCADE_HOST_DEVICE Estimate not_begun() {
  Estimate estimate;
  memset(static_cast<void*>(&estimate), 0xff, sizeof estimate);
  return estimate;
}

template <class Filter, class Space>
struct advance_each {
  Filter filter;
  const typename Filter::measurement* measurements;
  per_frame<double, Space> interval;
  typename Filter::estimate* estimates;

  SACCADE_HOST_DEVICE void operator()(int object, int /*y*/, int /*z*/) const {
    estimates[object] = advanced(filter, estimates[object], *interval, measurements[object]);
  }
};

template <class Filter, class Space>
struct smooth_each {
  Filter filter;
  span<const double, Space> times;
  const typename Filter::measurement* measurements;
  std::int64_t objects;
  typename Filter::estimate* estimates;

  SACCADE_HOST_DEVICE void operator()(int object, int /*y*/, int /*z*/) const {
    auto estimate = not_begun<typename Filter::estimate>();
    for (std::int64_t k = 0; k < times.size(); ++k) {
      estimate = advanced(filter, estimate, k > 0 ? times[k] - times[k - 1] : 0, measurements[k * objects + object]);
      estimates[k * objects + object] = estimate;
    }
    for (std::int64_t k = times.size() - 2; k >= 0; --k) {
      auto& filtered = estimates[k * objects + object];
      if (!(filtered.covariance[0][0] >= 0)) break;
      filtered = estimate =
          filter.smooth(filtered, estimate, static_cast<typename Filter::real>(times[k + 1] - times[k]));
    }
  }
};

}  // namespace detail

/// Holds an estimate for each object. That is NaN until the object's first measurement. A measurement that is NaN is
/// missing.
template <state_model Model, backend Backend>
class kalman_batch {
  using space = space_of<Backend>;

 public:
  using estimate = typename Model::estimate;
  using measurement = typename Model::measurement;

  /// Throws if the model is invalid.
  kalman_batch(const Backend& backend, int objects, const Model& model)
      : filter_(validated(kalman{model})), estimates_(backend, objects) {
    reset();
  }

  /// Enqueues moving each estimate on by this much time, and correcting it by its measurement.
  void operator()(span<const measurement, space> measurements, per_frame<double, space> interval) {
    require_equal("the number of measurements", measurements.size(), estimates_.size());
    interval.require_live(estimates_.backend(), "the interval");
    if (interval.known() != nullptr) require_between("the interval", *interval.known(), 0, 1e30);
    estimates_.backend().for_each(objects(), detail::advance_each<kalman<Model>, space>{filter_, measurements.data(),
                                                                                        interval, estimates_.data()});
  }

  const buffer<estimate, Backend>& estimates() const { return estimates_; }
  void reset() { saccade::fill(estimates_.backend(), estimates_, detail::not_begun<estimate>()); }

  /// Enqueues filtering and smoothing a whole recording, which leaves `estimates()` alone. The times must not fall.
  /// Both the measurements and the results hold all objects at the first time, then all at the second, and so on.
  void smooth(span<const double, space> times, span<const measurement, space> measurements,
              span<estimate, space> smoothed) const {
    require_equal("the number of measurements", measurements.size(), times.size() * estimates_.size());
    require_equal("the number of results", smoothed.size(), measurements.size());
    estimates_.backend().for_each(
        objects(), detail::smooth_each<kalman<Model>, space>{filter_, times, measurements.data(), estimates_.size(),
                                                             smoothed.data()});
  }

 private:
  grid objects() const { return {static_cast<int>(estimates_.size())}; }

  kalman<Model> filter_;
  buffer<estimate, Backend> estimates_;
};

}  // namespace saccade
