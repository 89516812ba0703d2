#include "saccade/stereo.hpp"
#include "support/backend.hpp"

namespace {

struct triangulate_each {
  sc::stereo_rig rig;
  sc::span<const sc::vec2, test_space> pixels;
  sc::span<sc::triangulation, test_space> points;

  SACCADE_HOST_DEVICE void operator()(int index, int /*y*/, int /*z*/) const {
    points[index] = sc::triangulate(rig, pixels[std::int64_t{2} * index], pixels[std::int64_t{2} * index + 1]);
  }
};

/// `pixels` holds a left and a right pixel for each point.
std::vector<sc::triangulation> triangulated(const sc::stereo_rig& rig, const std::vector<sc::vec2>& pixels) {
  const test_backend backend;
  const auto there = sc::upload(backend, pixels);
  auto points = sc::make_buffer<sc::triangulation>(backend, there.size() / 2);
  run(backend, [&] { backend.for_each({static_cast<int>(points.size())}, triangulate_each{rig, there, points}); });
  return points.to_host();
}

constexpr sc::pinhole_camera ideal{{1000, 1000}, {320, 240}};
constexpr sc::stereo_rig parallel{ideal, ideal, {.translation = {-0.5, 0, 0}}};

}  // namespace

TEST_CASE("parallel cameras give the closed form, and a status where there is no point", "[stereo]") {
  const sc::vec2 left{420, 290};
  const sc::vec2 right{170, 290};
  const auto points = triangulated(
      parallel,
      {left, right, left, left, right, left, left, {sc::missing, 0}, {420, 291}, {170, 289}, {421, 290}, right});
  CHECK(points[0].status == sc::triangulation_status::ok);
  CHECK(norm(points[0].position - sc::vec3{0.2, 0.1, 2}) < 1e-12);
  CHECK(points[0].reprojection_error < 1e-9);
  CHECK(points[1].status == sc::triangulation_status::parallel_rays);
  CHECK(points[2].status == sc::triangulation_status::behind_camera);
  CHECK(points[3].status == sc::triangulation_status::no_ray);
  CHECK(points[4].reprojection_error == Approx(1).margin(0.01));
  // Two errors of a pixel make √2 pixels of disparity.
  CHECK(std::sqrt(points[0].covariance.z.z / 2) == Approx(points[0].position.z - points[5].position.z).epsilon(0.01));
}

TEST_CASE("triangulation undoes projection through turned, distorting cameras", "[stereo]") {
  const sc::stereo_rig rig{{{900, 905}, {310, 250}, {-0.3, 0.12, 1e-3, -2e-3, -0.02}},
                           {{1100, 1090}, {330, 235}, {0.1, -0.05, -1e-3, 5e-4, 0}},
                           {sc::rotation_about({0.02, 0.2, -0.03}), {-0.6, 0.02, 0.1}}};
  sc::random_sequence random{3, 0, 0};
  std::vector<sc::vec3> truth;
  std::vector<sc::vec2> pixels;
  for (int k = 0; k < 200; ++k) {
    truth.push_back({random.uniform(-0.7, 0.7), random.uniform(-0.6, 0.6), random.uniform(1.5, 9)});
    for (const int camera : {0, 1}) pixels.push_back(rig.project(camera, truth.back()));
  }
  const auto points = triangulated(rig, pixels);
  for (std::size_t k = 0; k < truth.size(); ++k) CHECK(norm(points[k].position - truth[k]) < 1e-8);
}

TEST_CASE("the lens model is OpenCV's, and is undone even where it is strong", "[stereo]") {
  // By hand: r² = 0.25, so the radial gain is 1 + 0.025 + 0.0125 + 0.00625.
  const sc::vec2 bent = sc::lens_distortion{0.1, 0.2, 0.01, 0.02, 0.4}({0.3, 0.4});
  CHECK(bent.x == Approx(0.3 * 1.04375 + 0.0024 + 0.02 * 0.43));
  CHECK(bent.y == Approx(0.4 * 1.04375 + 0.01 * 0.57 + 0.0048));
  CHECK(sc::pinhole_camera{{100, 100}, {4, 3}, {.k1 = 0.5}}.undistort({304, 3}).x == Approx(149.616).margin(1e-3));
  CHECK(std::isnan(sc::pinhole_camera{{100, 100}, {}, {.k1 = -0.5}}.ray({300, 0}).x));
  CHECK(std::isnan(sc::lens_distortion{-0.4, 0.05}.undo({0.66, 0}).x));  // Its only root lies past the fold.
}

TEST_CASE("rational and fisheye lenses follow their formulas, and are undone", "[stereo]") {
  const sc::lens_distortion rational{.k1 = 0.4, .k4 = 0.8, .k5 = 0.16, .k6 = 0.64};
  CHECK(rational({0.3, 0.4}).x == Approx(0.3 * 1.1 / 1.22));
  const auto fisheye = sc::lens_distortion::fisheye(-0.08, 0.02, 0.01, -0.003);
  CHECK(fisheye({0, std::tan(1.0)}).y == Approx(0.947));
  CHECK(fisheye({0, 0}) == sc::vec2{0, 0});
  CHECK(std::isnan(sc::lens_distortion::fisheye(0, 0, 0, 0).undo({1.6, 0}).x));  // Behind the camera.

  sc::random_sequence random{4, 0, 0};
  for (const auto& [lens, widest] : {std::pair{rational, 0.6}, {fisheye, 8.0}}) {
    const sc::pinhole_camera camera{{400, 410}, {320, 240}, lens, 1.5};
    for (int k = 0; k < 200; ++k) {
      const sc::vec3 point{random.uniform(-widest, widest), random.uniform(-widest, widest), 1};
      CHECK(norm(camera.ray(camera.project(point)) - point) < 1e-8);
      const sc::vec3 step{1e-6, -2e-6, 3e-6};
      const sc::vec2 change = camera.project(point + step) - camera.project(point - step);
      CHECK(2 * dot(camera.derivative(point)[0], step) == Approx(change.x).margin(1e-10));
      CHECK(2 * dot(camera.derivative(point)[1], step) == Approx(change.y).margin(1e-10));
    }
  }
}

TEST_CASE("four cameras, one of them blind, state the scatter that noise gives", "[stereo]") {
  const sc::vec3 truth{0.2, -0.1, 0.3};
  std::vector<sc::placed_camera> cameras;
  for (const double turn : {0.0, 0.3, 0.9, 2.0}) {
    cameras.push_back({{{900, 900}, {320, 240}, sc::lens_distortion::fisheye(-0.05, 0, 0, 0)},
                       {sc::rotation_about({0.1, turn, 0}), {0, 0, 3 + 2 * turn}}});
  }
  sc::random_sequence random{5, 0, 0};
  constexpr int trials = 2000;
  double squares = 0;
  std::vector<sc::vec2> pixels(4);
  for (int trial = 0; trial < trials; ++trial) {
    for (std::size_t k = 0; k < 4; ++k)
      pixels[k] = cameras[k].project(truth) + 0.5 * sc::vec2{random.normal(), random.normal()};
    pixels[2].x = sc::missing;
    const sc::triangulation point = sc::triangulate(cameras, pixels, 0.5);
    REQUIRE(point.views == 3);
    squares += dot(point.position - truth, solve(point.covariance, point.position - truth));
  }
  CHECK(squares / trials == Approx(3).margin(0.15));
  pixels.pop_back();
  CHECK_THROWS_WITH(sc::triangulate(cameras, pixels), mentions("pixels is 3"));
}

TEST_CASE("rigid transforms invert and compose", "[stereo]") {
  const sc::rigid_transform turn{{{0, 0, 1}, {0, 1, 0}, {-1, 0, 0}}, {-0.1, 0, 0}};
  CHECK(norm(turn.inverse().translation - sc::vec3{0, 0, 0.1}) < 1e-15);
  CHECK(norm(sc::rotation_about({0, sc::pi / 2, 0}) * sc::vec3{1, 2, 3} - turn.rotation * sc::vec3{1, 2, 3}) < 1e-14);
  const sc::rigid_transform other{sc::rotation_about({0.3, -1, 0.2}), {1, 2, 3}};
  CHECK(norm((turn * other)({4, 5, 6}) - turn(other({4, 5, 6}))) < 1e-14);
  CHECK_THROWS_WITH(sc::rigid_transform{2 * turn.rotation}.validate(), mentions("orthonormal"));
  CHECK_THROWS_WITH((sc::stereo_rig{ideal, ideal}.validate()), mentions("baseline is 0"));
}
