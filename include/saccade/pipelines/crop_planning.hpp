// Where to look for the ball.
#pragma once

#include "saccade/core/parameter.hpp"
#include "saccade/foreground/crops.hpp"
#include "saccade/pipelines/ball_finder.hpp"
#include "saccade/pipelines/tracks.hpp"
#include "saccade/regions.hpp"

namespace saccade {

/// When a pair of ready-made crops was taken, and where each one's top-left pixel lies in its camera's frame.
struct crop_placement {
  double time = missing;
  array<pixel_index, 2> origins{};  ///< The left one first.

  crop_placement() = default;
  SACCADE_HOST_DEVICE crop_placement(double when, pixel_index left, pixel_index right)
      : time(when), origins{{left, right}} {}
};

namespace detail {

/// A team takes a camera. Its first crop goes where the leading track expects the ball, which finds it even in front of
/// something else that moves. The others go to the regions of foreground that look most like a ball.
template <class Space>
struct plan_crops {
  static constexpr int team_size = 128;
  list_view<const region, Space> regions;
  const track_set* tracks;
  stereo_rig rig;
  per_frame<double, Space> time;
  double frame_period;
  double max_radius;
  extent frame;
  extent crop;
  pixel_index* origins;
  rectangle* boxes;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int camera) const {
    array<std::uint64_t, crops_per_camera> chosen{};
    for (int slot = 1; slot < crops_per_camera; ++slot) chosen[slot] = next_region(team, camera, chosen[slot - 1]);
    for (const int slot : team.share(crops_per_camera)) {
      const int index = camera * crops_per_camera + slot;
      if (slot == 0) {
        place_ahead(index, camera);
        continue;
      }
      // The foreground may be only a crescent of the ball, so the search reaches beyond it.
      const rectangle box =
          chosen[slot] == ranked::none ? rectangle{} : regions.data(camera)[ranked::index(chosen[slot])].box();
      place(index, box.centre(), box.empty() ? 0 : max(box.width, box.height) + 4);
    }
  }

  /// The key of the most promising region after the one with the key `previous`.
  SACCADE_HOST_DEVICE std::uint64_t next_region(const auto& team, int camera, std::uint64_t previous) const {
    std::uint64_t next = ranked::none;
    if (previous == ranked::none) return next;
    for (const int k : team.share(regions.size(camera))) {
      const std::uint64_t key = ranked::key(1 / promise_of(regions.data(camera)[k]), k);
      if (key > previous) next = min(next, key);
    }
    return team_min(team, next);
  }

  SACCADE_HOST_DEVICE float promise_of(const region& blob) const {
    const auto size = static_cast<float>(max(blob.box().width, blob.box().height));
    const float fill = static_cast<float>(blob.area) / square(size);
    // A disc fills π/4 of its box. A part of one fills less, but more is no ball.
    const float roundness = fill < 0.8F ? fill : max(0.8F - 3 * (fill - 0.8F), 0.1F);
    return square(roundness) * (size > 3 * max_radius ? 0.5F : std::sqrt(size));
  }

  SACCADE_HOST_DEVICE void place_ahead(int slot, int camera) const {
    const track* const ball = tracks->leader();
    if (ball == nullptr || ball->fit.count() < 2) return place(slot, {}, 0);
    const double now = tracks->true_time(*time, frame_period);
    const vec2 expected = rig.project(camera, ball->fit.path().at(now).position);
    const vec2 after_a_loss = rig.project(camera, ball->fit.path().at(now + tracks->interval_until(now)).position);
    place(slot, expected, 1.5 * ball->latest.in_image[camera].radius + norm(after_a_loss - expected) + 4);
  }

  /// A reach of 0 or NaN leaves nothing to search.
  SACCADE_HOST_DEVICE void place(int slot, vec2 centre, double reach) const {
    const pixel_index origin = crop_origin(centre, crop, frame);
    const auto corner = [&](double offset) {
      return pixel_index{static_cast<int>(clamp(centre.x - origin.x + offset, 0.0, 1.0 * crop.width)),
                         static_cast<int>(clamp(centre.y - origin.y + offset, 0.0, 1.0 * crop.height))};
    };
    const pixel_index begin = reach > 0 ? corner(-reach) : pixel_index{};
    const pixel_index end = reach > 0 ? corner(reach + 1) : pixel_index{};
    origins[slot] = origin;
    boxes[slot] = {begin.x, begin.y, end.x - begin.x, end.y - begin.y};
  }
};

}  // namespace detail
}  // namespace saccade
