// Corners, Lucas-Kanade and registration.
#pragma once

#include "warp/homography.hpp"

#ifdef SACCADE_HAS_OPENCV
#include <opencv2/calib3d.hpp>
#include <opencv2/video/tracking.hpp>

/// OpenCV's Lucas-Kanade, with the window and the levels of saccade's.
struct opencv_flow {
  using points = std::vector<cv::Point2f>;
  std::vector<cv::Mat> levels;

  void build(const grey_image& picture, bool with_slopes) {
    cv::buildOpticalFlowPyramid(as_mat(picture), levels, {21, 21}, 3, with_slopes);
  }

  points follow(const points& starts, const opencv_flow& into) const {
    points ends;
    std::vector<std::uint8_t> kept;
    cv::calcOpticalFlowPyrLK(levels, into.levels, starts, ends, kept, cv::noArray());
    return ends;
  }
};

/// Between OpenCV's points and saccade's.
template <class To>
std::vector<To> as_points(const auto& from) {
  std::vector<To> points;
  for (const auto& at : from) points.push_back({at.x, at.y});
  return points;
}
#endif

/// Both keep up to 2,000 corners that have a hundredth of the greatest strength.
inline void add_corner_finder(const workload& work) {
  const auto check = [](const auto& run, const std::vector<sc::vec2f>& corners) {
    const grey_image picture = textured_picture(run.extent);
    auto strengths = sc::make_image<float>(sc::cpu_backend{}, run.extent);
    sc::apply(sc::cpu_backend{}, sc::corner_strength{}, picture, strengths);
    const float most = *std::max_element(strengths.data(), strengths.data() + run.extent.area());
    const auto is_strong = [&](sc::vec2f at) {
      return strengths(static_cast<int>(std::lround(at.x)), static_cast<int>(std::lround(at.y))) > most / 200;
    };
    const auto count = static_cast<double>(corners.size());
    run.state.counters["corners"] = count;
    run.check(count > 50);
    check_share(run.state, "strong", static_cast<double>(std::ranges::count_if(corners, is_strong)) / count, 0.95);
  };
  add_trials(work, [=](const auto& run) {
    const auto frame = sc::upload(run.backend, textured_picture(run.extent));
    sc::corner_finder find{run.backend, frame.shape()};
    auto corners = sc::make_list<sc::peak>(run.backend, 2000);
    run.time([&] { find(frame, corners); }, 1);
    check(run, picture_pair::positions_of(corners.to_host()));
  });
#ifdef SACCADE_HAS_OPENCV
  add_opencv_trials(work, [=](const cpu_trial& run) {
    const grey_image picture = textured_picture(run.extent);
    opencv_flow::points corners;
    run.time([&] { cv::goodFeaturesToTrack(as_mat(picture), corners, 2000, 0.01, 16); });
    check(run, as_points<sc::vec2f>(corners));
  });
#endif
}

/// Two pictures, with corners as dense as 2,000 at 1080p.
struct flow_scene : picture_pair {
  std::vector<sc::vec2f> starts;

  explicit flow_scene(sc::extent size)
      : picture_pair(size, {0.5, {6.3, -4.6}}),
        starts(corners(static_cast<int>(2000 * size.area() / full_hd.area()))) {}

  void check(benchmark::State& state, const std::vector<sc::vec2f>& ends) const {
    double right = 0;
    for (std::size_t k = 0; k < starts.size(); ++k)
      right += norm(ends.at(k).as<double>() - motion(starts[k].as<double>())) < 0.3 ? 1 : 0;
    check_share(state, "followed", right / static_cast<double>(starts.size()), 0.9);
  }
};

/// Both pyramids are built in each call, though in a video each frame's would serve twice.
inline void add_lucas_kanade(const workload& work, bool goes_back) {
  add_trials(work, [=](const auto& run) {
    const flow_scene scene{run.extent};
    const auto first = sc::upload(run.backend, scene.first);
    const auto second = sc::upload(run.backend, scene.second);
    sc::pyramid before{run.backend, first.shape()};
    sc::pyramid after{run.backend, first.shape()};
    const auto points = as_list(run.backend, scene.starts);
    auto followed = sc::make_list<sc::followed_point>(run.backend, points.capacity());
    run.time([&] {
      before(first);
      after(second);
      sc::lucas_kanade(run.backend, before, after, points, followed, {.round_trip = goes_back ? 0.5 : sc::infinity});
    });
    scene.check(run.state, scene.positions_of(followed.to_host()));
  });
#ifdef SACCADE_HAS_OPENCV
  add_opencv_trials(work, [=](const cpu_trial& run) {  // On the way back it uses the same pyramids and slopes again.
    const flow_scene scene{run.extent};
    const auto starts = as_points<cv::Point2f>(scene.starts);
    opencv_flow before;
    opencv_flow after;
    opencv_flow::points ends;
    run.time([&] {
      before.build(scene.first, true);
      after.build(scene.second, goes_back);
      ends = before.follow(starts, after);
      if (goes_back) after.follow(ends, before);
    });
    scene.check(run.state, as_points<sc::vec2f>(ends));
  });
#endif
}

/// The motion that is found must put the first pixel within `tolerance`, and the steady frame must be warped by it.
inline void check_registration(benchmark::State& state, const picture_pair& pair, const sc::homography& found,
                               const grey_image& steady, double tolerance) {
  const double error = norm(found({0, 0}) - pair.motion({0, 0}));
  state.counters["error_px"] = error;
  check_result(state, error < tolerance);
  check_share(state, "agreement", share_warped(pair.second, steady, found), 0.99);
}

inline void add_registration(const workload& work, const shake& jolt) {
  add_trials(work, [=](const auto& run) {
    const picture_pair pair{run.extent, jolt};
    const auto frame = sc::upload(run.backend, pair.second);
    sc::image steady{run.backend, frame.shape()};
    auto found = sc::make_result<sc::alignment>(run.backend);
    sc::registration align{run.backend, frame.shape()};
    align.set_reference(sc::upload(run.backend, pair.first));
    run.time([&] {
      align(frame, found);
      sc::warp(run.backend, frame, found, steady);
    });
    check_registration(run.state, pair, found.to_host().to_frame, steady.to_host(), 0.1);
  });
#ifdef SACCADE_HAS_OPENCV
  // OpenCV's quickest recipe: Lucas-Kanade from the reference's corners and its ready pyramid, RANSAC, and the warp.
  add_opencv_trials(work, [=](const cpu_trial& run) {
    const picture_pair pair{run.extent, jolt};
    const auto starts = as_points<cv::Point2f>(pair.corners(256));
    opencv_flow before;
    opencv_flow after;
    before.build(pair.first, true);
    grey_image steady{run.backend, pair.first.shape()};
    sc::homography found{};
    run.time([&] {
      after.build(pair.second, false);
      cv::findHomography(starts, before.follow(starts, after), cv::RANSAC, 1)
          .copyTo(cv::Mat(3, 3, CV_64F, &found.matrix.x.x));
      warp_by_opencv(as_mat(pair.second), as_mat(steady), found);
    });
    check_registration(run.state, pair, found, steady, 0.5);
  });
#endif
}
