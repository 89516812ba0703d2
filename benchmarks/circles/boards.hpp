// Ellipses and contours on photographs of calibration boards. Each time is that of one board, as the mean of all.
#pragma once

#include <memory>

#include "circles/shapes.hpp"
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

  /// Checks how well find(image) matches the labels.
  void score(benchmark::State& state, const auto& find) const {
    match_tally tally;
    for (std::size_t k = 0; k < images.size(); ++k) tally.add(find(images[k]), boards[k].labels);
    check_share(state, "F", tally.f(), 0.75);
  }

  /// Checks that trace(image) gives the outlines of the marks, in each image.
  void check_outlines(benchmark::State& state, const auto& trace) const {
    for (const grey_image& image : images) {
      const grey_image marks = draw(image.extent(), [&](int x, int y) { return image(x, y) < dark; });
      check_result(state, are_outlines(trace(image), marks));
    }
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
  const auto trace = [&](const auto& frame) {
    if (of_edges) {
      find_edges(frame, mask);
      link(frame, mask, contours, points);
    } else {
      sc::apply(backend, sc::pointwise{is_dark_mark{}}, frame, mask);
      outline(mask, contours, pixels);
    }
  };
  set.time_each(state, backend, trace);
  if (of_edges) return check_result(state, points.to_host().found == count_set(mask.to_host()));
  set.check_outlines(state, [&](const grey_image& image) {
    const auto frame = sc::upload(backend, image);
    trace(frame);
    return pixels.to_host();
  });
}

#ifdef SACCADE_HAS_OPENCV
inline cv::Mat marks_by_opencv(const grey_image& image, bool adapts) {
  static cv::Mat marks;
  if (adapts) {
    cv::adaptiveThreshold(as_mat(image), marks, 255, cv::ADAPTIVE_THRESH_MEAN_C, cv::THRESH_BINARY_INV, 51, 10);
  } else {
    cv::threshold(as_mat(image), marks, board_set::dark - 1, 255, cv::THRESH_BINARY_INV);
  }
  return marks;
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
      const auto find = [&](const grey_image& image) {
        return ellipses_by_opencv(marks_by_opencv(image, adapts), board_set::least_radius, board_set::most_radius);
      };
      set->time_each(state, one, find);
      set->score(state, find);
    });
  }
  add_benchmark("outlines/opencv", [=](benchmark::State& state) {
    cv::setNumThreads(1);
    const auto trace = [](const grey_image& image) { return outlines_by_opencv(marks_by_opencv(image, false)); };
    set->time_each(state, one, trace);
    set->check_outlines(state, [&](const grey_image& image) { return points_of(trace(image)); });
  });
#endif
}
