#include "saccade/io/calibration.hpp"
#include "saccade/io/images.hpp"
#include "support/backend.hpp"
#include "support/data.hpp"
#include "support/rendered_throw.hpp"
#include "support/statistics.hpp"

namespace {

constexpr sc::extent frame_size{1024, 1024};
constexpr double period = 1.0 / 110;

const examples::scene& room() {
  static const examples::scene scene{examples::paper_rig(frame_size.width), frame_size};
  return scene;
}

/// The paper's rig at half its resolution, with an empty database, having seen the empty room.
class rig_under_test {
 public:
  rig_under_test() { see({}); }

  /// Stamps the pair by counting, as a recorder does.
  sc::ball_report see(examples::shot picture) {
    picture.frame = count_;
    room().render(picture, pixels_);
    time_.set(static_cast<double>(count_++) * period);
    run(backend_, [&] {
      sc::copy(backend_, pixels_, pair_);
      tracker(pair_, time_, report_);
    });
    return report_.to_host();
  }

 private:
  test_backend backend_;
  sc::image<std::uint8_t> pixels_ = sc::make_pinned_image<std::uint8_t>(backend_, frame_size, 2);
  sc::image<std::uint8_t, test_backend> pair_{backend_, pixels_.shape()};
  sc::parameter<double, test_backend> time_{backend_, 0};
  sc::result<sc::ball_report, test_backend> report_{backend_};
  std::uint64_t count_ = 0;

 public:
  sc::trajectory_database<test_backend> throws{backend_};
  sc::ball_tracker<test_backend> tracker{
      throws,
      examples::paper_rig(frame_size.width),
      frame_size,
      {.ball = {.min_radius = 5, .max_radius = 40}, .catch_plane = examples::catch_plane, .frame_period = period}};
};

/// NaN if there is no position.
double error_of(const sc::ball_report& report, const sc::observation& truth) {
  return norm(report.measured.position - truth.position);
}

}  // namespace

TEST_CASE("a rendered throw is tracked to the millimetre in whole frames and in crops", "[pipelines][long]") {
  const auto truth = examples::simulate_throw(2);
  const sc::observation caught = examples::crossing_of(truth, examples::catch_plane);
  examples::paper_experiment experiment{
      test_backend{}, {GENERATE(sc::circle_method::ransac, sc::circle_method::hough), sc::prediction_method::blend}};
  for (const auto& tracked : {experiment.track_frames(truth), experiment.track_crops(truth)}) {
    CHECK(tracked.errors.size() == truth.size());
    CHECK(examples::mean(tracked.errors) < 0.0012);
    const sc::ball_report& late = tracked.reports[truth.size() * 3 / 4];
    CHECK(late.radius == Approx(examples::ball_radius).epsilon(0.03));
    CHECK(late.crossing.method == sc::prediction_method::blend);
    CHECK(norm(late.crossing.position - caught.position) < 0.02);
    CHECK(late.crossing.time == Approx(caught.time).margin(0.005));
  }
}

TEST_CASE("a tracker that is reset has forgotten its ball", "[pipelines]") {
  rig_under_test rig;
  const auto truth = examples::simulate_throw(2);
  sc::ball_report report;
  for (std::size_t k = 20; k < 24; ++k) report = rig.see({.spheres = {{truth[k].position}}});
  CHECK(report.crossing.status == sc::prediction_status::ok);
  rig.tracker.reset();
  CHECK(rig.see({}).crossing.status == sc::prediction_status::too_few_observations);
}

TEST_CASE("flicker, noise and moving things that are not round give no ball", "[pipelines]") {
  rig_under_test rig;
  for (int k = 0; k < 12; ++k) {
    const double x = 0.2 + 0.03 * k;
    const auto report = rig.see(
        {.boxes = {{{x, -0.3, 2}, 0.07, 0.07, 230}, {{x, 0.3, 1.2}, 0.07, 0.08, 15}, {{1 - x, 0, 3}, 0.5, 1.5, 120}},
         .light = k % 2 == 0 ? 0.85 : 1.1,
         .noise = 4});
    CAPTURE(k);
    CHECK(report.status != sc::ball_status::measured);
    CHECK(report.crossing.status == sc::prediction_status::too_few_observations);
  }
}

TEST_CASE("the flying ball is told from one that rolls, in front of something large that moves", "[pipelines][long]") {
  rig_under_test rig;
  const auto truth = examples::simulate_throw(3);
  const auto others = [](std::size_t k) {
    const double moved = 0.008 * static_cast<double>(k);
    return examples::shot{.spheres = {{{moved, 0.35, 1.5}}}, .boxes = {{{0.2 + moved / 2, -0.4, 3.6}, 0.7, 1.4, 45}}};
  };
  for (std::size_t k = 0; k < 25; ++k) rig.see(others(k));
  int right = 0;
  for (std::size_t k = 0; k < truth.size(); ++k) {
    examples::shot picture = others(25 + k);
    picture.spheres.push_back({truth[k].position});
    const auto report = rig.see(picture);
    right += error_of(report, truth[k]) < 0.03 && report.flying ? 1 : 0;
  }
  CHECK(right >= std::ssize(truth) - 2);
}

TEST_CASE("lost frames are put back, and a hidden ball keeps its prediction", "[pipelines]") {
  rig_under_test rig;
  const auto truth = examples::simulate_throw(4);
  const sc::observation caught = examples::crossing_of(truth, examples::catch_plane);
  sc::ball_report report;
  for (std::size_t k = 0; k < 56; ++k) {
    if (k == 30 || k == 44 || k == 45) continue;
    const bool left_sees = k < 36 || k > 37;
    const bool right_sees = k < 35 || k > 39;
    report = rig.see({.spheres = {{truth[k].position}}, .spheres_visible = {left_sees, right_sees}});
    CAPTURE(k);
    CHECK(report.flight == 1);
    CHECK(report.measured.time == Approx(truth[k].time + period));
    if (k >= 34) CHECK(norm(report.crossing.position - caught.position) < 0.04);
    if (left_sees && right_sees) {
      CHECK(error_of(report, truth[k]) < 0.015);
    } else {
      CHECK(report.status == (left_sees ? sc::ball_status::one_camera : sc::ball_status::no_ball));
      CHECK_FALSE(report.measured.present());
    }
  }
  CHECK(report.lost_frames == 3);
}

TEST_CASE("a repeated pair is left out, and takes no time", "[pipelines]") {
  rig_under_test rig;
  const auto truth = examples::simulate_throw(4);
  for (std::size_t k = 20; k < 28; ++k) rig.see({.spheres = {{truth[k].position}}, .noise = 0});
  CHECK(rig.see({.spheres = {{truth[27].position}}, .noise = 0}).status == sc::ball_status::repeated);
  const sc::ball_report report = rig.see({.spheres = {{truth[28].position}}, .noise = 0});
  CHECK(error_of(report, truth[28]) < 0.015);
  CHECK(report.measured.time == Approx(9 * period));
}

TEST_CASE("round scenery is no ball when the cameras shake", "[pipelines]") {
  constexpr sc::extent size{512, 512};
  constexpr sc::extent view{500, 500};
  const examples::scene small_room{examples::paper_rig(size.width), size};
  sc::ball_tracker tracker{
      sc::trajectory_database{test_backend{}}, examples::paper_rig(size.width), view, {.ball = {3, 20}}};
  sc::tracker_feed<double, test_backend> feed{tracker, view};
  for (int k = 0; k < 10; ++k) {
    const sc::pixel_index origin{2 * (k % 2), k % 3};
    small_room.render_crops({.spheres = {{{0.3, 0, 2}}, {{0.6, 0.2, 1.5}}}, .frame = static_cast<unsigned>(k)},
                            {origin, origin}, feed.images());
    CHECK(feed.track(k).flight == 0);
  }
}

TEST_CASE("a throw that has ended can be stored, and predicts the next", "[pipelines]") {
  rig_under_test rig;
  const auto truth = examples::simulate_throw(5);
  sc::ball_report report;
  for (const sc::observation& ball : truth) report = rig.see({.spheres = {{ball.position}}});
  CHECK(report.crossing.status == sc::prediction_status::out_of_reach);
  for (int k = 0; k < 15; ++k) report = rig.see({});
  CHECK(report.flight == 0);
  rig.throws.add(rig.tracker.predictor().flight());

  for (std::size_t k = 0; k < 15; ++k) report = rig.see({.spheres = {{truth[k].position}}});
  CHECK(report.flight == 2);
  CHECK(report.crossing.method == sc::prediction_method::hybrid);
  CHECK(norm(report.crossing.position - examples::crossing_of(truth, examples::catch_plane).position) < 0.01);
}

TEST_CASE("a second throw is followed at once", "[pipelines]") {
  rig_under_test rig;
  const auto truth = examples::simulate_throw(6);
  for (std::size_t k = 30; k < 45; ++k) rig.see({.spheres = {{truth[k].position}}});
  rig.see({.spheres = {{truth[0].position}}});
  const auto report = rig.see({.spheres = {{truth[1].position}}});
  CHECK(report.flight == 2);
  CHECK(error_of(report, truth[1]) < 0.015);
}

TEST_CASE("with three pairs in flight the reports are those of one pair at a time", "[pipelines]") {
  const auto truth = examples::simulate_throw(7);
  const auto reports_at = [&](int depth) {
    rig_under_test rig;
    sc::tracker_feed<double, test_backend> feed{rig.tracker, frame_size, depth};
    CHECK_THROWS_WITH(feed.collect(), mentions("in flight is 0"));
    std::vector<sc::ball_report> reports;
    for (std::size_t k = 1; k <= 8; ++k) {
      if (feed.full()) reports.push_back(feed.collect());
      room().render({.spheres = {{truth[k].position}}, .frame = k}, feed.images());
      feed.submit(truth[k].time);
    }
    CHECK_THROWS_WITH(feed.submit(1.0), mentions("full"));
    while (feed.in_flight() > 0) reports.push_back(feed.collect());
    return reports;
  };
  const auto single = reports_at(1);
  const auto overlapped = reports_at(3);
  REQUIRE(overlapped.size() == 8);
  for (std::size_t k = 0; k < 8; ++k) {
    CHECK(error_of(overlapped[k], truth[k + 1]) < 0.015);
    CHECK(error_of(overlapped[k], single[k].measured) == 0);
  }
}

TEST_CASE("too many moving specks are reported", "[pipelines][long]") {
  rig_under_test rig;
  examples::shot snow;
  for (int k = 0; k < 6400; ++k) {
    const int row = k / 80;
    snow.boxes.push_back({{0.05 * (k % 80) - 2, 0.05 * row - 2, 2}, 0.024, 0.024, 130});
  }
  CHECK_FALSE(rig.see({}).crowded);
  CHECK(rig.see(snow).crowded);
}

TEST_CASE("the tracker names a wrong argument, and reports a wrong time", "[pipelines]") {
  rig_under_test rig;
  const test_backend& backend = rig.throws.backend();
  auto report = sc::make_result<sc::ball_report>(backend);
  const auto crops = sc::make_image<std::uint8_t>(backend, {300, 300}, 2);
  CHECK_THROWS_WITH(rig.tracker(crops, 1.0, report), mentions("300x300"));
  CHECK_THROWS_WITH(rig.tracker(crops, {1.0, {0, 0}, {800, 0}}, report), mentions("x is 800"));
  const auto too_wide = sc::make_image<std::uint8_t>(backend, {1100, 300}, 2);
  CHECK_THROWS_WITH(rig.tracker(too_wide, {1.0, {0, 0}, {0, 0}}, report), mentions("1100x300"));
  rig.tracker(crops, {-1.0, {0, 0}, {0, 0}}, report);
  CHECK(report.to_host().status == sc::ball_status::bad_time);
}

TEST_CASE("crops of an odd size show their ball, unless a stored placement leaves the frame", "[pipelines]") {
  constexpr sc::extent crop{151, 149};
  const sc::vec3 ball = examples::simulate_throw(1)[35].position;
  const auto origin = [&](int camera) {
    return sc::crop_origin(examples::paper_rig(frame_size.width).project(camera, ball), crop, frame_size);
  };
  rig_under_test rig;
  sc::tracker_feed<sc::crop_placement, test_backend> feed{rig.tracker, crop};
  room().render_crops({.spheres = {{ball}}, .frame = 1}, {origin(0), origin(1)}, feed.images());
  CHECK(feed.track({1.0, origin(0), {1000, 0}}).status == sc::ball_status::one_camera);
  CHECK(error_of(feed.track({2.0, origin(0), origin(1)}), {2.0, ball}) < 0.01);
}

TEST_CASE("a real throw is tracked and caught, although two of its frames are lost", "[data]") {
  const test_backend backend;
  const auto folder = data_directory() / "stereo_throw";
  const sc::extent size{640, 480};
  const sc::plane target{{0, 0, 1}, 3.5};
  sc::trajectory_database throws{backend};
  sc::ball_tracker tracker{throws,
                           sc::io::read_calibration(folder / "stereo.yml", 0.0254),
                           size,
                           {.ball = {.min_radius = 4,
                                     .max_radius = 25,
                                     .method = GENERATE(sc::circle_method::ransac, sc::circle_method::hough)},
                            .catch_plane = target,
                            .frame_period = 1.0 / 60}};
  sc::tracker_feed<double, test_backend> live{tracker, size};

  std::vector<sc::ball_report> reports;
  sc::trajectory track;
  for (std::size_t pair = 0; pair < 36; ++pair) {
    const std::string name = std::to_string(1000 + pair).substr(1) + ".png";
    for (const int camera : {0, 1}) {
      const auto image = sc::io::read_grey_image(readable(folder / (camera == 0 ? "left" : "right") / name));
      sc::copy(sc::cpu_backend{}, image, live.images().images(camera));
    }
    reports.push_back(live.track(static_cast<double>(pair) / 60));
    const double true_time = static_cast<double>(pair + (pair >= 24 ? 1 : 0) + (pair >= 26 ? 1 : 0)) / 60;
    CHECK(reports.back().measured.time == Approx(true_time));
    if (reports.back().measured.present()) track.push_back({true_time, reports.back().measured.position});
  }
  CHECK(reports.front().status == sc::ball_status::no_ball);
  CHECK(track.size() >= 33);

  const auto powers = [](double time) { return sc::vec3{1, time, time * time}; };
  sc::matrix3 normal{};
  sc::matrix3 moments{};
  for (const sc::observation& ball : track) {
    normal = normal + outer(powers(ball.time), powers(ball.time));
    moments = moments + outer(ball.position, powers(ball.time));
  }
  const sc::matrix3 quadratic{solve(normal, moments.x), solve(normal, moments.y), solve(normal, moments.z)};
  std::vector<double> squares;
  for (const sc::observation& ball : track) {
    squares.push_back(sc::square(norm(quadratic * powers(ball.time) - ball.position)));
  }
  CHECK(std::sqrt(examples::mean(squares)) < 0.02);

  const sc::vec3 caught = examples::crossing_of(track, target).position;
  for (const sc::ball_report& report : reports) {
    const double z = report.measured.position.z;
    if (z <= 5.5 && z >= 3.5) CHECK(norm(report.crossing.position - caught) < 0.05);
  }
}
