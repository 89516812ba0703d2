// 16-bit and float frames in the circle detector and the background model.
#include "saccade/circles/circle_detector.hpp"
#include "saccade/foreground.hpp"
#include "support/backend.hpp"
#include "support/images.hpp"

namespace {

constexpr sc::extent deep_size{160, 120};
constexpr sc::vec2 deep_centre{70.3, 55.6};

/// How a camera maps the grey levels of `disc_image` to its values.
struct camera_range {
  double offset;
  double gain;
  double noise;  ///< In its own values.
};

template <class Pixel>
sc::image<Pixel> shoot(camera_range range, double radius, std::uint64_t seed) {
  const grey_image levels = disc_image(deep_size, deep_centre, radius);
  sc::random_sequence random{seed, 9, 0};
  return draw<Pixel>(deep_size, [&](int x, int y) {
    return range.offset + range.gain * levels(x, y) + range.noise * random.normal();
  });
}

template <class Pixel>
std::vector<sc::circle> deep_circles(const auto& backend, const sc::image<Pixel>& pixels, sc::circle_options options) {
  const auto frame = sc::upload(backend, pixels);
  sc::circle_detector detect{backend, frame.shape(), options};
  auto circles = sc::make_list<sc::circle>(backend, 100);
  if constexpr (std::same_as<decltype(backend), const test_backend&>) {
    run(backend, [&] { detect(frame, circles); });
  } else {
    detect(frame, circles);
  }
  return circles.to_host();
}

template <class Pixel>
void check_disc_is_found(camera_range range) {
  CAPTURE(range.offset, range.gain);
  const test_backend backend;
  auto pixels = shoot<Pixel>(range, 25, 1);
  pixels(3, 3) = std::numeric_limits<Pixel>::max();  // A hot pixel, and a dead one.
  pixels(150, 9) = 0;
  const auto found = deep_circles(backend, pixels, {10, 40});
  REQUIRE(found.size() == 1);
  CHECK(norm(found[0].centre - deep_centre) < 0.05);
  CHECK(found[0].radius == Approx(25).margin(0.1));
  const auto plain = deep_circles(sc::cpu_backend{1, sc::instruction_set::baseline}, pixels, {10, 40});
  CHECK((plain.at(0).centre == found[0].centre && plain.at(0).radius == found[0].radius));
  CHECK(deep_circles(backend, shoot<Pixel>(range, -5, 2), {10, 40}).empty());

  const auto empty = sc::upload(backend, shoot<Pixel>(range, -5, 3));
  const auto frame = sc::upload(backend, shoot<Pixel>(range, 25, 4));
  sc::background_model subtract{backend, frame.shape()};
  auto mask = sc::make_mask(backend, deep_size);
  run(backend, [&] {
    subtract(empty, mask);
    subtract(frame, mask);
  });
  CHECK(count_set(mask.to_host()) == Approx(sc::pi * 25.7 * 25.7).epsilon(0.07));
}

}  // namespace

TEST_CASE("a disc is found, and is foreground, whichever part of 16 bits or of the floats a camera uses", "[circles]") {
  for (const camera_range range : {camera_range{0, 4, 4}, {0, 16, 20}, {0, 257, 300}, {0, 1, 1}, {30000, 0.5, 2}}) {
    check_disc_is_found<std::uint16_t>(range);
  }
  for (const camera_range range :
       {camera_range{0, 1 / 255.0, 0.004}, {0, 1, 1}, {0, 1e-9, 1e-9}, {-3e6, 1e4, 2e4}, {293, 0.01, 0.02}}) {
    check_disc_is_found<float>(range);
  }
}

TEST_CASE("a shifted copy of an 8-bit picture gives exactly its circles", "[circles]") {
  const test_backend backend;
  const auto seed = GENERATE(range(0U, 4U));
  const grey_image picture = shoot<std::uint8_t>({0, 1, 3}, 12.0 + 5 * seed, seed);
  const auto expected = deep_circles(backend, picture, {10, 40});
  const auto found = deep_circles(backend, as_type<std::uint16_t>(picture, 4 << 2 * seed), {10, 40});
  REQUIRE((expected.size() == 1 && found.size() == 1));
  CHECK((found[0].centre == expected[0].centre && found[0].radius == expected[0].radius));
}

TEST_CASE("a disc of less than one grey level is found beside a highlight", "[circles]") {
  const test_backend backend;
  auto pixels = shoot<std::uint16_t>({1000, 1, 2}, 25, 5);
  for (int k = 0; k < 100; ++k) pixels(140 + k % 10, 100 + k / 10) = 60000;
  for (const sc::circle_options& options :
       {sc::circle_options{.min_radius = 10, .min_slope = 0.05}, {.min_radius = 10, .scale = {1000, 1255}}}) {
    const auto found = deep_circles(backend, pixels, options);
    REQUIRE(found.size() == 1);
    CHECK(norm(found[0].centre - deep_centre) < 0.1);
  }
  CHECK_THROWS_WITH(deep_circles(backend, pixels, {.scale = {5, 5}}), mentions("white"));
}

TEST_CASE("a glint, an overlay or a border without data does not hide a disc", "[circles]") {
  const test_backend backend;
  const auto [gain, value, area] = GENERATE(table<double, float, sc::rectangle>({{2, 60000.0F, {141, 101, 5, 5}},
                                                                                 {2, 65535.0F, {0, 105, 160, 15}},
                                                                                 {0.004, 40.0F, {141, 101, 4, 4}},
                                                                                 {0.004, -9999.0F, {0, 0, 12, 120}}}));
  auto pixels = shoot<float>({0, gain, gain}, 25, 5);
  for (int k = 0; k < area.width * area.height; ++k) pixels(area.x + k % area.width, area.y + k / area.width) = value;
  const auto found = deep_circles(backend, pixels, {10, 40});
  REQUIRE(found.size() == 1);
  CHECK(norm(found[0].centre - deep_centre) < 0.1);
}

TEST_CASE("a missing pixel is no foreground, and leaves the background alone", "[foreground]") {
  const test_backend backend;
  auto pixels = shoot<float>({0, 1, 1}, 25, 1);
  const auto whole = sc::upload(backend, pixels);
  for (int k = 0; k < 400; ++k) pixels(60 + k % 20, 50 + k / 20) = static_cast<float>(sc::missing);
  const auto holed = sc::upload(backend, pixels);
  sc::background_model subtract{backend, whole.shape(), {.learning_rate = 1}};
  auto mask = sc::make_mask(backend, deep_size);
  for (const auto* frame : {&whole, &holed, &whole}) {
    run(backend, [&] { subtract(*frame, mask); });
    CHECK(count_set(mask.to_host()) == 0);
  }
}
