#include "saccade/warp.hpp"
#include "saccade/stencil.hpp"
#include "saccade/stereo/rectification.hpp"
#include "support/applied.hpp"
#include "support/images.hpp"
#ifdef SACCADE_HAS_OPENCV
#include <opencv2/calib3d.hpp>

#include "support/opencv.hpp"
#endif

namespace {

auto warp_of(const auto& source, const auto& mapping, sc::extent size, const auto&... more) {
  const test_backend backend;
  const auto frame = sc::upload(backend, source);
  auto target = sc::make_image<sc::entry_of<decltype(frame)>>(backend, size, source.batch());
  run(backend, [&] { sc::warp(backend, frame, mapping, target, more...); });
  return target.to_host();
}

sc::homography random_homography(sc::random_sequence& random, sc::extent size) {
  const sc::homography tilt{{{1, 0, random.uniform(-9, 9)},
                             {0, 1, random.uniform(-9, 9)},
                             {random.uniform(-1e-3, 1e-3), random.uniform(-1e-3, 1e-3), 1}}};
  return tilt * sc::affine_map::rotation({size.width / 2.0, size.height / 2.0}, random.uniform(-3, 3),
                                         random.uniform(0.6, 1.5));
}

double lanczos_kernel(double distance) {
  const double angle = sc::pi * distance;
  return angle == 0 ? 1 : 3 * std::sin(angle) * std::sin(angle / 3) / (angle * angle);
}

struct trough {
  SACCADE_HOST_DEVICE float operator()(int x, int y) const { return static_cast<float>(x * x - 3 * y); }
};

/// A user's mapping, with no point at all in its first column.
struct ripple {
  SACCADE_HOST_DEVICE sc::vec2f operator()(sc::vec2f pixel) const {
    return {pixel.x > 0 ? pixel.x + pixel.y / 4 : static_cast<float>(sc::missing), pixel.y};
  }
};

}  // namespace

TEST_CASE("samplers have their closed forms", "[warp]") {
  for (const float t : {0.0F, 1e-6F, 0.3F, 0.5F, 0.99999F, 1.0F}) {
    double total = 0;
    for (int k = 0; k < 6; ++k) total += lanczos_kernel(double{t} + 2 - k);
    for (int k = 0; k < 6; ++k)
      CHECK(sc::lanczos_sampler{}(t)[k] == Approx(lanczos_kernel(double{t} + 2 - k) / total).margin(3e-6));
    CHECK(sc::interpolate(sc::cubic_sampler{}, {t - 2, t}, trough{}) == Approx(sc::square(t - 2) - 3 * t).margin(1e-5));
    CHECK(sc::interpolate(sc::spline_sampler{}, {t, 0}, trough{}) == Approx(t * t + 1.0 / 3).margin(1e-5));
    CHECK(sc::interpolate(sc::nearest_sampler{}, {t - 2, 0}, trough{}) == (t < 0.5F ? 4 : 1));
  }
}

TEST_CASE("a warp equals a plain loop in doubles, at every size and border", "[warp]") {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    sc::random_sequence random{seed, 1, 0};
    const sc::extent size{1 + random.below(seed % 4 == 0 ? 3 : 150), 1 + random.below(40)};
    const sc::extent wanted{1 + random.below(150), 1 + random.below(40)};
    const auto source = random_texture(size, seed);
    const sc::homography mapping = random_homography(random, size);
    const bool wraps = seed % 2 == 0;
    const auto expected = draw<float>(wanted, [&](int x, int y) {
      const sc::vec2 point = mapping({1.0 * x, 1.0 * y});
      double sum = 0;
      for (int k = 0; k < 4; ++k) {
        const sc::pixel_index at{static_cast<int>(std::floor(point.x)) + k % 2,
                                 static_cast<int>(std::floor(point.y)) + k / 2};
        const double wrapped =
            source((at.x + 1000 * size.width) % size.width, (at.y + 1000 * size.height) % size.height);
        sum += (1 - std::abs(point.x - at.x)) * (1 - std::abs(point.y - at.y)) *
               (wraps || size.contains(at.x, at.y) ? wrapped : 7);
      }
      return sum;
    });
    const sc::warp_options options{wraps ? sc::border_rule::wrap : sc::border_rule::zero, 7};
    CAPTURE(seed);
    CHECK(differences(warp_of(source, mapping, wanted, sc::bilinear_sampler{}, options), expected, 0.02) == 0);
    CHECK(differences(warp_of(as_type<std::uint8_t>(source), mapping, wanted, sc::bilinear_sampler{}, options),
                      expected, 1.52) == 0);
  }
}

TEST_CASE("gaps, variances and masks travel with the pixels", "[warp]") {
  const test_backend backend;
  const sc::extent size{70, 20};
  auto source = random_texture(size, 1);
  source(30, 10) = static_cast<float>(sc::missing);
  const auto count_gaps = [](const sc::image<float>& image) { return differences(image, image); };
  CHECK(count_gaps(warp_of(source, sc::shift{}, size, sc::cubic_sampler{})) == 1);
  CHECK(warp_of(source, sc::shift{{3, -2}}, size, sc::cubic_sampler{})(5, 6) == source(8, 4));
  CHECK(count_gaps(warp_of(source, sc::affine_map::rotation({34.5, 9.5}, sc::pi), size, sc::cubic_sampler{})) == 1);
  CHECK(count_gaps(warp_of(source, sc::shift{{0.5, 0}}, size)) == 2 + size.height);
  CHECK(std::isnan(warp_of(source, ripple{}, size)(0, 3)));
  CHECK(warp_of(source, ripple{}, size)(1, 8) == source(3, 8));

  const sc::shift mapping{{0.25, 0.5}};
  const auto variance =
      sc::upload(backend, draw<float>(size, [](int x, int y) { return x == 30 && y == 10 ? sc::missing : 4; }));
  auto warped_variance = sc::make_image<float>(backend, size);
  auto mask = sc::make_mask(backend, size);
  auto warped_mask = sc::make_mask(backend, size);
  const auto marks = sc::upload(backend, draw(size, [](int x, int y) { return x == 30 && y == 10 ? 1 : 0; }));
  run(backend, [&] {
    sc::apply(backend, sc::threshold{}, marks, mask);
    sc::warp_variance(backend, variance, mapping, warped_variance);
    sc::warp_mask(backend, mask, mapping, warped_mask);
  });
  const auto result = warped_variance.to_host();
  const auto pixels = warp_of(source, mapping, size);
  CHECK(result(3, 3) == Approx(4 * (0.75 * 0.75 + 0.25 * 0.25) * 0.5));
  CHECK(count_gaps(result) == count_gaps(pixels));
  CHECK(differences(warped_mask.to_host(),
                    draw(size, [&](int x, int y) { return std::isnan(pixels(x, y)) ? 255 : 0; })) == 0);
}

TEST_CASE("a warp that feeds a chain gives what it would through memory", "[warp]") {
  const test_backend backend;
  const sc::extent size = GENERATE(sc::extent{1100, 37}, sc::extent{3, 2});
  const auto frame = sc::upload(backend, random_image({300, 200}, 3));
  const sc::homography mapping = sc::affine_map::rotation({100, 20}, 0.3, 0.3);
  auto between = sc::make_image<std::uint8_t>(backend, size);
  auto fused = sc::make_image<float>(backend, size);
  run(backend, [&] {
    sc::warp(backend, frame, mapping, between);
    sc::apply(backend, sc::corner_strength{}, sc::warped(frame, mapping, size), fused);
  });
  CHECK(differences(fused.to_host(), applied(backend, sc::corner_strength{}, between).to_host(), 1e-3) == 0);
}

TEST_CASE("each image of a batch takes its own stored mapping", "[warp]") {
  const test_backend backend;
  auto frames = sc::make_image<float>(sc::cpu_backend{}, {20, 20}, 2);
  frames(5, 5, 0) = frames(5, 5, 1) = 9;
  auto shifts = sc::upload(backend, std::vector<sc::shift>{{{1, 0}}, {{0, -2}}});
  const auto result = warp_of(frames, shifts, {12, 12});
  CHECK(result(4, 5, 0) == 9);
  CHECK(result(5, 7, 1) == 9);

  auto frame = sc::make_image<float>(backend, {8, 8}, 3);
  sc::image target{backend, frame.shape()};
  CHECK_THROWS_WITH(sc::warp(backend, frame, shifts, target), mentions("number of mappings is 2"));
  CHECK_THROWS_WITH(sc::warp(backend, frame, sc::shift{}, frame), mentions("input's memory"));
  CHECK_THROWS_WITH(sc::warp(backend, frame, sc::make_image<sc::vec2f>(backend, {7, 8}), target),
                    mentions("map of points is 7x8"));
}

TEST_CASE("a rectified rig sees a point in one row, and its maps lead back to the real pixels", "[warp]") {
  const sc::extent size{160, 120};
  const sc::vec3 baseline = GENERATE(sc::vec3{-0.3, 0.02, 0.03}, sc::vec3{0.3, 0, 0}, sc::vec3{0.02, 0.2, 0});
  const sc::stereo_rig rig{{{150, 152}, {80, 58}, {-0.2, 0.05, 0.001, -0.002}},
                           {{140, 141}, {77, 63}, sc::lens_distortion::fisheye(0.1, 0, 0, 0)},
                           {sc::rotation_about({0.03, 0.1, -0.05}), baseline}};
  const sc::rectification rectified{rig, size};
  const sc::vec3 point{0.2, -0.3, 3};
  const auto pixel = [&](int camera) { return rectified.rig().project(camera, rectified.rotation(0) * point); };
  const int shared_axis = std::abs(baseline.x) > std::abs(baseline.y) ? 1 : 0;
  CHECK(pixel(0)[shared_axis] == Approx(pixel(1)[shared_axis]).margin(1e-9));
  for (const int camera : {0, 1}) {
    const auto map = rectified.map(test_backend{}, camera).to_host();
    const sc::vec2f real = sc::interpolate(sc::bilinear_sampler{}, pixel(camera).as<float>(), map.view());
    CHECK(norm(real.as<double>() - rig.project(camera, point)) < 0.01);
  }
  CHECK_THROWS_WITH(sc::rectification({rig.left, rig.left, {sc::matrix3::identity(), {0, 0, 1}}}, size),
                    mentions("along the cameras' view"));
  // This lens folds back at 0.82 focal lengths from the centre, and would show the middle of the picture again.
  CHECK_FALSE(is_finite(sc::undistortion_map(test_backend{}, {{60, 60}, {80, 60}, {-0.5}}, size).to_host()(0, 0)));
}

#ifdef SACCADE_HAS_OPENCV
TEST_CASE("warps agree with OpenCV's", "[warp][opencv]") {
  const sc::extent size{160, 120};
  sc::random_sequence random{GENERATE(1U, 2U), 0, 0};
  const auto source = random_texture(size, 2);
  // OpenCV 4 rounds points to 1/32 of a pixel, so they are given to both that way.
  const sc::homography mapping = random_homography(random, size);
  const auto points = draw<sc::vec2f>(size, [&](int x, int y) {
    const sc::vec2 point = 32 * mapping({1.0 * x, 1.0 * y});
    return (sc::vec2{2 * std::floor(point.x / 2) + 1, 2 * std::floor(point.y / 2) + 1} / 32.0).as<float>();
  });
  const auto map = sc::upload(test_backend{}, points);
  const auto check = [&](const auto& pixels, const auto& sampler, int method, double tolerance) {
    for (const auto& [rule, border] : {std::pair{sc::border_rule::zero, cv::BORDER_CONSTANT},
                                       {sc::border_rule::replicate, cv::BORDER_REPLICATE},
                                       {sc::border_rule::mirror, cv::BORDER_REFLECT_101},
                                       {sc::border_rule::reflect, cv::BORDER_REFLECT}}) {
      cv::Mat expected;
      cv::remap(as_mat(pixels), expected,
                cv::Mat{size.height, size.width, CV_32FC2, const_cast<sc::vec2f*>(points.data())}, {}, method, border);
      CAPTURE(method, border);
      CHECK(distance_to(warp_of(pixels, map, size, sampler, sc::warp_options{rule, 0}), expected) <= tolerance);
    }
  };
  check(source, sc::nearest_sampler{}, cv::INTER_NEAREST, 0);
  check(source, sc::cubic_sampler{-0.75F}, cv::INTER_CUBIC, 1e-3);
  check(source, sc::lanczos_sampler<4>{}, cv::INTER_LANCZOS4, 2e-3);
  check(random_colours(size, 1), sc::bilinear_sampler{}, cv::INTER_LINEAR, 1);
  check(as_type<std::int16_t>(source, -100), sc::cubic_sampler{-0.75F}, cv::INTER_CUBIC, 1);
  check(random_image(size, 1), sc::cubic_sampler{-0.75F}, cv::INTER_CUBIC, 1);

  const auto grey = as_type<std::uint8_t>(source);
  cv::Mat expected;
  cv::warpPerspective(as_mat(grey), expected, cv::Matx33d{&mapping.matrix.x.x}, {size.width, size.height},
                      cv::INTER_LINEAR | cv::WARP_INVERSE_MAP, cv::BORDER_REPLICATE);
  CHECK(distance_to(warp_of(grey, mapping, size, sc::bilinear_sampler{}, sc::warp_options{sc::border_rule::replicate}),
                    expected) <= 1);
}

TEST_CASE("resizing, undistorting and demosaicing agree with OpenCV's", "[warp][opencv]") {
  const test_backend backend;
  const auto source = random_texture({1300, 90}, 3);
  const auto frame = sc::upload(backend, source);
  cv::Mat expected;
  for (const sc::extent size : {sc::extent{650, 45}, {211, 37}, {2, 1}, {1700, 200}}) {
    auto target = sc::make_image<float>(backend, size);
    run(backend, [&] { sc::resize(backend, frame, target); });
    cv::resize(as_mat(source), expected, {size.width, size.height}, 0, 0,
               size.width < 1300 ? cv::INTER_AREA : cv::INTER_LINEAR);
    CHECK(distance_to(target, expected) < 0.05);
    run(backend, [&] { sc::resize(backend, frame, target, sc::cubic_sampler{-0.75F}); });
    cv::resize(as_mat(source), expected, {size.width, size.height}, 0, 0, cv::INTER_CUBIC);
    CHECK(distance_to(target, expected) < 0.05);
  }

  const sc::pinhole_camera camera{{150, 152}, {80, 58}, {-0.2, 0.05, 0.001, -0.002}};
  const cv::Matx33d matrix{150, 0, 80, 0, 152, 58, 0, 0, 1};
  cv::Mat unused;
  cv::initUndistortRectifyMap(matrix, std::vector{-0.2, 0.05, 0.001, -0.002}, {}, matrix, {160, 120}, CV_32FC2,
                              expected, unused);
  auto map = sc::undistortion_map(backend, camera, {160, 120}).to_host();
  CHECK(cv::norm(cv::Mat{120, 160, CV_32FC2, map.data()}, expected, cv::NORM_INF) < 1e-4);

  const grey_image mosaic = random_image({71, 50}, 4);
  const cv::Rect inner{1, 1, 69, 48};  // OpenCV repeats the outermost results.
  for (const auto& [pattern, code] : {std::pair{sc::bayer_pattern::rggb, cv::COLOR_BayerRGGB2RGB},
                                      {sc::bayer_pattern::grbg, cv::COLOR_BayerGRBG2RGB},
                                      {sc::bayer_pattern::gbrg, cv::COLOR_BayerGBRG2RGB},
                                      {sc::bayer_pattern::bggr, cv::COLOR_BayerBGGR2RGB}}) {
    cv::cvtColor(as_mat(mosaic), expected, code);
    const auto colours = applied(backend, sc::bayer_to_colour{pattern}, sc::upload(backend, mosaic)).to_host();
    CHECK(cv::norm(as_mat(colours)(inner), expected(inner), cv::NORM_INF) == 0);
    cv::cvtColor(as_mat(colours), expected, cv::COLOR_RGB2GRAY);
    CHECK(distance_to(applied(backend, sc::bayer_to_grey{pattern}, sc::upload(backend, mosaic)), expected) == 0);
  }
}
#endif
