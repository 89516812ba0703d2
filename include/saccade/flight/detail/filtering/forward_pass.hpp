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
      const stretch found = filter_from(begin);
      // Two observations fit any course, so if the next ones do not, one of those two is probably the outlier.
      if (found.used < 2 || (found.is_cut_short && !found.is_confirmed)) {
        for (int k = found.first; found.used > 0 && k <= found.last; ++k) smoothed[k].is_used = false;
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
  };

  SACCADE_HOST_DEVICE stretch filter_from(int begin) const {
    flight_filter<Real> filter;
    stretch found{count, count, 0, false, false};
    int in_a_row = 0;
    for (int k = begin; k < count && !found.is_cut_short; ++k) {
      const observation_outcome outcome = filter.observe(flight[k], model);
      found.is_cut_short = outcome == observation_outcome::restarted && found.used > 0;
      if (outcome == observation_outcome::ignored && flight[k].present() && flight[k].time > filter.estimate().time)
        in_a_row = 0;
      if (outcome == observation_outcome::ignored || found.is_cut_short) continue;
      found.is_confirmed = ++in_a_row >= 3 || found.is_confirmed;
      if (++found.used == 1) found.first = k;
      if (found.used == 2) {
        const observation& first = flight[found.first];
        filtered[found.first].estimate =
            first_estimate(model.plain(), first, flight[k], filter.noise_of(first, model.plain().noise));
      }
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
