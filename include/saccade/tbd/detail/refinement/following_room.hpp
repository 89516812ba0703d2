// The memory in which teams follow sources.
#pragma once

#include "saccade/primitives/compact.hpp"
#include "saccade/primitives/team_sort.hpp"
#include "saccade/tbd/detail/refinement/following.hpp"

namespace saccade::detail {

/// One team. It lists the frames that have a time, from the first to the last, and then their number.
struct order_by_time {
  static constexpr int team_size = 256;

  const double* times;
  int frames;
  int* order;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    const auto has_time = [&](int frame) { return !std::isnan(times[frame]); };
    const int count = team_compact(team, frames, [](int frame) { return frame; }, has_time, order, frames);
    team_sort(team, order, count, [&](int a, int b) { return times[a] != times[b] ? times[a] < times[b] : a < b; });
    if (team.leads()) order[frames] = count;
  }
};

/// Teams take turns at the sources, and each has a row here.
template <class Space>
struct following_rows {
  const int* order;
  window_links* links;
  image_view<vec2, Space> trials;

  SACCADE_HOST_DEVICE int teams() const { return trials.height(); }

  /// The follower of the team whose turn this is. Its path is that team's row.
  SACCADE_HOST_DEVICE follower<Space> on(const track_samples<Space>& samples, int turn, float threshold) const {
    const int frames = trials.width();
    return {samples, {order, order[frames]}, square(threshold) / 2, links + turn * frames, trials.row(turn)};
  }
};

template <backend Backend>
class following_room {
 public:
  following_room(const Backend& backend, int frames)
      : trials_(backend, {{frames, teams_for(backend, frames)}}),
        links_(backend, trials_.extent().area()),
        order_(backend, frames + 1) {}

  /// Enqueues putting the frames in order.
  following_rows<space_of<Backend>> for_times(const double* times) {
    order_.backend().for_each_team(1, order_by_time{times, trials_.width(), order_.data()});
    return {order_.data(), links_.data(), trials_};
  }

 private:
  /// Enough to keep the backend busy, within 64 MB.
  static int teams_for(const Backend& backend, int frames) {
    const std::int64_t affordable = (64 << 20) / (std::int64_t{sizeof(window_links)} * frames);
    return static_cast<int>(clamp<std::int64_t>(affordable, 1, min(concurrent_teams(backend), 512)));
  }

  image<vec2, Backend> trials_;
  buffer<window_links, Backend> links_;
  buffer<int, Backend> order_;
};

}  // namespace saccade::detail
