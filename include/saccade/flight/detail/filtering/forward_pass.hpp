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
    int after_gap;      ///< The observation after its first gap that dwarfs the time beside it, or `count`.
    int before_gap;     ///< The last one used before that.
    int used_before;
  };

  SACCADE_HOST_DEVICE void forget(const stretch& found) const {
    for (int k = found.first; found.used > 0 && k <= found.last; ++k) smoothed[k].is_used = false;
  }

  /// A filter that meets a gap before it knows the drag and spin linearises about a wrong course, and then fills the
  /// gap of a fast flight metres off. So it learns them from what follows the gap, and begins again.
  SACCADE_HOST_DEVICE stretch filter_stretch(int begin) const {
    enum attempt : std::uint8_t { plain, beyond_gap, informed, plain_after_all };
    basic_motion_estimate<Real> foreseen;
    int from = begin;
    int tries = 4;  // Beyond the gap, where a spike or another gap may come next.
    // The loop spares further copies of the filter.
    SACCADE_DETAIL_ROLLED
    for (attempt turn = plain;;) {
      stretch found = filter_from(turn == beyond_gap ? from : begin, turn == informed ? &foreseen : nullptr);
      const bool has_gap = found.after_gap < count;
      const bool fails_at_gap = has_gap && found.is_cut_short && found.used - found.used_before <= outliers_to_restart;
      if (turn == plain && has_gap) {
        from = found.after_gap;
        turn = beyond_gap;
      } else if (turn == beyond_gap && found.is_confirmed && !has_gap) {
        foreseen = filtered[found.last].estimate;
        turn = informed;
      } else if (turn == beyond_gap && --tries > 0) {
        from = min(has_gap ? found.after_gap : found.first + 1, count);
      } else if (turn == beyond_gap || (turn == informed && fails_at_gap)) {
        turn = plain_after_all;  // What follows the gap is too little, or another flight.
      } else {
        if (fails_at_gap) cut_at_gap(found);
        return found;
      }
      forget(found);
    }
  }

  /// After a gap nearly anything passes the gate, so what nothing has confirmed is left to the next stretch. That one
  /// then fills the gap by flying back, which would miss a bounce.
  SACCADE_HOST_DEVICE void cut_at_gap(stretch& found) const {
    if (model.plain().bounce.restitution > 0 && found.after_gap > found.before_gap + 1) return;
    for (; found.last > found.before_gap; --found.last) smoothed[found.last].is_used = false;
    found.used = found.used_before;
  }

  /// Notes a gap before the observation k, or one that it shows to lie before the last.
  SACCADE_HOST_DEVICE void note_gap(const flight_filter<Real>& filter, int k, int before_last, stretch& found) const {
    constexpr float dwarfs = 3;
    const auto so_far = static_cast<float>(flight[found.last].time - flight[found.first].time);
    const auto step = static_cast<float>(flight[k].time - flight[found.last].time);
    const bool follows_gap = step > dwarfs * so_far;
    const bool last_follows_gap = step > 0 && so_far > dwarfs * step * static_cast<float>(found.used - 1);
    if (!(follows_gap || last_follows_gap) || !filter.is_real(flight[k])) return;
    found.after_gap = follows_gap ? k : found.last;
    found.before_gap = follows_gap ? found.last : before_last;
    found.used_before = follows_gap ? found.used : found.used - 1;
  }

  /// Whether the next two times lie between this one and `latest`. If it were taken, all up to it would be too early.
  SACCADE_HOST_DEVICE bool is_dated_ahead(int k, double latest) const {
    const auto is_between = [&](int next) { return flight[next].time < flight[k].time && flight[next].time > latest; };
    return k + 2 < count && is_between(k + 1) && is_between(k + 2);
  }

  SACCADE_HOST_DEVICE stretch filter_from(int begin, const basic_motion_estimate<Real>* foreseen) const {
    flight_filter<Real> filter;
    stretch found{count, count, 0, false, false, count, count, 0};
    int in_a_row = 0;
    int before_last = count;
    for (int k = begin; k < count && !found.is_cut_short; ++k) {
      if (found.used > 0 && is_dated_ahead(k, filter.estimate().time)) continue;
      if (found.used >= 2 && found.after_gap == count) note_gap(filter, k, before_last, found);
      const observation_outcome outcome = filter.observe(flight[k], model, foreseen);
      found.is_cut_short = outcome == observation_outcome::restarted && found.used > 0;
      if (outcome == observation_outcome::ignored && flight[k].present() && flight[k].time > filter.estimate().time)
        in_a_row = 0;
      if (outcome == observation_outcome::ignored || found.is_cut_short) continue;
      found.is_confirmed = ++in_a_row >= 3 || found.is_confirmed;
      if (++found.used == 1) found.first = k;
      if (found.used == 2)
        filtered[found.first].estimate = filter.start(model.plain(), flight[found.first], flight[k], foreseen);
      before_last = found.last;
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
