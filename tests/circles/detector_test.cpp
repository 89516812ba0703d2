#include <fstream>

#include "saccade/circles/circle_detector.hpp"
#include "saccade/io/images.hpp"
#include "support/backend.hpp"
#include "support/data.hpp"
#include "support/detection.hpp"
#include "support/ellipses.hpp"
#include "support/images.hpp"
#include "support/labelled_circles.hpp"

namespace {

sc::circle_method any_method() { return GENERATE(sc::circle_method::ransac, sc::circle_method::hough); }

/// On the GPU, it also checks that the CPU finds the same.
template <class Pixel>
std::vector<sc::circle> circles_in(const sc::image<Pixel>& source, const sc::circle_options& options) {
  auto [found, on_one_thread] = detect_twice<sc::circle_detector, sc::circle>(source, options);
  CHECK(std::ranges::equal(found, on_one_thread, [](const sc::circle& a, const sc::circle& b) {
    return a.centre == b.centre && a.radius == b.radius && a.score == b.score;
  }));
  CHECK(std::ranges::is_sorted(found, std::greater{}, &sc::circle::score));
  CHECK(std::ranges::all_of(found, [&](const sc::circle& circle) {
    return circle.radius >= options.min_radius && circle.radius <= options.max_radius;
  }));
  return found;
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

std::vector<sc::ellipse> as_ellipses(const std::vector<sc::circle>& circles) {
  std::vector<sc::ellipse> ellipses;
  ellipses.reserve(circles.size());
  for (const sc::circle& own : circles) ellipses.push_back({own.centre, own.radius, own.radius, 0});
  return ellipses;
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
  CHECK(are(found([&](sc::vec2 p) { return 0.8 - std::abs(inside(outer)(p)); }), {outer}, 0.1));  // A drawn line.

  const auto slanted = [&](sc::vec2 p) {
    const sc::vec2 offset = p - outer.centre;
    return 30 - std::hypot(dot(offset, {0.8, 0.6}) / 1.1, cross(offset, {0.8, 0.6}) / 0.9);
  };
  CHECK(are(found(slanted), {{outer.centre, 30}}, 0.4));
}

TEST_CASE("a large circle at a slant is found whole", "[circles]") {
  const auto slanted = [](sc::vec2 p) {
    return 137 -
           std::hypot(dot(p - sc::vec2{160, 160}, {0.8, 0.6}) / 1.09, cross(p - sc::vec2{160, 160}, {0.8, 0.6}) / 0.91);
  };
  CHECK(are(circles_in(shape_image({320, 320}, 1, slanted), {60, 180, any_method()}), {{{160, 160}, 137}}, 0.5));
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

TEST_CASE("short arcs are joined into their circle", "[circles]") {
  const sc::circle rim{{64.2, 63.7}, 45};
  const int arcs = GENERATE(3, 4, 6);
  const auto wedges = shape_image({128, 128}, 2, [&](sc::vec2 p) {
    const double phase = arcs * std::atan2(p.y - rim.centre.y, p.x - rim.centre.x);
    return std::min(inside(rim)(p), (std::sin(phase) - 0.1) * norm(p - rim.centre) / arcs);
  });
  CHECK(are(circles_in(wedges, {10, 60}), {rim}, 0.1));
}

TEST_CASE("whole circles are the same at every seed", "[circles]") {
  const auto disc = [](int k) { return sc::circle{{30.3 + 60.1 * k, 300.6 + 0.2 * k}, 5.2 + 2 * k}; };
  std::vector<sc::circle> discs;
  discs.reserve(10);
  for (int k = 0; k < 10; ++k) discs.push_back(disc(k));
  const auto row = shape_image({600, 600}, 3, [&](sc::vec2 p) { return inside(disc(static_cast<int>(p.x / 60)))(p); });
  const auto first = circles_in(row, {5, 40});
  CHECK(are(first, discs, 0.06));
  for (std::uint64_t seed = 1; seed < 6; ++seed)
    CHECK(are(circles_in(row, {.max_radius = 40, .seed = seed}), first, 0.01));
}

TEST_CASE("crowded discs, crossing lines and nested steps are told apart", "[circles]") {
  const auto nearest = [](const std::vector<sc::circle>& circles, auto depth) {
    return shape_image({140, 140}, 2, [&](sc::vec2 p) {
      double most = -sc::infinity;
      for (const sc::circle& circle : circles) most = std::max(most, depth(inside(circle)(p)));
      return most;
    });
  };
  std::vector<sc::circle> colony;
  std::vector<sc::circle> rings;
  for (int k = 0; k < 5; ++k) {
    colony.push_back({sc::vec2{70, 70} + 21 * sc::vec2{std::cos(1.26 * k), std::sin(1.26 * k)}, 16 + 0.7 * k});
    rings.push_back({{40.0 + 11 * k, 42.0 + 10 * k}, 21.0 + 2 * k});
  }
  CHECK(are(circles_in(nearest(colony, std::identity{}), {10, 30}), colony, 0.3));
  CHECK(are(circles_in(nearest(rings, [](double depth) { return 0.5 - std::abs(depth); }), {15, 35}), rings, 0.3));

  const std::vector<sc::circle> steps{{{70, 70}, 64}, {{70, 70}, 57}, {{70, 70}, 50}};
  const auto stairs = draw({140, 140}, [&](int x, int y) {
    double level = 30;
    for (const sc::circle& step : steps) level += 60 * std::clamp(inside(step)({1.0 * x, 1.0 * y}) + 0.5, 0.0, 1.0);
    return level;
  });
  CHECK(are(circles_in(stairs, {20, 70}), steps, 0.1));
}

TEST_CASE("a disc shows by its colour alone, and grey in three channels is grey", "[circles]") {
  using pixel = sc::colour<std::uint8_t>;
  const sc::circle disc{{70.3, 50.6}, 35};
  const grey_image cover = disc_image({128, 110}, disc.centre, disc.radius);
  const auto blend = [&](pixel outer, pixel inner, int noise) {
    sc::random_sequence random{1, 2, 3};
    return draw<pixel>(cover.extent(), [&](int x, int y) {
      pixel own{};
      for (int k = 0; k < 3; ++k)
        own[k] = static_cast<std::uint8_t>(outer[k] + (inner[k] - outer[k]) * (cover(x, y) - 50) / 150 +
                                           random.below(noise));
      return own;
    });
  };
  const sc::circle_options options{10, 60, any_method()};
  CHECK(are(circles_in(blend({0, 102, 0}, {200, 0, 0}, 9), options), {disc}, 0.1));
  CHECK(are(circles_in(blend({20, 150, 20}, {150, 20, 20}, 9), options), {disc}, 0.1));
  CHECK(circles_in(blend({90, 90, 90}, {90, 90, 90}, 60), options).empty());
  CHECK(are(circles_in(blend({50, 50, 50}, {200, 200, 200}, 1), options), circles_in(cover, options), 1e-9));
}

TEST_CASE("a Gaussian spot has the radius of its steepest slope", "[circles]") {
  const sc::circle spot{{40.3, 39.6}, 7};
  const auto image = draw({80, 80}, [&](int x, int y) {
    return 20.5 + 200 * std::exp(-sc::square(norm(sc::vec2{1.0 * x, 1.0 * y} - spot.centre) / spot.radius) / 2);
  });
  CHECK(are(circles_in(image, {5, 12, any_method()}), {spot}, 0.6));
}

TEST_CASE("the ends of a long ellipse and the bends of a wave are no circles", "[circles]") {
  const auto wave = [](sc::vec2 p) {
    return (p.y - 50 - 25 * std::sin(p.x / 16)) / std::hypot(1, 25.0 / 16 * std::cos(p.x / 16));
  };
  const auto oval = [](sc::vec2 p) { return 25 - std::hypot((p.x - 80) / 2.2, p.y - 50.3); };
  CHECK(are(circles_in(shape_image({160, 100}, 2, oval), {8, 60}), {}, 0));
  CHECK(are(circles_in(shape_image({160, 100}, 2, wave), {5, 60}), {}, 0));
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
  auto labels = labelled_circles();
  labels["noise/noise20.pgm"] = {};

  const auto method = any_method();
  using set = std::tuple<std::string, double, double, double>;
  const auto [prefix, least, most, needed] =
      GENERATE(set{"mini", 5, 160, 0.9}, set{"calibration", 6, 32, 0.99}, set{"marker", 7, 17, 0.94},
               set{"synthetic", 10, 110, 1}, set{"noise", 5, 110, 1});
  int images = 0;
  match_tally tally;
  for (const auto& [file, truth] : labels) {
    if (!file.starts_with(prefix)) continue;
    const auto found = circles_in(sc::io::read_grey_image(readable(folder / file)), {least, most, method});
    ++images;
    tally.add(as_ellipses(found), as_ellipses(truth));
  }
  CAPTURE(prefix, method);
  CHECK(images > 0);
  const double f = tally.f();
  CHECK(f >= needed);
  std::printf("F = %.3f on %s by %s\n", f, prefix.c_str(), method == sc::circle_method::hough ? "Hough" : "RANSAC");
}

TEST_CASE("real coins are all found at every seed", "[data]") {
  const auto folder = data_directory() / "reports/coins";
  std::vector<sc::circle> coins;
  std::ifstream table{folder / "coins.truth.csv"};
  table.ignore(100, '\n');
  char comma = 0;
  for (sc::circle own; table >> own.centre.x >> comma >> own.centre.y >> comma >> own.radius;) coins.push_back(own);
  const grey_image picture = sc::io::read_grey_image(readable(folder / "coins.png"));
  match_tally tally;
  for (std::uint64_t seed = 0; seed < 20; ++seed)
    tally.add(as_ellipses(circles_in(picture, {.min_radius = 15, .max_radius = 40, .seed = seed})), as_ellipses(coins));
  CHECK(tally.hits == 20 * 24);
  CHECK(tally.f() > 0.99);
}
