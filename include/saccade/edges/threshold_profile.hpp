// Thresholds that follow a table: the light profile of a flight through an unevenly lit room.
#pragma once

#include <vector>

#include "saccade/core/parameter.hpp"
#include "saccade/edges/double_threshold.hpp"

namespace saccade {

/// The thresholds that hold at one key: a time, a frame's number or a distance, as the caller likes.
struct profile_entry {
  double key;
  edge_thresholds thresholds;
};

namespace detail {

template <class Space>
struct look_up_thresholds {
  span<const profile_entry, Space> entries;
  per_frame<double, Space> wanted;
  edge_thresholds* result;

  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const {
    const double key = *wanted;
    std::int64_t before = 0;
    std::int64_t after = entries.size() - 1;
    while (after - before > 1) {
      const std::int64_t middle = (before + after) / 2;
      (entries[middle].key <= key ? before : after) = middle;
    }
    const profile_entry a = entries[before];
    const profile_entry b = entries[after];
    const double share = key > a.key ? min((key - a.key) / (b.key - a.key), 1.0) : 0;
    const auto mix = [share](double from, double to) { return share == 1 ? to : from + share * (to - from); };
    *result = {mix(a.thresholds.low, b.thresholds.low), mix(a.thresholds.high, b.thresholds.high)};
  }
};

}  // namespace detail

/// Interpolates linearly between the entries of a table, and holds the first and the last beyond its ends.
template <backend Backend>
class threshold_profile {
  using space = space_of<Backend>;

 public:
  /// Throws unless there are entries, all finite, whose keys rise.
  threshold_profile(const Backend& backend, const std::vector<profile_entry>& entries)
      : entries_(saccade::upload(backend, checked(entries))), current_(backend, entries.front().thresholds) {}

  /// Enqueues the look-up, and returns `thresholds()`. A key that is NaN gives the first entry.
  /// Throws if the key is given by value during a capture.
  const result<edge_thresholds, Backend>& at(per_frame<double, space> key) {
    key.require_live(entries_.backend(), "the profile's key");
    entries_.backend().for_each(
        {}, detail::look_up_thresholds<space>{.entries = entries_, .wanted = key, .result = current_.data()});
    return current_;
  }

  /// Those of the last look-up, in the backend's memory.
  const result<edge_thresholds, Backend>& thresholds() const { return current_; }

 private:
  static const std::vector<profile_entry>& checked(const std::vector<profile_entry>& entries) {
    require_at_least("the number of entries", std::ssize(entries), 1);
    double last = -infinity;
    for (const auto& [key, pair] : entries) {
      require_finite("a key", key);
      require_finite("low", pair.low);
      require_finite("high", pair.high);
      if (key <= last) reject("a key", describe(key), "above the one before, " + describe(last));
      last = key;
    }
    return entries;  // NOLINT(bugprone-return-const-ref-from-parameter): used within the full expression
  }

  buffer<profile_entry, Backend> entries_;
  result<edge_thresholds, Backend> current_;
};

}  // namespace saccade
