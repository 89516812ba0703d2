// The suite's tracking, of points that are as dense as the colloids of trackpy's sample movie.
#pragma once

#include "saccade/tracking.hpp"
#include "support/opencv_peer.hpp"
#include "support/suite.hpp"
#include "support/wanderers.hpp"

#ifdef SACCADE_HAS_OPENCV
#include <opencv2/video/tracking.hpp>
#endif

inline constexpr int recorded_frames = 8;

/// Forth and back through the recorded frames, so that each follows a neighbour.
inline int frame_at(int step) {
  return std::abs((step + recorded_frames - 1) % (2 * recorded_frames - 2) - (recorded_frames - 1));
}

/// Which object a detection is, or -1 for none.
inline int object_of(const examples::wanderers::frame& seen, int detection) {
  return detection < 0 ? -1 : seen.objects.at(static_cast<std::size_t>(detection));
}

/// An iteration is a frame. Detections come in the raster order of their places, as a spot finder's do.
void time_multi_tracker(const auto& run, const auto& model) {
  examples::wanderers crowd{run.size, 1};
  std::vector<examples::wanderers::frame> frames;
  auto points = sc::make_list<sc::vec2f>(run.backend, run.size, recorded_frames);
  for (int k = 0; k < recorded_frames; ++k) points.upload(frames.emplace_back(crowd.next()).points, k);
  const int capacity = run.size + run.size / 4;
  sc::multi_tracker track{run.backend, capacity, model, {.min_hits = 1}, sc::distance_cost{5}};
  auto tracks = sc::make_list<typename decltype(track)::track>(run.backend, capacity);
  int step = 0;
  const auto frame = [&] {
    track(points.view().lists(frame_at(step)), step, tracks);
    ++step;
  };
  while (step < recorded_frames) frame();

  // The first frame's detections got their ids in order. Of their tracks, some miss the last frame or swap objects.
  const auto is_whole = [&](const auto& each) {
    return each.id <= std::ssize(frames[0].points) &&
           object_of(frames.back(), each.detection) == object_of(frames[0], each.id - 1);
  };
  const auto whole = static_cast<double>(std::ranges::count_if(tracks.to_host(), is_whole));
  time_throughput(run.state, run.backend, frame, 14);
  check_share(run.state, "whole", whole / static_cast<double>(frames[0].points.size()), 0.9);
}

/// Joins two frames. Nearly all pairs must be the true ones.
void time_assignment(const auto& run) {
  examples::wanderers crowd{run.size, 1, 0};
  const auto before = crowd.next();
  const auto after = crowd.next();
  const auto rows = as_list(run.backend, before.points);
  const auto columns = as_list(run.backend, after.points);
  auto of_rows = sc::make_buffer<int>(run.backend, run.size);
  auto of_columns = sc::make_buffer<int>(run.backend, run.size);
  sc::assignment assign{run.backend, run.size, run.size};
  run.time([&] { assign(rows.view().lists(0), columns.view().lists(0), sc::distance_cost{5}, of_rows, of_columns); },
           24);
  double right = 0;
  for (int row = 0; const int column : of_rows.to_host())
    right += object_of(before, row++) == object_of(after, column) ? 1 : 0;
  check_share(run.state, "right", right / run.size, 0.98);
}

/// Objects that go straight on, each at its own velocity.
struct straight_objects {
  using model = sc::nearly_constant_velocity<2>;
  static constexpr int steps = 4;
  int count;

  static sc::vec2f velocity(int object) { return sc::vec2{std::cos(object), std::sin(object)}.as<float>(); }

  std::vector<sc::vec2f> positions(int step) const {
    std::vector<sc::vec2f> all;
    for (int object = 0; object < count; ++object) all.push_back(static_cast<float>(step) * velocity(object));
    return all;
  }

  /// Whether the filters have learnt the velocities from the `steps`.
  bool are_learnt(auto velocity_of) const {
    for (int object = 0; object < count; ++object) {
      if (!(norm(velocity_of(static_cast<std::size_t>(object)) - velocity(object)) < 0.01F)) return false;
    }
    return true;
  }
};

#ifdef SACCADE_HAS_OPENCV
/// One filter takes the objects' states in turn, since a filter for each would take kilobytes.
inline void time_opencv_kalman(const cpu_trial& run) {
  constexpr straight_objects::model model{};
  const auto of_axes = [](float a, float b, float c, float d) {
    return cv::Matx44f{a, 0, b, 0, 0, a, 0, b, c, 0, d, 0, 0, c, 0, d};
  };
  cv::KalmanFilter filter{4, 2};
  filter.transitionMatrix = cv::Mat(of_axes(1, 1, 0, 1));
  filter.processNoiseCov = cv::Mat(sc::square(model.turn) * of_axes(1 / 3.0F, 0.5F, 0.5F, 1));
  cv::setIdentity(filter.measurementMatrix);
  cv::setIdentity(filter.measurementNoiseCov, sc::square(model.noise));
  const straight_objects objects{run.size};
  std::vector states(static_cast<std::size_t>(run.size),
                     std::pair{cv::Vec4f{}, of_axes(sc::square(model.noise), 0, 0, sc::square(model.speed))});
  const auto update = [&](const std::vector<sc::vec2f>& positions) {
    for (auto seen = positions.begin(); auto& [mean, covariance] : states) {
      filter.statePost = cv::Mat(mean, false);
      filter.errorCovPost = cv::Mat(covariance, false);
      filter.predict();
      const cv::Vec2f measured{seen->x, seen->y};
      filter.correct(cv::Mat(measured, false));
      ++seen;
    }
  };
  for (int step = 1; step < objects.steps; ++step) update(objects.positions(step));
  const bool is_right =
      objects.are_learnt([&](std::size_t k) { return sc::vec2f{states[k].first[2], states[k].first[3]}; });
  run.time([&, positions = objects.positions(objects.steps)] { update(positions); });
  run.check(is_right);
}
#endif

void time_kalman_batch(const auto& run) {
  const straight_objects objects{run.size};
  sc::kalman_batch filters{run.backend, run.size, straight_objects::model{}};
  for (int step = 0; step < objects.steps; ++step) {
    const auto positions = sc::upload(run.backend, objects.positions(step));
    filters(positions, 1.0);
    run.backend.synchronize();
  }
  const auto estimates = filters.estimates().to_host();
  const auto positions = sc::upload(run.backend, objects.positions(objects.steps));
  run.time([&] { filters(positions, 1.0); }, sizeof(sc::vec2f) + 2 * sizeof(estimates[0]));
  run.check(objects.are_learnt([&](std::size_t k) { return estimates[k].mean[1]; }));
}

inline void add_tracking_to_suite() {
  add_trials({"assignment", "points", 10'000}, [](const auto& run) { time_assignment(run); });
  const workload filtering{"kalman_batch", "objects", 1000};
  add_trials(filtering, [](const auto& run) { time_kalman_batch(run); });
#ifdef SACCADE_HAS_OPENCV
  add_opencv_trials(filtering, time_opencv_kalman);
#endif
  add_trials({"multi_tracker", "points", 10'000}, [](const auto& run) { time_multi_tracker(run, sc::brownian<2>{}); });
}
