// From sightings in two cameras to the ball's position.
#pragma once

#include "saccade/balls/ball_report.hpp"
#include "saccade/balls/detail/stereo/tracks.hpp"
#include "saccade/balls/sighting.hpp"
#include "saccade/core/detail/call.hpp"
#include "saccade/core/parameter.hpp"
#include "saccade/regions/components.hpp"
#include "saccade/stereo/triangulation.hpp"

namespace saccade::detail {

struct tracker_state {
  track_set tracks;
  int flight = 0;
  observation measured{};  ///< A copy of the report's, which may lie in host memory.
  bool begins_flight = false;
};

/// One team. Its threads each try a pairing of a left and a right sighting, and then one of them updates the tracks.
template <class Listener, class Space>
struct report_ball {
  static constexpr int team_size = crops_per_camera * crops_per_camera;
  static_assert(team_size <= 64, "a word has a bit for each pairing");
  struct scratch {
    array<stereo_ball, team_size> balls;
    tracker_state state;  ///< One thread reads it bit by bit, which takes long in the GPU's main memory.
  };
  ray_pairing<float> meet;
  basic_ballistic_options<float> ballistics;
  float max_reprojection_error;
  float max_speed;
  double frame_period;
  per_frame<double, Space> time;
  const ball_sighting* sightings;
  int per_camera;
  list_view<const region, Space> regions;  ///< No lists for ready-made crops.
  tracker_state* state;
  ball_report* report;
  Listener listener;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/, scratch& memory) const {
    team_copy(team, *state, memory.state);
    const double stamp = *time;
    bool crowded = false;
    bool is_sighted = false;
    std::uint64_t paired = 0;
    for (const int k : team.share(regions.batch())) crowded |= regions.found(k) > regions.capacity();
    for (const int k : team.share(square(per_camera))) {
      const ball_sighting left = sightings[k / per_camera];
      const ball_sighting right = sightings[per_camera + k % per_camera];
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
    if (team.leads()) call(listener, memory.state.measured, memory.state.begins_flight);
  }

  /// Two sightings are one ball if their rays meet, and it would have the same size there for both.
  SACCADE_HOST_DEVICE stereo_ball pair(const ball_sighting& left, const ball_sighting& right) const {
    if (left.quality == 0 || right.quality == 0) return {};
    const auto point = meet(left.rays.axis.as<float>(), right.rays.axis.as<float>());
    if (!(point.reprojection_error <= max_reprojection_error)) return {};
    const auto radius_of = [](vec3f place, const cone& rays) {
      return norm(place) * std::sin(static_cast<float>(rays.half_angle));
    };
    const float left_radius = radius_of(point.position, left.rays);
    const float right_radius = radius_of(point.position - meet.baseline(), right.rays);
    if (!similar_radii(left_radius, right_radius)) return {};

    const float agreement = min(left_radius, right_radius) / max(left_radius, right_radius) /
                            (1 + square(point.reprojection_error / max_reprojection_error));
    constexpr float least_error = 0.25F;        // In pixels: that of a small, sharp ball's centre in both images.
    constexpr float error_per_radius = 0.015F;  // Shading and a hidden side pull a large ball's centre in proportion.
    const float disparity_error = least_error + error_per_radius * static_cast<float>(left.in_image.radius);
    return {agreement * std::sqrt(static_cast<float>(left.quality * right.quality)),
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
    } else if (tracks.is_repeat()) {
      result.status = ball_status::repeated;
    } else if (ball != nullptr && ball->misses == 0) {
      result.status = ball_status::measured;
      result.measured = {now, ball->latest.position.as<double>(), ball->latest.error};
      result.radius = ball->latest.radius;
      result.reprojection_error = ball->latest.reprojection_error;
      result.in_image = {{ball->latest.in_image[0], ball->latest.in_image[1]}};
    }
    return result;
  }
};

}  // namespace saccade::detail
