// A recursive filter's time. It lives in the backend's memory, so that a replayed graph moves on.
#pragma once

#include <vector>

#include "saccade/core/parameter.hpp"
#include "saccade/tbd/forgetting.hpp"
#include "saccade/tracking/time_gate.hpp"

namespace saccade::detail {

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

  /// Whether a step of one frame has passed over it, because its time was wrong.
  SACCADE_HOST_DEVICE bool has_skipped_frame() const { return gains[0] == 0; }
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

template <class Backend>
class stream_clock {
  using times_type = time_list<space_of<Backend>>;

 public:
  stream_clock(const Backend& backend, const forgetting& rule) : clock_(backend), rule_(validated(rule)) {}

  const filter_clock* data() const { return clock_.data(); }

  time_gate check(const times_type& times, int frames) const { return given_.after(clock_.backend(), times, frames); }
  void admit(const times_type& times, int frames) { given_ = check(times, frames); }

  void advance(const times_type& times, int first, int count) {
    advance_clock step{.clock = clock_.data(),
                       .rule = rule_,
                       .count = count,
                       .is_certain = times.is_certain(),
                       .stored = times.stored() != nullptr ? times.stored() + first : nullptr,
                       .given = {}};
    for (int k = 0; k < count && step.stored == nullptr; ++k) step.given[k] = times[first + k];
    clock_.backend().for_each({}, step);
  }

  void reset() {
    clock_.backend().for_each({}, store_value<filter_clock>{.target = clock_.data(), .value = {}});
    given_ = {};
  }

 private:
  result<filter_clock, Backend> clock_;
  forgetting rule_;
  time_gate given_;  ///< Has seen the times that were given by value.
};

}  // namespace saccade::detail
