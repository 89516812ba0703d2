// From sightings in two cameras to the ball's position.
#pragma once

#include "saccade/core/parameter.hpp"
#include "saccade/flight/prediction.hpp"
#include "saccade/pipelines/ball_finder.hpp"
#include "saccade/pipelines/tracks.hpp"
#include "saccade/regions.hpp"

namespace saccade {

enum class ball_status : std::uint8_t {
  no_ball,
  one_camera,  ///< Something round moves, but the cameras do not both see the ball. There is no position.
  bad_time,    ///< The time is NaN, or not later than the last pair's. No ball was followed.
  measured,
};

/// What the tracker makes of one pair of images. Lengths are in metres, in the left camera's frame.
struct ball_report {
  ball_status status = ball_status::no_ball;
  /// The time, with lost frames put back, and the position as triangulated from this pair alone; NaN if there is none.
  observation measured{};
  prediction crossing{};  ///< Of the catch plane. It goes on for a few pairs in which the ball is not seen.
  int flight = 0;         ///< Changes when another ball is followed; 0 while none is.
  bool flying = false;    ///< False for a ball that is slow and does not fall. It is followed only for want of another.
  bool crowded = false;   ///< More moved than could be examined or followed, so a ball may have been missed.
  int lost_frames = 0;    ///< How many the recorder is found to have dropped so far.
  double radius = missing;
  double reprojection_error = missing;  ///< In pixels.
  array<circle, 2> in_image{};          ///< In the left and the right frame, in pixels.
};

namespace detail {

struct ray_meeting {
  vec3 position;
  double reprojection_error;  ///< In pixels. NaN if the rays diverge.
  double depth_per_pixel;     ///< How far the point moves along its ray for a pixel of disparity.
};

/// A sighting is a ray already, so this closed form takes the place of `triangulate`. The point lies between the rays
/// where they pass closest, and makes the same angle with both. They have length 1, each in its own camera's frame.
SACCADE_HOST_DEVICE inline ray_meeting meet(const stereo_rig& rig, vec3 left, vec3 right_ray) {
  const rigid_transform left_from_right = rig.right_from_left.inverse();
  const vec3 baseline = left_from_right.translation;
  const vec3 right = left_from_right.rotation * right_ray;
  const vec3 normal = cross(left, right);
  const double cosecant = 1 / norm(normal);
  const double left_range = dot(cross(baseline, right), normal) * square(cosecant);
  const double right_range = dot(cross(baseline, left), normal) * square(cosecant);
  const double per_range = 1 / (left_range + right_range);
  const double focal_length = (rig.left.mean_focal_length() + rig.right.mean_focal_length()) / 2;
  const double error = focal_length * std::fabs(dot(baseline, normal)) * cosecant * per_range;
  return {per_range * left_range * (right_range * (left + right) + baseline),
          left_range > 0 && right_range > 0 ? error : missing, right_range * cosecant / focal_length};
}

struct tracker_state {
  track_set tracks;
  int flight = 0;
  observation measured{};  ///< A copy of the report's, which may lie in host memory.
  bool begins_flight = false;
};

/// One team. Its threads each try a pairing of a left and a right sighting, and then one of them updates the tracks.
template <class Space>
struct report_ball {
  static constexpr int team_size = crops_per_camera * crops_per_camera;
  static_assert(team_size <= 64, "a word has a bit for each pairing");
  struct scratch {
    array<stereo_ball, team_size> balls;
    tracker_state state;  ///< One thread reads it bit by bit, which takes long in the GPU's main memory.
  };
  stereo_rig rig;
  ballistic_options ballistics;
  double max_reprojection_error;
  double max_speed;
  double frame_period;
  per_frame<double, Space> time;
  const sighting* sightings;
  int per_camera;
  list_view<const region, Space> regions;  ///< No lists for ready-made crops.
  tracker_state* state;
  ball_report* report;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/, scratch& memory) const {
    team_copy(team, *state, memory.state);
    const double stamp = *time;
    bool crowded = false;
    bool is_sighted = false;
    std::uint64_t paired = 0;
    for (const int k : team.share(regions.batch())) crowded |= regions.found(k) > regions.capacity();
    for (const int k : team.share(square(per_camera))) {
      const sighting left = sightings[k / per_camera];
      const sighting right = sightings[per_camera + k % per_camera];
      crowded |= left.crowded || right.crowded;
      is_sighted |= left.quality > 0 || right.quality > 0;
      memory.balls[k] = pair(left, right);
      paired |= std::uint64_t{memory.balls[k].quality > 0} << k;
    }
    paired = team_sum(team, paired);
    crowded = team.any(crowded);
    is_sighted = team.any(is_sighted);
    if (team.leads()) {
      ball_report result = follow(memory, paired, stamp);
      result.crowded = crowded || memory.state.tracks.is_crowded();
      if (is_sighted && result.status == ball_status::no_ball) result.status = ball_status::one_camera;
      memory.state.measured = result.measured;
      *report = result;
    }
    team.sync();
    team_copy(team, memory.state, *state);
  }

  /// Two sightings are one ball if their rays meet, and it would have the same size there for both.
  SACCADE_HOST_DEVICE stereo_ball pair(const sighting& left, const sighting& right) const {
    if (left.quality == 0 || right.quality == 0) return {};
    const ray_meeting point = meet(rig, left.rays.axis, right.rays.axis);
    if (!(point.reprojection_error <= max_reprojection_error)) return {};
    const auto radius_of = [](vec3 place, const cone& rays) {
      return norm(place.as<float>()) * std::sin(static_cast<float>(rays.half_angle));
    };
    const float left_radius = radius_of(point.position, left.rays);
    const float right_radius = radius_of(rig.seen_from(1, point.position), right.rays);
    if (!similar_radii(left_radius, right_radius)) return {};

    const double agreement = min(left_radius, right_radius) / max(left_radius, right_radius) /
                             (1 + square(point.reprojection_error / max_reprojection_error));
    const double disparity_error = 0.25 + 0.015 * left.in_image.radius;
    return {agreement * std::sqrt(left.quality * right.quality),
            point.position,
            disparity_error * point.depth_per_pixel,
            (left_radius + right_radius) / 2,
            point.reprojection_error,
            {left.in_image, right.in_image}};
  }

  /// `paired` has a bit for each pairing that is a ball.
  SACCADE_HOST_DEVICE ball_report follow(scratch& memory, std::uint64_t paired, double stamp) const {
    int count = 0;
    for_each_bit(paired, [&](int k) { memory.balls[count++] = memory.balls[k]; });
    track_set& tracks = memory.state.tracks;
    const bool in_order = tracks.accepts(stamp, frame_period);
    const double now =
        in_order ? tracks.update(memory.balls.begin(), count, stamp, frame_period, max_speed, ballistics) : stamp;
    const track* const ball = tracks.leader();
    ball_report result{
        .measured = {now}, .flight = ball != nullptr ? ball->id : 0, .lost_frames = tracks.lost_frames()};
    memory.state.begins_flight = result.flight != memory.state.flight;
    memory.state.flight = result.flight;
    result.flying = ball != nullptr && !ball->grounded(ballistics.gravity);

    if (!in_order) {
      result.status = ball_status::bad_time;
    } else if (ball != nullptr && ball->missed == 0) {
      result.status = ball_status::measured;
      result.measured = {now, ball->latest.position, ball->latest.error};
      result.radius = ball->latest.radius;
      result.reprojection_error = ball->latest.reprojection_error;
      result.in_image = ball->latest.in_image;
    }
    return result;
  }
};

}  // namespace detail
}  // namespace saccade
