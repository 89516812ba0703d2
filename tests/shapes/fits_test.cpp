#include "saccade/circles/multi_ransac.hpp"
#include "saccade/shapes/ellipse_model.hpp"
#include "saccade/shapes/line_model.hpp"
#include "support/backend.hpp"

#ifdef SACCADE_HAS_OPENCV
#include <opencv2/imgproc.hpp>
#endif

namespace {

sc::ellipse any_ellipse(sc::random_sequence& random) {
  const double a = random.uniform(20, 80);
  return {
      {random.uniform(100, 900), random.uniform(100, 900)}, a, a / random.uniform(1.3, 4), random.uniform(-1.5, 1.5)};
}

std::vector<sc::vec2> scattered_on(const sc::ellipse& shape, double arc, int count, double noise,
                                   sc::random_sequence& random) {
  std::vector<sc::vec2> points;
  points.reserve(static_cast<std::size_t>(count));
  for (int k = 0; k < count; ++k)
    points.push_back(shape.point_at(arc * k / count) + noise * sc::vec2{random.normal(), random.normal()});
  return points;
}

sc::vectorn<double, 5> error_of(const sc::ellipse& found, const sc::ellipse& truth) {
  return {{{found.centre.x - truth.centre.x, found.centre.y - truth.centre.y, found.a - truth.a, found.b - truth.b,
            std::remainder(found.angle - truth.angle, sc::pi)}}};
}

struct shape_fits {
  sc::ellipse_fit direct;
  sc::ellipse_fit geometric;
  sc::line_fit straight;
};

struct fit_shapes {
  const sc::vec2* points;
  int count;
  shape_fits* fits;

  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const {
    *fits = {sc::fit_ellipse_direct(points, count), sc::fit_ellipse(points, count), sc::fit_line(points, count)};
  }
};

shape_fits fits_to(const std::vector<sc::vec2>& points) {
  const test_backend backend;
  const auto uploaded = sc::upload(backend, points);
  sc::buffer<shape_fits, test_backend> fits{backend, 1};
  run(backend,
      [&] { backend.for_each({1}, fit_shapes{uploaded.data(), static_cast<int>(points.size()), fits.data()}); });
  return fits.to_host()[0];
}

template <class Model>
auto instances_among(const Model& model, const std::vector<sc::edge_point>& points, int least) {
  const test_backend backend;
  auto data = sc::make_list<sc::edge_point>(backend, static_cast<int>(points.size()));
  data.upload(points);
  auto results = sc::make_list<sc::ransac_result<typename Model::hypothesis>>(backend, 10);
  sc::multi_ransac find{backend, model, data.capacity(), 1, {.hypotheses = 1024, .min_inliers = least}};
  run(backend, [&] { find(data, results); });
  return results.to_host();
}

void add_clutter(std::vector<sc::edge_point>& points, int count, sc::random_sequence& random) {
  for (int k = 0; k < count; ++k) {
    points.push_back({sc::vec2{random.uniform(0, 300), random.uniform(0, 300)}.as<float>(),
                      sc::direction_at(static_cast<float>(random.uniform()))});
  }
}

}  // namespace

TEST_CASE("the nearest point of an ellipse is nearer than any other", "[shapes]") {
  sc::random_sequence random{1, 0, 0};
  for (int trial = 0; trial < 200; ++trial) {
    sc::ellipse shape = any_ellipse(random);
    if (trial % 4 == 0) shape.angle = 0;
    if (trial % 7 == 0) shape.b = shape.a;
    const sc::vec2 point =
        shape.centre + sc::vec2{trial % 8 == 0 ? 0 : 50 * random.normal(), trial % 4 == 0 ? 0 : 50 * random.normal()};
    double least = sc::infinity;
    for (int k = 0; k < 4000; ++k) least = std::min(least, norm(point - shape.point_at(k * sc::pi / 2000)));
    CAPTURE(trial);
    CHECK(norm(point - shape.nearest_to(point)) == Approx(least).margin(0.02));
  }
}

TEST_CASE("both fits give back an exact ellipse, from five points or an arc", "[shapes]") {
  sc::random_sequence random{2, 0, 0};
  for (int trial = 0; trial < 20; ++trial) {
    const sc::ellipse truth = any_ellipse(random);
    const shape_fits fits = fits_to(scattered_on(truth, random.uniform(1.5, 6), trial % 2 == 0 ? 5 : 40, 0, random));
    CHECK(norm(error_of(fits.direct.ellipse, truth)) < 1e-5);
    CHECK(norm(error_of(fits.geometric.ellipse, truth)) < 1e-5);
  }
  const shape_fits round = fits_to(scattered_on({{5e5, 5e5}, 1, 1, 0}, 2 * sc::pi, 12, 0, random));
  CHECK(round.geometric.status == sc::fit_status::ok);
  CHECK(round.geometric.ellipse.a == Approx(1));
  CHECK(round.geometric.ellipse.b == Approx(1));
}

TEST_CASE("fits refuse points that do not determine their shape", "[shapes]") {
  CHECK(fits_to({{0, 0}, {1, 2}, {3, 1}, {4, 4}}).geometric.status == sc::fit_status::too_few_data);
  CHECK(fits_to({{1, 1}}).straight.status == sc::fit_status::too_few_data);
  CHECK(fits_to({{0, 0}, {1, 0}, {1, 1}, {0, 1}}).straight.status == sc::fit_status::degenerate);
  std::vector<sc::vec2> points;
  points.reserve(9);
  for (int k = 0; k < 9; ++k) points.push_back({0.1 * k, 7 - 0.3 * k});
  CHECK(fits_to(points).direct.status == sc::fit_status::degenerate);
  for (sc::vec2& point : points) point.y = std::cosh(3 * point.x - 1) + std::hypot(0.2, 9 * point.x - 3);
  CHECK(fits_to(points).direct.status == sc::fit_status::ok);
  CHECK(fits_to(points).geometric.status == sc::fit_status::degenerate);
  for (const sc::vec2 fault : {sc::vec2{sc::missing, 0}, sc::vec2{0, sc::infinity}}) {
    points[3] = fault;
    CHECK(fits_to(points).direct.status == sc::fit_status::degenerate);
    CHECK(fits_to(points).straight.status == sc::fit_status::degenerate);
  }
}

TEST_CASE("the covariances are those of repeated fits", "[shapes]") {
  constexpr int trials = 300;
  const sc::ellipse truth{{40, 30}, 30, 12, 0.6};
  sc::random_sequence random{3, 0, 0};
  double of_ellipse = 0;
  sc::vec2 of_line{};
  for (int trial = 0; trial < trials; ++trial) {
    const auto points = scattered_on(truth, 4.5, 80, 0.1, random);
    const sc::ellipse_fit fit = sc::fit_ellipse(points.data(), 80);
    CHECK(fit.rms_error <= sc::fit_ellipse_direct(points.data(), 80).rms_error);
    const auto error = error_of(fit.ellipse, truth);
    of_ellipse += dot(error, solve_positive_definite(fit.covariance, error)) / trials;

    const auto row = scattered_on({{40, 30}, 30, 0, 0.6}, sc::pi, 80, 0.1, random);
    const sc::line_fit straight = sc::fit_line(row.data(), 80);
    of_line.x += sc::square(sc::line{truth.centre, truth.axis()}.distance_to(straight.line.point)) /
                 straight.covariance[0][0] / trials;
    of_line.y += sc::square(cross(truth.axis(), straight.line.direction)) / straight.covariance[1][1] / trials;
  }
  CHECK(of_ellipse == Approx(5).margin(0.7));
  CHECK(of_line.x == Approx(1).margin(0.25));
  CHECK(of_line.y == Approx(1).margin(0.25));
}

TEST_CASE("RANSAC finds ellipses among clutter, with normals or without", "[shapes]") {
  const bool has_normals = GENERATE(true, false);
  const std::vector<sc::ellipse> truths{{{100, 110}, 70, 30, 0.5}, {{190, 170}, 50, 40, -1}};
  sc::random_sequence random{4, 0, 0};
  std::vector<sc::edge_point> points;
  for (const sc::ellipse& truth : truths) {
    for (int k = 0; k < 200; ++k) {
      const sc::vec2 normal = normalised(perpendicular(truth.point_at(k * 0.0314 + 1e-4) - truth.point_at(k * 0.0314)));
      points.push_back({(truth.point_at(k * 0.0314) + 0.1 * random.normal() * normal).as<float>(),
                        has_normals ? normal.as<float>() : sc::vec2f{}});
    }
  }
  add_clutter(points, 200, random);
  const auto found =
      instances_among(sc::ellipse_model{{.min_radius = 10, .max_angle = has_normals ? 0.4 : 2}}, points, 100);
  REQUIRE(found.size() == 2);
  for (const auto& result : found) CHECK(norm(error_of(result.best, truths[result.best.centre.x < 150 ? 0 : 1])) < 0.1);
  CHECK_THROWS_WITH(sc::ellipse_model({.tolerance = 0}), mentions("tolerance is 0"));
}

TEST_CASE("RANSAC finds lines among clutter", "[shapes]") {
  const std::vector<sc::line> truths{{{150, 100}, {0.8, 0.6}}, {{40, 150}, {0, 1}}};
  sc::random_sequence random{5, 0, 0};
  std::vector<sc::edge_point> points;
  for (int k = 0; k < 300; ++k) {
    const auto& [middle, direction] = truths[static_cast<std::size_t>(k % 2)];
    points.push_back(
        {(middle + (k - 149.5) * 0.6 * direction + 0.1 * random.normal() * perpendicular(direction)).as<float>(),
         perpendicular(direction).as<float>()});
  }
  add_clutter(points, 300, random);
  const auto found = instances_among(sc::line_model{}, points, 50);
  REQUIRE(found.size() == 2);
  for (const auto& result : found) {
    const sc::line& truth = truths[result.best.point.x > 100 ? 0 : 1];
    CHECK(std::abs(truth.distance_to(result.best.point)) < 0.03);
    CHECK(norm(truth.point - result.best.point) < 3);
    CHECK(std::abs(cross(truth.direction, result.best.direction)) < 1e-3);
  }
}

#ifdef SACCADE_HAS_OPENCV
TEST_CASE("the direct fit is OpenCV's", "[opencv]") {
  sc::random_sequence random{6, 0, 0};
  for (int trial = 0; trial < 40; ++trial) {
    std::vector<sc::vec2> points = scattered_on(any_ellipse(random), random.uniform(2, 6.3), 50, 1, random);
    std::vector<cv::Point2f> theirs;
    for (sc::vec2& point : points) {
      point = (64 * point).as<int>().as<double>() / 64;
      theirs.emplace_back(static_cast<float>(point.x), static_cast<float>(point.y));
    }
    const cv::RotatedRect box = cv::fitEllipseDirect(theirs);
    const sc::ellipse expected{
        {box.center.x, box.center.y}, box.size.height / 2, box.size.width / 2, (box.angle + 90) * sc::pi / 180};
    CHECK(norm(error_of(fits_to(points).direct.ellipse, expected)) < 1e-3);
  }
}
#endif
