#include "saccade/warp.hpp"
#include "support/applied.hpp"
#include "support/data.hpp"
#include "support/faults.hpp"
#include "support/images.hpp"
#ifdef SACCADE_HAS_OPENCV
#include <opencv2/video/tracking.hpp>

#include "saccade/io/images.hpp"
#include "support/opencv.hpp"
#endif

namespace {

std::vector<sc::peak> corners_in(const auto& picture, const sc::corner_options& options, int most) {
  const test_backend backend;
  const auto frame = sc::upload(backend, picture);
  sc::corner_finder find{backend, frame.shape(), options};
  auto corners = sc::make_list<sc::peak>(backend, most);
  run(backend, [&] { find(frame, corners); });
  return corners.to_host();
}

template <int Window = 21>
std::vector<sc::followed_point> flow_between(const auto& earlier, const auto& later,
                                             const std::vector<sc::peak>& starts,
                                             const sc::lucas_kanade_options& options = {}) {
  const test_backend backend;
  const auto frames = std::pair{sc::upload(backend, earlier), sc::upload(backend, later)};
  sc::pyramid before{backend, earlier.shape()};
  sc::pyramid after{backend, earlier.shape()};
  auto points = sc::make_list<sc::peak>(backend, static_cast<int>(starts.size()) + 3);
  auto followed = sc::make_list<sc::followed_point>(backend, points.capacity());
  points.upload(starts);
  run(backend, [&] {
    before(frames.first);
    after(frames.second);
    sc::lucas_kanade<Window>(backend, before, after, points, followed, options);
  });
  return followed.to_host();
}

grey_image shifted_texture(sc::extent size, std::uint64_t seed, sc::vec2 offset) {
  return as_type<std::uint8_t>(random_texture(size, seed, sc::shift{offset}.inverse()));
}

}  // namespace

TEST_CASE("corners are a square's, and are spread out in order of strength", "[warp]") {
  const auto square = corners_in(
      draw({90, 70}, [](int x, int y) { return x >= 20 && x < 60 && y >= 15 && y < 50 ? 200 : 50; }), {}, 10);
  REQUIRE(square.size() == 4);
  for (const sc::peak& corner : square) {
    CHECK(std::abs(corner.position.x - 39.5) == Approx(20).margin(1));
    CHECK(std::abs(corner.position.y - 32) == Approx(17.5).margin(1));
  }
  CHECK(corners_in(draw({40, 3}, [](int x, int) { return x; }), {}, 10).empty());

  const auto many = corners_in(shifted_texture({300, 200}, 1, {}), {.spacing = 10}, 1000);
  CHECK(many.size() > 200);
  CHECK(std::ranges::is_sorted(many, std::greater{}, &sc::peak::height));
  float nearest = 1000;
  for (std::size_t k = 0; k < many.size(); ++k) {
    for (std::size_t other = 0; other < k; ++other)
      nearest = std::min(nearest, norm(many[k].position - many[other].position));
  }
  CHECK(nearest >= 10);
  CHECK_THROWS_WITH(corners_in(draw({9, 9}, [](int, int) { return 0; }), {.spacing = 1}, 1), mentions("spacing is 1"));
}

TEST_CASE("Lucas-Kanade finds a known shift, and drops what it cannot follow", "[warp]") {
  const sc::extent size{260, 200};
  const sc::vec2 offset = GENERATE(sc::vec2{0.4, -0.3}, sc::vec2{-13.7, 9.2});
  const grey_image earlier = shifted_texture(size, 2, {});
  grey_image later = shifted_texture(size, 2, offset);
  std::vector<sc::peak> starts = corners_in(earlier, {}, 200);
  const auto check = [&](const std::vector<sc::followed_point>& points, double least_share) {
    REQUIRE(points.size() == starts.size());
    double kept = 0;
    double errors = 0;
    for (std::size_t k = 0; k < points.size(); ++k) {
      CHECK(is_finite(points[k].position) == (points[k].status == sc::flow_status::ok));
      if (points[k].status != sc::flow_status::ok) continue;
      const double error = norm((points[k].position - starts[k].position).as<double>() - offset);
      CHECK(error < 1);
      errors += error;
      ++kept;
    }
    CHECK(kept > least_share * static_cast<double>(points.size()));
    CHECK(errors / kept < 0.1);
  };
  check(flow_between(earlier, later, starts), 0.8);
  check(flow_between<31>(earlier, later, starts), 0.8);

  const grey_image cover = shifted_texture({100, 200}, 3, {});
  sc::copy(sc::cpu_backend{}, cover, later.view().region({160, 0, 100, 200}));
  const auto covered = flow_between(earlier, later, starts);
  const auto is_kept_under_cover = [](const sc::followed_point& point) { return point.position.x > 172; };
  CHECK(std::ranges::count_if(covered, is_kept_under_cover) <= 2);

  starts = {{.position = {-1, 5}},
            {.position = {static_cast<float>(sc::missing), 5}},
            {.position = {1e30F, 5}},
            {.position = {50, 50}}};
  const grey_image stripes = draw(size, [](int x, int) { return 128 + 100 * std::sin(0.3 * x); });
  for (const sc::followed_point& point : flow_between(stripes, stripes, starts))
    CHECK(point.status == sc::flow_status::lost);
}

TEST_CASE("Lucas-Kanade takes floats of any scale, and gaps beside its window", "[warp]") {
  const double scale = GENERATE(1e-14, 1e12);
  const auto earlier = as_type<float>(random_texture({80, 28}, 1), scale);
  auto later = as_type<float>(random_texture({80, 28}, 1, sc::shift{{-0.3, 0}}), scale);
  CHECK(corners_in(earlier, {}, 1).at(0).pixel == corners_in(random_texture({80, 28}, 1), {}, 1).at(0).pixel);
  later(51, 14) = static_cast<float>(sc::missing);
  CHECK(flow_between<15>(earlier, later, {{.position = {40, 14}}})[0].position.x == Approx(40.3).margin(0.1));
}

TEST_CASE("extreme options for corners and Lucas-Kanade are refused or give a sound result", "[warp]") {
  const grey_image picture = shifted_texture({60, 50}, 1, {});
  try_extremes(
      sc::corner_options{}, [](auto& o) { return std::tie(o.spacing, o.quality); },
      [&](const auto& options) { return !corners_in(picture, options, 5).empty(); });
  try_extremes(
      sc::lucas_kanade_options{},
      [](auto& o) { return std::tie(o.steps, o.least_step, o.round_trip, o.min_correlation); },
      [&](const auto& options) {
        const sc::followed_point point = flow_between(picture, picture, {{.position = {30, 25}}}, options)[0];
        return point.status != sc::flow_status::ok || norm(point.position - point.start) < 0.01;
      });
  starve([](const test_backend& backend) { sc::registration{backend, sc::shape<std::uint8_t>{{60, 50}}}; });
}

#ifdef SACCADE_HAS_OPENCV
namespace {

/// The distances between the two libraries' ends of the points that both follow there and back.
std::vector<double> distances_to_opencv(const grey_image& earlier, const grey_image& later) {
  const std::vector<sc::peak> corners = corners_in(earlier, {}, 2000);
  const std::vector<sc::followed_point> own = flow_between(earlier, later, corners);
  std::vector<cv::Point2f> starts(corners.size());
  std::ranges::transform(corners, starts.begin(),
                         [](const sc::peak& at) { return cv::Point2f{at.position.x, at.position.y}; });
  std::vector<cv::Point2f> ends;
  std::vector<cv::Point2f> returns;
  std::vector<std::uint8_t> kept;
  cv::calcOpticalFlowPyrLK(as_mat(earlier), as_mat(later), starts, ends, kept, cv::noArray());
  cv::calcOpticalFlowPyrLK(as_mat(later), as_mat(earlier), ends, returns, kept, cv::noArray());
  std::vector<double> distances;
  for (std::size_t k = 0; k < own.size(); ++k) {
    if (kept[k] != 0 && cv::norm(returns[k] - starts[k]) < 0.5 && own[k].status == sc::flow_status::ok)
      distances.push_back(norm(own[k].position - sc::vec2f{ends[k].x, ends[k].y}));
  }
  CHECK(distances.size() > own.size() / 2);
  return distances;
}

}  // namespace

TEST_CASE("pyramids and corner strengths agree with OpenCV's", "[warp][opencv]") {
  const test_backend backend;
  const sc::extent size = GENERATE(sc::extent{1100, 21}, sc::extent{37, 64}, sc::extent{2, 3}, sc::extent{1, 1});
  const auto check = [&](const auto& picture, double tolerance) {
    const auto frame = sc::upload(backend, picture);
    sc::pyramid levels{backend, decltype(frame.shape()){{1200, 70}}};
    run(backend, [&] { levels(frame); });
    cv::Mat expected = as_mat(picture).clone();
    for (int k = 0; k < 4; ++k, cv::pyrDown(expected.clone(), expected))
      CHECK(distance_to(sc::upload(backend, levels.level(k)), expected) <= tolerance);
  };
  const grey_image picture = random_image(size, 5);
  check(picture, 0);
  check(as_type<std::uint16_t>(picture, 257), 0);
  check(as_type<float>(picture), 1e-4);
  if (size.width < 9) return;

  cv::Mat expected;
  cv::cornerMinEigenVal(as_mat(picture), expected, 3);
  const auto strengths = applied(backend, sc::corner_strength{}, sc::upload(backend, picture)).to_host();
  const cv::Rect inner{2, 2, size.width - 4, size.height - 4};
  CHECK(cv::norm(as_mat(strengths)(inner), expected(inner) * (255.0 * 255 / 4), cv::NORM_INF) < 0.01);
}

TEST_CASE("Lucas-Kanade agrees with OpenCV's", "[warp][opencv]") {
  const sc::extent size{400, 300};
  const auto turned = as_type<std::uint8_t>(random_texture(size, 4, sc::affine_map::rotation({100, 100}, 0.03)));
  CHECK(std::ranges::max(distances_to_opencv(shifted_texture(size, 4, {}), turned)) < 0.05);
}

TEST_CASE("Lucas-Kanade agrees with OpenCV's on photographs", "[warp][data]") {
  const grey_image mosaic = sc::io::read_grey_image(readable(data_directory() / "edges/mosaic_4k.png"));
  const grey_image earlier = sc::upload(sc::cpu_backend{}, mosaic.view().region({0, 0, 1920, 1080}));
  grey_image later{sc::cpu_backend{}, earlier.shape()};
  sc::warp(sc::cpu_backend{}, mosaic, sc::affine_map::rotation({300, 900}, 0.01), later);
  CHECK(std::ranges::max(distances_to_opencv(earlier, later)) < 0.05);
}
#endif
