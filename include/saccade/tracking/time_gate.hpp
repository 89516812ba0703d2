// Which frames of a stream to believe, by their times.
#pragma once

#include "saccade/core/math.hpp"
#include "saccade/core/parameter.hpp"
#include "saccade/tracking/time_list.hpp"

namespace saccade {

enum class time_verdict : std::uint8_t {
  taken,
  replaces_latest,  ///< It is taken, and shows that the frame before it had a wrong time.
  doubted,          ///< It lies far in the future, and is skipped. If the next time agrees, that one is taken.
  out_of_order,     ///< It goes back or is not finite, and is skipped.
};

/// Keeps one wrong time from ending a stream. All zero bytes are a gate that has seen nothing.
class time_gate {
 public:
  SACCADE_HOST_DEVICE double latest() const { return has_started_ ? latest_ : -infinity; }

  /// A time that `is_certain` is never doubted.
  SACCADE_HOST_DEVICE time_verdict judge(double time, bool is_certain) {
    if (!std::isfinite(time)) return time_verdict::out_of_order;
    if (!has_started_) return start(time, time_verdict::taken);
    if (time < latest_)
      return contradicts_latest(time) ? start(time, time_verdict::replaces_latest) : time_verdict::out_of_order;

    const double longest = has_interval_ ? max(longest_before_, latest_ - before_) : 0;
    const bool is_confirmed = is_certain || (has_doubt_ && time > doubted_);
    has_doubt_ = longest > 0 && time - latest_ > doubtful_gap * longest && !is_confirmed;
    doubted_ = time;
    if (has_doubt_) return time_verdict::doubted;
    longest_before_ = longest;
    before_ = latest_;
    latest_ = time;
    has_interval_ = true;
    return time_verdict::taken;
  }

  /// The gate as it would be after those of the times that are given by value. Throws unless there is a time for each
  /// frame, and those are finite and do not go back.
  template <class Space>
  time_gate after(const auto& backend, const time_list<Space>& times, int frames) const {
    require_equal("the number of times", times.size(), frames);
    time_gate gate = *this;
    if (times.stored() != nullptr) return gate;
    require_not_capturing(backend, "a frame's time");
    for (int k = 0; k < frames; ++k) {
      require_finite("a frame's time", times[k]);
      const double least = k > 0 ? times[k - 1] : gate.latest();
      const bool is_in_order = gate.judge(times[k], times.is_certain()) != time_verdict::out_of_order;
      if (k > 0 || !is_in_order) require_at_least("a frame's time", times[k], least);
    }
    return gate;
  }

 private:
  /// In units of the longest interval so far. Cameras pause for less, and a true gap of more costs one frame.
  static constexpr double doubtful_gap = 100;
  /// Likewise. After a shorter one, the stream passes the wrong time within a few frames.
  static constexpr double suspect_gap = 4;
  /// In units of time, since a first frame has no interval to be measured by.
  static constexpr double suspect_start = 1000;

  /// Whether the latest frame leapt ahead, and `time` goes on from the one before it.
  SACCADE_HOST_DEVICE bool contradicts_latest(double time) const {
    if (!has_interval_) return latest_ - time > suspect_start;
    const double since_before = time - before_;
    return since_before > 0 && latest_ - before_ > suspect_gap * max(longest_before_, since_before);
  }

  SACCADE_HOST_DEVICE time_verdict start(double time, time_verdict verdict) {
    *this = {};
    has_started_ = true;
    latest_ = time;
    return verdict;
  }

  double latest_ = 0;
  double before_ = 0;
  double longest_before_ = 0;  ///< Of the intervals before the last.
  double doubted_ = 0;
  bool has_started_ = false;
  bool has_interval_ = false;
  bool has_doubt_ = false;
};

}  // namespace saccade
