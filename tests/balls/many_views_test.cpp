#include "saccade/balls/many_views.hpp"
#include "support/backend.hpp"
#include "support/sighted_throws.hpp"

namespace {

constexpr double shutter_rate = 60;

/// Frame k of a camera is taken at moments[k] / 60 s, and stamped by counting.
sc::camera_footage footage_of(const dense_throw& truth, std::size_t camera, const std::vector<double>& moments) {
  sc::camera_footage own{.camera = cameras_around_throw()[camera], .times = {}, .balls = {}};
  for (const double moment : moments) {
    sc::random_sequence random{camera, static_cast<std::uint64_t>(100 * moment), 0};
    const sc::vec3 ball = truth.at(moment / shutter_rate);
    const sc::vec2 pixel = own.camera.project(ball) + 0.15 * sc::vec2{random.normal(), random.normal()};
    own.times.push_back(static_cast<double>(own.times.size()) / shutter_rate);
    own.balls.frames.push_back(
        {{{.centre = pixel.as<float>(),
           .radius = static_cast<float>(900 * examples::ball_radius / own.camera.from_world(ball).z),
           .rim = 1,
           .place = pixel.as<float>()},
          1}});
  }
  return own;
}

std::vector<double> moments_from(double first) {
  std::vector<double> moments(30);
  for (double& moment : moments) moment = first++;
  return moments;
}

void check_positions(const sc::viewed_ball& ball, const dense_throw& truth, const std::vector<double>& moments,
                     int least) {
  int found = 0;
  for (std::size_t k = 0; k < moments.size(); ++k) {
    CAPTURE(k);
    CHECK(ball.reports[k].measured.time == Approx((moments[k] - moments[0]) / shutter_rate).margin(1e-9));
    if (!ball.reports[k].measured.present()) continue;
    CHECK(norm(ball.reports[k].measured.position - truth.at(moments[k] / shutter_rate)) < 0.015);
    CHECK(ball.reports[k].flight == 1);
    ++found;
  }
  CHECK(found >= least);
}

}  // namespace

TEST_CASE("the offsets of cameras that are out of step are found", "[balls]") {
  const double offset = GENERATE(0.0, 0.5, -0.8, 3.3);
  const dense_throw truth{1};
  const auto moments = moments_from(1);
  const auto ball = sc::join_views({footage_of(truth, 0, moments), footage_of(truth, 1, moments_from(1 + offset)),
                                    footage_of(truth, 2, moments_from(1.25))});
  CHECK(shutter_rate * ball.cameras[1].offset.offset == Approx(offset).margin(0.05));
  CHECK(shutter_rate * ball.cameras[2].offset.offset == Approx(0.25).margin(0.05));
  check_positions(ball, truth, moments, 29);
}

TEST_CASE("a frame that one camera or all have lost or repeated is mended", "[balls]") {
  const int cameras = GENERATE(1, 2, 3);  // A bit for each.
  const int frame = GENERATE(4, 15, 25);
  const bool is_repeated = GENERATE(false, true);
  CAPTURE(cameras, frame, is_repeated);
  const dense_throw truth{2};
  std::vector<std::vector<double>> moments(2, moments_from(1));
  for (int bit = 1; std::vector<double> & own : moments) {
    if ((cameras & bit) != 0 && is_repeated) own.insert(own.begin() + frame, own.begin()[frame]);
    if ((cameras & bit) != 0 && !is_repeated) own.erase(own.begin() + frame);
    bit *= 2;
  }
  const auto ball = sc::join_views({footage_of(truth, 0, moments[0]), footage_of(truth, 1, moments[1])});
  check_positions(ball, truth, moments[0], 29);
  CHECK((is_repeated ? ball.cameras[1].repeated_frames : ball.cameras[1].lost_frames) == cameras / 2);
}

TEST_CASE("a calibration that does not fit gives no positions, and shows in the rays' miss", "[balls]") {
  const dense_throw truth{3};
  std::vector footage{footage_of(truth, 0, moments_from(1)), footage_of(truth, 1, moments_from(1))};
  footage[1].camera.camera.principal_point.y += 25;
  const auto ball = sc::join_views(footage);
  CHECK(std::ranges::count(ball.reports, sc::ball_status::measured, &sc::ball_report::status) == 0);
  CHECK(ball.cameras[1].offset.miss > 10);
}
