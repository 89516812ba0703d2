// The suite's circles.
#pragma once

#include "saccade/circles.hpp"
#include "support/pictures.hpp"

#ifdef SACCADE_HAS_OPENCV
#include <opencv2/imgproc.hpp>

#include "saccade/interop/opencv.hpp"
#endif

/// Edge points in 300² pixels. Every other one lies on a circle, and the rest anywhere.
struct cluttered_rim {
  static constexpr sc::circle rim{{140, 160}, 40};

  static auto points(const auto& backend, int count) {
    sc::random_sequence random{1, 0, 0};
    std::vector<sc::edge_point> all;
    for (int k = 0; k < count; ++k) {
      const double angle = random.uniform(-sc::pi, sc::pi);
      const sc::vec2 normal{std::cos(angle), std::sin(angle)};
      const sc::vec2 anywhere{random.uniform(0, 300), random.uniform(0, 300)};
      all.push_back({(k % 2 == 0 ? rim.centre + rim.radius * normal : anywhere).as<float>(), normal.as<float>()});
    }
    auto list = sc::make_list<sc::edge_point>(backend, count);
    list.upload(all);
    return list;
  }

  static bool is(const sc::circle& found) {
    return norm(found.centre - rim.centre) + std::abs(found.radius - rim.radius) < 2;
  }
};

inline void add_circles_to_suite() {
  const workload lattice{"circle_detector", "pixels", 100'000};
  add_trials(lattice, [](const auto& run) {
    const disc_lattice discs{run.extent};
    const auto frame = sc::upload(run.backend, discs.picture());
    auto circles = sc::make_list<sc::circle>(run.backend, discs.count());
    sc::circle_detector detect{run.backend, frame.shape(), {.min_radius = 10, .max_radius = 30}};
    run.time([&] { detect(frame, circles); }, 1);
    const auto is_disc = [&](const sc::circle& found) { return discs.distance(found.centre) < 0.1; };
    run.check(std::ranges::count_if(circles.to_host(), is_disc) == discs.count());
  });
#ifdef SACCADE_HAS_OPENCV
  const auto by_opencv = [](const trial<sc::cpu_backend>& run) {
    cv::setNumThreads(run.backend.thread_count());
    grey_image source = disc_lattice{run.extent}.picture();
    std::vector<cv::Vec3f> circles;
    run.time([&] { cv::HoughCircles(as_mat(source.view()), circles, cv::HOUGH_GRADIENT, 1.5, 30, 100, 30, 10, 30); });
  };
  add_trials(lattice, by_opencv, "OpenCV");
#endif
  add_trials({"hough_transform", "points", 1000}, [](const auto& run) {
    const auto points = cluttered_rim::points(run.backend, run.size);
    auto peaks = sc::make_list<sc::circle>(run.backend, 1);
    sc::hough_transform search{
        run.backend, {300, 300}, {.min_radius = 30, .max_radius = 50, .min_score = run.size / 2e3}};
    run.time([&] { search(points, peaks); }, sizeof(sc::edge_point));
    run.check(std::ranges::any_of(peaks.to_host(), cluttered_rim::is));
  });
  add_trials({"ransac", "points", 1000}, [](const auto& run) {
    const auto points = cluttered_rim::points(run.backend, run.size);
    auto best = sc::make_result<sc::ransac_result<sc::circle>>(run.backend);
    const sc::ransac search{run.backend, sc::circle_model{{.min_radius = 10, .max_radius = 80}}};
    run.time([&] { search(points, best); }, sizeof(sc::edge_point));
    run.check(cluttered_rim::is(best.to_host().best));
  });
  add_trials({"multi_ransac", "points", 1000}, [](const auto& run) {
    const auto points = cluttered_rim::points(run.backend, run.size);
    auto found = sc::make_list<sc::ransac_result<sc::circle>>(run.backend, 4);
    sc::multi_ransac search{run.backend, sc::circle_model{{10, 80}}, run.size, 1, {.min_inliers = run.size / 10}};
    run.time([&] { search(points, found); }, sizeof(sc::edge_point));
    run.check(found.to_host().size() == 1 && cluttered_rim::is(found.to_host()[0].best));
  });
}
