// Follows the ball through the sightings of two cameras.
#pragma once

#include "saccade/balls/detail/stereo/pairing.hpp"

namespace saccade {

/// Lengths are in metres, in the left camera's frame.
struct follower_options {
  vec3 gravity{0, 9.81, 0};
  /// The seconds between frames, if times are only counted from it: lost frames are then found from the ball's path,
  /// and put back. 0 means that the times are true.
  double frame_period = 0;
  double max_reprojection_error = 3;  ///< In pixels. Sightings that agree less well are not the same ball.
  double max_speed = 150;             ///< In m/s. Two sightings further apart than this allows are not the same ball.

  void validate() const {
    require_finite("the length of gravity", norm(gravity));
    require_between("frame_period", frame_period, 0, 1e9);
    require_positive("max_reprojection_error", max_reprojection_error);
    require_positive("max_speed", max_speed);
  }
};

/// Tells a task where a follower expects its ball.
template <class Space>
struct expected_ball {
  const detail::track_set* tracks;
  array<pinhole_camera, 2> cameras;
  array<rounded_transform<float>, 2> from_left;
  per_frame<double, Space> time;
  double frame_period;

  /// The circle in that camera's frame that holds it, even if a frame has been lost. NaN until it has a velocity.
  SACCADE_HOST_DEVICE circle operator()(int camera) const {
    constexpr float growth = 1.5F;  // Of its image since the last sighting, with the path's error.
    const detail::track* const ball = tracks->leader();
    if (ball == nullptr || ball->fit.count() < 2) return {};
    const double now = tracks->true_time(*time, frame_period);
    // The later place comes first, and the loop spares a second copy of the lens.
    const float age = ball->age_at(now);
    vec2f expected{};
    float stride = 0;
    SACCADE_DETAIL_ROLLED
    for (int lost = 1; lost >= 0; --lost) {
      const vec3f place = ball->path.at(age + static_cast<float>(lost) * tracks->interval_until(now)).position;
      const vec2f pixel = cameras[camera].project(from_left[camera](place));
      stride = norm(pixel - expected);
      expected = pixel;
    }
    return rough_circle{expected, growth * ball->latest.in_image[camera].radius + stride + edge_margin};
  }
};

struct no_listener {
  SACCADE_HOST_DEVICE void operator()(const observation& /*measured*/, bool /*begins_flight*/) const {}
};

/// Pairs the sightings whose rays meet and whose sizes agree, keeps a track for each of up to six round things, and
/// reports the one that flies best.
template <backend Backend>
class ball_follower {
  using space = space_of<Backend>;

 public:
  /// The rig's translation must be in metres. Throws if the rig or an option is invalid.
  ball_follower(const Backend& backend, const stereo_rig& rig, const follower_options& options = {})
      : rig_(validated(rig)), options_(validated(options)), state_(backend) {}

  /// Enqueues the work on one pair: as many sightings from the left camera as then follow from the right, and at most
  /// `crops_per_camera`. The report gets all but its crossing. It is `crowded` too if the `regions` have overflowed.
  /// A `listener`, such as a predictor's `intake()`, is called with what `measured()` and `begins_flight()` then hold.
  template <class Listener = no_listener>
  void operator()(span<const ball_sighting, space> sightings, per_frame<double, space> time,
                  span<ball_report, space> report, checked<list_view<const region, space>> regions = {},
                  const Listener& listener = {}) {
    time.require_live(state_.backend(), "the time");
    require_between("the number of sightings", sightings.size(), 2, 2 * crops_per_camera);
    require_equal("the remainder of the sightings by 2", sightings.size() % 2, 0);
    state_.backend().for_each_team(1, detail::report_ball<Listener, space>{
                                          .meet = ray_pairing<float>{rig_},
                                          .ballistics = ballistic_options{options_.gravity}.rounded(),
                                          .max_reprojection_error = static_cast<float>(options_.max_reprojection_error),
                                          .max_speed = static_cast<float>(options_.max_speed),
                                          .frame_period = options_.frame_period,
                                          .time = time,
                                          .sightings = sightings.data(),
                                          .per_camera = static_cast<int>(sightings.size() / 2),
                                          .regions = regions,
                                          .state = state_.data(),
                                          .report = only_element(report),
                                          .listener = listener});
  }

  /// For a `crop_planner`, before the pair of that time.
  expected_ball<space> expectation(per_frame<double, space> time) const {
    time.require_live(state_.backend(), "the time");
    return {
        .tracks = &state_.data()->tracks,
        .cameras = {{rig_.left, rig_.right}},
        .from_left = {{rounded_transform<float>{rigid_transform{}}, rounded_transform<float>{rig_.right_from_left}}},
        .time = time,
        .frame_period = options_.frame_period};
  }

  /// For a predictor's `observe`: the latest report's observation, and whether it is of another ball than the last.
  span<const observation, space> measured() const { return {&state_.data()->measured, 1}; }
  span<const bool, space> begins_flight() const { return {&state_.data()->begins_flight, 1}; }

  /// Enqueues forgetting every ball, the lost frames and the time.
  void reset() {
    state_.backend().for_each({}, detail::store_value<detail::tracker_state>{.target = state_.data(), .value = {}});
  }

 private:
  stereo_rig rig_;
  follower_options options_;
  result<detail::tracker_state, Backend> state_;
};

}  // namespace saccade
