#include "saccade/circles.hpp"
#include "saccade/edges.hpp"
#include "saccade/foreground.hpp"
#include "saccade/regions.hpp"
#include "support/faults.hpp"
#include "support/masks.hpp"

namespace {

/// Counts what the algorithms find in an image.
struct image_findings {
  test_backend backend;
  sc::image<std::uint8_t, test_backend> frame;
  sc::bit_mask<test_backend> mask = sc::make_mask(backend, frame.extent(), frame.batch());
  sc::list<sc::edge_point, test_backend> points{backend, 500, frame.batch()};
  sc::list<sc::circle, test_backend> circles{backend, 8, frame.batch()};

  explicit image_findings(const grey_image& pixels = disc_image({48, 40}, {22, 19}, 11), const test_backend& on = {})
      : backend(on), frame(sc::upload(on, pixels)) {}

  int edges(const sc::canny_options& options = {}) {
    sc::canny{backend, frame.shape(), options}(frame, mask);
    sc::edge_locator{backend, frame.shape()}(frame, mask, points);
    return count_set(mask.to_host());
  }
  int foreground(const sc::background_options& options = {}) {
    sc::background_model subtract{backend, frame.shape(), options};
    for (int k = 0; k < 2; ++k) subtract(frame, mask);
    return count_set(mask.to_host());
  }
  int regions(const sc::component_options& options = {}) const {
    auto found = sc::make_list<sc::region>(backend, 8, frame.batch());
    sc::connected_components{backend, mask.shape(), options}(mask, found);
    return found.batch() > 0 ? found.to_host().found : 0;
  }
  std::vector<sc::circle> detected(const sc::circle_options& options = {}) {
    sc::circle_detector{backend, frame.shape(), options}(frame, circles);
    return circles.batch() > 0 ? std::vector<sc::circle>(circles.to_host()) : std::vector<sc::circle>{};
  }
};

/// Whether the disc comes first, and all that was found is finite.
bool begins_with_disc(const std::vector<sc::circle>& circles) {
  return !circles.empty() && norm(circles[0].centre - sc::vec2{22, 19}) < 1 && std::abs(circles[0].radius - 11) < 1 &&
         std::ranges::all_of(circles, [](sc::circle rim) { return std::isfinite(norm(rim.centre) + rim.radius); });
}

}  // namespace

TEST_CASE("extreme options for images are refused or give a sound result", "[faults]") {
  image_findings find;
  try_extremes(
      sc::gaussian_options{.sigma = 1},
      [](auto& o) { return std::tie(o.sigma, o.sigma_y, o.size.width, o.size.height); },
      [&](const auto& options) {
        auto blurred = sc::make_image<std::uint8_t>(find.backend, find.frame.extent());
        sc::gaussian_blur{find.backend, find.frame.shape(), options}(find.frame, blurred);
        return blurred.to_host()(22, 19) == 200;
      });
  try_extremes(
      sc::background_options{}, [](auto& o) { return std::tie(o.threshold, o.learning_rate, o.scale.white); },
      [&](const auto& options) { return find.foreground(options) == 0; });
  try_extremes(
      sc::canny_options{}, [](auto& o) { return std::tie(o.low, o.high, o.sigma, o.aperture); },
      [&](const auto& options) { return find.edges(options) < 200; });
  REQUIRE(find.edges() > 0);
  try_extremes(
      sc::component_options{}, [](auto& o) { return std::tie(o.min_area, o.max_area); },
      [&](const auto& options) { return find.regions(options) <= 1; });
}

TEST_CASE("extreme options for circles are refused or give finite circles", "[faults]") {
  image_findings find;
  REQUIRE(find.edges() > 0);
  // The usual options come first and must find the disc. An extreme one may rightly leave nothing to find.
  const auto judge = [is_usual = true](const std::vector<sc::circle>& circles) mutable {
    return (!std::exchange(is_usual, false) && circles.empty()) || begins_with_disc(circles);
  };
  try_extremes(
      sc::circle_options{},
      [](auto& o) {
        return std::tie(o.min_radius, o.max_radius, o.min_score, o.min_slope, o.scale.black, o.scale.white);
      },
      [&, is_sound = judge](const auto& options) mutable { return is_sound(find.detected(options)); });
  try_extremes(
      sc::hough_options{5, 15},
      [](auto& o) { return std::tie(o.min_radius, o.max_radius, o.min_score, o.memory_budget); },
      [&, is_sound = judge](const auto& options) mutable {
        sc::hough_transform{find.backend, find.frame.extent(), options}(find.points, find.circles);
        return is_sound(find.circles.to_host());
      });
  try_extremes(
      std::pair{sc::circle_model_options{}, sc::ransac_options{}},
      [](auto& o) {
        return std::tie(o.first.min_radius, o.first.max_radius, o.first.tolerance, o.first.max_angle,
                        o.second.hypotheses, o.second.attempts, o.second.refinements, o.second.min_inliers,
                        o.second.confidence);
      },
      [&, is_sound = judge](const auto& options) mutable {
        auto best = sc::make_result<sc::ransac_result<sc::circle>>(find.backend);
        sc::ransac{find.backend, sc::circle_model{options.first}, options.second}(find.points, best);
        return is_sound(std::vector(best.to_host().status == sc::ransac_status::ok ? 1 : 0, best.to_host().best));
      });
}

TEST_CASE("empty and thin images hold nothing", "[faults]") {
  for (const sc::extent size : {sc::extent{0, 0}, {0, 7}, {7, 0}, {1, 1}, {1, 300}, {300, 1}}) {
    for (const int batch : {0, 1}) {
      CAPTURE(size.width, size.height, batch);
      image_findings find{sc::make_image<std::uint8_t>(sc::cpu_backend{}, size, batch)};
      CHECK(find.edges({.sigma = 2}) + find.regions() + find.foreground() == 0);
      CHECK(find.detected().empty());
    }
  }
}

TEST_CASE("wild edge points do not hide the circle among them", "[faults]") {
  image_findings find;
  find.edges();
  std::vector<sc::edge_point> points = find.points.to_host();
  for (const float wild : {NAN, INFINITY, -INFINITY, 3e38F, -3e9F}) {
    points.insert(points.end(), {{{wild, 5}, {1, 0}}, {{wild, wild}, {0, 1}}, {{5, 5}, {wild, wild}}});
  }
  find.points.upload(points);
  for (const auto strategy : {sc::hough_strategy::gradient, sc::hough_strategy::forward, sc::hough_strategy::inverse}) {
    sc::hough_transform{find.backend, find.frame.extent(), {5, 15, strategy}}(find.points, find.circles);
    CHECK(find.circles.to_host().at(0).radius == Approx(11).margin(1));
  }
  auto best = sc::make_result<sc::ransac_result<sc::circle>>(find.backend);
  sc::ransac{find.backend, sc::circle_model{{}}}(find.points, best);
  CHECK(best.to_host().best.radius == Approx(11).margin(0.2));
}

TEST_CASE("edge points beside infinite pixels are finite", "[faults]") {
  image_findings find;
  auto pixels = as_type<float>(find.frame.to_host());
  pixels(33, 19) = GENERATE(INFINITY, -3e38F, 1e19F, NAN);
  const auto frame = sc::upload(find.backend, pixels);
  sc::canny{find.backend, frame.shape()}(frame, find.mask);
  sc::edge_locator{find.backend, frame.shape()}(frame, find.mask, find.points);
  CHECK(find.points.to_host().size() > 50);
  for (const sc::edge_point point : find.points.to_host()) CHECK(std::isfinite(dot(point.position, point.normal)));
}

TEST_CASE("a crop beyond a background smaller than the model's shape is moved inside it", "[faults]") {
  image_findings find;
  sc::background_model subtract{find.backend, {{200, 200}}};
  subtract(find.frame, find.mask);
  auto foreground = sc::make_mask(find.backend, {20, 20});
  subtract(find.frame.view().region({28, 20, 20, 20}), sc::upload(find.backend, std::vector{sc::pixel_index{100, 100}}),
           foreground);
  CHECK(count_set(foreground.to_host()) == 0);
}

TEST_CASE("an image algorithm that runs out of memory gives back what it took", "[faults]") {
  starve([](const test_backend& backend) {
    image_findings find{disc_image({48, 40}, {22, 19}, 11), backend};
    return find.edges({.sigma = 2}) + find.regions() + find.foreground() + std::ssize(find.detected());
  });
}

#ifdef __CUDACC__
TEST_CASE("the device's own memory runs out, and the backend goes on", "[faults]") {
  image_findings find;
  const int before = find.edges();
  auto numbers = sc::upload(find.backend, std::vector{1, 2, 3});
  CHECK_THROWS_WITH(numbers.reserve(std::int64_t{1} << 42), mentions("out of memory"));
  CHECK(numbers.to_host() == std::vector{1, 2, 3});
  CHECK(find.edges() == before);
}
#endif
