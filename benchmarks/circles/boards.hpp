// Ellipses and contours on photographs of calibration boards. Each time is that of one board, as the mean of all.
#pragma once

#include <memory>

#include "circles/suite.hpp"
#include "saccade/edges/canny.hpp"
#include "saccade/shapes.hpp"
#include "saccade/stencil/pointwise.hpp"
#include "support/data.hpp"
#include "support/ellipses.hpp"

struct board_set {
  std::vector<labelled_board> boards;
  std::vector<grey_image> images;

  static constexpr int least_radius = 3;
  static constexpr int most_radius = 80;
  static constexpr int dark = 80;  ///< Below this level lie the boards' marks.
  static constexpr int most_points = 1 << 17;

  /// Times work(frame) on each image in turn, in the backend's memory.
  void time_each(benchmark::State& state, const auto& backend, const auto& work) const {
    std::vector<decltype(sc::upload(backend, images[0]))> frames;
    frames.reserve(images.size());
    for (const grey_image& image : images) frames.push_back(sc::upload(backend, image));
    std::size_t calls = 0;
    time_throughput(
        state, backend, [&] { work(frames[calls++ % frames.size()]); }, 12 * static_cast<int>(frames.size()));
  }

  /// Reports how well find(image) matches the labels.
  void score(benchmark::State& state, const auto& find) const {
    match_tally tally;
    for (std::size_t k = 0; k < images.size(); ++k) tally.add(find(images[k]), boards[k].labels);
    state.counters["F"] = tally.f();
  }
};

void time_ellipses(benchmark::State& state, const board_set& set, const auto& backend) {
  sc::ellipse_detector detect{backend, set.images[0].shape(), {board_set::least_radius, board_set::most_radius}};
  auto ellipses = sc::make_list<sc::ellipse>(backend, 1000);
  set.time_each(state, backend, [&](const auto& frame) { detect(frame, ellipses); });
  set.score(state, [&](const grey_image& image) {
    const auto frame = sc::upload(backend, image);
    detect(frame, ellipses);
    return ellipses.to_host();
  });
}

struct is_dark_mark {
  SACCADE_HOST_DEVICE bool operator()(std::uint8_t level) const { return level < board_set::dark; }
};

void time_contours(benchmark::State& state, const board_set& set, bool of_edges, const auto& backend) {
  const auto shape = set.images[0].shape();
  auto mask = sc::make_mask(backend, shape.extent);
  auto contours = sc::make_list<sc::contour>(backend, 10000);
  auto pixels = sc::make_list<sc::pixel_index>(backend, board_set::most_points);
  auto points = sc::make_list<sc::edge_point>(backend, board_set::most_points);
  sc::canny find_edges{backend, shape, {.low = 50, .high = 150}};
  sc::contour_tracer link{backend, shape, board_set::most_points};
  sc::outline_tracer outline{backend, mask.shape(), board_set::most_points};
  set.time_each(state, backend, [&](const auto& frame) {
    if (of_edges) {
      find_edges(frame, mask);
      link(frame, mask, contours, points);
    } else {
      sc::apply(backend, sc::pointwise{is_dark_mark{}}, frame, mask);
      outline(mask, contours, pixels);
    }
  });
}

#ifdef SACCADE_HAS_OPENCV
inline std::vector<std::vector<cv::Point>> opencv_outlines(const grey_image& image, bool adapts) {
  const cv::Mat pixels{image.height(), image.width(), CV_8U, const_cast<std::uint8_t*>(image.data())};
  static cv::Mat marks;
  if (adapts) {
    cv::adaptiveThreshold(pixels, marks, 255, cv::ADAPTIVE_THRESH_MEAN_C, cv::THRESH_BINARY_INV, 51, 10);
  } else {
    cv::threshold(pixels, marks, board_set::dark - 1, 255, cv::THRESH_BINARY_INV);
  }
  std::vector<std::vector<cv::Point>> outlines;
  cv::findContours(marks, outlines, cv::RETR_LIST, cv::CHAIN_APPROX_NONE);
  return outlines;
}

inline std::vector<sc::ellipse> opencv_ellipses(const grey_image& image, bool adapts) {
  std::vector<sc::ellipse> ellipses;
  for (const std::vector<cv::Point>& outline : opencv_outlines(image, adapts)) {
    if (outline.size() < 12) continue;
    const cv::RotatedRect box = cv::fitEllipse(outline);
    const sc::ellipse own{
        {box.center.x, box.center.y}, box.size.height / 2, box.size.width / 2, (box.angle + 90) * sc::pi / 180};
    if (own.b >= board_set::least_radius - 0.5 && own.a <= board_set::most_radius) ellipses.push_back(own);
  }
  return ellipses;
}
#endif

inline void add_boards(const std::filesystem::path& folder) {
  const auto set = std::make_shared<board_set>(board_set{boards_in(folder), {}});
  for (const labelled_board& board : set->boards) set->images.push_back(sc::io::read_grey_image(readable(board.image)));
  for_each_backend([&](const std::string& where, const auto& backend) {
    add_benchmark("ellipses/" + where, [=](benchmark::State& state) { time_ellipses(state, *set, backend); });
    for (const bool of_edges : {false, true}) {
      add_benchmark((of_edges ? "contours/" : "outlines/") + where,
                    [=](benchmark::State& state) { time_contours(state, *set, of_edges, backend); });
    }
  });
#ifdef SACCADE_HAS_OPENCV
  const sc::cpu_backend one{.threads = 1};
  for (const bool adapts : {true, false}) {
    add_benchmark(adapts ? "ellipses/opencv_adaptive" : "ellipses/opencv_fixed", [=](benchmark::State& state) {
      cv::setNumThreads(1);
      set->time_each(state, one, [&](const grey_image& image) { opencv_ellipses(image, adapts); });
      set->score(state, [&](const grey_image& image) { return opencv_ellipses(image, adapts); });
    });
  }
  add_benchmark("outlines/opencv", [=](benchmark::State& state) {
    cv::setNumThreads(1);
    set->time_each(state, one, [&](const grey_image& image) { opencv_outlines(image, false); });
  });
#endif
}
