// The smoother's way forward through a flight, in either precision. One thread filters it, in stretches between the
// places where it leaves the model.
#pragma once

#include "saccade/flight/detail/filtering/flight_filter.hpp"
#include "saccade/flight/smoothed_sample.hpp"

namespace saccade::detail {

/// What the way back needs of an observation.
template <class Real>
struct filtered_sample {
  basic_motion_estimate<Real> estimate;  ///< If it is used. It counts from the observation's position.
  /// The used one that its estimate is moved from: itself, the last before it, or else the first of its stretch. It is
  /// -1 if it gets no estimate.
  int source;
  int later;      ///< The next used one, by which it is revised, or -1.
  bool is_first;  ///< Of the used ones in its stretch.
};

template <class Real>
struct smoothed_flight {
  const movable_model<Real>& model;
  const observation* flight;
  int count;
  filtered_sample<Real>* filtered;
  smoothed_sample* smoothed;
};

template <class Real>
class forward_pass : smoothed_flight<Real> {
  using job = smoothed_flight<Real>;
  using job::count, job::filtered, job::flight, job::model, job::smoothed;

 public:
  SACCADE_HOST_DEVICE explicit forward_pass(const job& given) : job(given) {}

  SACCADE_HOST_DEVICE void run() const {
    for (int k = 0; k < count; ++k) {
      smoothed[k].is_used = false;
      filtered[k].source = -1;
    }
    int written = 0;
    for (int begin = 0; begin < count;) {
      // A new filter would not know that these repeat what came before.
      while (begin > 0 && begin < count && flight[begin].position == flight[begin - 1].position) ++begin;
      const stretch found = filter_stretch(begin);
      // Two observations fit any course, so if the next ones do not, one of those two is probably the outlier.
      if (found.used < 2 || (found.is_cut_short && !found.is_confirmed)) {
        forget(found);
        begin = found.first + 1;
        continue;
      }
      begin = found.is_cut_short ? found.last + 1 : count;
      link(found, written, begin);
      written = begin;
    }
  }

 private:
  struct stretch {
    int first;  ///< Of the observations that are used.
    int last;
    int used;
    bool is_cut_short;
    bool is_confirmed;  ///< One was taken directly after two others.
    int after_gap;      ///< The first observation after a gap that dwarfs the time beside it, or `count`.
  };

  SACCADE_HOST_DEVICE void forget(const stretch& found) const {
    for (int k = found.first; found.used > 0 && k <= found.last; ++k) smoothed[k].is_used = false;
  }

  /// A filter that meets a gap before it knows the drag and spin linearises about a wrong course, and then fills the
  /// gap of a fast flight metres off. So it learns them from what follows the gap, and begins again.
  SACCADE_HOST_DEVICE stretch filter_stretch(int begin) const {
    enum attempt { plain, beyond_gap, informed, plain_after_all };
    basic_motion_estimate<Real> foreseen;
    int after_gap = count;
    // The loop spares further copies of the filter.
    SACCADE_DETAIL_ROLLED
    for (attempt turn = plain;;) {
      const stretch found = filter_from(turn == beyond_gap ? after_gap : begin, turn == informed ? &foreseen : nullptr);
      if (turn == plain && found.after_gap < count) {
        after_gap = found.after_gap;
        turn = beyond_gap;
      } else if (turn == beyond_gap && found.is_confirmed) {
        foreseen = filtered[found.last].estimate;
        turn = informed;
      } else if (turn == beyond_gap || (turn == informed && found.last <= after_gap)) {
        turn = plain_after_all;  // What follows the gap is too little, or another flight.
      } else {
        return found;
      }
      forget(found);
    }
  }

  /// What `after_gap` is, if the observation k is the first to show one.
  SACCADE_HOST_DEVICE int gap_shown_by(int k, const stretch& found) const {
    constexpr float dwarfs = 3;
    if (found.used < 2 || !flight[k].present()) return count;
    const auto before = static_cast<float>(flight[found.last].time - flight[found.first].time);
    const auto step = static_cast<float>(flight[k].time - flight[found.last].time);
    if (found.used == 2 && before > dwarfs * step) return found.last;
    return step > dwarfs * before ? k : count;
  }

  SACCADE_HOST_DEVICE stretch filter_from(int begin, const basic_motion_estimate<Real>* foreseen) const {
    flight_filter<Real> filter;
    stretch found{count, count, 0, false, false, count};
    int in_a_row = 0;
    for (int k = begin; k < count && !found.is_cut_short; ++k) {
      found.after_gap = min(found.after_gap, gap_shown_by(k, found));
      const observation_outcome outcome = filter.observe(flight[k], model, foreseen);
      found.is_cut_short = outcome == observation_outcome::restarted && found.used > 0;
      if (outcome == observation_outcome::ignored && flight[k].present() && flight[k].time > filter.estimate().time)
        in_a_row = 0;
      if (outcome == observation_outcome::ignored || found.is_cut_short) continue;
      found.is_confirmed = ++in_a_row >= 3 || found.is_confirmed;
      if (++found.used == 1) found.first = k;
      if (found.used == 2)
        filtered[found.first].estimate = filter.start(model.plain(), flight[found.first], flight[k], foreseen);
      filtered[found.last = k].estimate = filter.estimate();
      smoothed[k].is_used = true;
    }
    return found;
  }

  SACCADE_HOST_DEVICE void link(const stretch& found, int from, int until) const {
    for (int k = until - 1, source = found.last, later = -1; k >= from; --k) {
      if (source > k && k >= found.first) {
        later = source;
        for (source = k; !smoothed[source].is_used;) --source;
      }
      filtered[k].source = std::isfinite(flight[k].time) ? source : -1;
      filtered[k].later = k >= found.first ? later : -1;
      filtered[k].is_first = k == found.first;
    }
  }
};

}  // namespace saccade::detail
