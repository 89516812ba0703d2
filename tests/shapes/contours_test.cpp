#include <set>

#include "saccade/edges/canny.hpp"
#include "saccade/shapes/contour_tracer.hpp"
#include "saccade/shapes/outline_tracer.hpp"
#include "support/backend.hpp"
#include "support/masks.hpp"

#ifdef SACCADE_HAS_OPENCV
#include "support/opencv.hpp"
#endif

namespace {

template <class Point>
struct traced_chains {
  std::vector<sc::contour> contours;
  std::vector<Point> points;

  const Point& at(const sc::contour& chain, int step) const {
    return points.at(static_cast<std::size_t>(chain.first) + static_cast<std::size_t>(step % chain.size));
  }

  /// Checks that the contours share out the points, and that their lengths and areas are those of plain sums.
  void check_measures(const auto& place_of) const {
    int first = 0;
    int faults = 0;
    for (const sc::contour& chain : contours) {
      faults += std::exchange(first, first + chain.size) == chain.first ? 0 : 1;
      double length = 0;
      double area = 0;
      for (int k = 0; k < chain.size - (chain.is_closed ? 0 : 1); ++k) {
        const sc::vec2 from = place_of(at(chain, k));
        const sc::vec2 to = place_of(at(chain, k + 1));
        faults += norm(to - from) < 3.5 ? 0 : 1;
        length += norm(to - from);
        area += chain.is_closed ? cross(from, to) / 2 : 0;
      }
      faults +=
          std::abs(chain.length - length) <= 1e-5 * chain.size && std::abs(chain.area - area) <= length / 256 ? 0 : 1;
    }
    CHECK(faults == 0);
    CHECK(first == std::ssize(points));
  }
};

traced_chains<sc::pixel_index> outlines_of(const grey_image& pixels) {
  const test_backend backend;
  const auto mask = upload_mask(backend, pixels);
  const auto room = static_cast<int>(2 * pixels.extent().area()) + 1;
  auto contours = sc::make_list<sc::contour>(backend, room);
  auto points = sc::make_list<sc::pixel_index>(backend, room);
  sc::outline_tracer trace{backend, mask.shape(), room};
  run(backend, [&] { trace(mask, contours, points); });
  traced_chains<sc::pixel_index> found{contours.to_host(), points.to_host()};
  found.check_measures([](sc::pixel_index pixel) { return pixel.as<double>(); });
  return found;
}

traced_chains<sc::edge_point> contours_of(const grey_image& pixels) {
  const test_backend backend;
  const auto frame = sc::upload(backend, pixels);
  const auto room = static_cast<int>(pixels.extent().area());
  auto edges = sc::make_mask(backend, frame.extent());
  auto contours = sc::make_list<sc::contour>(backend, room);
  auto points = sc::make_list<sc::edge_point>(backend, room);
  sc::canny find_edges{backend, frame.shape(), {.low = 60, .high = 120, .norm = sc::gradient_norm::l2}};
  sc::contour_tracer trace{backend, frame.shape(), room};
  run(backend, [&] {
    find_edges(frame, edges);
    trace(frame, edges, contours, points);
  });
  traced_chains<sc::edge_point> found{contours.to_host(), points.to_host()};
  CHECK(std::ssize(found.points) == count_set(edges.to_host()));
  found.check_measures([](const sc::edge_point& point) { return point.position.as<double>(); });
  return found;
}

}  // namespace

TEST_CASE("a frame, its hole, a line and a lone pixel have the outlines that counting gives", "[shapes]") {
  const auto found = outlines_of(draw({80, 20}, [](int x, int y) {
    const bool in_frame = x >= 60 && x < 70 && y < 10 && !(x >= 63 && x < 67 && y >= 3 && y < 7);
    return in_frame || (y == 15 && x < 5) || (x == 79 && y == 19);
  }));
  REQUIRE(found.contours.size() == 4);
  const auto measures = [&](std::size_t k) { return std::pair{found.contours[k].size, found.contours[k].area}; };
  CHECK(measures(0) == std::pair{36, 81.0});
  CHECK(measures(1) == std::pair{16, -23.0});
  CHECK(measures(2) == std::pair{8, 0.0});
  CHECK(measures(3) == std::pair{1, 0.0});
  CHECK(outlines_of(draw({0, 0}, [](int, int) { return 1; })).contours.empty());
}

TEST_CASE("one long winding outline is traced whole", "[shapes]") {
  const auto found =
      outlines_of(draw({600, 599}, [](int x, int y) { return y % 2 == 0 || x == (y % 4 == 1 ? 599 : 0); }));
  REQUIRE(found.contours.size() == 1);
  CHECK(found.contours[0].size > 2 * 300 * 598);
}

TEST_CASE("a disc's edge is one closed contour with its length and area", "[shapes]") {
  sc::random_sequence random{1, 0, 0};
  for (int trial = 0; trial < 30; ++trial) {
    const sc::vec2 centre{random.uniform(60, 70), random.uniform(60, 70)};
    const double radius = random.uniform(6, 55);
    const double sign = trial % 2 == 0 ? 1 : -1;
    const auto found =
        contours_of(shape_image({130, 130}, 1, [&](sc::vec2 p) { return sign * (radius - norm(p - centre)); }, 0.7));
    CAPTURE(trial);
    REQUIRE(found.contours.size() == 1);
    CHECK(found.contours[0].is_closed);
    CHECK(found.contours[0].length == Approx(2 * sc::pi * radius).epsilon(0.01));
    CHECK(found.contours[0].area == Approx(sign * sc::pi * radius * radius).epsilon(0.015));
  }
}

TEST_CASE("an edge across the image is one open contour, and any edges are shared out", "[shapes]") {
  const auto found = contours_of(shape_image({200, 90}, 0, [](sc::vec2 p) { return p.y - 20.3 - 0.2 * p.x; }, 0.7));
  REQUIRE(found.contours.size() == 1);
  CHECK_FALSE(found.contours[0].is_closed);
  CHECK(found.points.front().position.x < 1);  // The bright side, below, is on its right.
  CHECK(found.contours[0].length == Approx(199 * std::hypot(1, 0.2)).margin(0.3));
  for (std::uint64_t seed = 0; seed < 6; ++seed)
    CHECK_FALSE(contours_of(random_image({150, 110}, seed)).contours.empty());
}

TEST_CASE("each mask of a batch gets its own outlines, and one without room gets none", "[shapes]") {
  const test_backend backend;
  auto pixels = sc::make_image<std::uint8_t>(sc::cpu_backend{}, {70, 40}, 3);
  for (int k = 0; k < 12; ++k) pixels(5 * k, k, 0) = pixels(k, 3, 2) = 1;
  auto contours = sc::make_list<sc::contour>(backend, 5, 3);
  auto points = sc::make_list<sc::pixel_index>(backend, 30, 3);
  sc::outline_tracer trace{backend, sc::shape<bool>{{100, 50}, 4}, 40};
  const auto trace_all = [&] {
    const auto masks = upload_mask(backend, pixels);
    run(backend, [&] { trace(masks, contours, points); });
    backend.synchronize();
  };
  trace_all();
  CHECK(contours.to_host(0).found == 12);
  CHECK(contours.to_host(0).at(4).first == 4);
  CHECK(contours.to_host(1).empty());
  CHECK(contours.to_host(2).at(0).size == 22);
  for (int k = 0; k < 20; ++k) pixels(k, 9, 1) = 1;
  CHECK_THROWS_AS(trace_all(), sc::capacity_error);
  CHECK(contours.to_host(1).empty());
  CHECK(points.to_host(1).empty());
  CHECK(contours.to_host(2).at(0).length == 22);
}

#ifdef SACCADE_HAS_OPENCV
TEST_CASE("outlines are those of OpenCV", "[opencv]") {
  using pixel_bag = std::multiset<std::pair<int, int>>;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    sc::random_sequence random{seed, 1, 0};
    const grey_image levels = random_image({1 + random.below(200), 1 + random.below(90)}, seed);
    grey_image mask =
        draw(levels.extent(), [&, level = 60 + random.below(130)](int x, int y) { return levels(x, y) > level; });
    std::vector<std::vector<cv::Point>> theirs;
    cv::findContours(as_mat(mask), theirs, cv::RETR_LIST, cv::CHAIN_APPROX_NONE);
    std::multiset<std::pair<pixel_bag, double>> expected;
    for (const std::vector<cv::Point>& outline : theirs) {
      pixel_bag bag;
      for (const cv::Point pixel : outline) bag.emplace(pixel.x, pixel.y);
      expected.emplace(bag, -cv::contourArea(outline, true));
    }
    const auto ours = outlines_of(mask);
    std::multiset<std::pair<pixel_bag, double>> found;
    for (const sc::contour& chain : ours.contours) {
      pixel_bag bag;
      for (int k = 0; k < chain.size; ++k) bag.emplace(ours.at(chain, k).x, ours.at(chain, k).y);
      found.emplace(bag, chain.area);
    }
    CAPTURE(seed);
    CHECK((found == expected));
  }
}
#endif
