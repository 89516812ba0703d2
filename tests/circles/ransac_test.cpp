#include "saccade/circles.hpp"
#include "support/backend.hpp"

namespace {

struct fit_points {
  sc::span<const sc::vec2, test_space> points;
  sc::span<sc::circle_fit, test_space> fit;
  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const {
    fit[0] = sc::fit_circle(points.data(), static_cast<int>(points.size()));
  }
};

sc::circle_fit fitted(const std::vector<sc::vec2>& points) {
  const test_backend backend;
  const auto there = sc::upload(backend, points);
  auto fit = sc::make_result<sc::circle_fit>(backend);
  run(backend, [&] { backend.for_each({}, fit_points{there, fit}); });
  return fit.to_host();
}

sc::vec2 direction(double angle) { return {std::cos(angle), std::sin(angle)}; }

/// An arc with noise among points strewn over 300×300 pixels, in raster order.
std::vector<sc::edge_point> cluttered_arc(sc::circle rim, double share, int clutter, std::uint64_t seed) {
  sc::random_sequence random{seed, 0, 0};
  std::vector<sc::edge_point> points;
  for (int k = 0; k < 2 * sc::pi * share * rim.radius; ++k) {
    const double angle = k / rim.radius;
    points.push_back({(rim.centre + (rim.radius + 0.15 * random.normal()) * direction(angle)).as<float>(),
                      direction(angle + 0.05 * random.normal() + (k % 2) * sc::pi).as<float>()});
  }
  for (int k = 0; k < clutter; ++k) {
    points.push_back({sc::vec2{random.uniform(0, 300), random.uniform(0, 300)}.as<float>(),
                      direction(random.uniform(0, 7)).as<float>()});
  }
  std::ranges::sort(points, {}, [](const sc::edge_point& point) { return point.position.y; });
  return points;
}

template <class Model>
auto consensus(const auto& backend, const Model& model, const std::vector<typename Model::datum>& data,
               const sc::ransac_options& options = {}) {
  auto lists = sc::make_list<typename Model::datum>(backend, 3000, 2);
  lists.upload(data, 1);
  const sc::ransac search{backend, model, options};
  auto results = sc::make_buffer<sc::ransac_result<typename Model::hypothesis>>(backend, 2);
  if constexpr (std::same_as<decltype(backend), const test_backend&>) {
    run(backend, [&] { search(lists, results); });
  } else {
    search(lists, results);
  }
  CHECK(results.to_host()[0].status == sc::ransac_status::too_few_data);
  return results.to_host()[1];
}

/// A user's model with only what is required: lines y = slope x + offset.
struct line_model {
  using datum = sc::vec2;
  struct hypothesis {
    double slope, offset;
  };
  static constexpr int sample_size = 2;

  SACCADE_HOST_DEVICE static bool propose(const sc::array<datum, 2>& pair, hypothesis& line) {
    line.slope = (pair[1].y - pair[0].y) / (pair[1].x - pair[0].x);
    line.offset = pair[0].y - line.slope * pair[0].x;
    return std::isfinite(line.slope);
  }
  SACCADE_HOST_DEVICE static bool is_inlier(const hypothesis& line, const datum& point) {
    return std::fabs(line.slope * point.x + line.offset - point.y) < 1e-6;
  }
};

}  // namespace

TEST_CASE("the geometric fit finds the optimum, and says when there is none", "[circles]") {
  const auto scattered = fitted({{36, 14}, {36, 10}, {19, 28}, {18, 31}, {33, 18}, {26, 26}});
  CHECK(scattered.status == sc::fit_status::ok);
  CHECK(norm(scattered.circle.centre - sc::vec2{9.8875, 3.6874}) < 2e-4);
  CHECK(scattered.circle.radius == Approx(27.3505).margin(2e-4));

  const auto unit = fitted({{501, 500}, {500, 501}, {499, 500}, {500.6, 499.2}});
  CHECK(norm(unit.circle.centre - sc::vec2{500, 500}) < 1e-10);
  CHECK(unit.circle.radius == Approx(1).epsilon(1e-10));
  CHECK(unit.rms_error < 1e-10);

  CHECK(fitted({{0, 0}, {1, 3}, {2, 6}}).status == sc::fit_status::degenerate);
  CHECK(fitted({{0, 0}, {1, 3}, {2, sc::missing}}).status == sc::fit_status::degenerate);
  CHECK(fitted({{0, 0}, {1, 3}}).status == sc::fit_status::too_few_data);
}

TEST_CASE("RANSAC finds partly hidden circles of any size in clutter, alike on both backends", "[circles]") {
  const sc::circle_model model{{.min_radius = 10, .max_radius = 80}};
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    sc::random_sequence random{seed, 1, 0};
    const sc::circle truth{{random.uniform(90, 210), random.uniform(90, 210)}, random.uniform(11, 79)};
    const auto points = cluttered_arc(truth, random.uniform(0.6, 1), 1000, seed);
    const auto found = consensus(test_backend{}, model, points);
    CAPTURE(seed, truth.radius);
    REQUIRE(found.status == sc::ransac_status::ok);
    CHECK(norm(found.best.centre - truth.centre) < 0.15);
    CHECK(found.best.radius == Approx(truth.radius).margin(0.1));
    CHECK(found.inliers >= std::ssize(points) - 1000);
    CHECK(norm(consensus(sc::cpu_backend{}, model, points).best.centre - found.best.centre) < 0.01);
  }
}

TEST_CASE("RANSAC keeps to the radii, and reports clutter as no consensus", "[circles]") {
  const auto points = cluttered_arc({{150, 150}, 100}, 1, 300, 1);
  const sc::circle_model small{{.min_radius = 5, .max_radius = 20}};
  CHECK(consensus(test_backend{}, small, points, {.min_inliers = 40}).status == sc::ransac_status::no_consensus);
  CHECK_THROWS_WITH(sc::circle_model({.min_radius = 5, .max_radius = 4}), mentions("max_radius is 4"));
}

TEST_CASE("RANSAC takes a user's model", "[circles]") {
  sc::random_sequence random{5, 0, 0};
  std::vector<sc::vec2> points(300);
  for (std::size_t k = 0; k < points.size(); ++k) {
    const double x = random.uniform(-9, 9);
    points[k] = {x, k % 3 == 0 ? 2 * x - 1 : random.uniform(-20, 20)};
  }
  const auto found = consensus(test_backend{}, line_model{}, points);
  CHECK(found.inliers == 100);
  CHECK(found.best.slope == Approx(2));
  CHECK(found.best.offset == Approx(-1));
}

TEST_CASE("multi_ransac finds each of several circles once, and repeats itself", "[circles]") {
  const test_backend backend;
  const std::array<sc::circle, 4> rims{{{{100, 100}, 60}, {{100, 100}, 30}, {{170, 130}, 45}, {{240, 250}, 20}}};
  std::vector<sc::edge_point> points;
  for (const sc::circle& rim : rims)
    std::ranges::copy(cluttered_arc(rim, 1, 100, points.size()), std::back_inserter(points));
  std::ranges::sort(points, {}, [](const sc::edge_point& point) { return point.position.y; });
  auto lists = sc::make_list<sc::edge_point>(backend, 2000, 2);
  lists.upload(points, 1);
  sc::multi_ransac search{
      backend, sc::circle_model{{10, 80}}, 2000, 2, {.min_inliers = 60, .seed = GENERATE(1U, 2U, 3U)}};
  auto results = sc::make_list<sc::ransac_result<sc::circle>>(backend, 10, 2);
  run(backend, [&] { search(lists, results); });
  const auto found = results.to_host(1);
  CHECK(results.to_host(0).empty());
  REQUIRE(found.size() == rims.size());
  for (const sc::circle& rim : rims) {
    CHECK(std::ranges::count_if(found, [&](const auto& result) {
            return norm(result.best.centre - rim.centre) < 0.1 && std::abs(result.best.radius - rim.radius) < 0.1 &&
                   result.inliers > 5 * rim.radius && result.proposed > 0 && result.refinements > 0;
          }) == 1);
  }
  run(backend, [&] { search(lists, results); });
  const auto radius_of = [](const auto& result) { return result.best.radius; };
  CHECK(std::ranges::equal(found, results.to_host(1), {}, radius_of, radius_of));
}

TEST_CASE("a circle of one known radius is found", "[circles]") {
  const sc::circle rim{{100, 120}, 20};
  const auto found = consensus(test_backend{}, sc::circle_model{{20, 20}}, cluttered_arc(rim, 1, 100, 1));
  CHECK(found.best.radius == 20);
  CHECK(norm(found.best.centre - rim.centre) < 0.1);
}
