// Fits frames whose times only the backend knows into a tree that was planned for other times. Each frame joins the
// segment of level 1 that is nearest in time, at the offsets of its own time. The later levels stay as they are.
#pragma once

#include "saccade/primitives/compact.hpp"
#include "saccade/primitives/team_sort.hpp"
#include "saccade/tbd/detail/tree/plan.hpp"
#include "saccade/tbd/detail/tree/sums.hpp"

namespace saccade::detail {

/// One team.
struct retime_frames {
  static constexpr int team_size = 256;

  const double* times;
  const double* latest;
  int frames;
  double half_span;
  int stride;
  vec2 root_velocity;
  const float* boundaries;  ///< The time at which each segment begins, and then that at which the last ends.
  int segments;
  const tree_node* nodes;
  int node_count;
  const vec2* errors;
  plane_places place_of;

  double* reference;
  timed_frame* order;
  int* starts;
  std::int64_t* places;
  int* too_sparse;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    double earliest = *latest;
    for (const int index : team.share(frames)) {
      if (times[index] >= *latest - 2 * half_span) earliest = min(earliest, times[index]);
    }
    const double middle = *latest - (*latest - team_min(team, earliest)) / 2;
    const auto frame_at = [&](int index) {
      const double time = times[index] - middle;
      return timed_frame{index, static_cast<float>(time),
                         std::isnan(time) ? pixel_index{} : nearest_offset(stride * time * root_velocity)};
    };
    const auto is_within = [&](const timed_frame& frame) {
      return times[frame.index] >= *latest - 2 * half_span && times[frame.index] <= *latest;
    };
    const int count = team_compact(team, frames, frame_at, is_within, order, frames);
    team_sort(team, order, count, [](const timed_frame& a, const timed_frame& b) {
      return a.time < b.time || (a.time == b.time && a.index < b.index);
    });
    if (team.leads()) *reference = middle;
    if (2 * count < frames && are_too_sparse(team) && team.leads()) *too_sparse = 1;

    for (const int segment : team.share(segments + 1)) {
      int before = 0;
      while (before < count && order[before].time < boundaries[segment]) ++before;
      starts[segment] = before;
    }
    team.sync();
    for (const int k : team.share(node_count * segments)) {
      const int node = k / segments;
      for (int term = starts[k % segments]; term < starts[k % segments + 1]; ++term) {
        const pixel_index offset = nearest_offset(double{order[term].time} * nodes[node].velocity + errors[k] -
                                                  order[term].offset.template as<double>() / double(stride));
        const int reach = place_of.reach;
        places[node * frames + term] = place_of(term, {clamp(offset.x, -reach, reach), clamp(offset.y, -reach, reach)});
      }
    }
  }

  /// Whether no two frames are so near that the window could hold half of them. A pause alone does not do that.
  SACCADE_HOST_DEVICE bool are_too_sparse(const auto& team) const {
    constexpr int least_frames = 5;
    int known = 0;
    bool has_near = false;
    for (const int index : team.share(frames)) {
      if (std::isnan(times[index])) continue;
      ++known;
      for (int other = index; other-- > 0 && !has_near;)
        has_near = std::fabs(times[other] - times[index]) * frames <= 4 * half_span;
    }
    return !team.any(has_near) && team_sum(team, known) >= least_frames;
  }
};

/// Halfway between the segments. The first and the last are open.
inline std::vector<float> segment_boundaries(const tree_plan& plan) {
  const auto time = [&](int frame) { return plan.times[static_cast<std::size_t>(frame)]; };
  std::vector<float> boundaries{-largest_float};
  for (const segment& each : plan.levels[1].segments) {
    boundaries.push_back(each.end < plan.frames() ? static_cast<float>((time(each.end - 1) + time(each.end)) / 2)
                                                  : largest_float);
  }
  return boundaries;
}

}  // namespace saccade::detail
