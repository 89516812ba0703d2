#include <fstream>
#include <map>

#include "saccade/circles/circle_detector.hpp"
#include "saccade/io/images.hpp"
#include "support/backend.hpp"
#include "support/data.hpp"
#include "support/images.hpp"

namespace {

sc::circle_method any_method() { return GENERATE(sc::circle_method::ransac, sc::circle_method::hough); }

/// On the GPU, it also checks that the CPU finds the same.
std::vector<sc::circle> circles_in(const grey_image& source, const sc::circle_options& options) {
  const auto detect = [&](const auto& backend, const auto& enqueue) {
    const auto frame = sc::upload(backend, source);
    sc::circle_detector detector{backend, frame.shape(), options};
    auto circles = sc::make_list<sc::circle>(backend, detector.capacity());
    enqueue([&] { detector(frame, circles); });
    CHECK_FALSE(detector.statistics().to_host()[0].overflowed);
    CHECK(differences(frame.to_host(), source) == 0);
    return circles.to_host();
  };
  const test_backend backend;
  auto found = detect(backend, [&](const auto& work) { run(backend, work); });
  const auto on_one_thread =
      detect(sc::cpu_backend{1, sc::instruction_set::baseline}, [](const auto& work) { work(); });
  CHECK(std::ranges::equal(found, on_one_thread, [](const sc::circle& a, const sc::circle& b) {
    return a.centre == b.centre && a.radius == b.radius && a.score == b.score;
  }));
  CHECK(std::ranges::is_sorted(found, std::greater{}, &sc::circle::score));
  CHECK(std::ranges::all_of(found, [&](const sc::circle& circle) {
    return circle.radius >= options.min_radius && circle.radius <= options.max_radius;
  }));
  return found;
}

/// Grey level 200 where `depth`, the distance inside a shape, is positive, and 50 elsewhere.
grey_image shape_image(sc::extent size, double noise, auto depth, double blur = 0.35, std::uint64_t seed = 0) {
  sc::random_sequence random{seed, 5, 0};
  return draw(size, [&](int x, int y) {
    const double cover = std::erfc(-depth(sc::vec2{1.0 * x, 1.0 * y}) / blur / std::numbers::sqrt2) / 2;
    return std::clamp(50.5 + 150 * cover + noise * random.normal(), 0.0, 255.0);
  });
}

auto inside(const sc::circle& disc) {
  return [disc](sc::vec2 point) { return disc.radius - norm(point - disc.centre); };
}

/// Whether the circles are the expected ones, in any order.
bool are(const std::vector<sc::circle>& found, const std::vector<sc::circle>& expected, double tolerance) {
  for (const sc::circle& circle : found)
    UNSCOPED_INFO(circle.centre.x << ' ' << circle.centre.y << ' ' << circle.radius << ' ' << circle.score);
  return found.size() == expected.size() && std::ranges::all_of(expected, [&](const sc::circle& truth) {
           return std::ranges::any_of(found, [&](const sc::circle& circle) {
             return norm(circle.centre - truth.centre) < tolerance &&
                    std::abs(circle.radius - truth.radius) < tolerance;
           });
         });
}

/// The discs' intersection over their union.
double overlap(const sc::circle& a, const sc::circle& b) {
  const double apart = std::max(norm(a.centre - b.centre), 1e-9);
  const auto segment = [&](double own, double other) {
    const double angle =
        std::acos(std::clamp((apart * apart + own * own - other * other) / (2 * apart * own), -1.0, 1.0));
    return own * own * (angle - std::sin(angle) * std::cos(angle));
  };
  const double shared = segment(a.radius, b.radius) + segment(b.radius, a.radius);
  return shared / (sc::pi * (a.radius * a.radius + b.radius * b.radius) - shared);
}

}  // namespace

TEST_CASE("centres of noisy discs are found to a fiftieth of a pixel", "[circles]") {
  const auto method = any_method();
  constexpr int discs = 40;
  double squares = 0;
  for (std::uint64_t seed = 0; seed < discs; ++seed) {
    sc::random_sequence random{seed, 6, 0};
    const sc::circle disc{{random.uniform(55, 70), random.uniform(55, 70)}, random.uniform(15, 45)};
    const auto found = circles_in(shape_image({128, 128}, 3, inside(disc), 0.35, seed), {10, 60, method});
    REQUIRE(are(found, {disc}, 0.1));
    CHECK(found[0].score > 0.9);
    squares += sc::square(norm(found[0].centre - disc.centre));
  }
  CAPTURE(method);
  CHECK(std::sqrt(squares / discs) < 0.02);
  std::printf("centres: %.4f px RMS\n", std::sqrt(squares / discs));
}

TEST_CASE("a mirrored disc gives a mirrored circle", "[circles]") {
  const sc::circle_options options{10, 60, any_method()};
  const sc::circle disc{GENERATE(sc::vec2{63.5, 63.5}, sc::vec2{50.3, 70.1}), 30};
  const auto image = disc_image({128, 128}, disc.centre, disc.radius);
  const auto found = circles_in(image, options);
  REQUIRE(are(found, {disc}, 0.05));
  const auto mirrored = draw(image.extent(), [&](int x, int y) { return image(127 - x, y); });
  CHECK(are(circles_in(mirrored, options), {{{127 - found[0].centre.x, found[0].centre.y}, found[0].radius}}, 0.01));
}

TEST_CASE("concentric, overlapping, hidden, blurred and slanted circles are found", "[circles]") {
  const sc::circle_options options{8, 60, any_method()};
  const auto found = [&](auto depth, double blur = 0.35) {
    return circles_in(shape_image({128, 128}, 2, depth, blur), options);
  };
  const sc::circle outer{{64.2, 63.7}, 40};
  const sc::circle inner{outer.centre, GENERATE(20.0, 34.0)};
  CHECK(are(found([&](sc::vec2 p) { return std::min(inside(outer)(p), -inside(inner)(p)); }), {outer, inner}, 0.1));

  const sc::circle left{{45, 60}, 30};
  const sc::circle right{{80, 70}, 25};
  CHECK(are(found([&](sc::vec2 p) { return std::max(inside(left)(p), inside(right)(p)); }), {left, right}, 0.2));
  CHECK(are(found([&](sc::vec2 p) { return std::min(inside(outer)(p), p.x + 0.3 * p.y - 83); }), {outer}, 0.3));
  const sc::circle outside{{-10, 64}, 45};
  CHECK(are(found(inside(outside)), {outside}, 0.3));
  CHECK(are(found(inside(outer), 4), {outer}, 0.4));
  CHECK(are(found([&](sc::vec2 p) { return 0.8 - std::abs(inside(outer)(p)); }), {outer}, 1.5));  // A drawn line.

  const auto slanted = [&](sc::vec2 p) {
    const sc::vec2 offset = p - outer.centre;
    return 30 - std::hypot(dot(offset, {0.8, 0.6}) / 1.1, cross(offset, {0.8, 0.6}) / 0.9);
  };
  CHECK(are(found(slanted), {{outer.centre, 30}}, 0.4));
}

TEST_CASE("a disc is found far along a very wide image", "[circles]") {
  const sc::circle disc{{65530.5, 20}, 12};
  CHECK(are(circles_in(disc_image({66000, 40}, disc.centre, disc.radius), {10, 15, any_method()}), {disc}, 0.1));
}

TEST_CASE("Hough finds a dashed rim", "[circles]") {
  const sc::circle rim{{64.2, 63.7}, 40};
  const auto dashes = draw({128, 128}, [&](int x, int y) {
    const double phase = 16 * std::atan2(y - rim.centre.y, x - rim.centre.x);
    return 50 + 150 * std::clamp(1.5 - std::abs(inside(rim)({1.0 * x, 1.0 * y})), 0.0, 1.0) *
                    (std::sin(phase) > -0.5 ? 1 : 0);
  });
  CHECK(are(circles_in(dashes, {10, 60, sc::circle_method::hough}), {rim}, 1.5));
}

TEST_CASE("a score is the share of the rim that shows, at any size and contrast", "[circles]") {
  const sc::circle disc{{150, 150}, GENERATE(20.0, 140.0)};
  const double contrast = GENERATE(0.1, 1.0);
  const auto half =
      shape_image({300, 300}, 0, [&](sc::vec2 p) { return std::min(inside(disc)(p), p.y - 150 + disc.radius / 2); });
  const auto found = circles_in(as_type<std::uint8_t>(half, contrast), {10, 150, any_method()});
  REQUIRE(are(found, {disc}, 0.3));
  CHECK(found[0].score == Approx(2.0 / 3).margin(0.06));
}

TEST_CASE("blank images, noise and polygons hold no circles", "[circles]") {
  const sc::circle_options options{GENERATE(3.0, 10.0), 80, any_method()};
  for (const sc::extent size : {sc::extent{0, 0}, {1, 1}, {1, 50}, {50, 2}, {200, 200}}) {
    CHECK(circles_in(draw(size, [](int, int) { return 9; }), options).empty());
  }
  for (const double noise : {2, 20, 60})
    CHECK(are(circles_in(shape_image({400, 400}, noise, [](sc::vec2) { return 0; }), options), {}, 0));
  for (const int corners : {3, 4, 5, 6}) {
    const auto polygon = [&](sc::vec2 p) {
      double depth = 100;
      for (int k = 0; k < corners; ++k)
        depth = std::min(depth, 25 - dot(p - sc::vec2{64, 64}, {std::cos(0.3 + 2 * sc::pi * k / corners),
                                                                std::sin(0.3 + 2 * sc::pi * k / corners)}));
      return depth;
    };
    CHECK(are(circles_in(shape_image({128, 128}, 2, polygon), options), {}, 0));
  }
}

TEST_CASE("ten thousand small discs are all found", "[circles][long]") {
  const int pitch = GENERATE(13, 20);
  const double radius = 0.3 * pitch;
  const auto offset = [&](sc::vec2 p) {
    return sc::vec2{std::fmod(p.x, pitch), std::fmod(p.y, pitch)} - sc::vec2{pitch / 2.0, pitch / 2.0 - 0.3};
  };
  const auto grid = shape_image({100 * pitch, 100 * pitch}, 1, [&](sc::vec2 p) { return radius - norm(offset(p)); });
  const auto method = any_method();
  const auto found = circles_in(grid, {3, 10, method});
  CAPTURE(method, pitch);
  CHECK(found.size() == 10000);
  CHECK(std::ranges::all_of(found, [&](const sc::circle& circle) { return norm(offset(circle.centre)) < 0.2; }));
}

TEST_CASE("each image of a batch gets its own circles, call after call", "[circles]") {
  const test_backend backend;
  const sc::circle_options options{8, 40, any_method()};
  auto frames = sc::make_image<std::uint8_t>(backend, {131, 99}, 3);
  const auto disc = [](int image) { return sc::circle{{50.0 + 9 * image, 45}, 10.0 * image + 5}; };
  for (int image = 0; image < 3; ++image)
    sc::copy(backend, shape_image(frames.extent(), 5 * image, inside(disc(image))), frames.view().images(image));
  sc::circle_detector detect{backend, sc::shape<std::uint8_t>{{256, 100}, 4}, options};
  auto circles = sc::make_list<sc::circle>(backend, 5, 3);
  for (const int left : {0, 3}) {
    run(backend, [&] { detect(frames.view().region({left, 0, 120, 99}), circles); });
    CHECK(circles.to_host(0).empty());  // Too small.
    for (const int image : {1, 2})
      CHECK(are(circles.to_host(image), {{disc(image).centre - sc::vec2{1.0 * left, 0}, disc(image).radius}}, 0.15));
  }
  CHECK_THROWS_WITH(detect(frames.view().images(0), circles), mentions("lists is 3"));
  CHECK_THROWS_WITH(sc::circle_detector(backend, frames.shape(), {20, 10}), mentions("max_radius is 10"));
}

TEST_CASE("one set of defaults finds the circles of real pictures", "[data]") {
  const auto folder = data_directory() / "circles";
  std::map<std::string, std::vector<sc::circle>> labels{{"noise/noise20.pgm", {}}};
  std::ifstream table{folder / "circles.csv"};
  std::string name;
  std::getline(table, name);
  char comma = 0;
  for (sc::circle label;
       std::getline(table >> std::ws, name, ',') >> label.centre.x >> comma >> label.centre.y >> comma >> label.radius;)
    labels[name].push_back(label);

  const auto method = any_method();
  using set = std::tuple<std::string, double, double, double>;
  const auto [prefix, least, most, needed] =
      GENERATE(set{"mini", 5, 160, 0.9}, set{"calibration", 6, 32, 0.99}, set{"marker", 7, 17, 0.94},
               set{"synthetic", 10, 110, 1}, set{"noise", 5, 110, 1});
  int images = 0;
  int hits = 0;
  std::size_t total = 0;
  for (auto& [file, open] : labels) {
    if (!file.starts_with(prefix)) continue;
    const auto found = circles_in(sc::io::read_grey_image(readable(folder / file)), {least, most, method});
    ++images;
    total += found.size() + open.size();
    for (const sc::circle& circle : found) {
      const auto best =
          std::ranges::max_element(open, {}, [&](const sc::circle& label) { return overlap(circle, label); });
      if (best == open.end() || overlap(circle, *best) < 0.8) continue;
      open.erase(best);
      ++hits;
    }
  }
  CAPTURE(prefix, method);
  CHECK(images > 0);
  const double f = total == 0 ? 1 : 2.0 * hits / static_cast<double>(total);
  CHECK(f >= needed);
  std::printf("F = %.3f on %s by %s\n", f, prefix.c_str(), method == sc::circle_method::hough ? "Hough" : "RANSAC");
}
