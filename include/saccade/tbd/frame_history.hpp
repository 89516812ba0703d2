// The latest prepared frames of a stream, in which a detector can follow tracks.
#pragma once

#include "saccade/tbd/detail/time/filter_clock.hpp"
#include "saccade/tbd/evidence.hpp"

namespace saccade {
namespace detail {

struct history_cursor {
  int slot;  ///< Of the frame that came last, or -1 if that was skipped.
  int next;
  time_gate gate;
};

struct advance_history {
  history_cursor* cursor;
  double* times;  ///< One for each slot, and then the latest.
  int length;
  bool is_certain;
  const double* stored;
  double given;

  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const {
    const double time = stored != nullptr ? *stored : given;
    const time_verdict verdict = cursor->gate.judge(time, is_certain);
    cursor->slot = -1;
    if (verdict > time_verdict::replaces_latest) return;
    cursor->slot = verdict == time_verdict::taken ? cursor->next : (cursor->next + length - 1) % length;
    cursor->next = (cursor->slot + 1) % length;
    times[cursor->slot] = times[length] = time;
  }
};

template <class Space>
struct store_in_history {
  const_evidence_view<Space> frame;
  const history_cursor* cursor;
  evidence_view<Space> frames;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    if (cursor->slot >= 0) write_sum(frames, x, y, frame(x, y), cursor->slot);
  }
};

}  // namespace detail

/// A ring of frames and their times. A slot that has had no frame is absent, and its time is NaN.
template <backend Backend>
class frame_history {
  using space = space_of<Backend>;

 public:
  frame_history(const Backend& backend, extent size, int length)
      : frames_(make_evidence(backend, not_empty(size), length)), times_(backend, length + 1), cursor_(backend) {
    require_at_least("the history's length", length, 1);
    reset();
  }

  /// Enqueues replacing the oldest frame. It skips the frames that a `recursive_tbd` would.
  void update(checked<const_evidence_view<space>> frame, const time_list<space>& time) {
    require_size("the frame", frame, frames_.signal.extent());
    require_equal("the number of times", time.size(), 1);
    const Backend& backend = times_.backend();
    if (time.stored() == nullptr) {
      require_not_capturing(backend, "a frame's time");
      given_.judge(time[0], time.is_certain());
    }
    backend.for_each({}, detail::advance_history{.cursor = cursor_.data(),
                                                 .times = times_.data(),
                                                 .length = length(),
                                                 .is_certain = time.is_certain(),
                                                 .stored = time.stored(),
                                                 .given = time[0]});
    backend.for_each({frame.width(), frame.height()},
                     detail::store_in_history<space>{.frame = frame, .cursor = cursor_.data(), .frames = frames_});
  }

  /// Throws if a `recursive_tbd` would refuse this time for the next frame.
  void require_next(const time_list<space>& time) const { given_.after(times_.backend(), time, 1); }

  /// The frames, in the ring's order.
  timed_evidence<space> view() const { return {frames_, {times_.data(), length()}}; }
  /// The time of the latest frame.
  span<const double, space> now() const { return {times_.data() + length(), 1}; }

  /// Enqueues forgetting all frames.
  void reset() {
    const Backend& backend = times_.backend();
    backend.for_each({frames_.signal.width(), frames_.signal.height(), length()},
                     detail::clear_evidence<space>{frames_});
    saccade::fill(backend, times_, missing);
    backend.for_each({}, detail::store_value<detail::history_cursor>{.target = cursor_.data(), .value = {}});
    given_ = {};
  }

 private:
  int length() const { return frames_.signal.batch(); }

  evidence<Backend> frames_;
  buffer<double, Backend> times_;
  result<detail::history_cursor, Backend> cursor_;
  time_gate given_;  ///< Has seen the times that were given by value.
};

}  // namespace saccade
