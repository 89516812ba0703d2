#include "saccade/shapes/ellipse_detector.hpp"
#include "saccade/circles/circle_grower.hpp"
#include "saccade/io/images.hpp"
#include "support/backend.hpp"
#include "support/data.hpp"
#include "support/detection.hpp"
#include "support/ellipses.hpp"
#include "support/images.hpp"

namespace {

/// On the GPU, it also checks that the CPU finds the same.
template <class Pixel>
std::vector<sc::ellipse> ellipses_in(const sc::image<Pixel>& source, const sc::ellipse_options& options) {
  auto [found, on_one_thread] = detect_twice<sc::ellipse_detector, sc::ellipse>(source, options);
  CHECK(std::ranges::equal(found, on_one_thread, [](const sc::ellipse& one, const sc::ellipse& other) {
    return one.centre == other.centre && one.score == other.score &&
           std::hypot(one.a - other.a, one.b - other.b, one.angle - other.angle) < 1e-12;
  }));
  CHECK(std::ranges::is_sorted(found, std::greater{}, &sc::ellipse::score));
  CHECK(std::ranges::all_of(found, [&](const sc::ellipse& own) {
    return options.min_radius <= own.b && own.b <= own.a && own.a <= options.max_radius;
  }));
  return found;
}

/// Each pixel is the mean of level_at(point) over its area, and noise.
grey_image exposed(sc::extent size, double noise, const auto& level_at, std::uint64_t seed = 0) {
  constexpr int side = 8;
  sc::random_sequence random{seed, 7, 0};
  return draw(size, [&](int x, int y) {
    const auto at = [&](double dx, double dy) -> double { return level_at(sc::vec2{x + dx, y + dy}); };
    double level = at(0, 0);
    if (at(-1, -1) != level || at(1, -1) != level || at(-1, 1) != level || at(1, 1) != level) {
      level = 0;
      for (int row = 0; row < side; ++row) {
        for (int column = 0; column < side; ++column)
          level += at((column + 0.5) / side - 0.5, (row + 0.5) / side - 0.5) / (side * side);
      }
    }
    return std::clamp(level + 0.5 + noise * random.normal(), 0.0, 255.0);
  });
}

auto covers(const sc::ellipse& shape) {
  return [shape, axis = shape.axis()](sc::vec2 point) { return is_within(shape, point, axis); };
}

/// Whether the ellipses are the expected ones, in any order.
bool are_near(const std::vector<sc::ellipse>& found, const std::vector<sc::ellipse>& expected, double tolerance) {
  for (const sc::ellipse& own : found)
    UNSCOPED_INFO(own.centre.x << ' ' << own.centre.y << ' ' << own.a << ' ' << own.b << ' ' << own.score);
  return found.size() == expected.size() && std::ranges::all_of(expected, [&](const sc::ellipse& truth) {
           return std::ranges::any_of(found, [&](const sc::ellipse& own) {
             const double turn = (truth.a - truth.b) * std::sin(own.angle - truth.angle);
             return norm(own.centre - truth.centre) < tolerance &&
                    std::hypot(own.a - truth.a, own.b - truth.b, turn) < tolerance;
           });
         });
}

}  // namespace

TEST_CASE("ellipses of up to 4 to 1 are measured to hundredths of a pixel", "[shapes]") {
  constexpr int count = 40;
  double centres = 0;
  double axes = 0;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    sc::random_sequence random{seed, 8, 0};
    const double a = random.uniform(14, 56);
    const sc::ellipse truth{
        {random.uniform(60, 68), random.uniform(60, 68)}, a, a / random.uniform(1, 4), random.uniform(-1.5, 1.5)};
    const auto found = ellipses_in(
        exposed({128, 128}, 3, [in = covers(truth)](sc::vec2 p) { return in(p) ? 50 : 200; }, seed), {3, 80});
    REQUIRE(are_near(found, {truth}, 0.15));
    CHECK(found[0].score > 0.9);
    centres += sc::square(norm(found[0].centre - truth.centre)) / count;
    axes += (sc::square(found[0].a - truth.a) + sc::square(found[0].b - truth.b)) / (2 * count);
  }
  CHECK(std::sqrt(centres) < 0.02);
  CHECK(std::sqrt(axes) < 0.05);
  std::printf("ellipses: centres %.4f and axes %.4f px RMS\n", std::sqrt(centres), std::sqrt(axes));
}

TEST_CASE("hidden, cut, nested, overlapping and drawn ellipses are found", "[shapes]") {
  const sc::ellipse outer{{80.3, 69.6}, 60, 38, GENERATE(0.0, 0.5, -1.1)};
  const auto found = [&](const auto& level_at) { return ellipses_in(exposed({160, 140}, 2, level_at), {6, 80}); };
  const auto in_outer = covers(outer);
  const auto hidden_by = [&](const auto& hides) {
    return found([&](sc::vec2 p) { return in_outer(p) && !hides(p - outer.centre) ? 60 : 190; });
  };
  CHECK(are_near(hidden_by([](sc::vec2 p) { return std::abs(p.x + 0.2 * p.y) < 20; }), {outer}, 0.3));
  CHECK(are_near(hidden_by([](sc::vec2 p) { return std::min(std::abs(p.x), std::abs(p.y)) < 13; }), {outer}, 0.3));
  CHECK(are_near(hidden_by([](sc::vec2 p) { return std::sin(p.x / 4) > 0.6; }), {outer}, 0.3));
  const auto most = hidden_by([](sc::vec2 p) { return p.x + p.y > 25; });
  REQUIRE(are_near(most, {outer}, 0.3));
  CHECK(most[0].score == Approx(0.61).margin(0.06));

  const auto scaled = [&](double less) {
    return sc::ellipse{outer.centre, outer.a - less, outer.b - less, outer.angle};
  };
  const auto in_middle = covers(scaled(5));
  const auto in_inner = covers(scaled(10));
  CHECK(are_near(found([&](sc::vec2 p) { return 30 + 60 * (int{in_outer(p)} + int{in_middle(p)} + int{in_inner(p)}); }),
                 {outer, scaled(5), scaled(10)}, 0.15));
  CHECK(are_near(found([&, in = covers(scaled(1.2))](sc::vec2 p) { return in_outer(p) && !in(p) ? 20 : 220; }),
                 {scaled(0.6)}, 0.15));
  const sc::ellipse other{{125, 105}, 34, 22, -0.7};
  CHECK(are_near(found([&, in = covers(other)](sc::vec2 p) { return in_outer(p) || in(p) ? 60 : 190; }), {outer, other},
                 0.4));
  const sc::ellipse cut{{12, 70}, outer.a, outer.b, outer.angle};
  CHECK(are_near(found([in = covers(cut)](sc::vec2 p) { return in(p) ? 60 : 190; }), {cut}, 0.6));
}

TEST_CASE("a pupil under an eyelid keeps its shape", "[shapes]") {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    sc::random_sequence random{seed, 9, 0};
    const sc::ellipse pupil{{40.2, 40.1}, 25, 19, random.uniform(-1.5, 1.5)};
    const double lid = pupil.centre.y - random.uniform(8, 17);
    const auto eye = [&, in = covers(pupil)](sc::vec2 p) { return std::max(p.y < lid ? 150 : 0, in(p) ? 20 : 100); };
    CAPTURE(seed);
    CHECK(are_near(ellipses_in(exposed({80, 80}, 2, eye, seed), {10, 40}), {pupil}, 0.3));
  }
}

TEST_CASE("a search of one's own takes both growers, and checks its options", "[shapes]") {
  const test_backend backend;
  const sc::ellipse truth{{50.3, 40.6}, 30, 15, 0.3};
  const auto frame =
      sc::upload(backend, exposed({100, 80}, 2, [in = covers(truth)](sc::vec2 p) { return in(p) ? 200 : 50; }));
  const sc::rim_limits limits{.are_circles = false, .least = 5, .most = 80, .min_score = 0};
  sc::rim_search search{backend, frame.extent(), 1, {.limits = limits, .pixels_per_proposal = 16}};
  auto rims = sc::make_list<sc::scored_rim>(backend, 10);
  run(backend, [&] {
    search.begin(frame.view(), nullptr, 2.5);
    search.grow(sc::ellipse_grower{}, 32, 0);
    search.grow(sc::circle_grower{}, 16, 1);
    search.finish(sc::keep_rim{}, rims.view());
  });
  REQUIRE(rims.to_host().size() == 1);
  CHECK(are_near({rims.to_host()[0].rim.as_ellipse()}, {truth}, 0.1));
  const auto deep = sc::make_image<float>(backend, frame.extent());
  CHECK_THROWS_WITH(search.begin(deep.view(), nullptr, 2.5), mentions("grey_scale_meter"));
  CHECK_THROWS_WITH(sc::rim_search(backend, frame.extent(), 1, {{false, 80, 5, 0}, 16}), mentions("max_radius is 5"));
  CHECK_THROWS_WITH(sc::rim_search(backend, frame.extent(), 1, {limits, 0}), mentions("pixels_per_proposal is 0"));
}

TEST_CASE("blank images, noise, boxes and stripes hold no ellipses", "[shapes]") {
  for (const sc::extent size : {sc::extent{0, 0}, {1, 1}, {1, 50}, {50, 2}, {100, 100}})
    CHECK(ellipses_in(draw(size, [](int, int) { return 9; }), {3, 80}).empty());
  for (const double noise : {2, 20, 60})
    CHECK(are_near(ellipses_in(shape_image({400, 400}, noise, [](sc::vec2) { return 0; }), {3, 80}), {}, 0));
  for (const double width : {8, 15, 30}) {
    const auto box = [&](sc::vec2 p) {
      return std::min(30 - std::abs(dot(p - sc::vec2{64, 64}, {0.8, 0.6})),
                      width - std::abs(cross(p - sc::vec2{64, 64}, {0.8, 0.6})));
    };
    CHECK(are_near(ellipses_in(shape_image({128, 128}, 2, box), {3, 80}), {}, 0));
    CHECK(are_near(
        ellipses_in(shape_image({128, 128}, 2, [&](sc::vec2 p) { return 3 * std::sin((p.x + 0.3 * p.y) * 4 / width); }),
                    {3, 80}),
        {}, 0));
  }
}

TEST_CASE("each float image of a batch gets its own ellipses, call after call", "[shapes]") {
  const test_backend backend;
  auto frames = sc::make_image<float>(backend, {131, 99}, 3);
  const auto oval = [](int image) {
    return sc::ellipse{{50.0 + 9 * image, 45}, 20.0 + 8 * image, 5.0 + 8 * image, 0.4};
  };
  for (int image = 0; image < 3; ++image) {
    const auto pixels =
        exposed(frames.extent(), 2, [in = covers(oval(image))](sc::vec2 p) { return in(p) ? 200 : 50; });
    sc::copy(backend, as_type<float>(pixels, 1.0 / 255), frames.view().images(image));
    backend.synchronize();
  }
  sc::ellipse_detector detect{backend, sc::shape<float>{{256, 100}, 4}, {8, 40}};
  auto ellipses = sc::make_list<sc::ellipse>(backend, 5, 3);
  for (const int left : {0, 3}) {
    run(backend, [&] { detect(frames.view().region({left, 0, 120, 99}), ellipses); });
    CHECK(ellipses.to_host(0).empty());  // Too narrow.
    for (const int image : {1, 2}) {
      sc::ellipse expected = oval(image);
      expected.centre.x -= left;
      CHECK(are_near(ellipses.to_host(image), {expected}, 0.1));
    }
  }
  CHECK_THROWS_WITH(detect(frames.view().images(0), ellipses), mentions("lists is 3"));
  CHECK_THROWS_WITH(sc::ellipse_detector(backend, frames.shape(), {20, 10}), mentions("max_radius is 10"));
}

TEST_CASE("the defaults find the ellipses of real calibration boards", "[data]") {
  match_tally tally;
  for (const auto& [image, labels] : boards_in(data_directory() / "ellipses"))
    tally.add(ellipses_in(sc::io::read_grey_image(readable(image)), {3, 80}), labels);
  CHECK(tally.hits > 1000);
  CHECK(tally.f() >= 0.955);
  std::printf("F = %.3f on the boards' ellipses\n", tally.f());
  CHECK(
      ellipses_in(sc::io::read_grey_image(readable(data_directory() / "circles/noise/noise20.pgm")), {3, 80}).empty());
}
