// The paper's experiment on rendered frames: a tennis ball, two 2048² cameras, and 200 stored throws.
#pragma once

#include <chrono>

#include "saccade/pipelines.hpp"
#include "support/scene.hpp"
#include "support/throws.hpp"

namespace examples {

/// A tracker's answers over one throw.
struct tracked_throw {
  std::vector<saccade::ball_report> reports;
  std::vector<double> latencies;  ///< In seconds, for each pair.
  std::vector<double> errors;     ///< In metres, for each pair that gave a position.
};

struct experiment_options {
  saccade::circle_method circles = saccade::circle_method::automatic;
  saccade::prediction_method predictor = saccade::prediction_method::automatic;
  bool knows_background = true;  ///< Without it every edge in a crop counts.
};

template <saccade::backend Backend>
class paper_experiment {
 public:
  static constexpr saccade::extent frame{2048, 2048};
  static constexpr saccade::extent crop{300, 300};
  static constexpr int stored_throws = 200;

  explicit paper_experiment(const Backend& backend, const experiment_options& options = {})
      : backend_(backend),
        knows_background_(options.knows_background),
        throws_(backend, simulate_throws(stored_throws, 1000)),
        tracker_(throws_, rig_, frame,
                 {.ball = {.min_radius = 10, .max_radius = 80, .method = options.circles},
                  .catch_plane = catch_plane,
                  .prediction = {options.predictor}}),
        frames_(tracker_, frame),
        crops_(tracker_, crop) {}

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
      room_.render_crops(picture, placement.origins, crops_.images());
      return placement;
    });
  }

 private:
  tracked_throw track(const saccade::trajectory& truth, auto& live, auto render) {
    tracker_.reset();
    if (knows_background_) {
      room_.render({}, frames_.images());
      tracker_.set_background(saccade::upload(backend_, frames_.images()));
    }
    tracked_throw result;
    for (const saccade::observation& ball : truth) {
      const shot picture{.spheres = {{ball.position}}, .frame = result.reports.size() + 1};
      const auto stamp = render(picture, ball);
      const auto start = std::chrono::steady_clock::now();
      const saccade::ball_report report = live.track(stamp);
      result.latencies.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
      const saccade::observation& measured = result.reports.emplace_back(report).measured;
      if (measured.present()) result.errors.push_back(norm(measured.position - ball.position));
    }
    return result;
  }

  Backend backend_;
  bool knows_background_;
  saccade::stereo_rig rig_ = paper_rig(frame.width);
  scene room_{rig_, frame};
  saccade::trajectory_database<Backend> throws_;
  saccade::ball_tracker<Backend> tracker_;
  saccade::tracker_feed<double, Backend> frames_;
  saccade::tracker_feed<saccade::crop_placement, Backend> crops_;
};

}  // namespace examples
