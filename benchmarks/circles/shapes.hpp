// The suite's ellipses, contours and outlines, and OpenCV's ways to them.
#pragma once

#include "saccade/edges/canny.hpp"
#include "saccade/shapes.hpp"
#include "support/opencv_peer.hpp"
#include "support/pictures.hpp"

/// Whether these are the set pixels of a mask that have a clear one or the border beside them, and no others.
bool are_outlines(const auto& points, const grey_image& mask) {
  grey_image traced{sc::cpu_backend{}, mask.shape()};
  for (const auto& point : points) traced(point.x, point.y) = 1;
  const auto is_set = [&](int x, int y) { return mask.extent().contains(x, y) && mask(x, y) > 0; };
  return everywhere(mask.extent(), [&](int x, int y) {
    const bool is_inner = is_set(x - 1, y) && is_set(x + 1, y) && is_set(x, y - 1) && is_set(x, y + 1);
    return (traced(x, y) > 0) == (is_set(x, y) && !is_inner);
  });
}

#ifdef SACCADE_HAS_OPENCV
using opencv_outlines = std::vector<std::vector<cv::Point>>;

inline opencv_outlines outlines_by_opencv(const cv::Mat& mask) {
  opencv_outlines outlines;
  cv::findContours(mask, outlines, cv::RETR_LIST, cv::CHAIN_APPROX_NONE);
  return outlines;
}

inline std::vector<cv::Point> points_of(const opencv_outlines& outlines) {
  std::vector<cv::Point> points;
  for (const auto& outline : outlines) points.insert(points.end(), outline.begin(), outline.end());
  return points;
}

/// Fits each outline of a mask, and keeps the ellipses whose semi-axes lie in the range.
inline std::vector<sc::ellipse> ellipses_by_opencv(const cv::Mat& mask, double least, double most) {
  std::vector<sc::ellipse> ellipses;
  for (const std::vector<cv::Point>& outline : outlines_by_opencv(mask)) {
    if (outline.size() < 12) continue;
    const cv::RotatedRect box = cv::fitEllipse(outline);
    const sc::ellipse own{
        {box.center.x, box.center.y}, box.size.height / 2, box.size.width / 2, (box.angle + 90) * sc::pi / 180};
    if (own.b >= least - 0.5 && own.a <= most) ellipses.push_back(own);
  }
  return ellipses;
}
#endif

inline void add_ellipse_detector(const workload& work) {
  const auto check = [](const auto& run, const std::vector<sc::ellipse>& ellipses, double tolerance) {
    const disc_lattice discs{run.extent};
    const auto is_disc = [&](const sc::ellipse& found) {
      return discs.is_rim(found.centre, found.a, tolerance) && discs.is_rim(found.centre, found.b, tolerance);
    };
    check_share(run.state, "found", discs.share_found(ellipses, is_disc), 0.98);
  };
  add_trials(work, [=](const auto& run) {
    const disc_lattice discs{run.extent};
    const auto frame = sc::upload(run.backend, discs.picture());
    auto ellipses = sc::make_list<sc::ellipse>(run.backend, discs.count());
    sc::ellipse_detector detect{run.backend, frame.shape(), {.min_radius = 10, .max_radius = 30}};
    run.time([&] { detect(frame, ellipses); }, 1);
    check(run, ellipses.to_host(), 0.1);
  });
#ifdef SACCADE_HAS_OPENCV
  add_opencv_trials(work, [=](const cpu_trial& run) {  // The threshold adapts, since the detector is told none either.
    const grey_image source = disc_lattice{run.extent}.picture();
    cv::Mat mask;
    std::vector<sc::ellipse> ellipses;
    run.time([&] {
      cv::adaptiveThreshold(as_mat(source), mask, 255, cv::ADAPTIVE_THRESH_MEAN_C, cv::THRESH_BINARY, 51, -10);
      ellipses = ellipses_by_opencv(mask, 10, 30);
    });
    check(run, ellipses, 1);  // An outline runs through the region's own pixels.
  });
#endif
}

inline void add_outline_tracer(const workload& work) {
  const auto check = [](const auto& run, std::size_t outlines, const auto& points) {
    const disc_lattice discs{run.extent};
    run.check(std::cmp_equal(outlines, discs.count()) && are_outlines(points, discs.mask(run.backend).to_host()));
  };
  add_trials(work, [=](const auto& run) {
    const disc_lattice discs{run.extent};
    const auto mask = discs.mask(run.backend);
    auto outlines = sc::make_list<sc::contour>(run.backend, 2 * discs.count());
    auto points = sc::make_list<sc::pixel_index>(run.backend, 200 * discs.count());
    sc::outline_tracer trace{run.backend, mask.shape(), points.capacity()};
    run.time([&] { trace(mask, outlines, points); }, 1.0 / 8);
    check(run, outlines.to_host().size(), points.to_host());
  });
#ifdef SACCADE_HAS_OPENCV
  add_opencv_trials(work, [=](const cpu_trial& run) {
    const grey_image mask = disc_lattice{run.extent}.mask(run.backend).to_host();
    opencv_outlines outlines;
    run.time([&] { outlines = outlines_by_opencv(as_mat(mask)); });
    check(run, outlines.size(), points_of(outlines));
  });
#endif
}

inline void add_shapes_to_suite() {
  add_ellipse_detector(on_pixels("ellipse_detector"));
  add_outline_tracer(on_pixels("outline_tracer"));
  add_trials(on_pixels("contour_tracer"), [](const auto& run) {
    const disc_lattice discs{run.extent};
    const auto frame = sc::upload(run.backend, discs.picture());
    auto edges = sc::make_mask(run.backend, run.extent);
    sc::canny find_edges{run.backend, frame.shape()};
    find_edges(frame, edges);
    auto contours = sc::make_list<sc::contour>(run.backend, 50 * discs.count());
    auto points = sc::make_list<sc::edge_point>(run.backend, 200 * discs.count());
    sc::contour_tracer trace{run.backend, frame.shape(), points.capacity()};
    run.time([&] { trace(frame, edges, contours, points); }, 1.0 / 8);
    const auto is_disc = [&](const sc::contour& each) {
      return std::abs(std::sqrt(each.area / sc::pi) - discs.radius) < 0.1;
    };
    const auto found = static_cast<double>(std::ranges::count_if(contours.to_host(), is_disc));
    check_share(run.state, "found", found / discs.count(), 0.98);
  });
}
