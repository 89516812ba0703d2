// A recursive filter's time. It lives in the backend's memory, so that a replayed graph moves on.
#pragma once

#include <vector>

#include "saccade/core/parameter.hpp"
#include "saccade/tbd/time_gate.hpp"

namespace saccade {

/// How a recursive filter forgets: P ← α P + (1 - α) X.
struct forgetting {
  double alpha = 0.95;  ///< From 0 up to, but not including, 1.
  /// If positive, the state decays by α in this much time, however many frames come. If 0, it does so at each frame.
  double interval = 0;

  void validate() const {
    if (!(alpha >= 0 && alpha < 1)) detail::reject("alpha", detail::describe(alpha), "at least 0 and below 1");
    detail::require_between("interval", interval, 0, 1e100);
  }
};

namespace detail {

/// The most frames that one step of the clock takes.
inline constexpr int frames_per_step = 32;

/// Times count from the first frame. All zero bytes are a clock that has not started.
struct filter_clock {
  std::int64_t frames;  ///< How many have been taken.
  double origin;        ///< The first frame's time.
  double before;        ///< The time before the latest step.
  double now;
  float decay;                             ///< What the step does to the state.
  array<float, frames_per_step> gains;     ///< What it multiplies each of its frames by; 0 for one that is skipped.
  array<double, frames_per_step> elapsed;  ///< Their times.
  time_gate gate;
};

struct advance_clock {
  filter_clock* clock;
  forgetting rule;
  int count;
  bool is_certain;
  const double* stored;
  array<double, frames_per_step> given;

  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const {
    filter_clock& state = *clock;
    array<double, frames_per_step> decays;
    state.before = state.now;
    for (int k = 0; k < count; ++k) {
      const double time = stored != nullptr ? stored[k] : given[k];
      const time_verdict verdict = state.gate.judge(time, is_certain);
      if (verdict == time_verdict::replaces_latest) {  // The state has moved with the wrong time, and is of no use.
        state.frames = 0;
        state.before = state.now = 0;
      }
      if (state.frames == 0) state.origin = time;
      const double interval = (time - state.origin) - state.now;
      const bool taken = verdict <= time_verdict::replaces_latest && interval < infinity;
      decays[k] = taken ? decay_over(interval, state.frames) : 1;
      state.gains[k] = taken ? 1 : 0;
      state.frames += taken ? 1 : 0;
      state.elapsed[k] = state.now = taken ? time - state.origin : state.now;
    }
    double decay = 1;
    for (int k = count - 1; k >= 0; --k) {
      state.gains[k] *= static_cast<float>((1 - rule.alpha) * decay);
      decay *= decays[k];
    }
    state.decay = static_cast<float>(decay);
  }

  /// The first frame wipes out whatever the state held.
  SACCADE_HOST_DEVICE double decay_over(double interval, std::int64_t frames_before) const {
    if (frames_before == 0) return 0;
    return rule.interval > 0 ? std::pow(rule.alpha, interval / rule.interval) : rule.alpha;
  }
};

}  // namespace detail

/// The times of an update's frames: a number or a std::vector, or else a `parameter` or a buffer, which a replayed
/// graph reads anew. It refers to what it was made from.
template <class Space>
class time_list {
 public:
  time_list(double time) : only_(time) {}
  time_list(const std::vector<double>& times) : given_(&times), size_(std::ssize(times)) {}
  template <std::convertible_to<span<const double, Space>> Stored>
  time_list(const Stored& times)
      : stored_(span<const double, Space>{times}.data()), size_(span<const double, Space>{times}.size()) {}

  /// The same times, known to be right, so that a stream does not doubt one that follows a long gap.
  time_list as_certain() const {
    time_list certain = *this;
    certain.is_certain_ = true;
    return certain;
  }
  /// Those of a batch vouch for each other.
  bool is_certain() const { return is_certain_ || size_ > 1; }

  std::int64_t size() const { return size_; }
  /// Null if the times were given by value.
  const double* stored() const { return stored_; }
  /// Only for times given by value.
  double operator[](int index) const { return given_ != nullptr ? (*given_)[static_cast<std::size_t>(index)] : only_; }

 private:
  double only_ = 0;
  const std::vector<double>* given_ = nullptr;
  const double* stored_ = nullptr;
  std::int64_t size_ = 1;
  bool is_certain_ = false;
};

namespace detail {

template <class Backend>
class stream_clock {
  using times_type = time_list<space_of<Backend>>;

 public:
  stream_clock(const Backend& backend, const forgetting& rule) : clock_(backend), rule_(validated(rule)) {}

  const filter_clock* data() const { return clock_.data(); }

  /// Throws unless there is a time for each frame, and those given by value are finite and do not go back.
  /// Returns the gate as it would be after them.
  time_gate check(const times_type& times, int frames) const {
    require_equal("the number of times", times.size(), frames);
    if (times.stored() != nullptr) return given_;
    require_not_capturing(clock_.backend(), "a frame's time");
    time_gate gate = given_;
    for (int k = 0; k < frames; ++k) {
      require_finite("a frame's time", times[k]);
      const double least = k > 0 ? times[k - 1] : gate.latest();
      const bool is_in_order = gate.judge(times[k], times.is_certain()) != time_verdict::out_of_order;
      if (k > 0 || !is_in_order) require_at_least("a frame's time", times[k], least);
    }
    return gate;
  }
  void admit(const times_type& times, int frames) { given_ = check(times, frames); }

  void advance(const times_type& times, int first, int count) {
    advance_clock step{clock_.data(),
                       rule_,
                       count,
                       times.is_certain(),
                       times.stored() != nullptr ? times.stored() + first : nullptr,
                       {}};
    for (int k = 0; k < count && step.stored == nullptr; ++k) step.given[k] = times[first + k];
    clock_.backend().for_each({}, step);
  }

  void reset() {
    clock_.backend().for_each({}, store_value<filter_clock>{clock_.data(), {}});
    given_ = {};
  }

 private:
  result<filter_clock, Backend> clock_;
  forgetting rule_;
  time_gate given_;  ///< Has seen the times that were given by value.
};

}  // namespace detail
}  // namespace saccade
