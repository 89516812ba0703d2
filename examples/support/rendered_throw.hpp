// The paper's experiment on rendered frames: a tennis ball, two 2048² cameras, and 200 stored throws.
#pragma once

#include "support/live_tracker.hpp"
#include "support/scene.hpp"
#include "support/throws.hpp"

namespace examples {

/// A tracker's answers over one throw.
struct tracked_throw {
  std::vector<saccade::ball_report> reports;
  std::vector<double> latencies;  ///< In seconds, for each pair.
  std::vector<double> errors;     ///< In metres, for each pair that gave a position.
};

template <saccade::backend Backend>
class paper_experiment {
 public:
  static constexpr saccade::extent frame{2048, 2048};
  static constexpr saccade::extent crop{300, 300};
  static constexpr int stored_throws = 200;

  explicit paper_experiment(const Backend& backend, saccade::circle_method method = saccade::circle_method::automatic,
                            saccade::prediction_method predictor = saccade::prediction_method::automatic)
      : backend_(backend),
        throws_(backend, simulate_throws(stored_throws, 1000)),
        tracker_(throws_, rig_, frame,
                 {.ball = {.min_radius = 10, .max_radius = 80, .method = method},
                  .catch_plane = catch_plane,
                  .prediction = {predictor}}),
        frames_(backend, tracker_, frame),
        crops_(backend, tracker_, crop) {}

  tracked_throw track_frames(const saccade::trajectory& truth) {
    return track(truth, frames_, [&](const shot& picture, const saccade::observation& ball) {
      room_.render(picture, frames_.images());
      return ball.time;
    });
  }

  /// As in the paper, something else has cropped the frames roughly around the ball.
  tracked_throw track_crops(const saccade::trajectory& truth) {
    return track(truth, crops_, [&](const shot& picture, const saccade::observation& ball) {
      saccade::random_sequence random{0, picture.frame, 0};
      const auto origin = [&](int camera) {
        const saccade::vec2 aside{random.uniform(-30, 30), random.uniform(-30, 30)};
        return saccade::crop_origin(rig_.project(camera, ball.position) + aside, crop, frame);
      };
      const saccade::crop_placement placement{ball.time, origin(0), origin(1)};
      room_.render_crops(picture, {placement.left, placement.right}, crops_.images());
      return placement;
    });
  }

 private:
  tracked_throw track(const saccade::trajectory& truth, auto& live, auto render) {
    room_.render({}, frames_.images());
    tracker_.reset();
    tracker_.set_background(saccade::upload(backend_, frames_.images()));
    tracked_throw result;
    for (const saccade::observation& ball : truth) {
      const shot picture{.spheres = {{ball.position}}, .frame = result.reports.size() + 1};
      const auto& measured = result.reports.emplace_back(live.track(render(picture, ball))).measured;
      result.latencies.push_back(live.latency());
      if (measured.present()) result.errors.push_back(norm(measured.position - ball.position));
    }
    return result;
  }

  Backend backend_;
  saccade::stereo_rig rig_ = paper_rig(frame.width);
  scene room_{rig_, frame};
  saccade::trajectory_database<Backend> throws_;
  saccade::ball_tracker<Backend> tracker_;
  live_tracker<double, Backend> frames_;
  live_tracker<saccade::crop_placement, Backend> crops_;
};

/// Where a densely sampled flight first crosses a plane, by linear interpolation. Missing if it does not.
inline saccade::observation crossing_of(const saccade::trajectory& flight, const saccade::plane& target) {
  for (std::size_t k = 1; k < flight.size(); ++k) {
    const saccade::observation& before = flight[k - 1];
    const saccade::observation& after = flight[k];
    const double height = target.height_of(before.position);
    const double share = height / (height - target.height_of(after.position));
    if (!(share >= 0 && share <= 1)) continue;
    return {before.time + share * (after.time - before.time),
            before.position + share * (after.position - before.position)};
  }
  return {};
}

}  // namespace examples
