// From a crop's edge points to a sighting of the ball.
#pragma once

#include "saccade/balls/sighting.hpp"
#include "saccade/circles/circle_model.hpp"
#include "saccade/fit/consensus.hpp"
#include "saccade/stereo.hpp"

namespace saccade::detail {

/// A team takes a crop. It moves the points to a chart, finds a circle there, and tests whether that is a ball.
template <class Space>
struct fit_balls {
  static constexpr int team_size = 512;
  static constexpr bool vectorised = true;
  using scratch = ransac_scratch<circle_model>;
  /// Of the disc. A ball may be as bright as much of what it covers, but a round thing that stands still has none.
  static constexpr float least_foreground = 0.3F;
  static constexpr int disc_samples = 12;  ///< Along each axis.
  stereo_rig rig;
  array<ray_grid<Space>, 2> grids;
  circle_model model;
  ransac_options options;
  float min_quality;
  crop_layout layout;
  const_mask_view<Space> foreground;
  list_view<edge_point, Space> points;
  list_view<const circle, Space> peaks;  ///< Of a Hough transform of each crop; none for RANSAC.
  ball_sighting* sightings;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int crop, scratch& memory) const {
    ball_sighting ball = points.size(crop) > 0 ? find(team, crop, memory) : ball_sighting{};
    ball.crowded = points.found(crop) > points.capacity();
    if (team.leads()) sightings[crop] = ball;
  }

  /// Only the leader gets the result.
  SACCADE_HOST_DEVICE ball_sighting find(const auto& team, int crop, scratch& memory) const {
    const pinhole_camera& camera = rig.camera(crop / layout.per_camera);
    const vec2f origin = layout.origins[crop].as<float>();
    const sphere_chart chart{grids[crop / layout.per_camera], origin.as<double>() + layout.box(crop).centre()};
    edge_point* const data = points.data(crop);
    const int count = points.size(crop);
    for (const int k : team.share(count)) data[k] = chart(data[k], origin);
    team.sync();

    const auto fit = peaks.batch() == 0
                         ? find_consensus(team, model, data, count, options, memory)
                         : refine_consensus(team, model, data, count, options, best_peak(team, chart, origin, crop));
    if (fit.status != ransac_status::ok) return {};
    const rough_circle rim = fit.best;
    cone rays{};
    rough_circle in_image;
    vec2f shares{rim_share(team, rim, data, count), 0};
    if (team.rank() < square(+disc_samples)) {  // The others would only delay these.
      rays = chart.cone_of(fit.best.centre, fit.best.radius);
      in_image = {camera.project(rays.axis.as<float>()), rim.radius};
      if (is_finite(in_image.centre)) shares.y = foreground_share(team, {in_image.centre - origin, rim.radius}, crop);
    }
    const auto sums = team.sum_each(array<float, 2>{{shares.x, shares.y}});
    if (sums[0] < min_quality || sums[1] < least_foreground) return {};
    return {sums[0], rays, in_image};
  }

  /// The peak that the model ranks first, on the chart. Off axis a peak is only near the ball's ellipse, so each is
  /// fitted loosely before that.
  SACCADE_HOST_DEVICE rough_circle best_peak(const auto& team, const auto& chart, vec2f origin, int crop) const {
    constexpr int loose_tolerance = 3;  // In pixels. A wider one reaches more of the ellipse, and more clutter.
    rough_circle best = circle{};
    float best_score = 0;
    for (const rough_circle peak : peaks.entries(crop)) {
      const auto on_rim = [&](vec2f direction) {
        return chart(edge_point{peak.radius * direction, direction}, origin + peak.centre).position;
      };
      // Three points about a third of a turn apart carry the peak's circle over to the chart.
      auto guess = circle_through<rough_circle>(on_rim({1, 0}), on_rim({-0.6F, 0.8F}), on_rim({-0.6F, -0.8F}));
      for (int pass = 0; pass < 2; ++pass)
        guess = refine_consensus(team, pass == 0 ? model.with_tolerance(loose_tolerance) : model, points.data(crop),
                                 points.size(crop), options, guess)
                    .best;
      int support = 0;
      for (const int k : team.share(points.size(crop))) support += model.support(guess, points.data(crop)[k]);
      if (const float score = circle_model::score(guess, team_sum(team, support)); score > best_score) {
        best = guess;
        best_score = score;
      }
    }
    return best;
  }

  /// This thread's part of the share of the rim that shows. An inlier counts by how well its normal follows the radius.
  /// A polygon's normals stray evenly over the allowed angles, so its inliers count about half.
  SACCADE_HOST_DEVICE float rim_share(const auto& team, const rough_circle& rim, const edge_point* data,
                                      int count) const {
    constexpr float most_sine = 0.35F;  // About the greatest angle that an inlier may have.
    float support = 0;
    for (const int k : team.share(count)) {
      if (!model.is_inlier(rim, data[k])) continue;
      const float sine = cross(normalised(data[k].position - rim.centre), data[k].normal);
      support += tukey_loss{most_sine}.weight(sine);
    }
    return support / (static_cast<float>(2 * pi) * rim.radius);
  }

  /// This thread's part of the share of the disc that is foreground, sampled on the square inside the disc.
  SACCADE_HOST_DEVICE float foreground_share(const auto& team, const rough_circle& disc, int crop) const {
    constexpr int side = disc_samples;
    constexpr float half_side = 0.7F;  // In radii: the square just fits.
    int covered = 0;
    for (const int k : team.share(side * side)) {
      const vec2f cell = pixel_index{2 * (k % side) + 1 - side, 2 * (k / side) + 1 - side}.as<float>();
      const pixel_index pixel = (disc.centre + vec2f{0.5F, 0.5F} + half_side / side * disc.radius * cell).as<int>();
      covered += foreground(pixel.x, pixel.y, crop) ? 1 : 0;
    }
    return static_cast<float>(covered) * (1.0F / (side * side));
  }
};

}  // namespace saccade::detail
