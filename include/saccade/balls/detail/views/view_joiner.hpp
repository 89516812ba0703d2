// Puts the cameras of a recording on one clock, and triangulates their balls.
#pragma once

#include "saccade/balls/ball_report.hpp"
#include "saccade/balls/camera_footage.hpp"
#include "saccade/balls/detail/views/frame_slips.hpp"
#include "saccade/stereo/triangulation.hpp"

namespace saccade::detail {

/// The same ball of one camera in all its frames.
struct ball_in_view {
  std::vector<vec2> pixels;
  pixel_track track;
  pixel_track radii;  ///< With each radius, the error of that pixel.
};

/// Triangulates one of the first camera's balls with whichever of the others' agree.
class view_joiner {
 public:
  view_joiner(const std::vector<camera_footage>& footage, const view_options& options)
      : footage_(footage), options_(options) {
    for (const camera_footage& own : footage) {
      std::vector<ball_in_view>& balls =
          balls_.emplace_back(1, ball_in_view{std::vector(own.times.size(), vec2{missing, missing})});
      const vec2 usual = usual_drift(own.balls);
      for (std::size_t frame = 0; frame < own.times.size(); ++frame) {
        for (const seen_ball& seen : own.balls.frames[frame]) {
          require_between("a ball's id", seen.id, 1, max_balls);
          while (std::ssize(balls) < seen.id) balls.push_back({std::vector(own.times.size(), vec2{missing, missing})});
          balls[static_cast<std::size_t>(seen.id - 1)].pixels[frame] = seen.place.as<double>() - usual;
        }
      }
      pixel_track frames;
      for (const double time : own.times) frames.push_back({time, {}});
      clocks_.push_back({own.times, balls[0].pixels, std::isnan(frames.interval()) ? 1 : frames.interval()});
      clocks_.back().noise = std::fmin(std::fmax(clocks_.back().track_of(balls[0].pixels).roughness(), 0.05), 1e3);
      mend_strides({&clocks_.back()}, {0});
      cameras_.push_back(own.camera);
    }
    timings_.resize(footage.size(),
                    {.offset = {.offset = std::isnan(footage[0].offset) ? 0 : footage[0].offset, .error = 0}});
    for (std::size_t camera = 1; camera < footage.size(); ++camera) synchronise(camera);
    std::vector<camera_clock*> clocks;
    std::vector<double> offsets;
    for (std::size_t camera = 0; camera < footage.size(); ++camera) {
      clocks.push_back(&clocks_[camera]);
      offsets.push_back(timings_[camera].offset.offset);
    }
    mend_strides(clocks, offsets);
    for (std::size_t camera = 0; camera < footage.size(); ++camera) settle(camera);
  }

  const std::vector<camera_timing>& timings() const { return timings_; }
  std::size_t balls() const { return balls_[0].size(); }

  ball_report report(std::size_t frame, std::size_t ball) const {
    const double time = clocks_[0].times[frame] + timings_[0].offset.offset;
    ball_report report{.measured = {time}};
    if (clocks_[0].slips[frame] < 0) return {.status = ball_status::repeated, .measured = {time}};
    std::vector<vec2> pixels(cameras_.size(), {missing, missing});
    std::vector<vec2> radii = pixels;
    // The other cameras can do without the first one, if there are two more.
    for (std::size_t camera = 0; camera < cameras_.size(); ++camera) {
      const bool leads = std::ranges::none_of(pixels, [](vec2 pixel) { return is_finite(pixel); });
      double least = infinity;
      for (std::size_t k = 0; k < balls_[camera].size(); ++k) {
        const double own_time = time - timings_[camera].offset.offset;
        std::vector<vec2> tried = pixels;
        tried[camera] =
            camera == 0 ? balls_[0][k].pixels[frame] : balls_[camera][k].track.at(own_time, clocks_[camera].period);
        const vec2 radius = balls_[camera][k].radii.at(own_time, clocks_[camera].period);
        if (!is_finite(tried[camera])) continue;
        report.status = ball_status::one_camera;
        tried.swap(pixels);
        const double as_leader = k == ball ? 0 : missing;
        const double miss = leads ? as_leader : misfit(pixels, radii, camera, radius.x);
        if (!(miss < least)) tried.swap(pixels);
        if (miss < least) radii[camera] = radius;
        least = std::fmin(least, miss);
      }
    }
    measure(pixels, radii, report);
    return report;
  }

 private:
  /// A camera that shakes is taken to have been calibrated where it mostly points.
  static vec2 usual_drift(const ball_paths& paths) {
    array<std::vector<double>, 2> drifts;
    for (const std::vector<seen_ball>& balls : paths.frames) {
      for (int k = 0; k < 2 * std::ssize(balls); ++k)
        drifts[k % 2].push_back((balls.begin()[k / 2].place - balls.begin()[k / 2].centre)[k % 2]);
    }
    return {quantile(drifts[0], 0.5), quantile(drifts[1], 0.5)};
  }

  track_pair pair_of(std::size_t camera) const {
    return {cameras_[0], clocks_[0].track_of(clocks_[0].pixels), cameras_[camera],
            clocks_[camera].track_of(clocks_[camera].pixels)};
  }

  /// Goes by the two balls whose rays meet best.
  void synchronise(std::size_t camera) {
    const double given = footage_[camera].offset - timings_[0].offset.offset;
    const auto find = [&] {
      return std::isnan(given) ? estimate_offset(pair_of(camera)) : judge_offset(pair_of(camera), given);
    };
    clock_offset found{.support = -infinity};
    std::pair<std::size_t, std::size_t> best{};
    for (std::size_t own = 0; own < balls_[0].size(); ++own) {
      for (std::size_t other = 0; other < balls_[camera].size(); ++other) {
        clocks_[0].pixels = balls_[0][own].pixels;
        clocks_[camera].pixels = balls_[camera][other].pixels;
        const clock_offset tried = find();
        // The leading balls say more about a calibration that does not fit than two that were never in view together.
        if (tried.support <= (own + other > 0 ? max(found.support, 10.0) : -infinity)) continue;
        found = tried;
        best = {own, other};
      }
    }
    clocks_[0].pixels = balls_[0][best.first].pixels;
    clocks_[camera].pixels = balls_[camera][best.second].pixels;
    for (int round = 0; round < 16 && mend_rays(clocks_[0], clocks_[camera], pair_of(camera), found.offset); ++round)
      found = find();
    // An offset that does not bring the rays together has only made up for a calibration that does not fit.
    if (std::isnan(given) && !(found.miss <= options_.max_reprojection_error)) found = judge_offset(pair_of(camera), 0);
    found.offset += timings_[0].offset.offset;
    timings_[camera].offset = found;
  }

  void settle(std::size_t camera) {
    const camera_clock& clock = clocks_[camera];
    timings_[camera].period = clock.period;
    for (const std::vector<seen_ball>& balls : footage_[camera].balls.frames)
      timings_[camera].balls_seen += static_cast<int>(balls.size());
    for (const int slip : clock.slips)
      (slip < 0 ? timings_[camera].repeated_frames : timings_[camera].lost_frames) += abs(slip);
    for (int id = 1; ball_in_view & ball : balls_[camera]) {
      std::vector<vec2> radii(clock.times.size(), {missing, missing});
      for (std::size_t frame = 0; frame < radii.size(); ++frame) {
        for (const seen_ball& seen : footage_[camera].balls.frames[frame]) {
          // Shading and a hidden side pull a large ball's centre in proportion, and without its rim it is rougher
          // still.
          if (seen.id == id)
            radii[frame] = {seen.radius, (0.18 + 0.011 * seen.radius) * (seen.rim < plain_rim ? 3 : 1)};
        }
      }
      ball.track = clock.track_of(ball.pixels);
      ball.radii = clock.track_of(radii);
      ++id;
    }
  }

  double size_in(std::size_t camera, vec3 position, double radius) const {
    return radius * cameras_[camera].from_world(position).z / cameras_[camera].camera.mean_focal_length();
  }

  /// NaN unless the rays meet, and the ball would have about one size there.
  double misfit(const std::vector<vec2>& pixels, const std::vector<vec2>& radii, std::size_t camera,
                double radius) const {
    const triangulation point = triangulate(cameras_, pixels);
    const auto first = static_cast<std::size_t>(std::ranges::find_if(radii, [](vec2 each) { return is_finite(each); }) -
                                                radii.begin());
    const double ratio = size_in(camera, point.position, radius) / size_in(first, point.position, radii[first].x);
    const bool agrees =
        point.reprojection_error <= options_.max_reprojection_error + radius / 5 && ratio > 0.35 && ratio < 1 / 0.35;
    return agrees ? point.reprojection_error + std::fabs(std::log(ratio)) : missing;
  }

  void measure(const std::vector<vec2>& pixels, const std::vector<vec2>& radii, ball_report& report) const {
    const triangulation point = triangulate(cameras_, pixels);
    if (point.status != triangulation_status::ok) return;
    double variance = 0;
    report.radius = 0;
    for (std::size_t camera = 0; camera < cameras_.size(); ++camera) {
      if (!is_finite(pixels[camera])) continue;
      variance += square(max(radii[camera].y, 0.18)) / point.views;
      report.radius += size_in(camera, point.position, radii[camera].x) / point.views;
      if (camera < 2) report.in_image[static_cast<int>(camera)] = {pixels[camera], radii[camera].x};
    }
    report.status = ball_status::measured;
    report.measured.position = point.position;
    report.measured.error = std::sqrt(variance * trace(point.covariance));
    report.reprojection_error = point.reprojection_error;
  }

  const std::vector<camera_footage>& footage_;
  view_options options_;
  std::vector<placed_camera> cameras_;
  std::vector<std::vector<ball_in_view>> balls_;
  std::vector<camera_clock> clocks_;
  std::vector<camera_timing> timings_;
};

}  // namespace saccade::detail
