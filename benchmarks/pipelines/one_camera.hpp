// A colour frame of 1080p, from the backend's memory to its balls, beside OpenCV's background subtraction alone.
#pragma once

#include "saccade/pipelines/ball_camera.hpp"
#include "saccade/primitives/quantiles.hpp"
#include "support/courts.hpp"
#include "support/timing.hpp"

#ifdef SACCADE_HAS_OPENCV
#include <opencv2/video/background_segm.hpp>

#include "saccade/interop/opencv.hpp"
#endif

/// A ball of this radius and two players. The first third of the frames is not timed.
struct rally {
  static constexpr sc::extent size{1920, 1080};
  static constexpr int frames = 60;
  double radius;
  bool pans;

  static sc::vec2 ball_at(int frame) { return bouncing(size, frame, 30, 40); }

  /// Reports the median of seconds_for_frame(pixels, index), and checks that after most frames shows(the ball's place).
  void time(benchmark::State& state, auto seconds_for_frame, auto shows) const {
    const court place{size, 1, 200};
    std::vector<double> seconds;
    double hits = 0;
    for ([[maybe_unused]] const auto iteration : state) {
      for (int k = 0; k < frames; ++k) {
        std::vector<court_thing> things = player({300.0 + 5 * k, 700}, 400, 0.3 * k);
        std::ranges::copy(player({1600.0 - 4 * k, 650}, 380, 0.25 * k), std::back_inserter(things));
        things.push_back({ball_at(k), radius, {240, 130, 30}, {8, 0}});
        const colour_image pixels =
            place.frame(static_cast<unsigned>(k), things, pans ? sc::vec2{3.1 * k, 2 * std::sin(k)} : sc::vec2{});
        const double taken = seconds_for_frame(pixels, k);
        if (3 * k >= frames) seconds.push_back(taken);
        hits += shows(ball_at(k)) ? 1 : 0;
      }
      state.SetIterationTime(sc::quantile(seconds, 0.5));
    }
    check_share(state, "found", hits / frames, 0.75);
  }
};

template <class Backend>
void time_one_camera(benchmark::State& state, const Backend& backend, rally clip) {
  sc::ball_camera camera{backend, clip.size, {.min_radius = clip.radius / 2, .max_radius = 2 * clip.radius}};
  auto frame = sc::make_image<sc::colour<std::uint8_t>>(backend, clip.size);
  auto balls = sc::make_list<sc::seen_ball>(backend, 1);
  sc::parameter time{backend, 0.0};
  auto graph = backend.capture([&] { camera(frame, time, balls); });
  const auto seconds_for_frame = [&](const colour_image& pixels, int index) {
    sc::copy(backend, pixels, frame);
    time.set(index);
    backend.synchronize();
    return seconds_for([&] {
      graph.replay();
      backend.synchronize();
    });
  };
  clip.time(state, seconds_for_frame, [&](sc::vec2 place) {
    return std::ranges::any_of(balls.to_host(), [&](const sc::seen_ball& ball) {
      return norm(ball.centre.as<double>() - place) < clip.radius;
    });
  });
  state.SetLabel(backend.name());
}

inline void add_one_camera_benchmarks() {
  for (const rally clip : {rally{20, false}, rally{20, true}, rally{5, false}, rally{5, true}}) {
    const std::string name = "one_camera/radius_" + sc::describe(clip.radius) + (clip.pans ? "/panning/" : "/still/");
    for_each_backend([&](const std::string& where, const auto& backend) {
      add_benchmark(name + where, [=](benchmark::State& state) {
        time_one_camera(state, backend, clip);
      })->Iterations(1);
    });
#ifdef SACCADE_HAS_OPENCV
    add_benchmark(name + "opencv_mog2_1_thread", [=](benchmark::State& state) {
      cv::setNumThreads(1);
      const auto model = cv::createBackgroundSubtractorMOG2();
      cv::Mat mask;
      const auto seconds_for_frame = [&](const colour_image& pixels, int /*index*/) {
        return seconds_for([&] { model->apply(as_mat(pixels), mask); });
      };
      clip.time(state, seconds_for_frame, [&](sc::vec2 place) {
        return mask.at<std::uint8_t>(place.as<int>().y, place.as<int>().x) == 255 &&
               cv::countNonZero(mask) < clip.size.area() / 2;
      });
    })->Iterations(1);
#endif
  }
}
