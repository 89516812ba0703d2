#include "saccade/foreground.hpp"
#include "support/backend.hpp"
#include "support/courts.hpp"
#include "support/masks.hpp"

namespace {

constexpr sc::extent yard{160, 120};
const court_thing crate{{60, 50}, 14, {235, 225, 40}, {20, 0}, true};

/// The pixels of foreground in each of 30 frames, in grey or in colour.
std::vector<std::int64_t> foreground_counts(bool in_colour, auto frame_at) {
  const test_backend backend;
  sc::background_model<test_backend> grey_model{backend, {yard}};
  sc::background_model colour_model{backend, sc::shape<sc::colour<std::uint8_t>>{yard}};
  auto mask = sc::make_mask(backend, yard);
  std::vector<std::int64_t> counts;
  for (unsigned k = 0; k < 30; ++k) {
    const colour_image pixels = frame_at(k);
    const auto frame = sc::upload(backend, pixels);
    const auto grey = sc::upload(backend, draw(yard, [&](int x, int y) { return pixels(x, y)[1]; }));
    run(backend, [&] { in_colour ? colour_model(frame, mask) : grey_model(grey, mask); });
    counts.push_back(count_set(mask.to_host()));
  }
  return counts;
}

colour_image lit(colour_image pixels, auto gain_at) {
  for (int k = 0; k < 3 * yard.area(); ++k) {
    std::uint8_t& level = pixels.data()[k / 3][k % 3];
    level = static_cast<std::uint8_t>(level * gain_at(k / 3 % yard.width, k / 3 / yard.width));
  }
  return pixels;
}

}  // namespace

TEST_CASE("ghosts, a black start and a lamp are gone within ten frames, and a thing that stays is not",
          "[foreground]") {
  const bool in_colour = GENERATE(false, true);
  CAPTURE(in_colour);
  const court place{yard, 1};
  const auto with_crate = [&](auto when) {
    return foreground_counts(in_colour, [&](unsigned k) {
      return place.frame(k, when(k) ? std::vector{crate} : std::vector<court_thing>{});
    });
  };
  const auto ghost = with_crate([](unsigned k) { return k == 0; });
  CHECK(ghost[1] > 1000);
  CHECK(ghost[10] == 0);
  CHECK(with_crate([](unsigned k) { return k > 2; })[29] > 1000);

  const auto under = [&](unsigned from, auto gain_at) {
    return foreground_counts(in_colour, [&](unsigned k) {
      return lit(place.frame(k, {}), [&](int x, int y) { return gain_at(k >= from, x, y); });
    });
  };
  CHECK(under(1, [](bool on, int /*x*/, int /*y*/) { return on ? 1 : 0; })[3] == 0);
  const auto half = under(10, [](bool on, int x, int /*y*/) { return on && x < 60 ? 1.4 : 1; });
  CHECK(half[10] > 5000);
  CHECK(half[20] == 0);
  const auto spot = under(10, [](bool on, int x, int y) {
    return 1 + (on ? 0.45 * std::exp(-(sc::square(x - 80) + sc::square(y - 60)) / 400.0) : 0);
  });
  CHECK(spot[10] > 500);
  CHECK(spot[20] < 20);
}

TEST_CASE("a shadow is no foreground in colour, but a colour of the same grey is", "[foreground]") {
  const court place{yard, 2};
  court_thing shadow = crate;
  shadow.is_shadow = true;
  const auto with = [&](const court_thing& thing) {
    return foreground_counts(
        true, [&](unsigned k) { return place.frame(k, k == 5 ? std::vector{thing} : std::vector<court_thing>{}); })[5];
  };
  CHECK(with(shadow) == 0);
  CHECK(with({{60, 50}, 10, {170, 90, 60}}) == Approx(sc::pi * 100).epsilon(0.12));
}

TEST_CASE("steadied frames of a camera that pans have no foreground, and keep their place in the scene",
          "[foreground]") {
  constexpr sc::extent size{320, 200};
  const test_backend backend;
  const court place{size, 3, 150};
  auto frame = sc::make_image<sc::colour<std::uint8_t>>(backend, size);
  auto steady = sc::make_image<sc::colour<std::uint8_t>>(backend, size);
  auto mask = sc::make_mask(backend, size);
  auto view = sc::make_result<sc::steady_view>(backend);
  sc::frame_steadier steadier{backend, size};
  sc::background_model model{backend, frame.shape()};
  for (unsigned k = 0; k < 30; ++k) {
    const sc::vec2 shift{4.75 * k, k % 2 * 1.5};
    sc::copy(backend, place.frame(k, {}, shift), frame);
    run(backend, [&] {
      steadier(frame, steady);
      model(steady, mask, steadier.view());
      backend.copy({steadier.view().data(), view.data(), sizeof(sc::steady_view)});
    });
    CAPTURE(k);
    const sc::steady_view seen = view.to_host();
    CHECK(norm(seen.to_frame(sc::vec2{100, 100} - seen.origin) - sc::vec2{100, 100} - shift) < 0.5);
    CHECK(count_set(mask.to_host()) < size.area() / 100);
  }
}
