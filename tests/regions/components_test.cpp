#include "saccade/regions.hpp"
#include "support/backend.hpp"
#include "support/masks.hpp"

namespace {

std::vector<sc::region> plain_components(const grey_image& pixels, int min_area) {
  auto left = sc::upload(sc::cpu_backend{}, pixels);
  std::vector<sc::region> regions;
  for (int y = 0; y < pixels.height(); ++y) {
    for (int x = 0; x < pixels.width(); ++x) {
      sc::region region{0, {x, y}, {x, y}, {}};
      for (const auto pixel : take_region(left, {x, y})) {
        ++region.area;
        region.top_left.x = std::min(region.top_left.x, pixel.x);
        region.bottom_right = {std::max(region.bottom_right.x, pixel.x), std::max(region.bottom_right.y, pixel.y)};
        region.coordinate_sum = region.coordinate_sum + pixel.as<std::uint64_t>();
      }
      if (region.area >= min_area) regions.push_back(region);
    }
  }
  return regions;
}

bool same(const sc::region& a, const sc::region& b) {
  return a.area == b.area && a.box() == b.box() && a.centroid() == b.centroid();
}

}  // namespace

TEST_CASE("components equal a plain flood fill on random masks of every density", "[regions]") {
  const test_backend backend;
  const int min_area = GENERATE(1, 6);
  sc::connected_components label{backend, sc::shape<bool>{{700, 400}}, {.min_area = min_area}};
  auto regions = sc::make_list<sc::region>(backend, 70000);
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    sc::random_sequence random{seed, 0, 0};
    const sc::extent size =
        seed % 4 == 0 ? sc::extent{700, 400} : sc::extent{1 + random.below(200), 1 + random.below(90)};
    const double density = static_cast<double>(seed) / 15;
    const auto pixels = draw(size, [&](int, int) { return random.uniform() < density; });
    const auto mask = upload_mask(backend, pixels);
    run(backend, [&] { label(mask, regions); });
    CAPTURE(seed);
    CHECK(std::ranges::equal(regions.to_host(), plain_components(pixels, min_area), same));
  }
}

TEST_CASE("each mask of a batch has its list, and a full list keeps the first regions", "[regions]") {
  const test_backend backend;
  auto pixels = sc::make_image<std::uint8_t>(sc::cpu_backend{}, {100, 20}, 2);
  for (int x = 0; x < 100; x += 10) pixels(x, 3, 0) = 1;
  for (int k = 0; k < 40; ++k) pixels(60 + k % 10, 5 + k / 10, 1) = 1;
  const auto mask = upload_mask(backend, pixels);
  sc::connected_components label{backend, mask.shape()};
  auto regions = sc::make_list<sc::region>(backend, 3, 2);
  run(backend, [&] { label(mask, regions); });

  const auto dots = regions.to_host(0);
  CHECK(dots.found == 10);
  CHECK(dots.overflowed());
  CHECK(dots.at(2).box() == sc::rectangle{20, 3, 1, 1});
  const auto block = regions.to_host(1);
  REQUIRE(block.size() == 1);
  CHECK(block[0].area == 40);
  CHECK(block[0].box() == sc::rectangle{60, 5, 10, 4});
  CHECK(block[0].centroid() == sc::vec2{64.5, 6.5});

  auto one_list = sc::make_list<sc::region>(backend, 3);
  CHECK_THROWS_WITH(label(mask, one_list), mentions("number of lists is 1"));
}
