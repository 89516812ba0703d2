// Points followed from one image to the next, by the pyramidal method of Lucas and Kanade.
#pragma once

#include "saccade/core/list.hpp"
#include "saccade/warp/detail/flow/follow.hpp"

namespace saccade {

struct lucas_kanade_options {
  int steps = 30;            ///< The most at each level.
  double least_step = 0.01;  ///< A level ends with a step that is no longer than this, in its pixels.
  /// How far from its start a point may come back when it is followed in reverse, in pixels. With `infinity` it is not
  /// followed back, which takes half the time.
  double round_trip = 0.5;
  double min_correlation = 0.5;  ///< Of the windows at its two ends, from -1 to 1.

  void validate() const {
    require_between("steps", steps, 1, 1000);
    require_between("least_step", least_step, 0, 1);
    require_at_least("round_trip", round_trip, 0);
    require_between("min_correlation", min_correlation, -1, 1);
  }
};

enum class flow_status : std::uint8_t {
  lost,          ///< It starts or ends outside the image, or its window is flat, a straight edge or holds NaN.
  unlike,        ///< The windows at its two ends correlate too little.
  inconsistent,  ///< Followed back, it does not return to its start.
  ok
};

struct followed_point {
  vec2f start;
  vec2f position;     ///< In the second image. NaN unless the status is `ok`.
  float correlation;  ///< NaN if it is lost.
  float round_trip;   ///< NaN if it was not followed back, or was lost on the way.
  flow_status status;
};

namespace detail {

/// A team of one warp follows one point at a time.
template <int Window, class Pixel, class Point, class Space>
struct follow_points {
  static constexpr int team_size = 32;
  static constexpr int resident_teams = 16;
  static constexpr bool vectorised = true;
  static constexpr bool waits_for_memory = true;  // Its rows are no wider than AVX2's vectors can use.
  static constexpr bool in_registers = std::same_as<Space, device_space> && Window + 3 <= team_size;
  using scratch = std::conditional_t<in_registers, int, flat_window<Window>>;

  array<pyramid_view<Pixel, Space>, 2> pyramids;
  list_view<const Point, Space> points;
  list_view<followed_point, Space> target;
  window_follower<Window> follower;
  float round_trip;
  float min_correlation;
  int teams_a_list;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, [[maybe_unused]] scratch& memory) const {
    if constexpr (!in_registers) {
      follow_each(team, memory, index);
    } else {
#ifdef __CUDA_ARCH__
      cuda::column_window<Window> window;
      follow_each(team, window, index);
#endif
    }
  }

  SACCADE_HOST_DEVICE void follow_each(const auto& team, auto& window, int index) const {
    const int image = index / teams_a_list;
    if (index % teams_a_list == 0 && team.leads()) target.found(image) = points.size(image);
    for (int k = index % teams_a_list; k < min(points.size(image), target.capacity()); k += teams_a_list) {
      const followed_point result = follow(team, window, image, position_of(points.data(image)[k]));
      if (team.leads()) target.data(image)[k] = result;
    }
  }

  SACCADE_HOST_DEVICE static vec2f position_of(const Point& point) {
    if constexpr (small_vector<Point>) {
      return point.template as<float>();
    } else {
      return point.position.template as<float>();
    }
  }

  SACCADE_HOST_DEVICE bool is_inside(vec2f point) const {
    const extent size = pyramids[0].levels[0].extent();
    return min(point.x + 0.5F, point.y + 0.5F) >= 0 && point.x + 0.5F < static_cast<float>(size.width) &&
           point.y + 0.5F < static_cast<float>(size.height);
  }

  SACCADE_HOST_DEVICE followed_point follow(const auto& team, auto& window, int image, vec2f start) const {
    constexpr auto none = static_cast<float>(missing);
    followed_point result{start, nowhere(), none, none, flow_status::lost};
    if (!is_inside(start)) return result;
    vec2f end = start;
    SACCADE_DETAIL_ROLLED
    for (int way = 0; way < (std::isinf(round_trip) ? 1 : 2); ++way) {
      const followed_window found = follower.follow(team, window, pyramids[way], pyramids[1 - way], image, end);
      if (way == 1) {
        result.round_trip = norm(found.position - start);
        result.status = flow_status::inconsistent;
        if (!(result.round_trip <= round_trip)) return result;
        break;
      }
      if (!is_inside(found.position)) return result;
      end = found.position;
      result.correlation = follower.correlation(team, window, pyramids[1].levels[0][image], found);
      result.status = flow_status::unlike;
      if (!(result.correlation >= min_correlation)) return result;
    }
    result.position = end;
    result.status = flow_status::ok;
    return result;
  }
};

}  // namespace detail

/// Enqueues finding each point of the first pyramid's image in the second's, by a square window of `Window` pixels.
/// The points are vectors, or have a `position`, and each gives one entry of `followed`, in their order. There is a
/// list for each image of the batch. Throws unless the pyramids have one size and depth.
template <int Window = 21, backend Backend, in_memory_of<Backend> Pyramid, list_in<Backend> Points>
void lucas_kanade(const Backend& backend, const Pyramid& first, const Pyramid& second, const Points& points,
                  checked<list_view<followed_point, space_of<Backend>>> followed,
                  const lucas_kanade_options& options = {}) {
  static_assert(Window >= 3 && Window <= 45, "saccade: the window is from 3 to 45 pixels wide");
  options.validate();
  const auto from = first.view();
  const auto to = second.view();
  require_equal("the second pyramid's number of levels", to.count, from.count);
  require_same_size("the second pyramid", to.levels[0], from.levels[0]);
  require_equal("the number of lists", points.batch(), from.levels[0].batch());
  detail::require_other_lists(points.view(), followed, max_batch);
  // The CPU's threads take neighbouring teams. Points far apart in a list then fall to each, so a short list is shared.
  const int teams = clamp(min(points.capacity(), followed.capacity()), 1, detail::concurrent_teams(backend));
  backend.for_each_team(
      teams * points.batch(),
      detail::follow_points<Window, typename decltype(from)::value_type, entry_of<Points>, space_of<Backend>>{
          .pyramids = {{from, to}},
          .points = points.view(),
          .target = followed,
          .follower = {options.steps, static_cast<float>(options.least_step)},
          .round_trip = static_cast<float>(options.round_trip),
          .min_correlation = static_cast<float>(options.min_correlation),
          .teams_a_list = teams});
}

}  // namespace saccade
