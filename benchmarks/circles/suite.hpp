// The suite's circles.
#pragma once

#include "saccade/circles.hpp"
#include "support/opencv_peer.hpp"
#include "support/pictures.hpp"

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
    return as_list(backend, all);
  }

  static bool is(const sc::circle& found) {
    return norm(found.centre - rim.centre) + std::abs(found.radius - rim.radius) < 2;
  }
};

#ifdef SACCADE_HAS_OPENCV
/// With HOUGH_GRADIENT or its alternative, whose last threshold is a share and not a count.
inline std::vector<sc::circle> opencv_circles(const grey_image& source, int least, int most, bool alternative = false) {
  std::vector<cv::Vec3f> found;
  cv::HoughCircles(as_mat(source), found, alternative ? cv::HOUGH_GRADIENT_ALT : cv::HOUGH_GRADIENT, 1.5, most, 100,
                   alternative ? 0.8 : 30, least, most);
  std::vector<sc::circle> circles;
  for (const cv::Vec3f& each : found) circles.push_back({{each[0], each[1]}, each[2]});
  return circles;
}
#endif

inline void add_circle_detector(const workload& work) {
  const auto check = [](const auto& run, const std::vector<sc::circle>& circles, double tolerance, double least) {
    const disc_lattice discs{run.extent};
    const auto is_disc = [&](const sc::circle& found) { return discs.is_rim(found.centre, found.radius, tolerance); };
    check_share(run.state, "found", discs.share_found(circles, is_disc), least);
  };
  add_trials(work, [=](const auto& run) {
    const disc_lattice discs{run.extent};
    const auto frame = sc::upload(run.backend, discs.picture());
    auto circles = sc::make_list<sc::circle>(run.backend, discs.count());
    sc::circle_detector detect{run.backend, frame.shape(), {.min_radius = 10, .max_radius = 30}};
    run.time([&] { detect(frame, circles); }, 1);
    check(run, circles.to_host(), 0.1, 1);
  });
#ifdef SACCADE_HAS_OPENCV
  add_opencv_trials(work, [=](const cpu_trial& run) {
    const grey_image source = disc_lattice{run.extent}.picture();
    std::vector<sc::circle> circles;
    run.time([&] { circles = opencv_circles(source, 10, 30); });
    check(run, circles, 3, 0.9);  // Its centres lie on a grid of 1.5 pixels.
  });
#endif
}

inline void add_circles_to_suite() {
  add_circle_detector(on_pixels("circle_detector"));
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
