// Cuts the frames, in the order of their times, into the runs that a tree sums.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "saccade/core/vector.hpp"

namespace saccade::detail {

/// A run of frames, from `first` up to `end`.
struct segment {
  int first;
  int end;
  double mean_time;
  double squares;  ///< Of the times' distances from their mean.

  int size() const { return end - first; }

  static segment of(const std::vector<double>& times, int first, int end) {
    segment run{first, end, 0, 0};
    for (int k = first; k < end; ++k) run.mean_time += times[static_cast<std::size_t>(k)] / run.size();
    for (int k = first; k < end; ++k) run.squares += square(times[static_cast<std::size_t>(k)] - run.mean_time);
    return run;
  }
};

struct segment_cut {
  double gain = -1;  ///< By how much the cut lowers the squares.
  int place = 0;
};

/// Cuts even times in the middle, and others in their widest gap, roughly.
inline segment_cut best_cut(const std::vector<double>& times, const segment& whole) {
  segment_cut best;
  double before = 0;
  for (int place = whole.first + 1; place < whole.end; ++place) {
    before += times[static_cast<std::size_t>(place - 1)] - whole.mean_time;
    const double gain = square(before) * whole.size() / (place - whole.first) / (whole.end - place);
    if (gain > best.gain) best = {gain, place};
  }
  return best;
}

/// Up to `most` parts that are each as short in time as can be.
SACCADE_DETAIL_SET_UP inline std::vector<segment> cut_by_time(const std::vector<double>& times, const segment& whole,
                                                              int most) {
  std::vector<segment> parts{whole};
  while (std::ssize(parts) < min(most, whole.size())) {
    const auto part =
        std::ranges::max_element(parts, {}, [&](const segment& each) { return best_cut(times, each).gain; });
    const segment cut = *part;
    const int place = best_cut(times, cut).place;
    *part = segment::of(times, place, cut.end);
    parts.insert(part, segment::of(times, cut.first, place));
  }
  return parts;
}

/// The mean square of each frame's time from the middle of its own segment.
inline double variance_within(const std::vector<segment>& segments) {
  double squares = 0;
  for (const segment& each : segments) squares += each.squares;
  return squares / segments.back().end;
}

}  // namespace saccade::detail
